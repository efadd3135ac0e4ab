"""A fitted model in use, whatever runs its graph. No TensorFlow."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import numpy as np

from ..schema.base import Schema
from ..support.rows import Rows, RowsLike, as_rows, chunks, finite_float32, has_missing, map_chunks, map_rows
from .tiles import map_tiles

Form = TypeVar("Form")


@dataclass
class Calibration:
    """What is set around a network's weights. A task may add to it."""

    threshold: float | None = None  # the error above which a row is an outlier
    contamination: float | str = "auto"  # without a threshold, it is found by this among the rows scored
    limits_inputs: bool = False  # whether a value far out of range reaches the network as a nearer one
    # For images:
    strength: float = 1.0  # the share of its change to an image that the graph makes
    finds_speckle: bool = False  # whether each image's speckle is repaired first
    finds_noise: bool = False  # whether no more is taken from an image than the noise that is found in it


@dataclass
class Sizes:
    """What a predictor must know of a network, to cut the work into pieces."""

    widest: int = 1  # the largest layer, which bounds the rows in a chunk
    n_codes: int = 0
    margin: int | None = None  # for a network of images: the pixels that a tile needs around it
    n_channels: int = 1


class Backend(Protocol):
    """Computes named outputs, in the schema's units."""

    schema: Schema
    calibration: Calibration
    outputs: Sequence[str]
    sizes: Sizes
    has_default_schema: bool  # whether its network was saved without one

    @property
    def threads(self) -> int:
        """How many chunks are worked on at once."""

    def run(
        self, outputs: Sequence[str], values: np.ndarray, has_missing: bool, **settings: float
    ) -> list[np.ndarray]:
        """These outputs, for one chunk of rows or codes, or for a stack of images."""


class Predictor:
    """A schema and a back end. Any number of rows goes through in chunks, and any image in tiles."""

    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self.calibration = backend.calibration
        self.sizes = backend.sizes

    @property
    def schema(self) -> Schema:
        """What the model's inputs and outputs mean."""
        return self.backend.schema

    def predict(self, output: str, data: Form) -> Form:
        """An output that has the form of the input, for the user's data and in its form."""
        encoded = self.schema.encode(data)
        restored: Any = self.schema.restore(self.compute(output, encoded.values), like=encoded)
        return restored

    def compute(self, output: str, values: Rows, first_row: int = 0) -> np.ndarray:
        """One output, for values that the schema has encoded. A bad one's row counts from `first_row`."""
        if self.sizes.margin is not None:
            return map_tiles(lambda tile: self.compute_tile(output, tile), values, self.sizes.margin)
        return map_rows(lambda part: self._run([output], values, part, first_row)[0], *self._chunks(values))

    def compute_tile(self, output: str, tile: np.ndarray) -> np.ndarray:
        """A network of grey takes colour a channel at a time. One of colour takes grey in all three."""

        def run(image: np.ndarray) -> np.ndarray:
            return self.backend.run([output], image[np.newaxis], has_missing=False)[0][0]

        if tile.shape[2] == self.sizes.n_channels:
            return run(tile)
        if self.sizes.n_channels == 1:
            return np.dstack([run(tile[..., [channel]]) for channel in range(3)])
        return run(tile.repeat(3, axis=2)).mean(axis=2, keepdims=True)

    def compute_all(
        self, outputs: Sequence[str], rows: Rows, first_row: int = 0, **settings: float
    ) -> list[np.ndarray]:
        """Several outputs of rows, from one pass. `settings` are the graph's optional inputs."""
        by_chunk = map_chunks(
            lambda part: self._run(outputs, rows, part, first_row, **settings), *self._chunks(rows)
        )
        return [np.concatenate(parts) for parts in zip(*by_chunk, strict=True)]

    def decode(self, codes: RowsLike) -> np.ndarray:
        """Codes to rows."""
        checked = as_rows(codes, self.sizes.n_codes, "the code")

        def run(part: slice) -> np.ndarray:
            return self.backend.run(["decoded"], finite_float32(checked, part), has_missing=False)[0]

        return map_rows(run, *self._chunks(checked))

    def _run(
        self, outputs: Sequence[str], rows: Rows, part: slice, first_row: int, **settings: float
    ) -> list[np.ndarray]:
        values = rows[part]
        return self.backend.run(outputs, values, has_missing(values, first_row + part.start), **settings)

    def _chunks(self, rows: Rows) -> tuple[list[slice], int]:
        parts = chunks(len(rows), self.sizes.widest)
        return parts, self.backend.threads if len(parts) > 1 else 1  # counting the cores takes a slow import
