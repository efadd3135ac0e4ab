"""What every network has: a graph of its own, a session for it, and ways to be saved."""

import secrets
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np
import tensorflow.compat.v1 as tf
from numpy.typing import ArrayLike

from ..io import model_file
from ..io.contents import Contents
from ..preprocessing import Scaler
from ..support import checks
from ..support.files import PathLike
from ..support.records import Json
from . import hardware, private, saving
from .batches import Batches
from .noise import Noise, SessionNoise, step_key
from .optimizers import Schedule
from .precision import uses_bfloat16
from .session import Feed, Session, refuse_after_fork, start_tensorflow

AnyNetwork = TypeVar("AnyNetwork", bound="Network")
Ops = TypeVar("Ops")

MAX_WEIGHTS = 2**28  # 4 GB, with their gradients and Adam's state
SEED_BITS = 62
FROM_EQUATIONS = "override the method `equations`, which returns hidden, reconstruction and cost"
SET_ONCE = {
    "hidden": FROM_EQUATIONS,
    "reconstruction": FROM_EQUATIONS,
    "cost": FROM_EQUATIONS,
    "optimizer": f"pass `optimizer` to the constructor; for another cost, {FROM_EQUATIONS}",
}

Weights = Mapping[str, tf.Tensor]
Equations = tuple[tf.Tensor, tf.Tensor, tf.Tensor]  # hidden, reconstruction, cost


class Network(ABC):
    """A subclass makes `weights`, `x` and `update_rule` in `with self.building()`, and states `equations`.

    A network computes on the numbers that it is given. It carries its `scaler` but never applies it.
    """

    weights: dict[str, tf.Variable]
    x: tf.Tensor
    update_rule: tf.train.Optimizer
    schedule: Schedule | None = None
    training_scale: float | list[float] = 0.0  # the deviation of the noise in training
    n_members = 1  # of an ensemble, each of which sees every row

    def __init__(self, seed: int | None, precision: str) -> None:
        self.seed = secrets.randbits(SEED_BITS) if seed is None else checks.whole("seed", seed, least=0)
        self.precision = checks.one_of("precision", precision, ["float32", "bfloat16"])
        self.uses_bfloat16 = uses_bfloat16(precision)
        self.graph = tf.Graph()
        self.scaler: Scaler | None = None
        self.metadata: Json = {}  # the user's own notes, saved with the network
        self.description: Json = {}  # the schema and calibration in its file, which are saved again with it
        self.diverged = False
        self._keys_drawn = 0
        self._later_ops: dict[Hashable, Any] = {}
        self._start_values: dict[tf.Tensor, np.ndarray] = {}
        self._session: Session | None = None
        self._closed = False
        self._lock = threading.RLock()

    def __setattr__(self, name: str, value: object) -> None:
        if name in SET_ONCE and name in vars(self):
            raise AttributeError(f"training would ignore a new `{name}`: {SET_ONCE[name]}")
        super().__setattr__(name, value)

    @abstractmethod
    def equations(self, x: tf.Tensor, weights: Weights, noise: Noise | None) -> Equations:
        """Code, reconstruction and cost of a batch. Only training has `noise`."""

    @abstractmethod
    def arguments(self) -> dict[str, object]:
        """The constructor's arguments, but for seed and precision. A class must have its own to be saved."""

    # The graph

    @contextmanager
    def building(self) -> Iterator[None]:
        """Ops made in here go to this network's own graph, where `self.step` is the global step."""
        with self.graph.as_default(), tf.variable_scope("", use_resource=True):
            self.step = tf.train.create_global_step()
            yield
            _refuse_stray_variables(self.weights)
            private.create_slots(self.update_rule, list(self.weights.values()))
        self.n_weights = sum(weight.shape.num_elements() for weight in self.weights.values())
        if self.n_weights > MAX_WEIGHTS:
            raise ValueError(
                f"these sizes make {self.n_weights:,} weights, past the limit of {MAX_WEIGHTS:,}"
            )

    @contextmanager
    def adding_ops(self) -> Iterator[None]:
        """Ops made in here join the finished graph, one thread at a time."""
        with self._lock, self.graph.as_default():
            yield

    def build_once(self, name: Hashable, build: Callable[[], Ops]) -> Ops:
        """Add ops to the graph when they are first needed, and find them again by this name."""
        if name not in self._later_ops:
            with self.adding_ops():
                self._later_ops[name] = self._later_ops.get(name) or build()
        return self._later_ops[name]

    def without_noise(self) -> Equations:
        """Code, reconstruction and cost of `self.x`."""
        return self.build_once("without noise", lambda: self.equations(self.x, self.weights, None))

    def next_key(self) -> tf.Tensor:
        """A new key for a random start value, which follows from the seed."""
        self._keys_drawn += 1
        return tf.constant([self.seed, -self._keys_drawn], tf.int64)

    def session_noise(self) -> Noise:
        """Noise for `sess.run`. It is new at each run, or follows from seed and step if `training` is fed."""
        self.training = tf.placeholder_with_default(False, [], name="training")
        new_key = tf.random_uniform([2], 0, 2**SEED_BITS, tf.int64, seed=self.seed)
        return SessionNoise(tf.where_v2(self.training, step_key(self.seed, self.step), new_key))

    # The session

    @property
    def sess(self) -> Session:
        """Holds the weights. It opens on first use, so a model file is checked before memory is spent."""
        refuse_after_fork()
        with self._lock:
            if self._closed:
                raise RuntimeError("this model is closed")
            if self._session is None:
                start_tensorflow()
                session = Session(self.graph, self.n_weights)
                variables = self.graph.get_collection(tf.GraphKeys.GLOBAL_VARIABLES)
                session.run([variable.initializer for variable in variables], self._start_values)
                self._session, self._start_values = session, {}
            return self._session

    def close(self) -> None:
        """Free the session. The network cannot be used after that."""
        with self._lock:
            if self._session is not None:
                self._session.close()
            self._session, self._closed = None, True

    def __enter__(self: AnyNetwork) -> AnyNetwork:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def weight_values(self) -> dict[str, np.ndarray]:
        """Each weight, as an array."""
        return self.sess.run(self.weights)

    def set_weights(self, values: Mapping[str, ArrayLike]) -> None:
        """Set the named weights. One number fills a whole weight."""
        self._assign([(self.weights[name], value) for name, value in values.items()])

    def _assign(self, values: list[tuple[tf.Variable, ArrayLike]]) -> None:
        """Feeding the initializers adds nothing to the graph."""
        # Copies: a variable adopts a fed array's memory, and training would then write to it.
        feed = {
            variable.initializer.inputs[1]: np.broadcast_to(value, variable.shape).copy()
            for variable, value in values
        }
        with self._lock:
            if self._session is None and not self._closed:
                self._start_values |= feed
            else:
                self.sess.run([variable.initializer for variable, _ in values], feed)

    # What a trainer asks

    @abstractmethod
    def batches(self, data: Any, batch_size: int) -> Batches:
        """The training data, checked, as a source of batches."""

    @property
    def batch_shape(self) -> list[int | None]:
        """That of a training batch."""
        return self.x.shape.as_list()

    def noise_levels(self) -> Feed:
        """What training feeds to turn the noise on."""
        return {}

    @property
    def has_noise(self) -> bool:
        """Whether training draws random numbers."""
        return bool(np.any(self.training_scale))

    @property
    def cost_sums_over_rows(self) -> bool:
        """Whether a batch may be split. A subclass may add a penalty, which each part would count again."""
        return str(type(self).equations.__module__).startswith("autoencoder_models.")

    def shards(self, batch_size: int) -> int:
        """Into how many parts, one to a core, it pays to split a batch."""
        return hardware.shards(batch_size, self.n_weights)

    def epoch_cost(self, total: float, batches: Batches) -> float:
        """An epoch's figure: the mean cost of a batch."""
        return total / batches.n_steps

    @property
    def steps_taken(self) -> int:
        """How many batches the network has trained on."""
        return int(self.sess.run(self.step))

    def decay_until(self, step: int) -> None:
        """Move the end of the learning rate's decay, to train for longer than was planned."""
        if self.schedule is None:
            raise ValueError("this model has a fixed rate or an optimizer of yours, so no decay to move")
        self.schedule.decay_steps = checks.whole("step", step)
        self._assign([(self.schedule.decay_end, float(step))])

    def check_cost(self, cost: float) -> float:
        """A training step's cost, if it is finite."""
        if not np.isfinite(cost):
            self.diverged = True
            raise FloatingPointError(
                f"the cost is no longer finite ({cost}): lower the learning rate, or standardise the data"
            )
        return float(cost)

    # Saving

    def save(self, path: PathLike) -> None:
        """Write the network, its optimizer's state, its scaler and its metadata, for `load_model`."""
        model_file.write(path, self.contents())

    def save_weights(self, path: PathLike) -> None:
        """Write the weights alone. This works for any activation, optimizer or subclass."""
        arrays = {f"weights/{name}": value for name, value in self.weight_values().items()}
        saving.refuse_diverged(arrays, self.diverged)
        model_file.write(path, Contents({}, arrays))

    def load_weights(self, path: PathLike) -> None:
        """Take the weights in a file of `save_weights` or `save`. Names and shapes must be this network's."""
        self.set_weights(saving.read_weights(path, self.weights))

    def contents(self) -> Contents:
        """All that a model file holds of the network."""
        arguments = {**self.arguments(), "seed": self.seed, "precision": self.precision}
        header = {"network": saving.describe(type(self), arguments), "metadata": self.metadata}
        arrays = self.sess.run(saving.variables(self.weights, self.step, self.update_rule))
        arrays |= saving.scaler_arrays(self.scaler, self.x.shape[-1])
        saving.refuse_diverged(arrays, self.diverged)
        return Contents(header | self.description, arrays)

    @classmethod
    def from_contents(cls: type[AnyNetwork], contents: Contents) -> AnyNetwork:
        """The network that `contents` describes. It trains on as the saved one would have."""
        header = contents.header
        network = cls(**cls.stored_arguments(contents))
        network.metadata = dict(header["metadata"])
        network.description = {key: header[key] for key in ("schema", "calibration") if key in header}
        network.scaler = saving.read_scaler(contents, network.x.shape[-1])
        variables = saving.variables(network.weights, network.step, network.update_rule)
        network._assign([(each, contents.array(name, each.shape)) for name, each in variables.items()])
        return network

    @classmethod
    def stored_arguments(cls, contents: Contents) -> Json:
        """The constructor's arguments, from a model file."""
        return saving.constructor_arguments(contents.header["network"])

    def __reduce__(self) -> tuple[Callable[[Contents], "Network"], tuple[Contents]]:
        return self.from_contents, (self.contents(),)


def _refuse_stray_variables(weights: Mapping[str, tf.Variable]) -> None:
    """`equations` is stated more than once, so what it makes would differ between training and use."""
    own = {weight.name for weight in weights.values()}
    stray = [variable.name for variable in tf.trainable_variables() if variable.name not in own]
    if stray:
        raise TypeError(
            f"the variable {stray[0]} is not in `weights`, as a Keras layer's inside `equations` is not: "
            "make each weight in `initialize_weights`, and use it with tf.matmul"
        )
