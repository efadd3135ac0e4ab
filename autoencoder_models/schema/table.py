"""The schema of a table: which columns are learned, as what, and where to find them in another table."""

import functools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ..support.missing import Marks
from ..support.records import Json
from ..support.rows import LazyRows, Rows, sample
from . import identifiers
from .base import Data, Encoded, Overrides, Schema
from .cells import as_frame, cast_like, column_at, format_numbers, holds_text, set_cells
from .column import PASSTHROUGH, BadCell, Column
from .kinds import ColumnDecider
from .missing_values import is_any_of
from .names import column_names, find_columns, is_named, list_names
from .rows import RowSchema
from .units import Unit

LEARNED_KINDS = ("number", "category")  # in the order that a row has them


@dataclass(repr=False)
class TableSchema(RowSchema):
    """To a model of a table, a number is that number in any type or file."""

    kind = "table"
    is_images = False

    columns: list[Column]  # all of them, in the table's order
    named: bool  # if not, the names are positions: 0, 1, 2, …
    text_names: bool = True  # whether the names were strings, as scikit-learn wants them
    missing_values: list[str | float] | None = None  # the user's own marks, in place of the usual ones
    missing_counts: dict[str, int] = field(default_factory=dict)  # in the training table, by mark

    @classmethod
    def decide(cls, data: Data, overrides: Overrides) -> "TableSchema":
        """Look at each column, once."""
        columns, missing_counts = ColumnDecider(data, overrides).decide()
        text_names = isinstance(data, pd.DataFrame) and all(isinstance(name, str) for name in data.columns)
        given = None if overrides.missing_values is None else list(overrides.missing_values)
        schema = cls(columns, is_named(data), text_names, given, dict(missing_counts.most_common()))
        if not schema.learned:
            reasons = ", ".join(sorted({column.why_carried for column in schema.columns}))
            raise ValueError(f"it has no column of numbers or categories to learn, only: {reasons}")
        return schema

    @classmethod
    def from_fields(cls, fields: Json) -> Schema:
        """The way back from `to_header`."""
        columns = [
            Column(**column | {"unit": (unit := column.get("unit")) and Unit(**unit)})
            for column in fields["columns"]
        ]
        return super().from_fields(fields | {"columns": columns})

    def describe(self) -> list[str]:
        """The columns by their kinds, and what was taken for missing."""
        groups = defaultdict(list)
        for column in self.learned[: self.n_numbers]:
            groups["Numbers learned"].append(
                f"{column.name} (in {column.unit.name})" if column.unit else column.name
            )
        for name, labels in self.labels.items():
            groups["Categories learned, with their numbers of labels"].append(f"{name} ({len(labels)})")
        for column in self.columns:
            if column.kind == PASSTHROUGH:
                groups[f"Passed through ({column.why_carried})"].append(column.name or "the first column")
        for mark, count in self.missing_counts.items():
            groups["Taken for missing (--missing settles it)"].append(f"{count:,} × {mark or 'empty'}")
        for column in self.learned:
            for number in column.sentinels:
                groups["A run of nines means missing"].append(f"{number:.15g} in {column.name}")
            for mark in column.literal_marks:
                groups["A label, and not missing"].append(f"{mark!r} in {column.name}")
        return [f"{title}: {list_names(names)}" for title, names in groups.items()]

    @functools.cached_property
    def marks(self) -> Marks:
        """What means missing."""
        return Marks(self.missing_values)

    @property
    def given_marks(self) -> Sequence[str | float] | None:
        """The user's own marks for a missing value, if `fit` was given any."""
        return self.missing_values

    def with_marks(self, missing_values: Sequence[str | float] | None) -> "TableSchema":
        """The schema for data that marks a missing value in these ways, if any are given."""
        return self if missing_values is None else replace(self, missing_values=list(missing_values))

    @functools.cached_property
    def missing_numbers(self) -> dict[str, list[float]]:
        """For each column that has any, the numbers that mean missing."""
        numbers = self.learned[: self.n_numbers]
        return {column.name: codes for column in numbers if (codes := column.missing_numbers(self.marks))}

    def name_row(self, data: Data, position: int) -> str:
        """What a message calls a row: its number, as the file or the DataFrame has it, and any identifier."""
        return super().name_row(data, position) + self._identify(data, position)

    def _identify(self, data: Data, position: int) -> str:
        names = column_names(data) if is_named(data) else []
        for column in self.columns:
            if column.why_carried == "identifier" and column.name in names:
                return f" ({column.name} {column_at(data, names.index(column.name)).iloc[position]})"
        return ""

    @functools.cached_property
    def learned(self) -> list[Column]:
        """The columns of numbers, then the categories."""
        return [self.columns[index] for index in _learned_indices(self.columns)]

    @property
    def width(self) -> int:
        """How many columns are learned."""
        return len(self.learned)

    @property
    def names(self) -> list[str]:
        """The learned columns' names."""
        return [column.name for column in self.learned]

    @functools.cached_property
    def labels(self) -> dict[str, list]:
        """Each category's labels, by its name."""
        return {column.name: column.labels for column in self.learned if column.kind == "category"}

    @property
    def n_features(self) -> int:
        """How many columns the training table had."""
        return len(self.columns)

    @property
    def learned_indices(self) -> list[int]:
        """Where among them each learned column was."""
        return _learned_indices(self.columns)

    @property
    def feature_names(self) -> list[str] | None:
        """Their names, if they had any."""
        return [column.name for column in self.columns] if self.named and self.text_names else None

    @property
    def matches_by_name(self) -> bool:
        """Whether the training table had names."""
        return self.named

    @property
    def _names_in_table_order(self) -> list[str]:
        return [column.name for column in self.columns if column.kind != PASSTHROUGH]

    # From a table to rows

    def encode(self, data: Data) -> Encoded:
        """The learned columns, found by name if both tables have names, and else by position."""
        if data.ndim != 2:
            raise ValueError("it holds images, but the model was fitted on a table")
        if self._is_just_the_rows(data):
            return Encoded(data, data, range(self.width))
        if self.named and is_named(data):
            indices = find_columns(self.names, column_names(data))
        else:
            indices = self._find_by_position(data)
        return Encoded(data, self._values_at(data, indices), indices)

    def _is_just_the_rows(self, data: Data) -> bool:
        is_numeric_array = not isinstance(data, pd.DataFrame) and data.dtype.kind in "biuf"
        return (
            is_numeric_array and data.shape[1] == self.width and not self.labels and not self.missing_numbers
        )

    def _find_by_position(self, data: Data) -> list[int]:
        """The table may have all the model's columns, all but an index, or the learned ones."""
        without_index = [column for column in self.columns if column.why_carried != "index"]
        learned = [column for column in self.columns if column.kind != PASSTHROUGH]
        layouts = {len(layout): _learned_indices(layout) for layout in (self.columns, without_index, learned)}
        names = column_names(data)
        if indices := layouts.get(len(names)):
            if self.named and len(indices) < len(names) and self._looks_shifted(data, indices):
                raise ValueError(
                    "it has no header, and by position its columns are unlike the model's: "
                    "give it a header row, or pass --header if it has one"
                )
            return indices
        # A table that pandas saved has one more column than it had: its index.
        if len(names) - 1 in layouts and identifiers.INDEX_NAME.fullmatch(names[0]):
            return [index + 1 for index in layouts[len(names) - 1]]
        widths = " or ".join(map(str, sorted(layouts)))
        raise ValueError(f"it has {len(names)} values in a row, but the model takes {widths}")

    def _looks_shifted(self, data: Data, indices: list[int]) -> bool:
        """As when a table has an index in front, and lacks the passthrough column at the end."""
        first = column_at(data, 0)
        if indices[0] == 0 and first.dtype.kind in "iuf" and identifiers.counts_the_rows(first.to_numpy()):
            return True
        if self.ranges is None:
            return False
        numbers = slice(0, self.n_numbers)
        some = sample(self._values_at(data, indices), seed=0)[:, numbers]
        outside = (some < self.ranges.low[numbers]) | (some > self.ranges.high[numbers])
        return bool(2 * outside.sum() > outside.size)

    def _values_at(self, data: Data, indices: list[int]) -> Rows:
        if not self.labels and not isinstance(data, pd.DataFrame) and data.dtype.kind in "biuf":
            return LazyRows(data, lambda rows: self._without_sentinels(rows[:, indices]))
        if not self.labels and isinstance(data, pd.DataFrame):
            picked = data.iloc[:, indices]
            if all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in picked.dtypes):
                rows = picked.to_numpy()
                if rows.dtype.kind != "f" or not np.isinf(rows).any():  # else, below, its cell is named
                    return self._without_sentinels(rows)
        try:
            pairs = zip(self.learned, indices, strict=True)
            return np.column_stack(
                [column.encode(column_at(data, index), self.marks) for column, index in pairs]
            )
        except BadCell as bad:
            position, fault, mend = bad.args
            row = RowSchema.name_row(self, data, position)
            raise ValueError(f"{row}, {fault}{self._identify(data, position)}; {mend}") from None

    def _without_sentinels(self, rows: np.ndarray) -> np.ndarray:
        if not self.missing_numbers:
            return rows
        rows = rows.astype(np.float32 if rows.dtype == np.float32 else np.float64)
        for values, name in zip(rows.T, self.names, strict=True):
            values[is_any_of(values, self.missing_numbers.get(name, []))] = np.nan
        return rows

    # From rows to a table

    def to_frame(self, rows: np.ndarray, like: Encoded | None = None) -> pd.DataFrame:
        """The rows as a table of the learned columns, in the model's order, with their labels and units."""
        frame = pd.DataFrame(rows, columns=self.names_in(like))
        for index, column in enumerate(self.learned):
            if column.unit or column.kind == "category":
                own = None if like is None else column_at(like.data, like.columns[index])
                frame.isetitem(index, pd.Series(self._to_cells(index, rows[:, index], own)).infer_objects())
        return frame

    def _to_cells(self, index: int, values: np.ndarray, own: pd.Series | None) -> np.ndarray:
        """A learned column's values, written as its `own` cells are."""
        column = self.learned[index]
        if column.kind == "category":
            return column.decode(values, own, self.marks)
        if own is not None and not holds_text(own):
            return values
        if column.unit:
            return np.array([column.unit.format(value) for value in values.tolist()], object)
        limits = (self.ranges.low[index], self.ranges.high[index]) if self.ranges else None
        return format_numbers(values, limits)

    def to_array(self, rows: np.ndarray, like: Encoded | None = None) -> np.ndarray:
        """An array comes back whole. Of a table, whose other columns may be text, the learned ones do."""
        if like is None or isinstance(like.data, pd.DataFrame):
            order = np.argsort(_learned_indices(self.columns) if like is None else like.columns)
            return (self.to_frame(rows, like).to_numpy() if self.labels else rows)[:, order]
        return np.asarray(self.restore(rows, like))

    def from_decoded(self, rows: np.ndarray, index: pd.Index | None) -> Data:
        """A DataFrame if the codes were one, or if there are categories. Codes lack passthrough columns."""
        keeps_index = index is not None and self.named
        if keeps_index or self.labels:
            frame = self.to_frame(rows)[self._names_in_table_order]
            return frame.set_axis(index) if keeps_index else frame
        if self.named:
            return rows
        return self.restore(rows, self.encode(np.full((len(rows), self.n_features), np.nan)))

    def restore(self, values: np.ndarray, like: Encoded) -> Data:
        """The data of `like`, with these rows in place of its own. A DataFrame keeps its types."""
        if self._is_just_the_rows(like.data):
            return values
        table = as_frame(like.data)
        learned = self.to_frame(values, like)
        if isinstance(like.data, pd.DataFrame):
            pairs = zip(learned.items(), like.columns, strict=True)
            learned = pd.concat([cast_like(table.iloc[:, index], new) for (_, new), index in pairs], axis=1)
        result = like.in_table_order(learned, table.iloc[:, like.other_columns])
        return (
            result.set_axis(table.columns, axis=1)
            if isinstance(like.data, pd.DataFrame)
            else result.to_numpy()
        )

    def fill(self, rows: np.ndarray, like: Encoded) -> Data:
        """The data of `like`, with these rows' values where its own are missing. The others stay exact."""
        is_missing = np.isnan(np.asarray(like.values[:], np.float64)) & ~np.isnan(rows)
        if not isinstance(like.data, pd.DataFrame) and like.data.dtype.kind in "biuf" and not self.labels:
            array = np.array(like.data[:], np.result_type(like.data.dtype, np.float32))
            row, column = np.nonzero(is_missing)
            array[row, np.asarray(like.columns)[column]] = rows[is_missing]
            return array
        table = as_frame(like.data)
        cells = [column for _, column in table.items()]
        for index in np.flatnonzero(is_missing.any(axis=0)).tolist():
            own, chosen = cells[like.columns[index]], is_missing[:, index]
            if index < self.n_numbers:
                new = self._to_cells(index, rows[chosen, index], own)
            else:  # all the cells show how a label is spelled
                new = self._to_cells(index, rows[:, index], own)[chosen]
            cells[like.columns[index]] = set_cells(own, chosen, new)
        result = pd.concat(cells, axis=1).set_axis(table.columns, axis=1)
        return result if isinstance(like.data, pd.DataFrame) else result.to_numpy()

    def by_column(self, values: np.ndarray, like: Encoded) -> np.ndarray | pd.DataFrame:
        """A number for each learned cell, laid out as the data is. A passthrough cell gets 0."""
        data, spread = like.data, np.zeros(like.data.shape)
        spread[:, like.columns] = values
        return pd.DataFrame(spread, data.index, data.columns) if isinstance(data, pd.DataFrame) else spread


def _learned_indices(columns: list[Column]) -> list[int]:
    return [index for kind in LEARNED_KINDS for index, column in enumerate(columns) if column.kind == kind]
