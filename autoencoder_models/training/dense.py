"""The posts' verbs, which every network of rows shares."""

import functools
from collections.abc import Iterator

import numpy as np
import tensorflow.compat.v1 as tf

from ..support import checks
from ..support.rows import Rows, RowsLike, as_rows, chunks, finite_float32, map_chunks, map_rows
from . import batches, hardware
from .graph import Equations
from .network import Network, OnEpoch


class Model(Network):
    """A network that takes rows of `n_input` numbers to codes of `n_hidden`, and back."""

    epoch_batches = staticmethod(batches.random_blocks)
    default_epochs = 20
    bounded = False  # whether inputs and outputs lie in [0, 1]

    def __init__(self, n_input: int, n_hidden: int, seed: int | None, precision: str) -> None:
        self.n_input = checks.whole("n_input", n_input)
        self.n_hidden = checks.whole("n_hidden", n_hidden)
        super().__init__(seed, precision)
        self.code_rng = np.random.default_rng(self.seed)

    # Training

    def partial_fit(self, X: RowsLike) -> float:
        """Take one step on the rows of X, and return their cost."""
        rows = as_rows(X, self.n_input)
        batch = self.training_values(rows, slice(0, len(rows)))
        return self.train_on(batch[np.newaxis])

    def fit(
        self,
        X: RowsLike,
        epochs: int | None = None,
        batch_size: int = 128,
        *,
        on_epoch: OnEpoch | None = None,
    ) -> list[float]:
        """Train inside the graph, and return each epoch's cost. A later call trains on.

        `on_epoch(epoch, cost)` is called as each epoch ends, counting from 0. Returning True stops the run.
        """
        epochs = self.default_epochs if epochs is None else checks.whole("epochs", epochs)
        rows = as_rows(X, self.n_input)
        if checks.whole("batch_size", batch_size) > len(rows):
            raise ValueError(f"X has {len(rows)} rows, fewer than a batch of {batch_size}: lower batch_size")
        # Every row is checked before the first step, so that a bad one changes nothing.
        map_chunks(lambda chunk: len(self.training_values(rows, chunk)), chunks(*rows.shape), self.threads)
        return self.run_epochs(self._epoch_costs(rows, epochs, batch_size), on_epoch)

    def _epoch_costs(self, rows: Rows, epochs: int, batch_size: int) -> Iterator[float]:
        feeder = batches.Feeder(rows, batch_size)
        step = self.steps_taken
        for _ in range(epochs):
            order = self.epoch_batches(rows.shape, batch_size, np.random.default_rng([self.seed, step]))
            total = sum(self.train_on(stack) for stack in feeder.stacks(order))
            step += len(order)
            yield self.epoch_cost(total, len(rows), batch_size)

    def input_values(self, rows: Rows, chunk: slice) -> np.ndarray:
        """These rows as float32, if the network can take them."""
        return finite_float32(rows, chunk)

    def training_values(self, rows: Rows, chunk: slice) -> np.ndarray:
        """These rows as float32, if the network can train on them."""
        values = self.input_values(rows, chunk)
        if self.bounded and (values.min() < 0 or values.max() > 1):
            raise ValueError('a sigmoid output trains on values in [0, 1]: scale X, or use output="linear"')
        return values

    def epoch_cost(self, total: float, n_rows: int, batch_size: int) -> float:
        """The mean cost of a batch."""
        return total / (n_rows // batch_size)

    # Using the model: any number of rows, without noise

    def calc_total_cost(self, X: RowsLike) -> float:
        """The cost of X, summed over its rows."""
        rows = as_rows(X, self.n_input)
        _, _, cost = self._without_noise

        def cost_of(chunk: slice) -> float:
            return float(self.runner.run([cost], {self.x: self.input_values(rows, chunk)})[0])

        parts = chunks(len(rows), self.widest) if self.cost_sums_over_rows else [slice(0, len(rows))]
        return sum(map_chunks(cost_of, parts, self.threads))

    def transform(self, X: RowsLike) -> np.ndarray:
        """Rows to codes."""
        hidden, _, _ = self._without_noise
        return self._collect(hidden, self.x, as_rows(X, self.n_input))

    def generate(self, hidden: RowsLike | None = None) -> np.ndarray:
        """Codes to rows. By default, one code drawn from N(0, 1)."""
        if hidden is None:
            hidden = self.code_rng.standard_normal((1, self.n_hidden))
        codes, reconstruction, _ = self._without_noise
        return self._collect(reconstruction, codes, as_rows(hidden, self.n_hidden, "hidden"))

    def reconstruct(self, X: RowsLike) -> np.ndarray:
        """Rows to codes and back."""
        _, reconstruction, _ = self._without_noise
        return self._collect(reconstruction, self.x, as_rows(X, self.n_input))

    def getWeights(self) -> np.ndarray:
        """The first layer's matrix."""
        return self.sess.run(self.weights["w1"])

    def getBiases(self) -> np.ndarray:
        """The first layer's biases."""
        return self.sess.run(self.weights["b1"])

    @functools.cached_property
    def widest(self) -> int:
        """The size of the largest layer, which bounds the rows in a chunk."""
        return max(size for weight in self.weights.values() for size in weight.shape)

    @functools.cached_property
    def threads(self) -> int:
        """How many chunks are worked on at once."""
        return hardware.threads_across_ops()

    @functools.cached_property
    def _without_noise(self) -> Equations:
        with self.runner.lock, self.graph.as_default():
            return self.equations(self.x, self.weights, None)

    def _collect(self, wanted: tf.Tensor, given: tf.Tensor, rows: Rows) -> np.ndarray:
        values_of = self.input_values if given is self.x else finite_float32

        def run(chunk: slice) -> np.ndarray:
            return self.runner.run([wanted], {given: values_of(rows, chunk)}, len(rows))[0]

        return map_rows(run, chunks(len(rows), self.widest), self.threads)
