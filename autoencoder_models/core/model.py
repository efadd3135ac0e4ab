"""The verbs that every model shares."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
import tensorflow.compat.v1 as tf

from ..preprocessing import Scaler
from ..support import checks
from ..support.files import PathLike
from ..support.rows import Rows, as_rows, chunks, finite_float32, map_chunks, map_rows
from . import batches, hardware, model_file, state
from .graph import ModelGraph, Training

ModelType = TypeVar("ModelType", bound="Model")


class Model(ModelGraph):
    epoch_batches = staticmethod(batches.random_blocks)
    default_epochs = 20
    bounded = False  # whether inputs and outputs lie in [0, 1]

    def __init__(self, n_input: int, n_hidden: int, scale: Any, seed: int | None, precision: str) -> None:
        super().__init__(n_input, n_hidden, scale, seed, precision)
        self.scaler: Scaler | None = None  # saved with the model, for the caller to apply
        self.metadata: dict[str, Any] = {}  # saved with the model: column names, picture shape and the like
        self.diverged = False
        self._loops: dict[tuple[int, bool, bool], Training] = {}
        self._code_rng = np.random.default_rng(self.seed)

    @abstractmethod
    def arguments(self) -> dict[str, Any]:
        """The constructor's arguments, but for the seed and the precision."""

    # Training

    def partial_fit(self, X: Any) -> float:
        """Take one step on the rows of X, and return their cost."""
        X = as_rows(X, self.n_input)
        return self._train(self.training_values(X, slice(0, len(X)))[None])

    def fit(
        self,
        X: Any,
        epochs: int | None = None,
        batch_size: int = 128,
        *,
        on_epoch: Callable[[int, float], bool | None] | None = None,
    ) -> list[float]:
        """Train inside the graph, and return each epoch's cost. A later call trains on.

        `on_epoch(epoch, cost)` is called as each epoch ends, counting from 0. Returning True stops the run.
        """
        epochs = self.default_epochs if epochs is None else checks.whole("epochs", epochs)
        X = as_rows(X, self.n_input)
        if checks.whole("batch_size", batch_size) > len(X):
            raise ValueError(f"X has {len(X)} rows, fewer than a batch of {batch_size}: lower batch_size")
        map_chunks(lambda chunk: len(self.training_values(X, chunk)), chunks(*X.shape))

        costs, first_step = [], self.steps_taken
        feeder = batches.Feeder(X, batch_size)
        for epoch in range(epochs):
            rng = np.random.default_rng([self.seed, first_step + epoch * (len(X) // batch_size)])
            total = sum(map(self._train, feeder.stacks(self.epoch_batches(X.shape, batch_size, rng))))
            costs.append(self.epoch_cost(total, len(X), batch_size))
            if on_epoch and on_epoch(epoch, costs[-1]) is True:
                break
        return costs

    def training_values(self, X: Rows, chunk: slice) -> np.ndarray:
        """These rows as float32, if the model can train on them."""
        return finite_float32(X, chunk)

    def epoch_cost(self, total: float, n_rows: int, batch_size: int) -> float:
        """The mean cost of a batch."""
        return total / (n_rows // batch_size)

    @property
    def steps_taken(self) -> int:
        return int(self.sess.run(self.step))

    def _train(self, stack: np.ndarray) -> float:
        n_steps, n_rows, _ = stack.shape
        levels = self.noise_levels()
        kind = (hardware.lanes(n_rows, self.n_weights), bool(levels), n_steps > 1)
        if kind not in self._loops:
            self._loops[kind] = self.training_steps(*kind)
        placeholder, total = self._loops[kind]
        cost = float(self._runner.run(total, {placeholder: stack, **levels}))
        if not np.isfinite(cost):
            self.diverged = True
            raise FloatingPointError(
                f"the cost is no longer finite ({cost}): lower the learning rate, or standardise the data"
            )
        return cost

    # Using the model: any number of rows, without noise

    def calc_total_cost(self, X: Any) -> float:
        """The cost of X, summed over its rows."""
        X = as_rows(X, self.n_input)

        def cost(chunk: slice) -> float:
            return float(self._runner.run(self.clean_cost, {self.x: finite_float32(X, chunk)}))

        return sum(map_chunks(cost, chunks(len(X), self.widest)))

    def transform(self, X: Any) -> np.ndarray:
        """Rows to codes."""
        return self._collect(self.clean_hidden, self.x, as_rows(X, self.n_input))

    def generate(self, hidden: Any = None) -> np.ndarray:
        """Codes to rows. By default, one code drawn from N(0, 1)."""
        if hidden is None:
            hidden = self._code_rng.standard_normal((1, self.n_hidden))
        codes = as_rows(hidden, self.n_hidden, "hidden")
        return self._collect(self.clean_reconstruction, self.clean_hidden, codes)

    def reconstruct(self, X: Any) -> np.ndarray:
        """Rows to codes and back."""
        return self._collect(self.clean_reconstruction, self.x, as_rows(X, self.n_input))

    def getWeights(self) -> np.ndarray:
        return self.sess.run(self.weights["w1"])

    def getBiases(self) -> np.ndarray:
        return self.sess.run(self.weights["b1"])

    def _collect(self, wanted: tf.Tensor, given: tf.Tensor, X: Rows) -> np.ndarray:
        def run(chunk: slice) -> np.ndarray:
            return self._runner.run(wanted, {given: finite_float32(X, chunk)}, len(X))

        return map_rows(run, chunks(len(X), self.widest), wanted.shape[1], np.float32)

    # The session and the model file

    @property
    def sess(self) -> tf.Session:
        return self._runner.session

    def close(self) -> None:
        self._runner.close()

    def __enter__(self: ModelType) -> ModelType:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def save(self, path: PathLike) -> None:
        """Write the weights, the optimizer's state, the scaler and the metadata to one .npz file."""
        model_file.write(path, *state.of(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return state.to_model, state.of(self)


def load_model(path: PathLike) -> Model:
    """Open a model file. The model gives the outputs, and trains on, as the saved one would have."""
    header, arrays = model_file.read(path)
    with model_file.damage_reported(path):
        return state.to_model(header, arrays)
