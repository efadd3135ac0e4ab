"""The one interface of all schemas: the user's data to numbers, and results back into the data's form."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, ClassVar, TypeAlias

import numpy as np
import pandas as pd

from ..support.records import Json
from ..support.rows import Rows

Data: TypeAlias = Rows | pd.DataFrame


@dataclass(frozen=True)
class Overrides:
    """What the user has said of the data. Columns go by name or, if they have none, by position."""

    ignore: Sequence[str | int] = ()
    numbers: Sequence[str | int] = ()
    categories: Sequence[str | int] = ()
    missing_values: Sequence[str | float] | None = None  # in place of the usual marks
    shape: tuple[int, ...] | None = None  # the rows are images of this height and width
    may_be_pixels: bool = True  # whether bare rows may be taken for images without a `shape`
    scale_bytes: bool = False  # whether such rows run from 0 to 1 if they are bytes, as image files do
    # What reading a file has shown: its decimal mark, and the marks that became NaN in each column.
    decimal: str | None = None
    marks_read: Mapping[int, Mapping[str, int]] = field(default_factory=dict)


@dataclass
class Encoded:
    """Data, with the numbers that a schema has read from it."""

    data: Data
    values: Rows
    columns: Sequence[int] = ()  # where a table has the learned columns
    unit: float | np.ndarray = 1  # a value times this is in the data's own units. An array has one a row
    pixel_type: np.dtype | None = None

    @property
    def other_columns(self) -> list[int]:
        """Where a table has its passthrough columns."""
        n_columns = self.data.shape[1] if self.data.ndim == 2 else 0
        return sorted(set(range(n_columns)) - set(self.columns))

    def part(self, rows: slice) -> "Encoded":
        """Some of the rows."""
        data = self.data.iloc[rows] if isinstance(self.data, pd.DataFrame) else self.data[rows]
        unit = self.unit[rows] if isinstance(self.unit, np.ndarray) else self.unit
        return replace(self, data=data, values=self.values[rows], unit=unit)

    def in_table_order(self, learned: pd.DataFrame, others: pd.DataFrame) -> pd.DataFrame:
        """The learned and the passthrough columns, each where the table has it."""
        both = pd.concat([learned.set_axis(others.index), others], axis=1)
        return both.iloc[:, np.argsort([*self.columns, *self.other_columns])]


@dataclass(kw_only=True, repr=False)
class Schema(ABC):
    """What the values of some data mean."""

    kind: ClassVar[str]  # its name in a model file
    is_images: ClassVar[bool]

    reading: Json = field(default_factory=dict)  # the command's options for reading files

    @abstractmethod
    def encode(self, data: Any) -> Encoded:
        """The numbers that a model takes from the data."""

    @abstractmethod
    def restore(self, values: np.ndarray, like: Encoded) -> Data:
        """The way back: the data of `like`, with these values in place of its own."""

    @abstractmethod
    def describe(self) -> list[str]:
        """What was decided, as lines to print."""

    def __repr__(self) -> str:
        return "\n  ".join([f"{type(self).__name__}:", *self.describe()])

    @property
    def white_is_one(self) -> bool:
        """Whether the numbers are pixels from 0 to 1."""
        return False

    def to_header(self) -> Json:
        """The schema, for a model file."""
        return {"kind": self.kind, **asdict(self)}

    @classmethod
    def from_fields(cls, fields: Json) -> "Schema":
        """The way back, from the header's keys but for `kind`."""
        return cls(**fields)
