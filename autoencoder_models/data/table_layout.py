"""A table's layout, worked out from its first rows: separator, title and header."""

import csv
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from ..support.marks import GAP_MARKS_AMONG_NUMBERS
from .numerals import NUMBER, InDoubt, is_number, rough_value

Row = list[str]
SEPARATORS = "\t;|, "  # the rarer in text, the earlier
COMMENT_MARK = re.compile(r"^#\s+(?!of )")  # numpy.savetxt puts it before the header
FAR = 3  # a label lies so many of its column's spans from the values
LARGE_LABEL = 100  # evenly spaced numbers from here up, such as years, are no chance
SURELY_ORDERED = 6  # so many numbers are not in order by chance


@dataclass
class Layout:
    """Rows are counted from 0, empty ones too."""

    header: Row | None
    first_row: int  # of the data
    width: int  # cells in the longest row seen
    rows: list[Row]  # the first rows of data


def split(lines: list[str], quoting: int, decimal: str | None) -> tuple[str, list[Row], list[int]]:
    """The separator that gives most rows one width; the rows; and the line on which each starts."""
    text = "".join(lines)
    tables = {mark: _rows(lines, mark, quoting) for mark in SEPARATORS if mark in text or mark == "\t"}

    def regular_rows(mark: str) -> int:
        widths = Counter(len(row) for row in tables[mark][0] if len(row) > 1)
        return max(widths.values(), default=0)

    def numbers(mark: str) -> int:
        return sum(is_number(cell.strip()) for row in tables[mark][0][-3:] for cell in row)

    n_filled = sum(bool(line) for line in tables["\t"][0])
    candidates = [mark for mark in tables if 2 * regular_rows(mark) > n_filled or mark != " "]
    if " " in candidates and numbers(" ") <= max(numbers(mark) for mark in candidates if mark != " "):
        candidates.remove(" ")  # it only splits words
    separator = max(candidates, key=regular_rows)  # a tab, which splits nothing, if there is one column
    if separator == "," and _is_one_column(tables[","][0], tables["\t"][0], decimal):
        separator = "\t"
    return separator, *tables[separator]


def _rows(lines: list[str], separator: str, quoting: int) -> tuple[list[Row], list[int]]:
    if separator == " ":
        lines = [COMMENT_MARK.sub("", line.strip()) + "\n" for line in lines]
    padded = is_padded(lines, separator)
    reader = csv.reader(lines, delimiter=separator, quoting=quoting, skipinitialspace=padded)  # type: ignore[arg-type]
    rows, starts = [], [0]
    for row in reader:
        rows.append(row)
        starts.append(reader.line_num)
    return rows, starts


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
    if decimal == "," or 1 in widths[1:]:
        return True
    if widths[0] > 1:
        return False
    if any(re.search(r",0\d", cell) for cell in cells):
        return True
    raise InDoubt(
        f"{cells[-1]!r} could be one number or two: pass --decimal , for one, or --decimal . for two"
    )


def find_layout(rows: list[Row], header: bool | None, known_names: Collection[str] = ()) -> Layout:
    """`header` says whether there is one, if the user has. A row with all the `known_names` is it."""
    typed, rows = rows, [[cell.strip() for cell in row] for row in rows]
    filled = [index for index, row in enumerate(rows) if any(row)]
    if not filled:
        raise ValueError("the file is empty")
    width = Counter(len(rows[index]) for index in reversed(filled)).most_common(1)[0][0]
    padded = {index: rows[index] + [""] * (width - len(rows[index])) for index in filled}
    body = [padded[index] for index in filled[len(filled) // 2 :]]
    numeric = [column for column in range(width) if mostly_numbers([row[column] for row in body])]
    used = numeric or [column for column in range(width) if any(row[column] for row in body)]

    def spans_the_table(index: int) -> bool:
        """A title is short, or is a sentence that its commas have split."""
        n_named = sum(bool(padded[index][column]) for column in used)
        is_sentence = len(typed[index]) > 1 and all(cell.startswith(" ") for cell in typed[index][1:])
        if is_sentence and not all(cell.startswith(" ") for cell in typed[filled[-1]][1:]):
            return index == filled[0] and _holds_data(padded[filled[1]], numeric)
        return 2 * n_named > len(used) or (n_named > 0 and not rows[index][0])

    # The table starts at its first row of numbers. Without numbers, it starts at its first whole row.
    whole = [index for index in filled if spans_the_table(index)] or filled
    start = next((index for index in filled if _holds_data(padded[index], numeric)), whole[0])
    above = [index for index in whole if index < start and (header or not _all_gaps(padded[index], numeric))]
    below = [padded[index] for index in filled if index > start]
    wanted = {name.strip().casefold() for name in known_names}
    named = [
        index for index in filled if wanted and wanted <= {name.casefold() for name in _names(rows[index])}
    ]

    if header is False:
        top = None
    elif named:
        top = named[0]
    elif above:
        top = _fullest(above, rows)
    else:
        top = start if header or _names_the_columns(padded[start], below, numeric) else None

    if top is None:  # a first row with gaps or a mistake is a row, and no title
        first = next(i for i in filled if i == start or _is_like_a_row(rows[i], width, numeric, header))
        return Layout(None, first, max(map(len, rows[first:])), rows[first:])
    for index in filled:
        if (
            top < index < start
            and not any(map(is_number, rows[index]))
            and not _all_gaps(padded[index], numeric)
        ):
            raise ValueError(
                f"rows {top + 1} and {index + 1} both stand above the numbers, as a header does: "
                "remove the one that is a title or a row of units"
            )
    return Layout(_names(rows[top]), top + 1, max(map(len, rows[top:])), rows[top + 1 :])


def mostly_numbers(cells: list[str]) -> bool:
    """Whether at least half of the cells that are no gaps are numbers."""
    present = [cell for cell in cells if cell.casefold() not in GAP_MARKS_AMONG_NUMBERS]
    return 2 * sum(map(is_number, present)) >= len(present) > 0


def _holds_data(row: Row, numeric: list[int]) -> bool:
    return mostly_numbers([row[column] for column in numeric]) and 2 * sum(map(bool, row)) >= len(numeric)


def _all_gaps(row: Row, numeric: list[int]) -> bool:
    return all(row[column].casefold() in GAP_MARKS_AMONG_NUMBERS for column in numeric)


def _is_like_a_row(row: Row, width: int, numeric: list[int], header: bool | None) -> bool:
    if len(row) != width or not any(row):
        return False
    marked = [row[column] for column in numeric if row[column]]
    return any(map(is_number, row)) or bool(marked and (header is False or _all_gaps(row, numeric)))


def _names(row: Row) -> Row:
    return [COMMENT_MARK.sub("", row[0]), *row[1:]]


def _fullest(above: list[int], rows: list[Row]) -> int:
    """Of the rows that could be the header, those with no empty row below them come first."""
    block = [index for index in above if all(map(any, rows[index : above[-1]]))]
    as_wide = [index for index in block if len(rows[index]) == len(rows[block[-1]])]
    return max(as_wide, key=lambda index: sum(map(bool, rows[index])))


def _names_the_columns(first: Row, below: list[Row], numeric: list[int]) -> bool:
    """Whether the first row is a header, though it is of the same kind as the rows below."""
    words = [column for column in range(len(first)) if column not in numeric and first[column]]
    recurs = [any(first[column] == row[column] for row in below) for column in words]
    if not numeric:
        return 2 * sum(recurs) <= len(recurs)
    if len(first) > 2 and first == [str(place) for place in range(len(first))]:
        return True  # as pandas names them
    if any(recurs) or not below:
        return False
    columns = [column for column in numeric if is_number(first[column])]
    has_name = any(first[column] and not is_number(first[column]) for column in numeric)
    if has_name and not words and 2 * len(columns) <= len(numeric):
        return True  # as in "x,2"
    labels = np.array([rough_value(first[column]) for column in columns])
    values = np.array([[rough_value(row[column]) for column in columns] for row in below])
    verdict = _are_labels(labels, values, beside_a_word=bool(words) or has_name or not first[0])
    if verdict is None:
        shown = ", ".join(first[:5])
        raise InDoubt(f"its first row ({shown}) could be a header or data: pass --header or --no-header")
    return verdict


def _are_labels(labels: np.ndarray, values: np.ndarray, beside_a_word: bool) -> bool | None:
    """Whether numbers such as years or wavelengths name these columns. None if there is no telling."""
    steps = np.diff(labels)
    if len(labels) < 2 or len(set(labels)) < len(labels):
        return False
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    reach = FAR * np.maximum(high - low, np.abs(high) / FAR)
    far = (labels < low - reach) | (labels > high + reach)
    whole_over_fractions = (labels % 1 == 0) & (np.mean(values % 1 > 0, axis=0) > 0.5)
    n_unlike = np.sum(far | whole_over_fractions)

    ordered = bool((steps > 0).all() or (steps < 0).all())
    even = ordered and bool(np.allclose(steps, steps[0]))
    value_steps = np.diff(values) * np.sign(steps[0])
    often_ordered = np.mean((value_steps > 0).all(axis=1)) > 0.25
    often_even = np.mean(np.isclose(value_steps, abs(steps[0])).all(axis=1)) > 0.25

    if even and not often_even:
        if np.array_equal(labels, np.arange(len(labels))):  # as pandas names them
            return True if len(labels) > 2 or n_unlike else None
        is_large = labels.min() >= LARGE_LABEL and (len(labels) > 2 or abs(steps[0]) == 1)
        if is_large and (beside_a_word or n_unlike == len(labels)):
            return True
    if ordered and len(labels) >= SURELY_ORDERED and not often_ordered:
        return True if beside_a_word or even or far.any() else None
    if n_unlike == len(labels) and len(values) > 2:
        if ordered and beside_a_word and far.all():
            return True
        if far.all() or (ordered and len(labels) > 2):
            return None
    if not beside_a_word or often_even:
        return False
    could_be_ratings = len(labels) == 3 and 1 < labels.min() < labels.max() <= 10
    evenly_spaced = even and len(labels) > 2 and not could_be_ratings
    return (
        None
        if evenly_spaced or (ordered and len(labels) == SURELY_ORDERED - 1 and not often_ordered)
        else False
    )
