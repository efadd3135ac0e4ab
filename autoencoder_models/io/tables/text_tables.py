"""CSV and TSV files, as DataFrames."""

import csv
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from ...support.missing import MISSING_MARKS_AMONG_NUMBERS
from . import delimited, table_checks, table_layout
from .delimited import DelimitedFile, StrayQuote, part_rows, refuse_swallowed_rows
from .numerals import Ambiguous, decimal_mark, is_number, plain_number

LEADING_ZERO = re.compile(r"0\d+")
SAMPLE_CELLS = 2000


class TextTable:
    """`frame` has numbers as numbers and all else as text. Its index counts rows as a spreadsheet does.

    `header` and `decimal` are the user's word, if given. A row that has all the `known_names` is the header.
    """

    def __init__(
        self,
        path: Path,
        header: bool | None = None,
        decimal: str | None = None,
        known_names: Collection[str] = (),
    ) -> None:
        with delimited.name_faults():
            lines = delimited.first_lines(path)

            def load(quoting: int) -> None:
                self._find_layout(path, lines, quoting, header, decimal, known_names)
                self._read_cells()

            try:
                load(csv.QUOTE_MINIMAL)
            except StrayQuote as stray:
                try:
                    load(csv.QUOTE_NONE)
                except ValueError:
                    raise stray from None
        table_checks.refuse_footer(self.frame)

    def _find_layout(
        self,
        path: Path,
        lines: list[str],
        quoting: int,
        header: bool | None,
        decimal: str | None,
        known_names: Collection[str],
    ) -> None:
        separator, rows, starts = table_layout.split(lines, quoting, decimal)
        longest = max(map(len, rows), default=0)
        table_checks.refuse_too_wide(longest)
        refuse_swallowed_rows(chain(*rows), separator, longest)
        self.layout = layout = table_layout.find_layout(
            rows, header, list(map(table_checks.escape, known_names))
        )

        width = layout.width + (separator == " ")  # a line may end in a space
        padded = table_layout.is_padded(lines, separator)
        self._file = DelimitedFile(
            path, separator, quoting, padded, starts[layout.first_row], layout.first_row, width, decimal
        )
        columns = [[row[position] for row in layout.rows if position < len(row)] for position in range(width)]
        self._heads = {position: head for position, head in enumerate(columns) if _may_hold_numbers(head)}
        with suppress(Ambiguous):  # a later row may settle it
            self._file.decimal = decimal or decimal_mark(chain(*self._heads.values()), separator)

    def _read_cells(self) -> None:
        file = self._file
        as_text = set(range(file.width)) - set(self._heads)
        missing_marks = {"", "NA", *filter(_is_missing, set(chain(*self._heads.values())))}
        cells = file.parsed(as_text, sorted(missing_marks))
        if cells.empty:
            raise ValueError("it has no rows")
        names = table_checks.column_names(cells, self.layout.header)
        changed = {position: self._as_text(cells[position]) for position in as_text}
        changed |= self._hard_columns(cells, [position for position in self._heads if position in names])
        if changed or len(names) < cells.shape[1]:
            cells = pd.concat(
                {position: changed.get(position, cells[position]) for position in names}, axis=1
            )
        self._cells = cells
        self.frame = cells.set_axis(list(names.values()) if self.layout.header else range(len(names)), axis=1)

    def _as_text(self, cells: pd.Series) -> pd.Series:
        distinct = cells.dropna().unique().tolist()
        refuse_swallowed_rows(distinct, self._file.separator, self._file.width)
        if any(cell.startswith("'") for cell in distinct):
            return cells.map(table_checks.unescape, na_action="ignore")
        return cells

    def _hard_columns(self, cells: pd.DataFrame, positions: list[int]) -> dict[int, pd.Series]:
        """Those that pandas could not parse, or may have cut leading zeros from, read again."""
        file, dtypes = self._file, cells.dtypes
        unparsed = {position for position in positions if dtypes[position].kind not in "iuf"}
        hard = [
            position
            for position in positions
            if position in unparsed or _may_be_padded(self._heads[position], cells, position)
        ]
        if not hard:
            return {}
        texts = pd.concat(file.texts(hard, cells.index))
        distinct = {position: texts[position].unique().tolist() for position in hard}
        numeric = {position for position in hard if _holds_amounts(distinct[position], self._heads[position])}
        stripped = (cell.strip() for position in numeric for cell in distinct[position])
        file.decimal = file.decimal or decimal_mark(stripped, file.separator)

        changed = {}
        for position in hard:
            if position not in numeric:
                changed[position] = self._as_text(texts[position].where(texts[position] != ""))
                del self._heads[position]
            elif position in unparsed:
                refuse_swallowed_rows(distinct[position], file.separator, file.width)
                values = {cell: _value(cell, file.decimal or ".") for cell in distinct[position]}
                changed[position] = texts[position].map(values)
        return changed

    def description(self) -> str:
        """How the file was read."""
        separator = {"\t": "tabs", " ": "spaces"}.get(self._file.separator, repr(self._file.separator))
        header = f"row {self.layout.first_row}" if self.layout.header else "none"
        columns = f"Separated by {separator}" if self.frame.shape[1] > 1 else "One column"
        return f"Header: {header}. {columns}. Decimal mark: {self._file.decimal or '.'!r}"

    def as_typed(self, columns: list[int]) -> Iterator[pd.DataFrame]:
        """These columns of `frame`, a part at a time, as they were typed but with decimal points."""
        positions = [self._cells.columns[column] for column in columns]
        parsed = [position for position in positions if position in self._heads]
        others = self._cells[[position for position in positions if position not in self._heads]]
        if not parsed:
            yield from split_rows(others)
            return
        for texts in self._file.texts(parsed, self._cells.index):
            if self._file.decimal == ",":
                texts = texts.map(lambda cell: plain_number(cell.strip(), ",") or cell)
            yield pd.concat([texts, others.loc[texts.index]], axis=1)[positions]


def split_rows(frame: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """A frame's rows, a part at a time."""
    step = part_rows(frame.shape[1])
    return (frame.iloc[start : start + step] for start in range(0, len(frame), step))


def _is_missing(cell: str) -> bool:
    return cell.strip().casefold() in MISSING_MARKS_AMONG_NUMBERS


def _may_hold_numbers(cells: list[str]) -> bool:
    return any(map(is_number, cells)) or all(map(_is_missing, cells))


def _holds_amounts(distinct: list[str], head: list[str]) -> bool:
    """Mostly numbers, and none with a leading zero, as a code has."""
    if any(LEADING_ZERO.fullmatch(cell.strip()) for cell in distinct):
        return False
    return table_layout.mostly_numbers([cell.strip() for cell in distinct[:SAMPLE_CELLS]] + head)


def _may_be_padded(head: list[str], cells: pd.DataFrame, position: int) -> bool:
    """Codes with leading zeros are all of one length, which the smallest of them would fall short of."""
    if any(map(LEADING_ZERO.fullmatch, set(head))):
        return True
    lengths = {len(cell) if cell.isdecimal() else 0 for cell in set(head) if not _is_missing(cell)}
    return len(lengths) == 1 and max(lengths) > 1 and 0 <= cells[position].min() < 10 ** (max(lengths) - 1)


def _value(cell: str, decimal: str) -> float | str:
    number = plain_number(cell.strip(), decimal)
    return float(number) if number else np.nan if _is_missing(cell) else cell
