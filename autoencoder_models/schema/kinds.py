"""The one place that decides what a column is."""

import datetime
import re
from collections import Counter

import numpy as np
import pandas as pd

from ..support.missing import Marks
from ..support.numerals import CODE
from ..support.rows import Rows, chunks
from . import identifiers, missing_values, units
from .base import Data, Overrides
from .cells import column_at
from .column import PASSTHROUGH, Column, Label, as_numbers, label_key
from .names import column_names, find_columns

MAX_CATEGORIES = 256
MIN_DATE = 10_000  # as a number, a date is a spreadsheet's count of days, 20240131, or Unix time
FEW_AMOUNTS = 12  # so many whole amounts, such as "4 wheels", are labels
SAMPLE_CELLS = 2000
FIRST_ROWS = 200  # enough to rule out that a column counts the rows
MAX_COMPARED = 64  # columns that may show that one which counts the rows is data

DATE_NAME = re.compile(r"(?i:(^|[\W_])(date|datetime|timestamp))$|[a-z]Date$")
MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DATE = re.compile(
    r"\d{1,4}([-/.]) ?\d{1,2}\1 ?\d{1,4}|\d{4}[-/][01]\d$|\d{1,2}:\d\d"
    rf"|(\w+, )?(\d{{1,2}}\w*\.?[ -])?{MONTH},?[ -]\d",
    re.IGNORECASE,
)


class ColumnDecider:
    """Each column is what the user has declared, or else what it looks like."""

    def __init__(self, data: Data, overrides: Overrides) -> None:
        self.data = data
        self.names = column_names(data)
        self.declared = _declared_kinds(self.names, overrides)
        self.marks = Marks(overrides.missing_values)
        self.decimal = overrides.decimal
        self.marks_read = overrides.marks_read

    def decide(self) -> tuple[list[Column], Counter[str]]:
        """The columns; and how many of the learned cells are missing, by their marks."""
        is_plain, n_empty = _find_plain_numbers(self.data, self.names)
        is_plain &= not self.marks.numbers
        is_plain[list(self.marks_read)] = False
        is_plain[[index for index, kind in self.declared.items() if kind != "numbers"]] = False
        columns = [
            Column(name, "number") if is_plain[index] else self._decide_kind(index)
            for index, name in enumerate(self.names)
        ]
        numbers = [
            index for index, column in enumerate(columns) if column.kind == "number" and not is_plain[index]
        ]
        categories = [index for index, column in enumerate(columns) if column.kind == "category"]

        # How the table writes a missing value elsewhere tells whether NA is a label.
        counts = Counter({"": int(n_empty[is_plain].sum())})
        for index in numbers:
            counts += self._find_missing_numbers(columns[index], index)
        elsewhere = counts + Counter({"": sum(self._cells(index).isna().sum() for index in categories)})
        for index in categories:
            columns[index], own_counts = self._find_labels(index, elsewhere)
            counts += own_counts

        for index in set(numbers) - set(self.declared):
            if self._only_counts_the_rows(index, columns):
                columns[index] = passthrough(self.names[index], "identifier")
        return columns, +counts

    def _cells(self, index: int) -> pd.Series:
        return column_at(self.data, index)

    def _decide_kind(self, index: int) -> Column:
        """A category gets its labels later."""
        name, declared = self.names[index], self.declared.get(index)
        if declared == "ignore":
            return passthrough(name, "ignored")
        if declared == "categories":
            return Column(name, "category")
        cells = self._cells(index)
        if declared == "numbers":
            _, words = self._numbers_and_words(cells.dropna())
            return Column(name, "number", unit=units.find_unit(words, self.decimal))
        if identifiers.INDEX_NAME.fullmatch(name):
            return passthrough(name, "index")
        filled = cells.dropna()
        if why := _why_not_learned(name, filled):
            return passthrough(name, why)
        if identifiers.IDENTIFIER_NAME.search(name.strip()):
            return _identifier_or_category(name, filled)
        if cells.dtype.kind == "b" or isinstance(cells.dtype, pd.CategoricalDtype):
            return Column(name, "category")
        return _decide_numbers(name, filled) if cells.dtype.kind in "iuf" else self._decide_text(name, filled)

    def _numbers_and_words(self, filled: pd.Series) -> tuple[np.ndarray, list[str]]:
        some = _sample(filled).astype(str)
        numbers, is_word = as_numbers(some, self.marks)
        return numbers[np.isfinite(numbers)], [cell.strip() for cell in some[is_word]]

    def _decide_text(self, name: str, filled: pd.Series) -> Column:
        if _sample(filled).map(lambda cell: isinstance(cell, bool | np.bool_)).all():
            return Column(name, "category")
        numbers, words = self._numbers_and_words(filled)
        if len(numbers) >= len(words):
            if any(isinstance(cell, str) and CODE.fullmatch(cell.strip()) for cell in filled.unique()):
                return _identifier_or_category(name, filled)
            all_numbers, is_word = as_numbers(filled, self.marks)
            if is_word.any():
                return Column(name, "number")  # encoding it will name the cell
            return _decide_numbers(name, pd.Series(all_numbers).dropna())
        if 2 * sum(bool(DATE.match(word)) for word in words) >= len(words):
            return passthrough(name, "date")
        unit = units.find_unit(words, self.decimal)
        if unit is None or (unit.is_a_word and not unit.decimals and len(set(words)) <= FEW_AMOUNTS):
            return Column(name, "category")
        # Beside amounts with a unit, a bare number might be in another. Encoding will name the cell.
        has_bare_numbers = np.count_nonzero(numbers) > (1 - units.MIN_SHARE) * len(words)
        return Column(name, "number", unit=None if has_bare_numbers else unit)

    def _find_missing_numbers(self, column: Column, index: int) -> Counter[str]:
        """Set the column's sentinels, and count its missing cells."""
        cells = self._cells(index)
        numbers, is_word = as_numbers(cells, self.marks, column.unit)
        if not self.marks.are_given:
            column.sentinels = missing_values.find_sentinels(numbers)
        counts = Counter(self.marks_read.get(index, {"": int(cells.isna().sum())}))
        counts.update(cell.strip() for cell in cells[np.isnan(numbers) & ~is_word] if isinstance(cell, str))
        for number in column.missing_numbers(self.marks):
            counts[f"{number:.15g}"] += int(missing_values.is_any_of(numbers, [number]).sum())
        return counts

    def _find_labels(self, index: int, marks_elsewhere: Counter[str]) -> tuple[Column, Counter[str]]:
        """A column of labels, and its missing cells. A label that is seen once is rare, and is not kept."""
        name, cells = self.names[index], self._cells(index)
        uses = {cell: int(count) for cell, count in cells.value_counts(sort=False).items() if count}
        marked = [cell for cell in uses if self.marks.among_labels(cell)]
        literal = self._literal_marks(index, set(uses) - set(marked), marked, marks_elsewhere)
        missing = Counter({"": int(cells.isna().sum())})
        counts: Counter[str] = Counter()
        spelling: dict[str, Label] = {}
        for cell in sorted(uses, key=lambda cell: -uses[cell]):
            if cell in marked and str(cell).strip() not in literal:
                missing[str(cell).strip()] += uses[cell]
            else:
                counts[label_key(cell)] += uses[cell]
                spelling.setdefault(label_key(cell), _plain(cell))
        if not counts:
            return passthrough(name, "no values"), Counter()

        commonest_first = sorted(counts, key=lambda key: (-counts[key], key))
        repeated = [key for key in commonest_first if counts[key] > 1]
        rare_share = (len(counts) - len(repeated)) / counts.total()
        if index not in self.declared and identifiers.are_contact_details(name, list(counts)):
            return passthrough(name, "contact details"), Counter()
        if index not in self.declared and rare_share > 0.5:
            return passthrough(name, "text"), Counter()
        if len(counts) > MAX_CATEGORIES:
            return passthrough(name, f"more than {MAX_CATEGORIES} categories"), Counter()
        labels = [spelling[key] for key in repeated or commonest_first]
        return Column(name, "category", labels=labels, literal_marks=literal, rare_share=rare_share), missing

    def _literal_marks(
        self, index: int, labels: set[object], marked: list[object], elsewhere: Counter[str]
    ) -> list[str]:
        """Those of a category's marks that are labels after all."""
        marks = {str(cell).strip() for cell in marked}
        if self.marks.are_given:
            return []
        if isinstance(self._cells(index).dtype, pd.CategoricalDtype):
            return sorted(marks)
        literal = set()
        if index in self.declared:
            literal = {mark for mark in marks if mark and not elsewhere[mark]}
        if "NA" in marks and missing_values.na_is_a_label([str(label) for label in labels], elsewhere):
            literal.add("NA")
        return sorted(literal)

    def _only_counts_the_rows(self, index: int, columns: list[Column]) -> bool:
        """Years and days count rows too, but other columns follow them."""
        numbers, _ = as_numbers(self._cells(index), self.marks)
        if not identifiers.counts_the_rows(numbers):
            return False
        order = np.argsort(numbers)
        others = [
            other for other, column in enumerate(columns) if other != index and column.kind != PASSTHROUGH
        ]
        for other in others[:: len(others) // MAX_COMPARED + 1]:
            column, cells = columns[other], self._cells(other)
            if column.kind == "category":
                values = column.encode(cells, self.marks)
            else:
                values, _ = as_numbers(cells, self.marks, column.unit)
            if identifiers.follows_the_order(values[order]):
                return False
        return bool(others)


def passthrough(name: str, why: str) -> Column:
    """A column that is not learned."""
    return Column(name, PASSTHROUGH, why)


def _why_not_learned(name: str, filled: pd.Series) -> str:
    """By the cells' type, or by a name that says what they are."""
    if filled.empty:
        return "no values"
    first = filled.iloc[0]
    if isinstance(first, datetime.date | datetime.time | datetime.timedelta | pd.Period):
        return "date"
    if isinstance(first, bytes) or pd.api.types.is_list_like(first):
        return "not a number or text"
    if identifiers.PHONE_NAME.search(name):
        cells = [str(cell).removesuffix(".0") for cell in _sample(filled)]
        return "contact details" if identifiers.are_contact_details(name, cells) else ""
    return ""


def _identifier_or_category(name: str, filled: pd.Series) -> Column:
    return (
        passthrough(name, "identifier") if identifiers.is_mostly_unique(filled) else Column(name, "category")
    )


def _decide_numbers(name: str, filled: pd.Series) -> Column:
    if filled.empty:
        return passthrough(name, "no values")
    if DATE_NAME.search(name) and filled.min() >= MIN_DATE:
        return passthrough(name, "date")
    if filled.dtype.kind in "iu" and filled.min() > identifiers.MAX_EXACT:
        return passthrough(name, "identifier")
    return Column(name, "number")


def _declared_kinds(names: list[str], overrides: Overrides) -> dict[int, str]:
    declared: dict[int, str] = {}
    for kind in ("ignore", "numbers", "categories"):
        for name in getattr(overrides, kind):
            is_position = isinstance(name, int | np.integer) and str(name) not in names
            [index] = [name] if is_position and 0 <= name < len(names) else find_columns([name], names)
            if declared.setdefault(index, kind) != kind:
                raise ValueError(f"column {name!r} is in both --{declared[index]} and --{kind}")
    return declared


def _find_plain_numbers(data: Data, names: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Which columns need no closer look, by their names and their ends; and how many NaNs those have."""
    low, high, n_empty = _scan_frame(data) if isinstance(data, pd.DataFrame) else _scan_array(data)
    ends = zip(low.tolist(), high.tolist(), strict=True)
    may_have_sentinels = [any(map(missing_values.is_a_run_of_nines, pair)) for pair in ends]
    has_a_telling_name = list(map(_has_a_telling_name, names))
    may_count_the_rows = high - low == len(data) - 1
    is_special = np.logical_or(may_have_sentinels, has_a_telling_name) | may_count_the_rows
    return ~is_special & (low <= identifiers.MAX_EXACT), n_empty  # NaN ends fail that too


def _scan_frame(frame: pd.DataFrame) -> np.ndarray:
    found = np.full((3, frame.shape[1]), np.nan)
    for index, (_, cells) in enumerate(frame.items()):
        if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "iuf":
            values = cells.to_numpy()
            high = values.max()
            n_empty = np.isnan(values).sum() if np.isnan(high) else 0
            found[:, index] = np.fmin.reduce(values), np.fmax.reduce(values) if n_empty else high, n_empty
    return found


def _scan_array(rows: Rows) -> np.ndarray:
    """In one pass, as it may not fit in memory."""
    low, high, n_empty = found = np.full((3, rows.shape[1]), np.nan)
    if rows.dtype.kind in "biuf":
        n_empty[:] = 0
        for chunk in chunks(*rows.shape):
            values = rows[chunk]
            np.fmin(low, np.fmin.reduce(values), out=low)
            np.fmax(high, np.fmax.reduce(values), out=high)
            n_empty += np.isnan(values).sum(axis=0) if np.isnan(values.max()) else 0
    return found


def _has_a_telling_name(name: str) -> bool:
    patterns = (identifiers.IDENTIFIER_NAME, identifiers.PHONE_NAME, DATE_NAME)
    return bool(identifiers.INDEX_NAME.fullmatch(name)) or any(each.search(name.strip()) for each in patterns)


def _sample(cells: pd.Series) -> pd.Series:
    return cells.iloc[:: len(cells) // SAMPLE_CELLS + 1]


def _plain(value: object) -> Label:
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, bool | int | float) else str(value).strip()
