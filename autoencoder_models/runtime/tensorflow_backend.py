"""The back end that runs a task's outputs in its network's own session, and so follows its training."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import tensorflow.compat.v1 as tf

from ..io import model_file
from ..schema.base import Schema
from ..support.files import PathLike
from ..support.records import Json, to_json_dict
from ..training import hardware
from ..training.network import Network, Weights
from .predictor import Calibration, Sizes

BLOCK_ROWS = 48  # products round alike for any multiple of this many rows


class Outputs(ABC):
    """A task's outputs, as ops from `input`, in the default graph. Sessions and exports share them.

    Each of `names` is a `cached_property`, so its ops are made when it is first asked for.
    """

    names: ClassVar[tuple[str, ...]]
    input_name: ClassVar[str]
    calibration_class: ClassVar[type[Calibration]] = Calibration

    defaults: ClassVar[Mapping[str, float]] = {}  # of the numbers that may be given beside the input

    input: tf.Tensor

    @cached_property
    def settings(self) -> dict[str, tf.Tensor]:
        """Those optional inputs."""
        return {
            name: tf.placeholder_with_default(np.float64(value), [], name)
            for name, value in self.defaults.items()
        }

    @abstractmethod
    def __init__(
        self, model: "TensorFlowBackend", weights: Weights, has_missing: bool, input_type: tf.DType | None
    ) -> None:
        """Make `input`, of `input_type` or else of the type that suits the model."""

    @staticmethod
    @abstractmethod
    def sizes(model: "TensorFlowBackend") -> Sizes:
        """What a predictor must know of the network."""

    @staticmethod
    @abstractmethod
    def default_schema(network: Any) -> Schema:
        """For a network that was saved without one."""


class TensorFlowBackend:
    """A network, with the schema and the calibration of what it was fitted on."""

    def __init__(
        self, outputs_class: type[Outputs], network: Network, schema: Schema | None, calibration: Calibration
    ) -> None:
        self.outputs_class = outputs_class
        self.network = network
        self.has_default_schema = schema is None
        self.schema = schema or outputs_class.default_schema(network)
        self.calibration = calibration
        self.outputs: Sequence[str] = outputs_class.names
        self.sizes = outputs_class.sizes(self)
        self.rebuild()

    def rebuild(self) -> None:
        """Call after a change to the schema or the calibration, which the ops hold as constants."""
        self._ops: dict[bool, Outputs] = {}
        self._tensors: dict[tuple[object, ...], tuple[tf.Tensor, list[tf.Tensor]]] = {}

    @property
    def threads(self) -> int:
        """How many chunks are worked on at once."""
        return hardware.threads_across_ops()

    def run(
        self, outputs: Sequence[str], values: np.ndarray, has_missing: bool, **settings: float
    ) -> list[np.ndarray]:
        """These outputs, for one chunk of rows or codes, or for a stack of images."""
        key = (has_missing, *outputs)
        if key not in self._tensors:
            self._tensors[key] = self._build(outputs, has_missing)
        given, wanted = self._tensors[key]
        n_rows = len(values)
        if "error" in outputs and n_rows % BLOCK_ROWS:  # a row's score must not depend on the other rows
            values = np.pad(values, [(0, -n_rows % BLOCK_ROWS), (0, 0)])
        feed = {self._ops[has_missing].settings[name]: value for name, value in settings.items()}
        return [result[:n_rows] for result in self.network.sess.run(wanted, {given: values, **feed})]

    def _build(self, outputs: Sequence[str], has_missing: bool) -> tuple[tf.Tensor, list[tf.Tensor]]:
        with self.network.adding_ops():
            if has_missing not in self._ops:
                self._ops[has_missing] = self.outputs_class(self, self.network.weights, has_missing, None)
                _ = self._ops[has_missing].settings  # made here, in the network's graph
            ops = self._ops[has_missing]
            given = getattr(ops, "codes" if "decoded" in outputs else "input")
            return given, [getattr(ops, output) for output in outputs]

    def save(self, path: PathLike, **more_header: Json) -> None:
        """Write the network's model file, with the schema and the calibration."""
        contents = self.network.contents()
        contents.header |= {"schema": self.schema.to_header(), "calibration": to_json_dict(self.calibration)}
        contents.header |= more_header
        model_file.write(path, contents)

    def __reduce__(self) -> tuple[type["TensorFlowBackend"], tuple[object, ...]]:
        return type(self), (self.outputs_class, self.network, self.schema, self.calibration)
