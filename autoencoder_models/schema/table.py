"""The schema of a table: which columns are learned, as what, and where to find them in another table."""

import functools
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..support.rows import LazyRows, Rows, chunks, sample
from . import kinds
from .base import Data, Overrides, Schema
from .column import Column, fold_case

FIRST_ROWS = 200  # enough to rule out that a column counts the rows


@dataclass
class TableSchema(Schema):
    """To a model of a table, a number is that number in any type or file."""

    columns: list[Column]  # all of them, in the table's order
    named: bool  # if not, the names are positions: 0, 1, 2, …

    @classmethod
    def decide(cls, data: Data, overrides: Overrides) -> "TableSchema":
        """Look at each column, once."""
        names = names_of(data)
        told = _told_kinds(names, overrides)
        may_be_special = _may_be_special(data)
        columns = []
        for place, name in enumerate(names):
            if told.get(place) == "ignore":
                columns.append(kinds.carried(name, "ignored"))
            elif told.get(place) == "categories":
                columns.append(kinds.category(name, _cells(data, place), declared=True))
            elif told.get(place) == "numbers" or not may_be_special[place]:
                columns.append(Column(name, "number"))
            else:
                columns.append(kinds.decide_column(name, _cells(data, place)))

        if not is_named(data) and all(column.why_carried == "identifier" for column in columns):
            columns = [Column(name, "number") for name in names]  # they identify nothing
        schema = cls(columns, is_named(data))
        if not schema.learned:
            reasons = ", ".join(sorted({column.why_carried for column in columns}))
            raise ValueError(f"it has no column of numbers or categories to learn, only: {reasons}")
        return schema

    @functools.cached_property
    def learned(self) -> list[Column]:
        """The columns of numbers, then the categories."""
        return [column for kind in ("number", "category") for column in self.columns if column.kind == kind]

    @property
    def width(self) -> int:
        """How many columns are learned."""
        return len(self.learned)

    @property
    def names(self) -> list[str]:
        """The learned columns' names."""
        return [column.name for column in self.learned]

    @functools.cached_property
    def category_sizes(self) -> list[int]:
        """For each category, its labels and one more, for any other label."""
        return [len(column.labels) + 1 for column in self.learned if column.kind == "category"]

    def column_indices(self, data: Data) -> list[int]:
        """Where the learned columns are: by name if both tables have names, and else by position."""
        if data.ndim != 2:
            raise ValueError("it holds pictures, but the model was fitted on a table")
        if self.named and is_named(data):
            return find(self.names, names_of(data))
        all_names = names_of(data)
        for layout in self._layouts:
            if len(layout) == len(all_names):
                return self._by_position(data, layout)
        # A table that pandas saved has one more column than it had: its index.
        for layout in self._layouts:
            if len(layout) == len(all_names) - 1 and kinds.INDEX_NAME.fullmatch(all_names[0]):
                return [place + 1 for place in _learned_places(layout)]
        widths = " or ".join(map(str, sorted({len(layout) for layout in self._layouts})))
        raise ValueError(f"it has {len(all_names)} values in a row, but the model takes {widths}")

    @functools.cached_property
    def _layouts(self) -> list[list[Column]]:
        """The columns that a table without names may have: all, all but an index, or the learned ones."""
        without_index = [column for column in self.columns if column.why_carried != "index"]
        return [self.columns, without_index, [column for column in self.columns if column.kind != "carried"]]

    def _by_position(self, data: Data, layout: list[Column]) -> list[int]:
        places = _learned_places(layout)
        if self.named and len(places) < len(layout) and self._looks_shifted(data, places):
            raise ValueError(
                "it has no header, and by position its columns are unlike the model's: "
                "give it a header row, or pass --header if it has one"
            )
        return places

    def _looks_shifted(self, data: Data, places: list[int]) -> bool:
        """As when a table has an index in front, and lacks the carried column at the end."""
        first = _cells(data, 0)
        counts = places[0] == 0 and first.dtype.kind in "iuf" and kinds.counts_the_rows(first.to_numpy())
        if counts or self.ranges is None:
            return counts
        numbers = slice(0, self.n_numbers)
        some = sample(self._rows_at(data, places), seed=0)[:, numbers]
        outside = (some < self.ranges.low[numbers]) | (some > self.ranges.high[numbers])
        return bool(2 * outside.sum() > outside.size)

    def rows(self, data: Data) -> Rows:
        """The learned columns of the data."""
        if not isinstance(data, pd.DataFrame) and data.shape[1:] == (self.width,) and not self.category_sizes:
            return data
        return self._rows_at(data, self.column_indices(data))

    def _rows_at(self, data: Data, places: list[int]) -> Rows:
        if not isinstance(data, pd.DataFrame) and not self.category_sizes:
            return LazyRows(data, lambda rows: rows[:, places])
        if isinstance(data, pd.DataFrame) and not self.category_sizes:
            picked = data.iloc[:, places]
            if all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in picked.dtypes):
                rows = picked.to_numpy()
                if rows.dtype.kind != "f" or not np.isinf(rows).any():  # else, below, its cell is named
                    return rows
        columns = zip(self.learned, places, strict=True)
        return np.column_stack([column.values(_cells(data, place)) for column, place in columns])

    def restored(self, rows: np.ndarray, like: Data) -> Data:
        """The way back: `like`, with these rows in place of its own. A DataFrame keeps its types."""
        if not isinstance(like, pd.DataFrame) and like.shape[1] == self.width and not self.category_sizes:
            return rows
        frame = like if isinstance(like, pd.DataFrame) else pd.DataFrame(like[:])
        cells = dict(enumerate(series for _, series in frame.items()))
        for column, place, values in zip(self.learned, self.column_indices(like), rows.T, strict=True):
            own = cells[place]
            if column.kind == "category":  # a denoiser lets a rare label through
                values = np.where(
                    values < len(column.labels), column.cells(values, own), own.to_numpy(object)
                )
            cells[place] = pd.Series(values, own.index)
            if isinstance(like, pd.DataFrame):
                cells[place] = in_type_of(own, cells[place])
        result = pd.concat(cells, axis=1).set_axis(frame.columns, axis=1)
        return result if isinstance(like, pd.DataFrame) else result.infer_objects().to_numpy()

    def filled(self, rows: np.ndarray, like: Data) -> Data:
        """`like`, with these rows' values in its gaps. Its other cells stay exactly as they are."""
        if not isinstance(like, pd.DataFrame) and like.dtype.kind in "biuf" and not self.category_sizes:
            return super().filled(rows, like)
        frame = like if isinstance(like, pd.DataFrame) else pd.DataFrame(like[:])
        cells = dict(enumerate(series for _, series in frame.items()))
        for column, place, values in zip(self.learned, self.column_indices(like), rows.T, strict=True):
            is_missing = np.isnan(column.values(cells[place]))
            if is_missing.any():
                new = values[is_missing]
                new = column.cells(new, cells[place]) if column.kind == "category" else new
                cells[place] = with_values(cells[place], is_missing, new)
        result = pd.concat(cells, axis=1).set_axis(frame.columns, axis=1)
        return result if isinstance(like, pd.DataFrame) else result.to_numpy()

    def frame(self, rows: np.ndarray) -> pd.DataFrame:
        """The learned columns alone, with their names and labels, in the table's order."""
        frame = pd.DataFrame(rows, columns=self.names)
        for column in self.learned[self.n_numbers :]:
            frame[column.name] = pd.Series(column.cells(frame[column.name].to_numpy())).infer_objects()
        return frame[[column.name for column in self.columns if column.kind != "carried"]]


def with_values(cells: pd.Series, chosen: np.ndarray, values: np.ndarray) -> pd.Series:
    """The cells, with these values in the chosen ones. The others, and the type, stay exactly as they are."""
    new = in_type_of(cells, pd.Series(values))
    result = cells.astype(new.dtype).copy()
    result.iloc[np.flatnonzero(chosen)] = new.array
    return result


def in_type_of(old: pd.Series, new: pd.Series) -> pd.Series:
    """The new cells, in the old ones' type where that can hold them."""
    if isinstance(old.dtype, pd.CategoricalDtype):
        added = [label for label in new.dropna().unique() if label not in old.dtype.categories]
        return new.astype(old.cat.add_categories(added).dtype)
    if old.dtype.kind in "biuf":
        new = new.infer_objects()
        if new.dtype.kind not in "biuf":  # labels, where `old` had gaps alone
            return new
    if old.dtype.kind in "iu" and new.dtype.kind == "f":
        limits = np.iinfo(getattr(old.dtype, "numpy_dtype", old.dtype))
        new = new.round().clip(limits.min, limits.max)
    return new.astype(old.dtype)


def is_named(data: Data) -> bool:
    """Whether the columns have names. pandas' own 0, 1, 2, … are none."""
    return isinstance(data, pd.DataFrame) and not data.columns.equals(pd.RangeIndex(data.shape[1]))


def names_of(data: Data) -> list[str]:
    """Each column's name, or its position."""
    return [str(name) for name in (data.columns if isinstance(data, pd.DataFrame) else range(data.shape[1]))]


def find(wanted: Sequence[str | int], names: list[str]) -> list[int]:
    """The places of these names, in any letter case."""
    exact, in_any_case = defaultdict(list), defaultdict(list)
    for place, name in enumerate(names):
        exact[name].append(place)
        in_any_case[fold_case(name)].append(place)
    places = []
    for name in map(str, wanted):
        matches = exact.get(name) or in_any_case[fold_case(name)]
        if len(matches) > 1:
            raise ValueError(f"more than one column is named {name!r}")
        if not matches:
            raise ValueError(f"column {name!r} is missing")
        places.append(matches[0])
    uses = Counter(places)
    for name, place in zip(map(str, wanted), places, strict=True):
        if uses[place] > 1 and name != names[place]:  # it has taken the column of a like name
            raise ValueError(f"column {name!r} is missing")
    return places


def _told_kinds(names: list[str], overrides: Overrides) -> dict[int, str]:
    told: dict[int, str] = {}
    for kind in ("ignore", "numbers", "categories"):
        for name in getattr(overrides, kind):
            is_position = isinstance(name, int | np.integer) and str(name) not in names
            [place] = [name] if is_position and 0 <= name < len(names) else find([name], names)
            if told.setdefault(place, kind) != kind:
                raise ValueError(f"column {name!r} is in both --{told[place]} and --{kind}")
    return told


def _may_be_special(data: Data) -> np.ndarray:
    """Which columns need a closer look. An array may be larger than memory, so its first rows tell."""
    if isinstance(data, pd.DataFrame) or data.dtype.kind not in "biuf":
        return np.ones(data.shape[1], bool)
    first = np.sort(data[:FIRST_ROWS].astype(np.float64), axis=0)
    may_count = (first == np.rint(first)).all(axis=0) & (first[1:] > first[:-1]).all(axis=0)
    return (may_count & (data.dtype.kind != "b")) | np.isnan(first).all(axis=0)


def _learned_places(layout: list[Column]) -> list[int]:
    kinds_in_order = ("number", "category")
    return [place for kind in kinds_in_order for place, column in enumerate(layout) if column.kind == kind]


def _cells(data: Data, place: int) -> pd.Series:
    if isinstance(data, pd.DataFrame):
        return data.iloc[:, place]
    return pd.Series(np.concatenate([data[chunk][:, place].copy() for chunk in chunks(*data.shape)]))
