"""Parquet files and Excel workbooks, whose cells have types of their own."""

import warnings
import zipfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from ...support import extras
from ...support.files import MAX_UNPACKED_BYTES
from . import table_checks, table_layout
from .delimited import HEAD_ROWS
from .text_tables import split_rows

MAX_CELLS = 2**28  # of a Parquet file: 2 GiB of numbers
MAX_SHEET_CELLS = 2**25  # each is a Python object
MAX_SHEET_ROWS, MAX_SHEET_COLUMNS = 2**20, 2**14  # Excel's own limits


class TypedTable:
    """Has what a `TextTable` has."""

    def __init__(self, frame: pd.DataFrame, description: str) -> None:
        self.frame = frame
        self._description = description
        if frame.empty:
            raise ValueError("it has no rows")

    def description(self) -> str:
        """How the file was read."""
        return self._description

    def as_typed(self, columns: list[int]) -> Iterator[pd.DataFrame]:
        """These columns of `frame`, a part at a time."""
        return split_rows(self.frame.iloc[:, columns])


def read_parquet(path: Path) -> TypedTable:
    """An index that pandas stored becomes the first columns."""
    extras.require("parquet")
    from pyarrow import parquet

    with _name_damage("Parquet file"):
        about = parquet.read_metadata(path)
        unpacked = sum(about.row_group(index).total_byte_size for index in range(about.num_row_groups))
    table_checks.refuse_too_wide(about.num_columns)
    if about.num_rows * about.num_columns > MAX_CELLS or unpacked > 8 * MAX_CELLS:
        raise ValueError("it unpacks past the limit of 2 GiB for a table; save it as .npy")
    with _name_damage("Parquet file"):
        frame = pd.read_parquet(path)
    if frame.index.names != [None] or not frame.index.equals(pd.RangeIndex(len(frame))):
        frame = frame.reset_index(names=[name or "" for name in frame.index.names], allow_duplicates=True)
    return TypedTable(frame, "Parquet, with its own names and types")


def read_workbook(path: Path, header: bool | None, known_names: Collection[str]) -> TypedTable:
    """The first sheet. Its title and header are found as those of a CSV file are."""
    extras.require("excel")
    with _name_damage("workbook"), zipfile.ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
    if unpacked > MAX_UNPACKED_BYTES:
        raise ValueError("it unpacks past the limit of 1 GiB; save it as .csv")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # openpyxl's, on styles and extensions that hold no data
        with _name_damage("workbook"):
            workbook = pd.ExcelFile(path, engine="openpyxl")
        with workbook:
            sheet = workbook.book.worksheets[0]
            _refuse_too_many_cells(sheet)
            with _name_damage("workbook"):
                cells = workbook.parse(0, header=None, dtype=object, keep_default_na=False, na_values=[""])

    head = cells.dropna(how="all").index[:HEAD_ROWS]
    rows = cells.loc[: head[-1] if len(head) else -1].fillna("").map(str).to_numpy().tolist()
    layout = table_layout.find_layout(rows, header, known_names)
    cells = cells.iloc[layout.first_row :]
    cells = cells.drop(index=cells.index[table_checks.empty_rows(cells)])
    cells.index += 1  # as the sheet numbers them
    names = table_checks.column_names(cells, layout.header)
    frame = cells[list(names)].infer_objects()
    frame.columns = list(names.values()) if layout.header else range(len(names))
    table_checks.refuse_footer(frame)
    where = f"row {layout.first_row}" if layout.header else "none"
    return TypedTable(frame, f"Sheet: {sheet.title!r}, the first. Header: {where}")


def _refuse_too_many_cells(sheet: object) -> None:
    """One cell in a far corner makes a small file a vast table."""
    n_rows = width = 0
    with _name_damage("workbook"):
        sheet.reset_dimensions()  # type: ignore[attr-defined]
        for row in sheet.iter_rows(values_only=True):  # type: ignore[attr-defined]
            n_rows += 1
            if any(cell is not None for cell in row):
                width = max(width, len(row))
                if n_rows * width > MAX_SHEET_CELLS:
                    break
        else:
            return
    raise ValueError(f"its first sheet is past the limit of {MAX_SHEET_CELLS:,} cells; save it as .csv")


@contextmanager
def _name_damage(kind: str) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:  # each library has its own ways to fail on damaged bytes
        raise ValueError(f"it is not a {kind}, or a damaged one ({error})") from None


def write_parquet(path: Path, parts: Iterable[pd.DataFrame]) -> None:
    """A column that mixes numbers and labels is written as text."""
    frame = pd.concat(parts, ignore_index=True).infer_objects()
    for position, (_, cells) in enumerate(frame.items()):
        if cells.dtype == object and pd.api.types.infer_dtype(cells) in ("mixed", "mixed-integer"):
            frame.isetitem(
                position,
                cells.map(lambda cell: cell if pd.api.types.is_list_like(cell) else str(cell), "ignore"),
            )
    frame.rename(columns=str).to_parquet(path, index=False)


def write_workbook(path: Path, parts: Iterable[pd.DataFrame], header: bool) -> None:
    """Text stays text: no cell becomes a formula."""
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    def allowed(cell: object) -> object:
        if isinstance(cell, pd.Timestamp):
            return cell.tz_localize(None)  # a sheet has no time zones
        return ILLEGAL_CHARACTERS_RE.sub("\ufffd", cell) if isinstance(cell, str) else cell

    frame = pd.concat(parts, ignore_index=True)
    if len(frame) >= MAX_SHEET_ROWS or frame.shape[1] > MAX_SHEET_COLUMNS:
        raise ValueError(
            f"a sheet cannot hold {len(frame):,} rows of {frame.shape[1]:,} cells: write a .csv file"
        )
    with pd.ExcelWriter(path, engine="openpyxl") as writer:
        frame.map(allowed).rename(columns=allowed).to_excel(writer, header=header, index=False)
        for row in writer.book.active.iter_rows():
            for cell in row:
                if (
                    cell.data_type in "fe"
                ):  # openpyxl takes text such as =1+1 for a formula, and #N/A for an error
                    cell.data_type = "s"
