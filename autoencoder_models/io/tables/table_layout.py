"""A table's layout, worked out from its first rows: separator, title and header."""

import csv
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import chain

import numpy as np

from ...support.missing import Marks
from ...support.numerals import NUMBER, Ambiguous, is_number, rough_value

Row = list[str]
SEPARATORS = "\t;|, "  # the rarer in text, the earlier
COMMENT_MARK = re.compile(r"^#\s+(?!of )")  # numpy.savetxt puts it before the header
FAR = 3  # a name lies so many of its column's spans from the values
MIN_YEAR = 100  # evenly spaced numbers from here up, such as years, are no chance
SELDOM = 0.25
SURELY_SORTED = 6  # so many numbers are not in order by chance


@dataclass
class Layout:
    """Rows are counted from 0, empty ones too."""

    header: Row | None
    first_row: int  # of the data
    width: int  # cells in the longest row seen
    rows: list[Row]  # the first rows of data


def split(lines: list[str], quoting: int, decimal: str | None) -> tuple[str, list[Row]]:
    """The separator that gives most rows one width, and the rows."""
    text = "".join(lines)
    tables = {mark: _rows(lines, mark, quoting) for mark in SEPARATORS if mark in text or mark == "\t"}

    def regular_rows(mark: str) -> int:
        widths = Counter(len(row) for row in tables[mark] if len(row) > 1)
        return max(widths.values(), default=0)

    def numbers(mark: str) -> int:
        return sum(is_number(cell.strip()) for row in tables[mark][-3:] for cell in row)

    n_filled = sum(bool(line) for line in tables["\t"])
    candidates = [mark for mark in tables if 2 * regular_rows(mark) > n_filled or mark != " "]
    if " " in candidates and numbers(" ") <= max(numbers(mark) for mark in candidates if mark != " "):
        candidates.remove(" ")  # it only splits words
    separator = max(candidates, key=regular_rows)  # a tab, which splits nothing, if there is one column
    if separator == "," and _is_one_column(tables[","], tables["\t"], decimal):
        separator = "\t"
    return separator, tables[separator]


def _rows(lines: list[str], separator: str, quoting: int) -> list[Row]:
    if separator == " ":
        lines = [COMMENT_MARK.sub("", line.strip()) + "\n" for line in lines]
    padded = is_padded(lines, separator)
    reader = csv.reader(lines, delimiter=separator, quoting=quoting, skipinitialspace=padded)  # type: ignore[arg-type]
    return list(reader)


def is_padded(lines: list[str], separator: str) -> bool:
    """Whether spaces follow each separator, and so belong to the layout and not to the cells."""
    last = "".join(lines[len(lines) // 2 :])
    return separator == " " or last.count(separator) == last.count(f"{separator} ") > 0


def _is_one_column(rows: list[Row], lines: list[Row], decimal: str | None) -> bool:
    """Whether 10,43 is one number."""
    cells = [line[0].strip() for line in lines if line]
    if decimal == "." or not all(NUMBER[","].fullmatch(cell) for cell in cells[1:]):
        return False
    widths = [len(row) for row in rows if row]
    if widths[0] > 1 and not is_number(cells[0]):  # the header has two names
        return False
    if decimal == "," or 1 in widths[1:]:
        return True
    if widths[0] > 1:
        return False
    if any(re.search(r",0\d", cell) for cell in cells):
        return True
    raise Ambiguous(
        f"{cells[-1]!r} could be one number or two: pass --decimal , for one, or --decimal . for two"
    )


def find_layout(rows: list[Row], header: bool | None, known_names: Collection[str], marks: Marks) -> Layout:
    """`header` says whether there is one, if the user has. A row with all the `known_names` is it."""
    head = _Head(rows, marks)
    top = None if header is False else head.header_row(bool(header), known_names)
    if top is None:
        first = head.first_row_without_header()
        return Layout(None, first, max(map(len, head.rows[first:])), head.rows[first:])
    head.refuse_second_header(top)
    return Layout(_names(head.rows[top]), top + 1, max(map(len, head.rows[top:])), head.rows[top + 1 :])


def mostly_numbers(cells: list[str], marks: Marks) -> bool:
    """Whether at least half of the cells that are no missing values are numbers."""
    present = [cell for cell in cells if not _is_missing(cell, marks)]
    return 2 * sum(map(is_number, present)) >= len(present) > 0


def _is_missing(cell: str, marks: Marks) -> bool:
    """For the layout, a number such as −999 is a number, and the usual marks always count."""
    return not is_number(cell) and (marks.among_numbers(cell) or Marks().among_numbers(cell))


def _names(row: Row) -> Row:
    return [COMMENT_MARK.sub("", row[0]), *row[1:]]


class _Head:
    """A table's first rows. Their lower half is surely data, and shows what a row of it is like."""

    def __init__(self, typed: list[Row], marks: Marks) -> None:
        self.marks = marks
        self.typed = typed
        self.rows = [[cell.strip() for cell in row] for row in typed]
        self.filled = [index for index, row in enumerate(self.rows) if any(row)]
        if not self.filled:
            raise ValueError("the file is empty")
        [(self.width, _)] = Counter(len(self.rows[index]) for index in reversed(self.filled)).most_common(1)
        body = list(zip(*map(self.cells, self.filled[len(self.filled) // 2 :]), strict=True))
        self.numeric = [column for column, cells in enumerate(body) if mostly_numbers(list(cells), marks)]
        self.used = self.numeric or [column for column, cells in enumerate(body) if any(cells)]
        # The data starts at the first row of numbers. In a table of words, at the first row that spans it.
        with_numbers = filter(self.holds_data, self.filled)
        self.start = next(chain(with_numbers, filter(self.spans_the_table, self.filled), self.filled))

    def cells(self, index: int) -> Row:
        return (self.rows[index] + [""] * self.width)[: self.width]

    def in_numeric_columns(self, index: int) -> Row:
        cells = self.cells(index)
        return [cells[column] for column in self.numeric]

    def holds_data(self, index: int) -> bool:
        is_full_enough = 2 * sum(map(bool, self.rows[index])) >= len(self.numeric)
        return is_full_enough and mostly_numbers(self.in_numeric_columns(index), self.marks)

    def has_words_for_numbers(self, index: int) -> bool:
        cells = self.in_numeric_columns(index)
        return not mostly_numbers(cells, self.marks) and any(
            not _is_missing(cell, self.marks) for cell in cells
        )

    def spans_the_table(self, index: int) -> bool:
        """A title is short, or is a sentence that its commas have split."""

        def has_spaces(row: Row) -> bool:
            return len(row) > 1 and all(cell.startswith(" ") for cell in row[1:])

        if has_spaces(self.typed[index]) and not has_spaces(self.typed[self.filled[-1]]):
            return index == self.filled[0] and self.holds_data(self.filled[1])
        cells = self.cells(index)
        n_named = sum(bool(cells[column]) for column in self.used)
        return 2 * n_named > len(self.used) or (n_named > 0 and not cells[0])

    def header_row(self, is_certain: bool, known_names: Collection[str]) -> int | None:
        wanted = {name.strip().casefold() for name in known_names}
        for index in self.filled if wanted else ():
            if wanted <= {name.casefold() for name in _names(self.rows[index])}:
                return index
        above = [index for index in self.filled if index < self.start and self.spans_the_table(index)]
        above = [index for index in above if is_certain or self.has_words_for_numbers(index)]
        if not above:
            return self.start if is_certain or self.start_names_the_columns() else None
        # The fullest of those that are as wide as the last, and that no empty row parts from it.
        last = above[-1]
        block = [index for index in above if all(map(any, self.rows[index:last]))]
        as_wide = [index for index in block if len(self.rows[index]) == len(self.rows[last])]
        return max(as_wide, key=lambda index: sum(map(bool, self.rows[index])))

    def first_row_without_header(self) -> int:
        """A first row with missing values or a mistake is a row, and no title."""
        for index in self.filled[: self.filled.index(self.start)]:
            has_marks = any(self.in_numeric_columns(index)) and not self.has_words_for_numbers(index)
            if len(self.rows[index]) == self.width and (has_marks or any(map(is_number, self.rows[index]))):
                return index
        return self.start

    def refuse_second_header(self, top: int) -> None:
        for index in range(top + 1, self.start):
            is_dashes = index == top + 1 and {*"".join(self.rows[index])} == {"-"}
            if (is_dashes or self.has_words_for_numbers(index)) and not any(map(is_number, self.rows[index])):
                raise ValueError(
                    f"rows {top + 1} and {index + 1} both stand above the numbers, as a header does: "
                    "remove the one that is a title or a row of units"
                )

    def start_names_the_columns(self) -> bool:
        """Whether the first row is a header, though it is of the same kind as the rows below."""
        first = self.cells(self.start)
        below = [self.cells(index) for index in self.filled if index > self.start]
        words = [column for column in set(range(self.width)) - set(self.numeric) if first[column]]
        recurs = [any(first[column] == row[column] for row in below) for column in words]
        if not self.numeric:
            return 2 * sum(recurs) <= len(recurs)
        if self.width > 2 and first == [str(place) for place in range(self.width)]:
            return True  # as pandas names them
        if any(recurs) or not below:
            return False

        columns = [column for column in self.numeric if is_number(first[column])]
        n_names = sum(not _is_missing(first[column], self.marks) for column in self.numeric) - len(columns)
        if n_names and not words and len(columns) <= n_names:
            return True  # as in "x,2"
        labels = np.array([rough_value(first[column]) for column in columns])
        values = np.array([[rough_value(row[column]) for column in columns] for row in below])
        verdict = _are_names(labels, values, beside_a_word=bool(words or n_names) or not first[0])
        if verdict is None:
            shown = ", ".join(first[:5])
            raise Ambiguous(
                f"its first row ({shown}) could be a header or data: pass --header or --no-header"
            )
        return verdict


def _are_names(first: np.ndarray, below: np.ndarray, beside_a_word: bool) -> bool | None:
    """Whether a first row of numbers, such as years or wavelengths, names the columns. None if ambiguous.

    `beside_a_word` says that the row also has a cell like a name, or an empty corner.
    """
    count = len(first)
    if count < 2 or len(set(first)) < count:
        return False
    has_enough_rows = len(below) > 2

    # Names lie far from the values below them, or are whole where those are not.
    low, high = np.fmin.reduce(below), np.fmax.reduce(below)
    reach = np.maximum(FAR * (high - low), np.abs(high))
    is_far = (first < low - reach) | (first > high + reach)
    is_whole_above_fractions = (first % 1 == 0) & (np.mean(below % 1 > 0, axis=0) > 0.5)
    is_unlike = is_far | is_whole_above_fractions

    # Names are sorted, and often evenly spaced, where the rows below seldom are.
    direction = np.sign(first[1] - first[0])
    steps, steps_below = np.diff(first) * direction, np.diff(below) * direction
    is_sorted = (steps > 0).all()
    alone_is_sorted = is_sorted and np.mean((steps_below > 0).all(axis=1)) <= SELDOM
    is_even = np.allclose(steps, steps[0])
    alone_is_even = is_even and np.mean(np.isclose(steps_below, steps[0]).all(axis=1)) <= SELDOM

    like_years = alone_is_even and first.min() >= MIN_YEAR and (count > 2 or steps[0] == 1)
    if like_years and (beside_a_word or is_unlike.all()):
        return True
    if alone_is_even and first.tolist() == list(range(count)):  # as pandas names them
        return True if count > 2 or is_unlike.any() else None
    if alone_is_sorted and count >= SURELY_SORTED:
        return True if beside_a_word or alone_is_even or is_far.any() else None
    if has_enough_rows and is_far.all():
        return True if is_sorted and beside_a_word else None

    # Weaker signs leave it to the user.
    if is_sorted and count > 2 and has_enough_rows and is_unlike.all():
        return None
    like_ratings = count == 3 and 1 < first.min() < first.max() <= 10
    is_a_series = alone_is_even and count > 2 and not like_ratings
    is_nearly_sure = alone_is_sorted and count == SURELY_SORTED - 1
    return None if beside_a_word and (is_a_series or is_nearly_sure) else False
