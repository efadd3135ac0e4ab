"""CSV and TSV files, as DataFrames."""

import csv
import gzip
import re
import warnings
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from ..support.files import MOST_UNPACKED_BYTES
from ..support.marks import GAP_MARKS_AMONG_NUMBERS
from . import table_checks, table_layout
from .numerals import InDoubt, decimal_mark, is_number, plain_number

MOST_BYTES = 2**31
MOST_LINE_CHARACTERS = 2**24
HEAD_ROWS, HEAD_CHARACTERS, LEAST_HEAD_ROWS, MOST_HEAD_LINES = 60, 2**15, 24, 2000
NO_MARK = "\x01"  # as pandas' decimal mark, it leaves each column with a real one as text
LEADING_ZERO = re.compile(r"0\d+")
# Before 3.1, pandas' own parser drops what follows the seventeenth digit, leading zeros included.
PANDAS_VERSION = tuple(int(part) for part in pd.__version__.split(".")[:2])
EXACT_FLOATS = {} if PANDAS_VERSION >= (3, 1) else {"float_precision": "round_trip"}


class StrayQuote(ValueError):
    """A quote mark that was meant as text has swallowed the rows after it."""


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
        self.path = path
        with _reading():
            _check_size(path)
            lines = self._first_lines()
            try:
                self._load(lines, csv.QUOTE_MINIMAL, header, decimal, known_names)
            except StrayQuote as stray:
                try:
                    self._load(lines, csv.QUOTE_NONE, header, decimal, known_names)
                except ValueError:
                    raise stray from None
        table_checks.refuse_totals(self.frame)

    def _first_lines(self) -> list[str]:
        lines: list[str] = []
        n_rows = n_quotes = size = 0
        with _opened(self.path) as file:
            while len(lines) < MOST_HEAD_LINES and (line := file.readline(MOST_LINE_CHARACTERS)):
                if len(line) == MOST_LINE_CHARACTERS:
                    raise ValueError(f"a line is past the limit of {MOST_LINE_CHARACTERS:,} characters")
                if '"' not in line[1:-1]:
                    table_checks.refuse_too_wide(max(map(line.count, "\t;|,")) + 1)
                lines.append(line)
                size += len(line)
                n_quotes += line.count('"')
                ends_a_row = n_quotes % 2 == 0
                n_rows += ends_a_row and not line.isspace()
                enough = n_rows >= (LEAST_HEAD_ROWS if size > HEAD_CHARACTERS else HEAD_ROWS)
                if (ends_a_row and enough) or size > MOST_LINE_CHARACTERS:
                    break
        return lines

    def _load(
        self, lines: list[str], quoting: int, header: bool | None, decimal: str | None, names: Collection[str]
    ) -> None:
        self._quoting = quoting
        self.separator, rows, starts = table_layout.split(lines, quoting, decimal)
        table_checks.refuse_too_wide(max(map(len, rows), default=0))
        self._padded = table_layout.is_padded(lines, self.separator)
        self._refuse_swallowed_rows((cell for row in rows for cell in row), max(map(len, rows), default=0))
        self.layout = table_layout.find_layout(rows, header, [table_checks.escape(name) for name in names])
        self._skipped_lines = starts[self.layout.first_row]

        width = self.layout.width + (self.separator == " ")  # a line may end in a space
        head = [[row[place] for row in self.layout.rows if place < len(row)] for place in range(width)]
        self._width = width
        self._numeric = {place for place, cells in enumerate(head) if _may_hold_numbers(cells)}
        self.decimal = decimal
        with suppress(InDoubt):  # a later row may settle it
            self.decimal = decimal or decimal_mark(
                (c for p in self._numeric for c in head[p]), self.separator
            )
        marks = {cell for place in self._numeric for cell in head[place] if _is_gap(cell)}

        cells = self._parse(sorted(marks | {"", "NA"}))
        if cells.empty:
            raise ValueError("it has no rows")
        self._names = table_checks.column_names(cells, self.layout.header)
        cells = self._with_hard_columns(cells, head)[list(self._names)]
        self._cells = cells
        self.frame = cells.set_axis(
            list(self._names.values()) if self.layout.header else range(cells.shape[1]), axis=1
        )

    def _parse(self, gap_marks: list[str]) -> pd.DataFrame:
        as_text = set(range(self._width)) - self._numeric
        gaps = {place: [""] if place in as_text else gap_marks for place in range(self._width)}
        try:
            with self._reader(dtype=dict.fromkeys(as_text, str) or None, na_values=gaps) as reader:
                cells = self._numbered(reader.read())
        except pd.errors.ParserError as error:
            if "inside string" in str(error):
                raise StrayQuote('a quote mark (") opens a cell, and none closes it: remove it') from None
            line = re.search(r"in line (\d+)", str(error))
            where = f"row {int(line[1]) + self.layout.first_row}" if line else "a row"
            raise ValueError(f"{where} has more cells than those above it") from None
        for place in as_text:
            distinct = cells[place].dropna().unique().tolist()
            self._refuse_swallowed_rows(distinct, self._width)
            if any(cell.startswith("'") for cell in distinct):
                cells[place] = cells[place].map(table_checks.unescape, na_action="ignore")
        return self._without_empty_rows(cells)

    def _without_empty_rows(self, cells: pd.DataFrame) -> pd.DataFrame:
        """A row of NA is a row of gaps, so only its text tells it from an empty one."""
        suspects = set(cells.index[table_checks.empty_rows(cells)] - cells.index[0]) if len(cells) else set()
        if not suspects:
            return cells
        with self._reader(dtype=str, na_values=[""], skiprows=lambda row: row not in suspects) as reader:
            typed = reader.read().set_axis(cells.index[sorted(suspects)])
        return cells.drop(index=typed.index[table_checks.empty_rows(typed)])

    def _with_hard_columns(self, cells: pd.DataFrame, head: list[list[str]]) -> pd.DataFrame:
        """Look again at the columns that pandas could not parse, or may have cut leading zeros from."""
        places = [place for place in self._numeric if place in self._names]
        unparsed = [place for place in places if cells[place].dtype.kind not in "iuf"]
        padded = [
            place for place in places if place not in unparsed and _may_be_padded(head[place], cells[place])
        ]
        if not unparsed and not padded:
            return cells
        texts = pd.concat(self._texts(sorted(unparsed + padded), cells.index))
        distinct = {place: texts[place].unique().tolist() for place in texts}
        numeric = [
            p
            for p in unparsed
            if table_layout.mostly_numbers([c.strip() for c in distinct[p][:2000]] + head[p])
        ]
        self.decimal = self.decimal or decimal_mark(
            (c.strip() for p in numeric for c in distinct[p]), self.separator
        )

        changed = {}
        for place, typed in distinct.items():
            self._refuse_swallowed_rows(typed, self._width)
            has_zeros = any(LEADING_ZERO.fullmatch(cell.strip()) for cell in typed)
            if has_zeros or place in set(unparsed) - set(numeric):
                changed[place] = (
                    texts[place].where(texts[place] != "").map(table_checks.unescape, na_action="ignore")
                )
                self._numeric.remove(place)
            elif place in numeric:
                changed[place] = texts[place].map({cell: _value(cell, self.decimal or ".") for cell in typed})
        return pd.concat({place: changed.get(place, cells[place]) for place in cells}, axis=1)

    def _refuse_swallowed_rows(self, cells: Iterable[str], width: int) -> None:
        for cell in cells:
            if "\n" in cell and self._quoting != csv.QUOTE_NONE and self.separator != " ":
                pieces = re.split(f"[\n{self.separator}]", cell)
                whole_rows = cell.count(self.separator) >= max(1, width - 1) * cell.strip("\n").count("\n")
                if whole_rows and len(pieces) > width and any(map(is_number, pieces)):
                    raise StrayQuote(
                        f'a stray quote mark (") before {cell[:30]!r} joins several rows: remove it'
                    )

    @contextmanager
    def _reader(self, **options: Any) -> Iterator[Any]:
        with _opened(self.path) as file, warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)  # such columns are read again, as text
            for _ in range(self._skipped_lines):
                file.readline()
            yield pd.read_csv(
                file,
                sep=self.separator,
                decimal=self.decimal or NO_MARK,
                quoting=self._quoting,
                names=range(self._width),
                index_col=False,
                skipinitialspace=self._padded,
                skip_blank_lines=False,  # so that rows keep their numbers
                keep_default_na=False,
                iterator=True,
                **EXACT_FLOATS,
                **options,
            )

    def _numbered(self, cells: pd.DataFrame) -> pd.DataFrame:
        cells.index += self.layout.first_row + 1
        return cells

    def _parts(self, reader: Any) -> Iterator[pd.DataFrame]:
        with suppress(StopIteration):
            while True:
                yield self._numbered(reader.get_chunk(part_rows(self._width)))

    def _texts(self, places: list[int], rows: pd.Index) -> Iterator[pd.DataFrame]:
        # pandas refuses `usecols` for a part in which no row is as long as the header.
        with self._reader(dtype=dict.fromkeys(places, object), na_filter=False) as reader:
            for part in self._parts(reader):
                first, last = rows.searchsorted([part.index[0], part.index[-1] + 1]) if len(part) else (0, 0)
                if last > first:
                    yield part.loc[rows[first:last], places].fillna("")

    def description(self) -> str:
        """How the file was read."""
        separator = {"\t": "tabs", " ": "spaces"}.get(self.separator, repr(self.separator))
        header = f"row {self.layout.first_row}" if self.layout.header else "none"
        return f"Header: {header}. Separated by {separator}. Decimal mark: {self.decimal or '.'!r}"

    def as_typed(self, columns: list[int]) -> Iterator[pd.DataFrame]:
        """These columns of `frame`, a part at a time, as they were typed but with decimal points."""
        places = [self._cells.columns[column] for column in columns]
        parsed = [place for place in places if place in self._numeric]
        if not parsed:
            yield from in_parts(self._cells[places])
            return
        for texts in self._texts(parsed, self._cells.index):
            if self.decimal == ",":
                texts = texts.map(lambda cell: plain_number(cell.strip(), ",") or cell)
            others = self._cells.loc[texts.index, [place for place in places if place not in parsed]]
            yield pd.concat([texts, others], axis=1)[places]


def part_rows(width: int) -> int:
    """How many rows are handled as text at a time."""
    return max(1, 2**20 // max(width, 16))


def in_parts(frame: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """A frame's rows, a part at a time."""
    step = part_rows(frame.shape[1])
    return (frame.iloc[start : start + step] for start in range(0, len(frame), step))


def _is_gap(cell: str) -> bool:
    return cell.strip().casefold() in GAP_MARKS_AMONG_NUMBERS


def _may_hold_numbers(cells: list[str]) -> bool:
    return any(map(is_number, cells)) or all(map(_is_gap, cells))


def _may_be_padded(head: list[str], numbers: pd.Series) -> bool:
    """Codes with leading zeros are all of one length, which the smallest of them would fall short of."""
    if any(LEADING_ZERO.fullmatch(cell) for cell in head):
        return True
    lengths = {len(cell) if cell.isdecimal() else 0 for cell in head if not _is_gap(cell)}
    return len(lengths) == 1 and max(lengths) > 1 and 0 <= numbers.min() < 10 ** (max(lengths) - 1)


def _value(cell: str, decimal: str) -> float | str:
    number = plain_number(cell.strip(), decimal)
    return float(number) if number else np.nan if _is_gap(cell) else cell


def _opened(path: Path) -> IO[str]:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    return opener(path, "rt", encoding="utf-8-sig")


def _check_size(path: Path) -> None:
    if path.stat().st_size > MOST_BYTES:
        raise ValueError("it is past the limit of 2 GiB for a table; save it as .npy")
    if path.suffix.lower() == ".gz":
        with gzip.open(path) as file:
            if file.seek(MOST_UNPACKED_BYTES + 1) > MOST_UNPACKED_BYTES:  # unpacks, and keeps nothing
                raise ValueError("it unpacks past the limit of 1 GiB; gunzip it first")


@contextmanager
def _reading() -> Iterator[None]:
    usual_limit = csv.field_size_limit(MOST_LINE_CHARACTERS)
    try:
        yield
    except UnicodeDecodeError:
        raise ValueError('it is not UTF-8 text; save it as "CSV UTF-8"') from None
    except (csv.Error, gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"it is not a table, or a damaged one ({error})") from None
    finally:
        csv.field_size_limit(usual_limit)
