"""The one place that decides what a column is."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from .base import Data, Overrides
from .cells import column_at
from .column import PASSTHROUGH, Column, Label, as_numbers, label_key
from .names import column_names, find_columns, is_named

MAX_CATEGORIES = 256
MIN_COUNTED_ROWS = 10  # fewer whole numbers may follow each other by chance
MIN_DATE = 10_000  # as a number, a date is a spreadsheet's count of days, 20240131, or Unix time
FEW_AMOUNTS = 12  # so many whole amounts, such as "4 wheels", are labels
ONE_UNIT = 0.9  # the share of a column's cells that have the same unit, if it is one
SAMPLE_CELLS = 2000
FIRST_ROWS = 200  # enough to rule out that a column counts the rows

INDEX_NAME = re.compile(r"(Unnamed: 0[.\d]*)?")
IDENTIFIER_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|zip|zip[\W_]?code|post(al)?[\W_]?code)$|^id[\W_]|^row[\W_]?names$)|[a-z]I[Dd]$"
)
DATE_NAME = re.compile(r"(?i:(^|[\W_])(date|datetime|timestamp))$|[a-z]Date$")
LEADING_ZERO = re.compile(r"0\d+")
MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DATE = re.compile(
    r"\d{1,4}([-/.]) ?\d{1,2}\1 ?\d{1,4}|\d{4}[-/][01]\d$|\d{1,2}:\d\d"
    rf"|(\w+, )?(\d{{1,2}}\w*\.?[ -])?{MONTH},?[ -]\d",
    re.IGNORECASE,
)
AMOUNT = re.compile(
    r"\(?[+\-−]?([$€£¥]?) ?[+\-−]?(\d[\d.,'’ \xa0\u202f]*?)\s?([%$€£¥]|[^\W\d_][\w/°²³]{0,5}|°\w?)?\)?"
)


def decide_columns(data: Data, overrides: Overrides) -> list[Column]:
    """Each column is what the user has declared, or else what it looks like."""
    names = column_names(data)
    declared = _declared_kinds(names, overrides)
    plainly_numbers = _are_plainly_numbers(data)
    columns = []
    for index, name in enumerate(names):
        if declared.get(index) == "ignore":
            columns.append(passthrough(name, "ignored"))
        elif declared.get(index) == "categories":
            columns.append(category(name, column_at(data, index), declared=True))
        elif declared.get(index) == "numbers" or plainly_numbers[index]:
            columns.append(Column(name, "number"))
        else:
            columns.append(decide_column(name, column_at(data, index)))
    if not is_named(data) and all(column.why_carried == "identifier" for column in columns):
        return [Column(name, "number") for name in names]  # they identify nothing
    return columns


def _declared_kinds(names: list[str], overrides: Overrides) -> dict[int, str]:
    declared: dict[int, str] = {}
    for kind in ("ignore", "numbers", "categories"):
        for name in getattr(overrides, kind):
            is_position = isinstance(name, int | np.integer) and str(name) not in names
            [index] = [name] if is_position and 0 <= name < len(names) else find_columns([name], names)
            if declared.setdefault(index, kind) != kind:
                raise ValueError(f"column {name!r} is in both --{declared[index]} and --{kind}")
    return declared


def _are_plainly_numbers(data: Data) -> np.ndarray:
    """Which columns need no closer look. An array may be larger than memory, so its first rows tell."""
    if isinstance(data, pd.DataFrame) or data.dtype.kind not in "biuf":
        return np.zeros(data.shape[1], bool)
    first = np.sort(data[:FIRST_ROWS].astype(np.float64), axis=0)
    is_whole = (first == np.rint(first)).all(axis=0)
    is_distinct = (first[1:] > first[:-1]).all(axis=0)
    may_count_the_rows = is_whole & is_distinct & (data.dtype.kind != "b")
    return ~(may_count_the_rows | np.isnan(first).all(axis=0))


def decide_column(name: str, cells: pd.Series) -> Column:
    """A number, a category, or a passthrough column: by the column's name, its type and its cells."""
    if INDEX_NAME.fullmatch(name):
        return passthrough(name, "index")
    if IDENTIFIER_NAME.search(name.strip()):
        return passthrough(name, "identifier")
    if cells.isna().all():
        return passthrough(name, "no values")
    if cells.dtype.kind in "mM" or isinstance(cells.dtype, pd.PeriodDtype):
        return passthrough(name, "date")
    if cells.dtype.kind in "iuf":
        return _of_numbers(name, cells.to_numpy(np.float64, na_value=np.nan))
    if cells.dtype.kind == "b" or isinstance(cells.dtype, pd.CategoricalDtype):
        return category(name, cells)
    return _of_text(name, cells)


def passthrough(name: str, why: str) -> Column:
    """A column that is not learned."""
    return Column(name, PASSTHROUGH, why)


def counts_the_rows(numbers: np.ndarray) -> bool:
    """Whether these are consecutive whole numbers, in any order."""
    if len(numbers) < MIN_COUNTED_ROWS or float(numbers.max()) - float(numbers.min()) != len(numbers) - 1:
        return False
    return bool(numbers[0] % 1 == 0 and (np.diff(np.sort(numbers)) == 1).all())


def _of_numbers(name: str, numbers: np.ndarray) -> Column:
    if np.isnan(numbers).all():
        return passthrough(name, "no values")
    if counts_the_rows(numbers):
        return passthrough(name, "identifier")
    if DATE_NAME.search(name) and np.nanmin(numbers) >= MIN_DATE:
        return passthrough(name, "date")
    return Column(name, "number")


def _of_text(name: str, cells: pd.Series) -> Column:
    filled = cells.dropna()
    judged = filled.iloc[:: len(filled) // SAMPLE_CELLS + 1]
    if judged.map(lambda cell: isinstance(cell, bool | np.bool_)).all():
        return category(name, cells)
    numbers, is_word = as_numbers(judged.astype(str))
    if np.isfinite(numbers).sum() >= is_word.sum():
        if any(isinstance(cell, str) and LEADING_ZERO.fullmatch(cell.strip()) for cell in filled.unique()):
            return passthrough(name, "identifier")
        numbers, is_word = as_numbers(cells)
        return Column(name, "number") if is_word.any() else _of_numbers(name, numbers)

    words = [str(cell).strip() for cell in judged[is_word]]
    if 2 * sum(bool(DATE.match(word)) for word in words) >= len(words):
        return passthrough(name, "date")
    _refuse_units(name, words)
    if pd.api.types.is_list_like(filled.iloc[0]):
        return passthrough(name, "text")
    return category(name, cells)


def _refuse_units(name: str, words: list[str]) -> None:
    """As labels, "39.1 mm" and "$5" would lose their size without a word said."""
    amounts = [found for word in words if (found := AMOUNT.fullmatch(word)) and (found[1] or found[3])]
    units = Counter(found[1] or found[3] for found in amounts)
    if not units or max(units.values()) < ONE_UNIT * len(words):
        return
    [(unit, _)] = units.most_common(1)
    amounts = [found for found in amounts if unit in (found[1], found[3])]
    sizes = {found[2] for found in amounts}
    if unit in "%$€£¥" or len(sizes) > FEW_AMOUNTS or not all(size.isdecimal() for size in sizes):
        raise ValueError(
            f"column {name!r} holds {amounts[0][0]!r}, a number with a unit: remove the unit {unit!r} "
            "from its cells, or put the column in --categories or --ignore"
        )


def category(name: str, cells: pd.Series, declared: bool = False) -> Column:
    """A column of labels. One that is seen once is rare, and counts as unknown."""
    counts: Counter[str] = Counter()
    spelling: dict[str, Label] = {}
    codes, distinct = pd.factorize(cells)
    uses = np.bincount(codes[codes >= 0], minlength=len(distinct))
    for index in np.argsort(-uses, kind="stable"):
        if (key := label_key(distinct[index])) is not None:
            counts[key] += int(uses[index])
            spelling.setdefault(key, _plain(distinct[index]))
    if not counts:
        return passthrough(name, "no values")

    commonest_first = sorted(counts, key=lambda key: (-counts[key], key))
    repeated = [key for key in commonest_first if counts[key] > 1]
    if not declared and 2 * (len(counts) - len(repeated)) > counts.total():
        return passthrough(name, "text")
    if len(counts) > MAX_CATEGORIES:
        return passthrough(name, f"more than {MAX_CATEGORIES} categories")
    return Column(name, "category", labels=[spelling[key] for key in repeated or commonest_first])


def _plain(value: object) -> Label:
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, bool | int | float) else str(value).strip()
