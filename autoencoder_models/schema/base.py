"""What the schema of a table and that of pictures have in common."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from ..support.records import Json
from ..support.rows import Rows

if TYPE_CHECKING:
    import pandas as pd

Data: TypeAlias = "Rows | pd.DataFrame"


@dataclass
class Overrides:
    """What the user has said of the data. Columns go by name or, if they have none, by position."""

    ignore: Sequence[str | int] = ()
    numbers: Sequence[str | int] = ()
    categories: Sequence[str | int] = ()
    shape: tuple[int, ...] | None = None  # the rows are pictures of this height and width


@dataclass
class Ranges:
    """Where each learned column lay in the training rows, without their wild cells."""

    low: np.ndarray
    high: np.ndarray
    never_negative: np.ndarray
    whole: np.ndarray  # whether it held whole numbers alone

    def joined(self, other: "Ranges | None") -> "Ranges":
        """The ranges of both sets of rows together."""
        if other is None:
            return self
        low, high = np.minimum(self.low, other.low), np.maximum(self.high, other.high)
        return Ranges(low, high, self.never_negative & other.never_negative, self.whole & other.whole)


@dataclass(kw_only=True)
class Schema(ABC):
    """Takes data to rows of numbers in the user's units: first the numbers, then any categories."""

    ranges: Ranges | None = None  # None if they were never measured
    reading: Json = field(default_factory=dict)  # the command's options for reading files

    @property
    @abstractmethod
    def width(self) -> int:
        """How many columns are learned."""

    @property
    @abstractmethod
    def names(self) -> list[str]:
        """The learned columns' names."""

    @property
    def category_sizes(self) -> list[int]:
        """For each category, its labels and one more, for any other label."""
        return []

    @property
    def n_numbers(self) -> int:
        """How many of the learned columns hold numbers."""
        return self.width - len(self.category_sizes)

    @property
    def one_hot_width(self) -> int:
        """The columns that there are once each label has its own."""
        return self.n_numbers + sum(self.category_sizes)

    @abstractmethod
    def rows(self, data: Data) -> Rows:
        """The learned columns of the data."""

    @abstractmethod
    def restored(self, rows: np.ndarray, like: Data) -> Data:
        """The way back: `like`, with these rows in place of its own."""

    def filled(self, rows: np.ndarray, like: Data) -> Data:
        """`like`, with these rows' values in its gaps. Its other cells stay exactly as they are."""
        given = np.asarray(like[:])
        restored = np.asarray(self.restored(rows, like))
        return np.where(np.isnan(given), restored, given).astype(np.result_type(given, np.float32))
