"""What estimators and commands ask of a fitted model, whatever runs its graph. No TensorFlow."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..schema.base import Data, Schema
from ..support.rows import Rows, RowsLike, as_rows, chunks, finite_float32, has_missing, map_chunks, map_rows


@dataclass
class Calibration:
    """What is set around a network's weights."""

    threshold: float | None = None  # the error above which a row is an outlier
    contamination: float | str = "auto"  # without a threshold, it is found by this among the rows scored
    trust: list[float] | None = None  # how far a denoiser moves each column towards the network's answer
    limits_inputs: bool = False  # whether a value far out of range reaches the network as a nearer one
    probes: list[list[float]] | None = None  # a row's error is then its mean with each of these added


class FittedModel(ABC):
    """Rows go in as the schema gives them, and results come out in their units.

    The outputs are `codes`, `reconstruction`, `filled`, `error`, `column_errors`, `worst_column` and
    `expected`; and `decoded`, which is made from codes. A model may lack some.
    """

    schema: Schema
    calibration: Calibration
    outputs: Sequence[str]
    n_codes: int
    widest: int  # the size of the largest layer, which bounds the rows in a chunk
    has_own_schema = True  # a network that was saved by itself has none

    @property
    @abstractmethod
    def threads(self) -> int:
        """How many chunks are worked on at once."""

    def _chunks(self, n_rows: int) -> tuple[list[slice], int]:
        parts = chunks(n_rows, self.widest)
        return parts, self.threads if len(parts) > 1 else 1  # counting the cores takes a slow import

    @abstractmethod
    def run(self, outputs: Sequence[str], values: np.ndarray, gaps: bool) -> list[np.ndarray]:
        """These outputs, for one chunk of checked rows or codes."""

    def take_schema_of(self, data: Data, may_guess: bool) -> None:
        """For a model that has no schema of its own: decide one from the data at hand."""
        raise NotImplementedError

    def compute(self, output: str, rows: Rows, first_row: int = 0) -> np.ndarray:
        """One output, for any number of rows. A bad value's row is counted from `first_row`."""

        def run(chunk: slice) -> np.ndarray:
            return self._checked_run([output], rows[chunk], first_row + chunk.start)[0]

        return map_rows(run, *self._chunks(len(rows)))

    def compute_all(self, outputs: Sequence[str], rows: Rows, first_row: int = 0) -> list[np.ndarray]:
        """Several small outputs, from one pass."""

        def run(chunk: slice) -> list[np.ndarray]:
            return self._checked_run(outputs, rows[chunk], first_row + chunk.start)

        by_chunk = map_chunks(run, *self._chunks(len(rows)))
        return [np.concatenate(parts) for parts in zip(*by_chunk, strict=True)]

    def _checked_run(self, outputs: Sequence[str], values: np.ndarray, first_row: int) -> list[np.ndarray]:
        return self.run(outputs, values, has_missing(values, first_row))

    def decode(self, codes: RowsLike) -> np.ndarray:
        """Codes to rows."""
        checked = as_rows(codes, self.n_codes, "the code")

        def run(chunk: slice) -> np.ndarray:
            return self.run(["decoded"], finite_float32(checked, chunk), gaps=False)[0]

        return map_rows(run, *self._chunks(len(checked)))
