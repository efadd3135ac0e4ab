"""A fitted model that runs in its network's own session, and so follows its training."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np
import tensorflow.compat.v1 as tf

from ..io import model_file
from ..io.contents import Contents
from ..preprocessing import Scaler
from ..schema import deciding
from ..schema.base import Data, Overrides, Schema
from ..schema.column import Column
from ..schema.fixed_images import BYTE_WHITE, OVERSHOOT, FixedImageSchema
from ..schema.table import TableSchema
from ..support.files import PathLike
from ..support.rows import LazyRows, Rows, chunks, map_rows
from ..tasks.detect.network import MultiNoiseAutoencoder
from ..tasks.impute.network import ImputingAutoencoder
from ..training.dense import DenseNetwork
from ..training.network import Weights
from .predictor import Calibration, FittedModel
from .row_outputs import OutputGraph

ALL_OUTPUTS = (
    "codes",
    "decoded",
    "reconstruction",
    "filled",
    "error",
    "column_errors",
    "worst_column",
    "expected",
)
BLOCK_ROWS = 48  # products round alike for any multiple of this many rows
HELD_VALUES = 2**26  # so many training values, 256 MB, are scaled once and held


class FittedNetwork(FittedModel):
    """A network with its scaler applied, and the schema of what it was fitted on."""

    def __init__(self, network: DenseNetwork, schema: Schema, calibration: Calibration | None = None) -> None:
        if schema.width != network.n_input:
            raise ValueError(f"its schema has {schema.width} columns, but its network {network.n_input}")
        self.network = network
        self.outputs = _outputs_of(network)
        self.schema = schema
        self.calibration = calibration or Calibration()
        self.scaler = network.scaler or Scaler(np.zeros(schema.width), np.ones(schema.width))
        self.n_codes = network.n_hidden
        self.widest = network.widest * len(self.calibration.probes or [0])
        # Pixels lie in a small range. In a table, a large offset must go before float32 rounds the rest.
        near_zero = network.bounded and (np.abs(self.scaler.offset) <= self.scaler.scale).all()
        self.dtype = np.float32 if isinstance(schema, FixedImageSchema) or near_zero else np.float64
        self._graphs: dict[bool, OutputGraph] = {}

    @property
    def threads(self) -> int:
        """As many as the network uses."""
        return self.network.threads

    def output_graph(self, rows: tf.Tensor, gaps: bool, weights: Weights) -> OutputGraph:
        """The model's outputs for these rows, computed with these weights."""
        return OutputGraph(rows, gaps, self.network, weights, self.scaler, self.schema, self.calibration)

    def run(self, outputs: Sequence[str], values: np.ndarray, gaps: bool) -> list[np.ndarray]:
        """These outputs, for one chunk of checked rows or codes."""
        graph, wanted = self._tensors(outputs, gaps)
        n_rows = len(values)
        if "error" in outputs and n_rows % BLOCK_ROWS:  # a row's score must not depend on the other rows
            values = np.pad(values, [(0, -n_rows % BLOCK_ROWS), (0, 0)])
        given = graph.codes if "decoded" in outputs else graph.rows
        return [result[:n_rows] for result in self.network.sess.run(wanted, {given: values})]

    def _tensors(self, outputs: Sequence[str], gaps: bool) -> tuple[OutputGraph, list[tf.Tensor]]:
        graph = self._graphs.get(gaps)
        if graph is None or not all(output in vars(graph) for output in outputs):
            with self.network._lock, self.network.graph.as_default():
                if gaps not in self._graphs:
                    rows = tf.placeholder(self.dtype, [None, self.schema.width])
                    self._graphs[gaps] = self.output_graph(rows, gaps, self.network.weights)
                graph = self._graphs[gaps]
                return graph, [getattr(graph, output) for output in outputs]
        return graph, [getattr(graph, output) for output in outputs]

    def forget_graphs(self) -> None:
        """Call after a change to the trust or the ranges, which the graphs hold as constants."""
        self._graphs = {}

    def training_rows(self, rows: Rows) -> Rows:
        """The rows in the network's units, with each wild cell brought to the end of its column's range."""

        def convert(values: np.ndarray) -> np.ndarray:
            values = values.astype(self.dtype)
            if ranges := self.schema.ranges:
                values.clip(ranges.low.astype(self.dtype), ranges.high.astype(self.dtype), out=values)
            scaled = self.scaler.transform(values)
            if self.network.bounded:
                numbers = scaled[:, : self.schema.n_numbers]
                numbers.clip(0, 1, out=numbers)
            return scaled

        scaled = LazyRows(rows, convert)
        if len(rows) * rows.shape[1] > HELD_VALUES:
            return scaled
        return map_rows(scaled.__getitem__, chunks(*rows.shape), self.threads)

    def contents(self) -> Contents:
        """The network's file, with the schema and the calibration."""
        contents = self.network.contents()
        contents.header |= {
            "schema": deciding.to_header(self.schema),
            "calibration": asdict(self.calibration),
        }
        return contents

    def save(self, path: PathLike) -> None:
        """Write a model file, which opens as the network."""
        model_file.write(path, self.contents())

    @classmethod
    def described(cls, network: DenseNetwork) -> "FittedNetwork":
        """A network from a file. If that had no schema, its columns are plain numbers."""
        calibration = Calibration(**network.description.get("calibration", {}))
        if "schema" in network.description:
            return cls(network, deciding.from_header(network.description["schema"]), calibration)
        columns = [Column(str(place), "number") for place in range(network.n_input)]
        model = cls(network, TableSchema(columns, named=False), calibration)
        model.has_own_schema = False
        return model

    def take_schema_of(self, data: Data, may_guess: bool) -> None:
        """For a model that has no schema of its own: decide one from the data at hand."""
        width = self.network.n_input
        schema = deciding.decide(data, Overrides(), may_guess)
        if isinstance(schema, TableSchema) and (schema.width != width or schema.category_sizes):
            # The network knows no categories; and if all the columns are its own, none is carried.
            words = [place for place, column in enumerate(schema.columns) if column.kind == "category"]
            told = Overrides(numbers=range(width)) if data.shape[1] == width else Overrides(ignore=words)
            schema = TableSchema.decide(data, told)
        if isinstance(schema, FixedImageSchema) and schema.whole_white == BYTE_WHITE:
            counts_to_255 = np.max(self.scaler.offset + self.scaler.scale) > OVERSHOOT
            if counts_to_255 or schema.dtype == "uint8":
                schema.float_white = BYTE_WHITE if counts_to_255 else 1
        if schema.width != width:
            raise ValueError(f"it has {schema.width} values in a row, but the model takes {width}")
        self.schema = schema

    def __reduce__(self) -> tuple[type["FittedNetwork"], tuple[DenseNetwork, Schema, Calibration]]:
        return type(self), (self.network, self.schema, self.calibration)


def _outputs_of(network: DenseNetwork) -> list[str]:
    if isinstance(network, ImputingAutoencoder):
        return ["filled"]
    if isinstance(network, MultiNoiseAutoencoder):  # much of its answer goes around the code
        return [output for output in ALL_OUTPUTS if output != "decoded"]
    return list(ALL_OUTPUTS)
