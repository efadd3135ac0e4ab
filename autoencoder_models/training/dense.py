"""A network of rows: the checks and chunks around its `sess.run`, and the posts' methods in general form."""

import functools
from collections.abc import Callable

import numpy as np
import tensorflow.compat.v1 as tf

from ..support import checks
from ..support.rows import Rows, RowsLike, as_rows, chunks, finite_float32, has_missing, map_chunks, map_rows
from . import hardware
from .batches import RowBatches, random_blocks
from .network import Network, Weights
from .trainer import OnEpoch, Trainer

Run = Callable[[np.ndarray], np.ndarray]


class DenseNetwork(Network):
    """Takes rows of `n_input` numbers to codes of `n_hidden`, and back."""

    batch_order = staticmethod(random_blocks)
    default_epochs = 20
    bounded = False  # whether inputs and outputs lie in [0, 1]
    takes_missing = False  # whether a row may hold NaN
    has_missing = False  # whether a training row may

    def __init__(self, n_input: int, n_hidden: int, seed: int | None, precision: str) -> None:
        self.n_input = checks.whole("n_input", n_input)
        self.n_hidden = checks.whole("n_hidden", n_hidden)
        super().__init__(seed, precision)
        self.code_rng = np.random.default_rng(self.seed)

    # The posts' methods, for any equations. agn.py and tied.py have them as the posts wrote them.

    def partial_fit(self, X: RowsLike) -> float:
        """Take one step on the rows of X, and return their cost."""
        return Trainer(self).train_on(self.check_batch(X)[np.newaxis])

    def fit(
        self,
        X: RowsLike,
        epochs: int | None = None,
        batch_size: int = 128,
        *,
        on_epoch: OnEpoch | None = None,
    ) -> list[float]:
        """Train in the fast loop of `Trainer`, and return each epoch's cost. A later call trains on.

        `on_epoch(epoch, cost)` is called as each epoch ends, counting from 0. Returning True stops the run.
        """
        rows = as_rows(X, self.n_input)
        if checks.whole("batch_size", batch_size) > len(rows):
            raise ValueError(f"X has {len(rows)} rows, fewer than a batch of {batch_size}: lower batch_size")
        epochs = self.default_epochs if epochs is None else epochs
        return Trainer(self).fit(self.batches(rows, batch_size), epochs, on_epoch)

    def calc_total_cost(self, X: RowsLike) -> float:
        """The cost of X, summed over its rows."""
        _, _, cost = self.without_noise()
        return self.sum_over_rows(lambda rows: self.sess.run(cost, {self.x: rows}), X)

    def transform(self, X: RowsLike) -> np.ndarray:
        """Rows to codes."""
        hidden, _, _ = self.without_noise()
        return self.for_rows(lambda rows: self.sess.run(hidden, {self.x: rows}), X)

    def generate(self, hidden: RowsLike | None = None) -> np.ndarray:
        """Codes to rows. By default, one code drawn from N(0, 1)."""
        given, reconstruction, _ = self.without_noise()
        return self.for_codes(lambda codes: self.sess.run(reconstruction, {given: codes}), hidden)

    def reconstruct(self, X: RowsLike) -> np.ndarray:
        """Rows to codes and back."""
        _, reconstruction, _ = self.without_noise()
        return self.for_rows(lambda rows: self.sess.run(reconstruction, {self.x: rows}), X)

    def getWeights(self) -> np.ndarray:
        """The first layer's matrix."""
        return self.sess.run(self.weights["w1"])

    def getBiases(self) -> np.ndarray:
        """The first layer's biases."""
        return self.sess.run(self.weights["b1"])

    def autoencode(self, x: tf.Tensor, weights: Weights) -> tuple[tf.Tensor, tf.Tensor]:
        """As ops: code and reconstruction of complete rows."""
        code, reconstruction, _ = self.equations(x, weights, None)
        return code, reconstruction

    # Any number of rows goes through `sess.run` in checked chunks, one to a core.

    def for_rows(self, run: Run, X: RowsLike) -> np.ndarray:
        """What `run` gives for the rows of X."""
        rows = as_rows(X, self.n_input)
        parts = chunks(len(rows), self.widest)
        return map_rows(lambda part: run(self._check_values(rows, part)), parts, self.threads)

    def for_codes(self, run: Run, hidden: RowsLike | None) -> np.ndarray:
        """What `run` gives for these codes, or for one that is drawn from N(0, 1)."""
        if hidden is None:
            hidden = self.code_rng.standard_normal((1, self.n_hidden))
        codes = as_rows(hidden, self.n_hidden, "hidden")
        parts = chunks(len(codes), self.widest)
        return map_rows(lambda part: run(finite_float32(codes, part)), parts, self.threads)

    def sum_over_rows(self, run: Run, X: RowsLike) -> float:
        """The cost that `run` gives for the rows of X."""
        rows = as_rows(X, self.n_input)
        parts = chunks(len(rows), self.widest) if self.cost_sums_over_rows else [slice(0, len(rows))]
        return sum(map_chunks(lambda part: float(run(self._check_values(rows, part))), parts, self.threads))

    @functools.cached_property
    def widest(self) -> int:
        """The size of the largest layer, which bounds the rows in a chunk."""
        return max(size for weight in self.weights.values() for size in weight.shape)

    @functools.cached_property
    def threads(self) -> int:
        """How many chunks are worked on at once."""
        return hardware.threads_across_ops()

    # Every row is checked before the first step, so that a bad one changes nothing.

    def batches(self, data: Rows, batch_size: int) -> RowBatches:
        """The rows, checked, as a source of batches. Too few of them make one smaller batch."""
        parts = chunks(*data.shape)
        map_chunks(lambda part: len(self._check_training_values(data, part)), parts, self.threads)
        return RowBatches(data, min(batch_size, len(data)), self.batch_order)

    def check_batch(self, X: RowsLike) -> np.ndarray:
        """X as float32, if the network can train on it."""
        rows = as_rows(X, self.n_input)
        return self._check_training_values(rows, slice(0, len(rows)))

    def _check_values(self, rows: Rows, part: slice) -> np.ndarray:
        if not self.takes_missing:
            return finite_float32(rows, part)
        values = rows[part]
        has_missing(values, part.start)  # refuses infinity
        return np.asarray(values, np.float32)

    def _check_training_values(self, rows: Rows, part: slice) -> np.ndarray:
        values = self._check_values(rows, part)
        if self.bounded and not self.takes_missing and (values.min() < 0 or values.max() > 1):
            raise ValueError('a sigmoid output trains on values in [0, 1]: scale X, or use output="linear"')
        return values
