"""A CSV or TSV file's cells, through pandas, once its layout is known."""

import csv
import gzip
import re
import warnings
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import pandas as pd

from ...support.files import unpacked_size
from ...support.numerals import Ambiguous, is_number
from . import table_checks
from .table import part_rows

MAX_BYTES = 2**31
MAX_LINE_CHARACTERS = 2**24
HEAD_ROWS, MAX_HEAD_LINES = 60, 2000
LONG_HEAD_CHARACTERS, LONG_HEAD_ROWS = 2**15, 24  # of long rows, fewer are enough
NO_MARK = "\x01"  # as pandas' decimal mark, it leaves each column with a real one as text
# Before 3.1, pandas' own parser drops what follows the seventeenth digit, leading zeros included.
PANDAS_VERSION = tuple(int(part) for part in pd.__version__.split(".")[:2])
EXACT_FLOATS = {} if PANDAS_VERSION >= (3, 1) else {"float_precision": "round_trip"}


class StrayQuote(ValueError):
    """A quote mark that was meant as text has swallowed the rows after it."""


@dataclass
class DelimitedFile:
    """Its cells' columns go by position, and their rows by the numbers that a spreadsheet shows."""

    path: Path
    separator: str
    quoting: int
    padded: bool  # whether spaces after a separator belong to the layout
    line_end: str | None
    skipped_rows: int
    width: int
    encoding: str
    decimal: str | None = None

    def parse(self, as_text: set[int], missing_marks: list[str]) -> pd.DataFrame:
        """All rows. Each column that is not wanted as text is numbers, if it can be."""
        by_column = {
            position: [""] if position in as_text else missing_marks for position in range(self.width + 1)
        }
        marks = by_column if as_text else missing_marks
        with self._name_bad_rows():
            cells = self._number_rows(self._read(dtype=dict.fromkeys(as_text, str) or None, na_values=marks))
        # pandas lets too long a row through at the edge of its own chunks. A spare column shows it.
        if (row := cells.pop(self.width).first_valid_index()) is not None:
            raise ValueError(f"row {row} has more cells than those above it")
        return cells

    def blank_lines_at_the_end(self) -> int:
        """In a file of one column, they look like missing values."""
        count = 0
        with _open_text(self.path, self.encoding) as file:
            for line in file:
                count = count + 1 if line.isspace() else 0
        return count

    def texts(self, positions: list[int], rows: pd.Index) -> Iterator[pd.DataFrame]:
        """These cells as they were typed, a part at a time."""
        # Not with `usecols`, which pandas refuses for a part in which no row is as long as the header.
        with (
            self._name_bad_rows(),
            self._read(dtype=dict.fromkeys(positions, object), na_filter=False, iterator=True) as reader,
            suppress(StopIteration),
        ):
            while len(part := self._number_rows(reader.get_chunk(part_rows(self.width)))):
                first, last = rows.searchsorted([part.index[0], part.index[-1] + 1])
                if last > first:
                    yield part.loc[rows[first:last], positions].fillna("")

    def _number_rows(self, cells: pd.DataFrame) -> pd.DataFrame:
        cells.index += self.skipped_rows + 1
        return cells

    def _read(self, **options: object) -> Any:
        # Given a path and not an open file, pandas reads on all cores.
        return pd.read_csv(
            self.path,
            encoding=self.encoding,
            skiprows=self.skipped_rows,
            sep=self.separator,
            lineterminator=self.line_end,
            decimal=self.decimal or NO_MARK,
            quoting=self.quoting,
            names=range(self.width + 1),
            index_col=False,
            skipinitialspace=self.padded,
            skip_blank_lines=False,  # so that rows keep their numbers
            keep_default_na=False,
            **EXACT_FLOATS,
            **options,
        )

    @contextmanager
    def _name_bad_rows(self) -> Iterator[None]:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)  # such columns are read again, as text
            try:
                yield
            except pd.errors.ParserError as error:
                if "inside string" in str(error):
                    raise StrayQuote('a quote mark (") opens a cell, and none closes it: remove it') from None
                line = re.search(r"in line (\d+)", str(error))
                where = f"row {line[1]}" if line else "a row"
                raise ValueError(f"{where} has more cells than those above it") from None


def refuse_swallowed_rows(cells: Iterable[str], separator: str, width: int) -> None:
    """A cell of several lines is rows of the table if it has their separators, and a number."""
    for cell in cells:
        if separator != " " and ("\n" in cell or "\r" in cell):
            cell = re.sub("\r\n?", "\n", cell)
            pieces = re.split(f"[\n{separator}]", cell)
            has_whole_rows = cell.count(separator) >= max(1, width - 1) * cell.strip("\n").count("\n")
            if has_whole_rows and len(pieces) > width and any(map(is_number, pieces)):
                raise StrayQuote(f'a stray quote mark (") before {cell[:30]!r} joins several rows: remove it')


def first_lines(path: Path, encoding: str) -> list[str]:
    """Enough whole rows to work out the layout."""
    _check_size(path)
    lines: list[str] = []
    n_rows = n_quotes = size = 0
    with _open_text(path, encoding) as file:
        while len(lines) < MAX_HEAD_LINES and (line := file.readline(MAX_LINE_CHARACTERS)):
            if len(line) == MAX_LINE_CHARACTERS:
                raise ValueError(f"a line is past the limit of {MAX_LINE_CHARACTERS:,} characters")
            if '"' not in line:
                table_checks.refuse_too_wide(max(map(line.count, "\t;|,")) + 1)
            lines.append(line)
            size += len(line)
            n_quotes += line.count('"')
            ends_a_row = n_quotes % 2 == 0
            n_rows += ends_a_row and not line.isspace()
            enough = n_rows >= (LONG_HEAD_ROWS if size > LONG_HEAD_CHARACTERS else HEAD_ROWS)
            if (ends_a_row and enough) or size > MAX_LINE_CHARACTERS:
                break
    return lines


def _open_text(path: Path, encoding: str) -> IO[str]:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    return opener(path, "rt", encoding=encoding, newline="")  # a line break in a cell stays as it is


def _check_size(path: Path) -> None:
    if path.stat().st_size > MAX_BYTES:
        raise ValueError("it is past the limit of 2 GiB for a table; save it as .npy")
    if path.suffix.lower() == ".gz":
        unpacked_size(path)


@contextmanager
def name_faults() -> Iterator[None]:
    """In here, long cells are allowed, and bytes that are no table get a plain error."""
    usual_limit = csv.field_size_limit(MAX_LINE_CHARACTERS)
    try:
        yield
    except UnicodeError as error:
        name = getattr(error, "encoding", "such").upper()
        raise Ambiguous(f"it is not {name} text: name its encoding, as in --encoding cp1252") from None
    except (csv.Error, gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"it is not a table, or a damaged one ({error})") from None
    finally:
        csv.field_size_limit(usual_limit)
