"""CSV and TSV files, as DataFrames."""

import csv
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from ...support.missing import Marks
from ...support.numerals import CODE, Ambiguous, decimal_mark, is_number, plain_number
from ..reading import Reading
from . import delimited, table_checks, table_layout
from .delimited import DelimitedFile, StrayQuote, refuse_swallowed_rows
from .table import Table, split_rows

SAMPLE_CELLS = 2000
MAX_EXACT = 2**53  # past this, a float64 loses a whole number's last digits


class TextTable(Table):
    """Cells that are no numbers are text. Rows count as in a spreadsheet."""

    def __init__(self, path: Path, reading: Reading) -> None:
        self._marks = Marks(reading.missing)
        encoding = "utf-8-sig" if reading.encoding in (None, "utf-8") else str(reading.encoding)
        with delimited.name_faults():
            lines = delimited.first_lines(path, encoding)

            def load(quoting: int) -> None:
                self._find_layout(path, lines, quoting, encoding, reading)
                self._read_cells()

            try:
                load(csv.QUOTE_MINIMAL)
            except StrayQuote as stray:
                try:
                    load(csv.QUOTE_NONE)
                except ValueError:
                    raise stray from None
        table_checks.refuse_footer(self.frame)
        self.decimal = self._file.decimal
        self.description = self._describe()

    def _find_layout(
        self, path: Path, lines: list[str], quoting: int, encoding: str, reading: Reading
    ) -> None:
        separator, rows = table_layout.split(lines, quoting, reading.decimal)
        longest = max(map(len, rows), default=0)
        table_checks.refuse_too_wide(longest)
        refuse_swallowed_rows(chain(*rows), separator, longest)
        known_names = list(map(table_checks.escape, reading.known_names))
        self.layout = layout = table_layout.find_layout(rows, reading.header, known_names, self._marks)

        width = layout.width + (separator == " ")  # a line may end in a space
        padded = table_layout.is_padded(lines, separator)
        # Unless it is told, pandas loses a cell after a skipped line that ends in a bare carriage return.
        line_end = None if any(line.endswith("\n") for line in lines) else "\r"
        self._file = DelimitedFile(
            path, separator, quoting, padded, line_end, layout.first_row, width, encoding, reading.decimal
        )
        columns = [[row[position] for row in layout.rows if position < len(row)] for position in range(width)]
        # The first cells of each column that may hold numbers.
        self._heads = {
            position: head
            for position, head in enumerate(columns)
            if any(map(is_number, head)) or all(map(self._marks.among_numbers, head))
        }
        with suppress(Ambiguous):  # a later row may settle it
            self._file.decimal = reading.decimal or decimal_mark(chain(*self._heads.values()), separator)

    def _read_cells(self) -> None:
        file = self._file
        as_text = set(range(file.width)) - set(self._heads)
        marks = {"", *filter(self._marks.among_numbers, set(chain(*self._heads.values())))}
        self._saw_marks = len(marks) > 1
        cells = self._without_empty_rows(file.parse(as_text, sorted(marks)))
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

    def _without_empty_rows(self, cells: pd.DataFrame) -> pd.DataFrame:
        empty = cells.index[table_checks.empty_rows(cells)]
        if len(empty) and self._file.width == 1:  # there, an empty row is a missing value
            empty = cells.index[len(cells) - self._file.blank_lines_at_the_end() :]
        elif (
            len(empty) and self._saw_marks
        ):  # a row of NA is a row, and only its text tells it from an empty one
            typed = pd.concat(self._file.texts(list(cells), empty))
            empty = empty[table_checks.empty_rows(typed.where(typed != ""))]
        self.n_skipped = len(empty)
        return cells.drop(index=empty) if len(empty) else cells

    def _as_text(self, cells: pd.Series) -> pd.Series:
        distinct = cells.dropna().unique().tolist()
        refuse_swallowed_rows(distinct, self._file.separator, self._file.width)
        if any(cell.startswith("'") for cell in distinct):
            return cells.map(table_checks.unescape, na_action="ignore")
        return cells

    def _hard_columns(self, cells: pd.DataFrame, positions: list[int]) -> dict[int, pd.Series]:
        """Those that pandas could not parse, or that may be codes which it has damaged, read again."""
        file, dtypes = self._file, cells.dtypes
        unparsed = {position for position in positions if dtypes[position].kind not in "iuf"}
        hard = [
            position
            for position in positions
            if position in unparsed or self._may_be_codes(self._heads[position], cells[position])
        ]
        if not hard:
            return {}
        texts = pd.concat(file.texts(hard, cells.index))
        distinct = {position: texts[position].unique().tolist() for position in hard}
        numeric = {
            position for position in hard if self._holds_amounts(distinct[position], self._heads[position])
        }
        stripped = (cell.strip() for position in numeric for cell in distinct[position])
        file.decimal = file.decimal or decimal_mark(stripped, file.separator)

        changed = {}
        for position in hard:
            if position not in numeric:
                changed[position] = _as_codes(self._as_text(texts[position].where(texts[position] != "")))
                del self._heads[position]
            elif position in unparsed:
                refuse_swallowed_rows(distinct[position], file.separator, file.width)
                values = {cell: self._value(cell) for cell in distinct[position]}
                changed[position] = texts[position].map(values)
        return changed

    def _may_be_codes(self, head: list[str], parsed: pd.Series) -> bool:
        cells = {cell for cell in set(head) if not self._marks.among_numbers(cell)}
        if any(map(CODE.fullmatch, cells)):
            return True
        if not all(cell.strip().isdecimal() for cell in cells):
            return False
        if parsed.dtype.kind == "f" and parsed.max() > MAX_EXACT:
            return True
        # Codes with leading zeros are all of one length, which the smallest of them would fall short of.
        lengths = set(map(len, cells))
        return len(lengths) == 1 and max(lengths) > 1 and 0 <= parsed.min() < 10 ** (max(lengths) - 1)

    def _holds_amounts(self, distinct: list[str], head: list[str]) -> bool:
        cells = [cell.strip() for cell in distinct]
        return not any(map(CODE.fullmatch, cells)) and table_layout.mostly_numbers(
            cells[:SAMPLE_CELLS] + head, self._marks
        )

    def _value(self, cell: str) -> float | str:
        if self._marks.among_numbers(cell):
            self._saw_marks = self._saw_marks or bool(cell.strip())
            return np.nan
        number = plain_number(cell.strip(), self._file.decimal or ".")
        return float(number) if number else cell

    def _describe(self) -> str:
        separator = {"\t": "tabs", " ": "spaces"}.get(self._file.separator, repr(self._file.separator))
        header = f"row {self.layout.first_row}" if self.layout.header else "none"
        columns = f"Separated by {separator}" if self.frame.shape[1] > 1 else "One column"
        return f"Header: {header}. {columns}. Decimal mark: {self._file.decimal or '.'!r}"

    def marks_read(self) -> dict[int, dict[str, int]]:
        """For each column of `frame` in which marks have become NaN, how many of each."""
        positions = [
            position for position in self._cells if position in self._heads and self._cells[position].hasnans
        ]
        if not (self._saw_marks and positions):
            return {}
        counts: dict[int, Counter[str]] = {position: Counter() for position in positions}
        for texts in self._file.texts(positions, self._cells.index):
            is_missing = self._cells.loc[texts.index, positions].isna()
            for position in positions:
                counts[position].update(cell.strip() for cell in texts[position][is_missing[position]])
        return {self._cells.columns.get_loc(position): dict(counts[position]) for position in positions}

    def as_values(self, columns: list[int]) -> Iterator[pd.DataFrame]:
        """These columns of `frame`, a part at a time. Whole numbers stay whole beside a missing value."""
        frame = self.frame.iloc[:, columns]
        for index, position in enumerate(self._cells.columns[columns]):
            cells, head = frame.iloc[:, index], self._heads.get(position, [])
            is_typed_whole = not any(mark in cell for cell in filter(is_number, head) for mark in ".,eE")
            if cells.dtype.kind == "f" and is_typed_whole and _are_whole(cells.dropna()):
                frame.isetitem(index, cells.astype("Int64"))
        return split_rows(frame)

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


def _are_whole(numbers: pd.Series) -> bool:
    return bool(((numbers % 1 == 0) & (numbers.abs() <= MAX_EXACT)).all())


def _as_codes(texts: pd.Series) -> pd.Series:
    """As Int64 if that gives the same digits back, and else as text."""
    with suppress(ValueError, OverflowError, TypeError):
        numbers = pd.array([None if pd.isna(cell) else int(cell) for cell in texts], "Int64")
        if numbers.dropna().astype(str).tolist() == texts.dropna().tolist():
            return pd.Series(numbers, texts.index)
    return texts
