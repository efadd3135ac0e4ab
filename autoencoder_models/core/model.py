"""The verbs that every model shares."""

import threading
from abc import abstractmethod
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
import tensorflow.compat.v1 as tf

from .. import checks
from ..files import PathLike
from ..preprocessing import Scaler
from ..rows import Rows, as_rows, chunks, finite_float32, map_chunks
from . import batches, hardware, model_file, state
from .graph import POOL_BATCHES, ModelGraph

FEED_VALUES = 2**22  # batches go to the graph 16 MB at a time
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
        self._loops: dict[tuple[int, bool, bool], tuple[tf.Tensor, tf.Tensor]] = {}
        self._code_rng = np.random.default_rng(self.seed)
        self._session: tf.Session | None = None
        self._closed = False
        self._opening = threading.Lock()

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
        for chunk in chunks(*X.shape):
            self.training_values(X, chunk)

        feeds = chunks(len(X) // batch_size, batch_size * self.n_input, FEED_VALUES)
        buffer = _aligned_empty(feeds[0].stop * batch_size, self.n_input)
        costs = []
        for epoch in range(epochs):
            rng = np.random.default_rng([self.seed, self.steps_taken])
            order = self.epoch_batches(X.shape, batch_size, rng)
            total = 0.0
            for feed in feeds:
                rows = order[feed].ravel()
                for chunk in chunks(len(rows), self.n_input, values=2**16):
                    buffer[chunk] = X[rows[chunk]]
                total += self._train(buffer[: len(rows)].reshape(-1, batch_size, self.n_input))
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
        kind = (hardware.lanes(n_rows, self.n_weights), bool(levels), bool(levels) and n_steps > POOL_BATCHES)
        if kind not in self._loops:
            self._loops[kind] = self.training_loop(*kind)
        placeholder, total = self._loops[kind]
        cost = float(self.sess.run(total, {placeholder: stack, **levels}))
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
            return float(self.sess.run(self.clean_cost, {self.x: finite_float32(X, chunk)}))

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
        result = np.empty((len(X), wanted.shape[1]), np.float32)

        def run(chunk: slice) -> None:
            result[chunk] = self.sess.run(wanted, {given: finite_float32(X, chunk)})

        map_chunks(run, chunks(len(X), self.widest))
        return result

    # The session and the model file

    @property
    def sess(self) -> tf.Session:
        """Opened on first use, so that a model file is checked before any memory is spent on it."""
        with self._opening:
            if self._closed:
                raise RuntimeError("this model is closed")
            if self._session is None:
                session = hardware.open_session(self.graph, self.n_weights)
                session.run([variable.initializer for variable in self.graph.get_collection("variables")])
                self._session = session
        return self._session

    def close(self) -> None:
        self._closed = True
        if self._session is not None:
            self._session.close()
            self._session = None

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


def _aligned_empty(n_rows: int, width: int) -> np.ndarray:
    """TensorFlow copies a fed array unless it starts at a multiple of 64 bytes."""
    roomy = np.empty(n_rows * width + 16, np.float32)
    start = -roomy.ctypes.data % 64 // roomy.itemsize
    return roomy[start : start + n_rows * width].reshape(n_rows, width)
