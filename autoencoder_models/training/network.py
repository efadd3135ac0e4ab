"""What every network has: a session, training steps, and ways to be kept."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

import numpy as np
import tensorflow.compat.v1 as tf
from numpy.typing import ArrayLike

from ..io import model_file
from ..io.contents import Contents, Json
from ..preprocessing import Scaler
from ..support.files import PathLike
from . import hardware, saving
from .graph import NetworkGraph, Training

AnyNetwork = TypeVar("AnyNetwork", bound="Network")
OnEpoch = Callable[[int, float], object]


class Network(NetworkGraph):
    """A network computes on the numbers that it is given. It carries its `scaler` but never applies it."""

    def __init__(self, seed: int | None, precision: str) -> None:
        super().__init__(seed, precision)
        self.scaler: Scaler | None = None
        self.metadata: Json = {}  # the user's own notes, saved with the network
        self.description: Json = {}  # the schema and calibration in its file, which are saved again with it
        self.diverged = False
        self._trainings: dict[tuple[int, bool, bool], Training] = {}

    @abstractmethod
    def arguments(self) -> dict[str, object]:
        """The constructor's arguments, but for the seed and the precision."""

    # The session

    @property
    def sess(self) -> tf.Session:
        """The session, in which the weights live."""
        return self.runner.session

    def close(self) -> None:
        """Free the session. The network cannot be used after that."""
        self.runner.close()

    def __enter__(self: AnyNetwork) -> AnyNetwork:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def weight_values(self) -> dict[str, np.ndarray]:
        """Each weight, as an array."""
        return self.sess.run(self.weights)

    def set_weights(self, values: Mapping[str, ArrayLike]) -> None:
        """Set the named weights. One number fills a whole weight."""
        variables = [self.weights[name] for name in values]
        shaped = [np.broadcast_to(value, self.weights[name].shape) for name, value in values.items()]
        self.runner.assign(list(zip(variables, shaped, strict=True)))

    # Training

    @property
    def steps_taken(self) -> int:
        """How many batches the network has trained on."""
        return int(self.sess.run(self.step))

    def shards(self, n_rows: int) -> int:
        """Into how many parts, one to a core, a batch is split."""
        return hardware.shards(n_rows, self.n_weights) if self.cost_sums_over_rows else 1

    def train_on(self, batches: np.ndarray) -> float:
        """Take a step on each batch of a stack, and return the sum of their costs."""
        levels = self.noise_levels()
        n_shards, noisy, many = self.shards(batches.shape[1]), bool(levels), len(batches) > 1
        if (n_shards, noisy, many) not in self._trainings:
            build = self.many_steps if many else self.one_step
            self._trainings[n_shards, noisy, many] = build(n_shards, noisy)
        placeholder, total = self._trainings[n_shards, noisy, many]
        cost = float(self.runner.run([total], {placeholder: batches, **levels})[0])
        if not np.isfinite(cost):
            self.diverged = True
            raise FloatingPointError(
                f"the cost is no longer finite ({cost}): lower the learning rate, or standardise the data"
            )
        return cost

    @staticmethod
    def run_epochs(epoch_costs: Iterable[float], on_epoch: OnEpoch | None) -> list[float]:
        """Collect the epochs' costs as they come, until `on_epoch` returns True."""
        costs = []
        for epoch, cost in enumerate(epoch_costs):
            costs.append(cost)
            answer = on_epoch(epoch, cost) if on_epoch else None
            # Only a truth value stops the run: `file.write`, for one, returns a count.
            if isinstance(answer, bool | np.bool_) and answer:
                break
        return costs

    # Keeping it

    def contents(self) -> Contents:
        """All that a model file holds of the network."""
        header = {"network": saving.describe(self, self.arguments()), "metadata": self.metadata}
        arrays = self._finite(self.sess.run(saving.variables(self)))
        if self.scaler is not None:
            width = self.x.shape[-1]
            if not isinstance(self.scaler, Scaler) or np.shape(self.scaler.offset) != (width,):
                raise ValueError(f"cannot save this model: its scaler is no Scaler of {width} columns")
            arrays |= self._finite({"scaler/offset": self.scaler.offset, "scaler/scale": self.scaler.scale})
        return Contents(header | self.description, arrays)

    @classmethod
    def from_contents(cls: type[AnyNetwork], contents: Contents) -> AnyNetwork:
        """The network that `contents` describes. It trains on as the saved one would have."""
        header = contents.header
        network = cls(**saving.constructor_arguments(header["network"]))
        network.metadata = dict(header["metadata"])
        network.description = {key: header[key] for key in ("schema", "calibration") if key in header}
        variables = saving.variables(network).items()
        network.runner.assign([(each, contents.array(name, each.shape)) for name, each in variables])
        if "scaler/offset" in contents.arrays:
            shape = network.x.shape[-1:]
            network.scaler = Scaler(
                contents.array("scaler/offset", shape), contents.array("scaler/scale", shape)
            )
        return network

    def save(self, path: PathLike) -> None:
        """Write the network, its optimizer's state, its scaler and its metadata, for `load_model`."""
        model_file.write(path, self.contents())

    def __reduce__(self) -> tuple[Callable[[Contents], "Network"], tuple[Contents]]:
        return self.from_contents, (self.contents(),)

    def save_weights(self, path: PathLike) -> None:
        """Write the weights alone. This works for any activation, optimizer or subclass."""
        arrays = {f"weights/{name}": value for name, value in self.weight_values().items()}
        model_file.write(path, Contents({}, self._finite(arrays)))

    def load_weights(self, path: PathLike) -> None:
        """Take the weights in a file of `save_weights` or `save`. Names and shapes must be this network's."""
        contents = model_file.read(path)
        saved = [name.removeprefix("weights/") for name in contents.arrays if name.startswith("weights/")]
        try:
            if set(saved) != set(self.weights):
                raise ValueError(f"it holds {', '.join(saved)}, not {', '.join(self.weights)}")
            values = {name: contents.array(f"weights/{name}", self.weights[name].shape) for name in saved}
        except ValueError as error:
            raise ValueError(f"{path}: its weights do not fit this network: {error}") from None
        self.set_weights(values)

    def _finite(self, arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        if self.diverged:
            raise ValueError("cannot save this model: its training diverged, to a cost that is not finite")
        for name, array in arrays.items():
            if not np.isfinite(array).all():
                raise ValueError(f"cannot save this model: {name} is not finite, as if it had diverged")
        return arrays
