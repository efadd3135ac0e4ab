"""A table's layout, worked out from its first rows: separator, decimal mark, title and header."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-", "inf", "-inf"}


def _number(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands}'’ \xa0\u202f]\d{{3}})+"
    return re.compile(
        rf"[+\-−]?(?:(?:{grouped}|\d+)(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?", re.A
    )


NUMBER = {".": _number(".", ","), ",": _number(",", ".")}  # by decimal mark
MEANT_AS_NUMBER = re.compile(
    r"\(?[+\-−]?[$€£¥]? ?[+\-−]?[.,]?\d[\d.,'’ \xa0\u202f]*(?:[eE][+-]?\d+)? ?[%$€£¥]?\)?-?"
)
DOTTED_DATE = re.compile(r"\d{1,4}\. ?\d{1,2}\. ?\d{1,4}\.?")


@dataclass
class Layout:
    separator: str
    decimal: str | None  # None if no number so far has had one
    header: list[str] | None
    skipped: int  # rows above the data
    width: int  # cells in the longest row seen
    numeric: set[int]  # columns that start with plain numbers


def is_number(cell: str) -> bool:
    return bool(NUMBER["."].fullmatch(cell) or NUMBER[","].fullmatch(cell))


def find_layout(lines: list[str]) -> Layout:
    separator, rows = _split(lines)
    filled = [index for index, row in enumerate(rows) if any(row)]
    if not filled:
        raise ValueError("the file is empty")
    width = Counter(len(rows[index]) for index in reversed(filled)).most_common(1)[0][0]
    body = [row + [""] * width for row in (rows[index] for index in filled[len(filled) // 2 :])]
    numeric = {column for column in range(width) if _mostly_numbers([row[column] for row in body])}
    if not numeric:
        raise ValueError("it has no column of numbers")

    def is_data(row: list[str]) -> bool:
        cells = [row[column] for column in numeric if column < len(row)]
        numbers, words = sum(map(is_number, cells)), sum(cell.casefold() not in MISSING for cell in cells)
        return numbers > 0 and 2 * numbers >= words and 2 * sum(map(bool, row)) >= len(numeric)

    start = next((index for index in filled if is_data(rows[index])), filled[0])
    above = [index for index in filled if index < start and _could_be_header(rows[index], numeric)]
    header = max(above, key=lambda index: sum(map(bool, rows[index])), default=None)
    if header is None and _numbers_name_the_columns(rows[start], body[-1]):
        header = start
    if header is None:  # a first row with gaps is a row, to be reported, and no title
        start = next(
            i for i in filled if i == start or (len(rows[i]) == width and any(map(is_number, rows[i])))
        )
    skipped = start if header is None else header + 1
    decimal = decimal_mark([[row[c] for row in rows[skipped:] if c < len(row)] for c in numeric], separator)
    longest = max(map(len, rows[start if header is None else header :]))
    return Layout(separator, decimal, None if header is None else rows[header], skipped, longest, numeric)


def _split(lines: list[str]) -> tuple[str, list[list[str]]]:
    """The separator that gives most numbers. A decimal comma gives numbers too, so a comma loses ties."""
    text = "".join(lines)
    separators = [mark for mark in "\t;|," if mark in text]
    if not any(mark in "".join(text.rstrip().splitlines()[-3:]) for mark in separators):
        separators = [" ", *separators]  # as numpy.savetxt writes

    def rows(separator: str) -> list[list[str]]:
        return [
            [cell.strip() for cell in row]
            for row in csv.reader(lines, delimiter=separator, skipinitialspace=True)
        ]

    tables = {separator: rows(separator) for separator in separators}
    if len(tables) == 1:
        return tables.popitem()
    return max(tables.items(), key=lambda item: sum(is_number(cell) for row in item[1] for cell in row))


def _mostly_numbers(cells: list[str]) -> bool:
    present = [cell for cell in cells if cell.casefold() not in MISSING]
    return 2 * sum(map(is_number, present)) > len(present)


def _could_be_header(row: list[str], numeric: set[int]) -> bool:
    """A title is short: a header names most columns of numbers."""
    named = sum(bool(row[column]) for column in numeric if column < len(row))
    return 2 * named > len(numeric) or (named > 0 and not row[0])


def _numbers_name_the_columns(first: list[str], other: list[str]) -> bool:
    """pandas' 0, 1, 2, …; or, beside a word, evenly spaced numbers such as years or wavelengths."""

    def steps(row: list[str]) -> set[int]:
        return {b - a for a, b in pairwise(int(cell) for cell in row if cell.isdecimal())}

    numbers = [cell for cell in first if is_number(cell)]
    if len(numbers) > 1 and numbers == [str(n) for n in range(len(numbers))]:
        return True
    spaced = len(numbers) > 2 and all(map(str.isdecimal, numbers)) and len(steps(first)) == 1
    return spaced and min(steps(first)) > 0 and len(numbers) < len(first) and steps(other) != steps(first)


def decimal_mark(columns: list[list[str]], separator: str) -> str | None:
    cells = {cell for column in columns for cell in column if "." in cell or "," in cell}
    fits = {mark: {cell for cell in cells if NUMBER[mark].fullmatch(cell)} for mark in ".,"}
    if fits["."] != fits[","]:
        return max(".,", key=lambda mark: len(fits[mark]))
    if not fits["."]:
        return None
    # Every mark has three digits after it. It is a decimal mark where it is usual, or where none lacks it.
    doubtful = min(fits["."])
    mark = doubtful[-4]
    if separator == "," and mark == ".":
        return "."
    always_marked = all(mark in cell for column in columns if doubtful in column for cell in column if cell)
    if separator != "," and always_marked:
        return mark
    raise ValueError(f"{doubtful!r} could have decimals or thousands: save the table without thousands marks")
