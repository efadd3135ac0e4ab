"""The schema of a table: which columns are learned, as what, and where to find them in another table."""

import functools
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..support.records import Json
from ..support.rows import LazyRows, Rows, sample
from . import kinds
from .base import Data, Encoded, Overrides, Schema
from .cells import as_frame, cast_like, column_at, format_numbers, set_cells
from .column import PASSTHROUGH, Column
from .names import column_names, find_columns, is_named, list_names
from .rows import RowSchema

LEARNED_KINDS = ("number", "category")  # in the order that a row has them


@dataclass
class TableSchema(RowSchema):
    """To a model of a table, a number is that number in any type or file."""

    kind = "table"
    is_images = False

    columns: list[Column]  # all of them, in the table's order
    named: bool  # if not, the names are positions: 0, 1, 2, …

    @classmethod
    def decide(cls, data: Data, overrides: Overrides) -> "TableSchema":
        """Look at each column, once."""
        schema = cls(kinds.decide_columns(data, overrides), is_named(data))
        if not schema.learned:
            reasons = ", ".join(sorted({column.why_carried for column in schema.columns}))
            raise ValueError(f"it has no column of numbers or categories to learn, only: {reasons}")
        return schema

    @classmethod
    def from_fields(cls, fields: Json) -> Schema:
        """The way back from `to_header`."""
        return super().from_fields(fields | {"columns": [Column(**column) for column in fields["columns"]]})

    def describe(self) -> list[str]:
        """The columns, by their kinds."""
        groups = defaultdict(list)
        for column in self.learned[: self.n_numbers]:
            groups["Numbers learned"].append(column.name)
        for name, labels in self.labels.items():
            groups["Categories learned, with their numbers of labels"].append(f"{name} ({len(labels)})")
        for column in self.columns:
            if column.kind == PASSTHROUGH:
                groups[f"Passed through ({column.why_carried})"].append(column.name or "the first column")
        return [f"{title}: {list_names(names)}" for title, names in groups.items()]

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
    def feature_names(self) -> list[str] | None:
        """Their names, if they had any."""
        return [column.name for column in self.columns] if self.named else None

    @property
    def _names_in_table_order(self) -> list[str]:
        return [column.name for column in self.columns if column.kind != PASSTHROUGH]

    # From a table to rows

    def has_the_columns(self, data: Data) -> bool:
        """Whether it has the learned columns, in their order. Passthrough ones may come and go."""
        if not (self.named and is_named(data)):
            return super().has_the_columns(data)
        learned = set(self.names)
        return [name for name in column_names(data) if name in learned] == self._names_in_table_order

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
        return not isinstance(data, pd.DataFrame) and data.shape[1] == self.width and not self.labels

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
        if len(names) - 1 in layouts and kinds.INDEX_NAME.fullmatch(names[0]):
            return [index + 1 for index in layouts[len(names) - 1]]
        widths = " or ".join(map(str, sorted(layouts)))
        raise ValueError(f"it has {len(names)} values in a row, but the model takes {widths}")

    def _looks_shifted(self, data: Data, indices: list[int]) -> bool:
        """As when a table has an index in front, and lacks the passthrough column at the end."""
        first = column_at(data, 0)
        if indices[0] == 0 and first.dtype.kind in "iuf" and kinds.counts_the_rows(first.to_numpy()):
            return True
        if self.ranges is None:
            return False
        numbers = slice(0, self.n_numbers)
        some = sample(self._values_at(data, indices), seed=0)[:, numbers]
        outside = (some < self.ranges.low[numbers]) | (some > self.ranges.high[numbers])
        return bool(2 * outside.sum() > outside.size)

    def _values_at(self, data: Data, indices: list[int]) -> Rows:
        if not self.labels:
            if not isinstance(data, pd.DataFrame):
                return LazyRows(data, lambda rows: rows[:, indices])
            picked = data.iloc[:, indices]
            if all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in picked.dtypes):
                rows = picked.to_numpy()
                if rows.dtype.kind != "f" or not np.isinf(rows).any():  # else, below, its cell is named
                    return rows
        pairs = zip(self.learned, indices, strict=True)
        return np.column_stack([column.encode(column_at(data, index)) for column, index in pairs])

    # From rows to a table

    def to_frame(self, rows: np.ndarray, like: Encoded | None = None) -> pd.DataFrame:
        """The rows as a table of the learned columns, in the model's order, with labels for categories."""
        frame = pd.DataFrame(rows, columns=self.names_in(like))
        for index in range(self.n_numbers, self.width):
            own = None if like is None else column_at(like.data, like.columns[index])
            frame.isetitem(index, pd.Series(self.learned[index].decode(rows[:, index], own)).infer_objects())
        return frame

    def to_array(self, rows: np.ndarray, like: Encoded | None = None) -> np.ndarray:
        """An array comes back whole. Of a table, whose other columns may be text, the learned ones do."""
        if like is None:
            return self.to_frame(rows)[self._names_in_table_order].to_numpy()
        if isinstance(like.data, pd.DataFrame):
            return self.to_frame(rows, like).iloc[:, np.argsort(like.columns)].to_numpy()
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

    def fill(self, rows: np.ndarray, like: Encoded, as_text: bool = False) -> Data:
        """The data of `like`, with these rows' values where its own are missing. The others stay exact.

        `as_text` writes a number that goes into a column of text as text too, with few digits.
        """
        if not isinstance(like.data, pd.DataFrame) and like.data.dtype.kind in "biuf" and not self.labels:
            return super().fill(rows, like)
        table = as_frame(like.data)
        cells = [column for _, column in table.items()]
        is_missing = np.isnan(np.asarray(like.values[:], np.float64))
        for index in np.flatnonzero(is_missing.any(axis=0)).tolist():
            own, chosen = cells[like.columns[index]], is_missing[:, index]
            values = rows[:, index]
            if index >= self.n_numbers:
                new = self.learned[index].decode(values, own)[chosen]
            elif as_text and own.dtype.kind not in "iuf":
                limits = (self.ranges.low[index], self.ranges.high[index]) if self.ranges else None
                new = format_numbers(values[chosen], limits)
            else:
                new = values[chosen]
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
