"""What the tasks of rows build their outputs from: the user's units to a network's, and back, as ops."""

from abc import abstractmethod
from functools import cached_property

import numpy as np
import tensorflow.compat.v1 as tf

from ..preprocessing import Scaler
from ..schema import deciding
from ..schema.base import Data
from ..schema.column import Column
from ..schema.rows import RowSchema
from ..schema.table import TableSchema
from ..support.rows import LazyRows, Rows, chunks, map_rows
from ..training import columns
from ..training.dense import DenseNetwork
from ..training.network import Weights
from .predictor import Sizes
from .tensorflow_backend import Outputs, TensorFlowBackend

MAX_SCALED = 1e12  # values past this could overflow float32 on their way through the layers
MARGIN = 3.0  # how far out of range a limited input may lie, in scaled units
MAX_HELD_VALUES = 2**26  # so many training values, 256 MB, are scaled once and held


def scaler_of(network: DenseNetwork) -> Scaler:
    """Its own, or one that changes nothing."""
    return network.scaler or Scaler(np.zeros(network.n_input), np.ones(network.n_input))


def scaling_type(network: DenseNetwork, schema: RowSchema) -> type[np.floating]:
    """Pixels lie in a small range. In a table, a large offset must go before float32 rounds the rest."""
    scaler = scaler_of(network)
    near_zero = network.bounded and (np.abs(scaler.offset) <= scaler.scale).all()
    return np.float32 if schema.is_images or near_zero else np.float64


def scale_for_training(network: DenseNetwork, schema: RowSchema, rows: Rows) -> Rows:
    """The rows in the network's units, with each extreme value brought to the end of its column's range."""
    scaler, dtype = scaler_of(network), scaling_type(network, schema)

    def convert(values: np.ndarray) -> np.ndarray:
        values = values.astype(dtype)
        if ranges := schema.ranges:
            values.clip(ranges.low.astype(dtype), ranges.high.astype(dtype), out=values)
        scaled = scaler.transform(values)
        if network.bounded:
            numbers = scaled[:, : schema.n_numbers]
            numbers.clip(0, 1, out=numbers)
        return scaled

    scaled = LazyRows(rows, convert)
    if len(rows) * rows.shape[1] > MAX_HELD_VALUES:
        return scaled
    return map_rows(scaled.__getitem__, chunks(*rows.shape), network.threads)


def network_and_schema(model: TensorFlowBackend) -> tuple[DenseNetwork, RowSchema]:
    """Those of a model of rows, if they fit each other."""
    network, schema = model.network, model.schema
    if not (isinstance(network, DenseNetwork) and isinstance(schema, RowSchema)):
        raise ValueError("its schema is not of its network's kind")
    if schema.width != network.n_input:
        raise ValueError(f"its schema has {schema.width} columns, but its network {network.n_input}")
    return network, schema


def adopt_schema(model: TensorFlowBackend, data: Data, may_be_pixels: bool) -> None:
    """Give a network that was saved by itself the schema of this data."""
    network, _ = network_and_schema(model)
    scaler = scaler_of(network)
    usual_value = float(np.max(scaler.offset + scaler.scale))
    model.schema = deciding.decide_for_network(data, network.n_input, usual_value, may_be_pixels)
    model.rebuild()


class RowOutputs(Outputs):
    """A subclass says how its network predicts cells, and gets the output `filled`."""

    input_name = "rows"

    def __init__(
        self, model: TensorFlowBackend, weights: Weights, has_missing: bool, input_type: tf.DType | None
    ) -> None:
        self.network, self.schema = network_and_schema(model)
        self.calibration = model.calibration
        self.weights = weights
        self.scaler = scaler_of(self.network)
        self.layout = columns.ColumnLayout(self.schema.width, self.schema.category_sizes)
        dtype = scaling_type(self.network, self.schema)
        self.input = tf.placeholder(input_type or dtype, [None, self.schema.width], self.input_name)
        self.rows = tf.cast(self.input, dtype)
        self.known = columns.known(self.rows) if has_missing else None

    @staticmethod
    def sizes(model: TensorFlowBackend) -> Sizes:
        """The largest layer, and the code."""
        network, _ = network_and_schema(model)
        return Sizes(network.widest, network.n_hidden)

    @staticmethod
    def default_schema(network: DenseNetwork) -> RowSchema:
        """Plain numbers."""
        return TableSchema([Column(str(index), "number") for index in range(network.n_input)], named=False)

    def predict_cells(self, one_hot: tf.Tensor, known: tf.Tensor) -> tf.Tensor:
        """The network's value for each cell, from the known ones. Both are scaled, in one-hot form."""
        raise NotImplementedError

    @cached_property
    def filled(self) -> tf.Tensor:
        """The rows as they came, with each missing value filled."""
        if self.known is None:
            return tf.identity(self.rows)
        return self.where_missing(self.possible_values(self.known), self.rows)

    # The way in

    @cached_property
    def scaled(self) -> tf.Tensor:
        """The rows in the network's units, with 0 for a missing value."""
        scaled = (self.rows - self.constant(self.scaler.offset)) / self.constant(self.scaler.scale)
        return self.where_missing(self.constant(0), scaled)

    @cached_property
    def limited(self) -> tf.Tensor:
        """The scaled rows, with each value brought into the range that the network can take."""
        low, high = np.full(self.schema.width, -MAX_SCALED), np.full(self.schema.width, MAX_SCALED)
        numbers = slice(0, self.schema.n_numbers)
        if self.network.bounded:
            low[numbers], high[numbers] = 0, 1
        elif self.calibration.limits_inputs and (ranges := self.schema.ranges):
            low[numbers] = ((ranges.low - self.scaler.offset) / self.scaler.scale - MARGIN)[numbers]
            high[numbers] = ((ranges.high - self.scaler.offset) / self.scaler.scale + MARGIN)[numbers]
        return self.clip(self.scaled, low, high)

    @cached_property
    def one_hot(self) -> tf.Tensor:
        """The rows as the network gets them."""
        one_hot = self.layout.one_hot(tf.cast(self.limited, tf.float32), has_missing=False)
        return one_hot if self.known is None else one_hot * self.layout.expand(self.known)

    # The way out

    def unscale(self, one_hot: tf.Tensor) -> tf.Tensor:
        """A network's answer, as rows in the user's units."""
        scaled = tf.cast(self.layout.from_one_hot(one_hot), self.rows.dtype)
        return scaled * self.constant(self.scaler.scale) + self.constant(self.scaler.offset)

    def keep_sign(self, rows: tf.Tensor) -> tf.Tensor:
        """A column that was never negative stays so."""
        ranges = self.schema.ranges
        if ranges is None or self.network.bounded or not ranges.never_negative.any():
            return rows
        return tf.maximum(rows, self.constant(np.where(ranges.never_negative, 0, -np.inf)))

    def possible_values(self, known: tf.Tensor) -> tf.Tensor:
        """Each cell's prediction from the known ones: in its column's range, and whole if the column is."""
        values = self.unscale(self.predict_cells(self.one_hot * self.layout.expand(known), known))
        if (ranges := self.schema.ranges) is None:
            return values
        values = self.clip(values, ranges.low, ranges.high)
        return tf.where_v2(ranges.whole, tf.round(values), values)

    # Ops in the forms that tf2onnx converts well

    def where_missing(self, values: tf.Tensor, elsewhere: tf.Tensor) -> tf.Tensor:
        """The first where the rows have a missing value, and else the second."""
        # With any other condition, tf2onnx would turn the choice into products, which keep a NaN.
        return elsewhere if self.known is None else tf.where_v2(tf.is_nan(self.rows), values, elsewhere)

    def clip(self, values: tf.Tensor, low: np.ndarray, high: np.ndarray) -> tf.Tensor:
        """Each column between its own bounds."""
        return tf.minimum(tf.maximum(values, self.constant(low)), self.constant(high))

    def constant(self, values: np.ndarray | float) -> tf.Tensor:
        """In the rows' type; and as one number if all are alike, which is quicker."""
        values = np.asarray(values, np.float64)
        return tf.constant(values.flat[0] if (values == values.flat[0]).all() else values, self.rows.dtype)


class ScoreOutputs(RowOutputs):
    """A subclass says how its network rebuilds rows and what a cell's error is, and gets these outputs."""

    @property
    @abstractmethod
    def autoencoded(self) -> tuple[tf.Tensor, tf.Tensor]:
        """The rows' codes, and their reconstruction in one-hot form."""

    @abstractmethod
    def cell_errors(self, excess: tf.Tensor) -> tf.Tensor:
        """Each cell's squared error, as float64. `excess` is how far its value lay outside the limits."""

    @cached_property
    def codes(self) -> tf.Tensor:
        """Each row's code."""
        return self.autoencoded[0]

    @cached_property
    def decoded(self) -> tf.Tensor:
        """The network's reconstruction, in the user's units."""
        return self.keep_sign(self.unscale(self.autoencoded[1]))

    @cached_property
    def reconstruction(self) -> tf.Tensor:
        """The rows, rebuilt."""
        return self.decoded

    @cached_property
    def column_errors(self) -> tf.Tensor:
        """Each cell's squared error in scaled units, or 0 if it is missing."""
        return self.known_cell_errors()

    def known_cell_errors(self) -> tf.Tensor:
        """`cell_errors`, with 0 for a missing value."""
        errors = self.cell_errors(tf.cast(self.scaled - self.limited, tf.float64))
        return errors if self.known is None else errors * tf.cast(self.known, tf.float64)

    @cached_property
    def error(self) -> tf.Tensor:
        """Each row's error."""
        return tf.reduce_sum(self.column_errors, axis=1)

    @cached_property
    def worst_column(self) -> tf.Tensor:
        """The index of the column with the largest error."""
        return tf.argmax(self.column_errors, axis=1)

    @cached_property
    def expected(self) -> tf.Tensor:
        """What the row's other cells suggest for its worst column."""
        is_worst = tf.equal(self.worst_column[:, tf.newaxis], np.arange(self.schema.width, dtype=np.int64))
        if self.schema.is_images:  # one pixel has next to no say in its own reconstruction
            values = self.decoded
        else:
            others = 1 - tf.cast(is_worst, tf.float32)
            values = self.possible_values(others if self.known is None else others * self.known)
        return tf.reduce_sum(values * tf.cast(is_worst, values.dtype), axis=1)
