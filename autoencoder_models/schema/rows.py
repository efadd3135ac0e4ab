"""What the schemas of tables and of fixed-size images share: each sample is one row of numbers."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ..support.records import Json
from .base import Data, Encoded, Schema
from .names import column_names, is_named
from .never_known import NeverKnown


@dataclass
class Ranges:
    """Where each learned column lay in the training rows, without their extreme values."""

    low: np.ndarray
    high: np.ndarray
    never_negative: np.ndarray
    whole: np.ndarray  # whether it held whole numbers alone

    def union(self, other: "Ranges | None") -> "Ranges":
        """The ranges of both sets of rows together."""
        if other is None:
            return self
        low, high = np.minimum(self.low, other.low), np.maximum(self.high, other.high)
        return Ranges(low, high, self.never_negative & other.never_negative, self.whole & other.whole)


@dataclass(kw_only=True, repr=False)
class RowSchema(Schema):
    """A row has the learned columns in the user's units: first the numbers, then any categories."""

    ranges: Ranges | None = None  # None if they were never measured
    never_known: list[NeverKnown] = field(default_factory=list)  # as an imputer has found them

    @property
    @abstractmethod
    def width(self) -> int:
        """How many columns are learned."""

    @property
    @abstractmethod
    def names(self) -> list[str]:
        """The learned columns' names."""

    @property
    def measured_ranges(self) -> Ranges:
        """`ranges`, for a model that must have them."""
        if self.ranges is None:
            raise ValueError("its schema lacks the columns' ranges")
        return self.ranges

    @property
    def labels(self) -> dict[str, list]:
        """Each category's labels, by its name."""
        return {}

    @property
    def category_sizes(self) -> list[int]:
        """For each category, its labels and one more, for any unknown label."""
        return [len(labels) + 1 for labels in self.labels.values()]

    @property
    def n_numbers(self) -> int:
        """How many of the learned columns hold numbers."""
        return self.width - len(self.labels)

    @property
    def one_hot_width(self) -> int:
        """The columns that there are once each label has its own."""
        return self.n_numbers + sum(self.category_sizes)

    @property
    def n_features(self) -> int:
        """How many columns the training data had, the passthrough ones included."""
        return self.width

    @property
    def learned_indices(self) -> list[int]:
        """Where among them each learned column was."""
        return list(range(self.width))

    @property
    def feature_names(self) -> list[str] | None:
        """Their names, if they had any."""
        return None

    @property
    def matches_by_name(self) -> bool:
        """Whether it finds its columns by their names, where the data has some."""
        return False

    @property
    def missing_numbers(self) -> dict[str, list[float]]:
        """For each column that has any, the numbers that mean missing."""
        return {}

    @property
    def given_marks(self) -> Sequence[str | float] | None:
        """The user's own marks for a missing value, if `fit` was given any."""
        return None

    def with_marks(self, missing_values: Sequence[str | float] | None) -> "RowSchema":
        """The schema for data that marks a missing value in these ways, if any are given."""
        return self

    def name_row(self, data: Data, position: int) -> str:
        """What a message calls a row: its number, as the file or the DataFrame has it, and any identifier."""
        return f"row {data.index[position] if isinstance(data, pd.DataFrame) else position}"

    def never_known_cells(self, rows: np.ndarray) -> np.ndarray:
        """Which cells are missing in a group that never had a value of their column."""
        cells = np.zeros(rows.shape, bool)
        for group in self.never_known:
            cells[:, group.column] |= group.cells(rows)
        return cells

    def describe_never_known(self, rows: np.ndarray) -> list[str]:
        """Each such column and its group, if these rows have any of its cells."""
        names, lines = self.names, []
        for group in self.never_known:
            if group.cells(rows).any():
                name, value = names[group.group_column], group.group_value
                labels = [*self.labels.get(name, []), "another label"]
                label = labels[int(value)] if name in self.labels else f"{value:.15g}"
                lines.append(f"{names[group.column]} is never known where {name} is {label}")
        return lines

    def image_shape(self, like: Encoded | None = None) -> tuple[int, ...] | None:
        """The shape in which a row can be drawn, if there is one."""
        return None

    def names_in(self, like: Encoded | None) -> list[str]:
        """The learned columns' names: as this data spells them, or else the model's."""
        if like is None or not is_named(like.data):
            return self.names
        names = column_names(like.data)
        return [names[index] for index in like.columns]

    # Results, with no `like` where they were decoded from codes.

    @abstractmethod
    def to_frame(self, rows: np.ndarray, like: Encoded | None = None) -> pd.DataFrame:
        """The rows as a table of the learned columns, in the model's order."""

    @abstractmethod
    def to_array(self, rows: np.ndarray, like: Encoded | None = None) -> np.ndarray:
        """The rows as an array for a file."""

    def from_decoded(self, rows: np.ndarray, index: pd.Index | None) -> Data:
        """Decoded rows, as `inverse_transform` gives them. `index` is that of a DataFrame of codes."""
        return rows

    def fill(self, rows: np.ndarray, like: Encoded) -> Data:
        """The data of `like`, with these rows' values where its own are missing. The others stay exact."""
        given = np.asarray(like.data[:])
        restored = np.asarray(self.restore(rows, like))
        return np.where(np.isnan(given), restored, given).astype(np.result_type(given, np.float32))

    def by_column(self, values: np.ndarray, like: Encoded) -> np.ndarray | pd.DataFrame:
        """A number for each learned cell, laid out as the data is. A passthrough cell gets 0."""
        return values.reshape(like.data.shape)

    @classmethod
    def from_fields(cls, fields: Json) -> Schema:
        """The way back from `to_header`."""
        stored = fields["ranges"]
        ranges = stored and Ranges(**{key: np.array(value) for key, value in stored.items()})
        never_known = [NeverKnown(**group) for group in fields.get("never_known", [])]
        return super().from_fields(fields | {"ranges": ranges, "never_known": never_known})
