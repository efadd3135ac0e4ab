"""One sheet of an Excel workbook, read."""

import re
import warnings
import zipfile
from collections import Counter, defaultdict
from contextlib import closing
from pathlib import Path
from typing import Any

import openpyxl
import pandas as pd
from openpyxl.utils import range_boundaries

from ...support.files import MAX_UNPACKED_BYTES
from ...support.missing import Marks
from ..reading import Reading
from . import table_checks, table_layout
from .delimited import HEAD_ROWS
from .table import Table

MAX_CELLS = 2**25  # each is a Python object
MERGED_RANGE = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
FORMULA_TAG = re.compile(rb"<(\w+:)?f[ >]")
ZERO_PADDED = re.compile(r"00+")  # a number format that shows a code, such as a ZIP code's 00000
ESCAPED = re.compile(r"_x(00[01][0-9A-F]|FFF[EF])_")  # how a workbook holds a character that XML forbids
PANDAS_TYPE_OF = {"integer": "Int64", "boolean": "boolean"}


class WorkbookTable(Table):
    """The sheet that is named, or else the first visible one. Its header is found as a CSV file's is."""

    def __init__(self, path: Path, reading: Reading) -> None:
        with table_checks.name_damage("workbook"), zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        if unpacked > MAX_UNPACKED_BYTES:
            raise ValueError("it unpacks past the limit of 1 GiB; save it as .csv")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # openpyxl's, on styles and extensions that hold no data
            with closing(_open(path, data_only=True)) as workbook:
                sheet = self._choose_sheet(workbook.worksheets, reading)
                cells, formats, valueless = _read_cells(sheet)
                with sheet._get_source() as source:  # a read-only sheet has no other way to its merged cells
                    xml = source.read()
            if valueless and FORMULA_TAG.search(xml):
                _refuse_formulas_without_values(path, sheet.title, valueless)

        head = cells.dropna(how="all").index[:HEAD_ROWS]
        if len(head) == 0:
            raise ValueError(f"its sheet {sheet.title!r} is empty{self.hint}")
        rows = [
            ["" if cell is None else str(cell) for cell in row] for row in cells.loc[: head[-1]].to_numpy()
        ]
        layout = table_layout.find_layout(rows, reading.header, reading.known_names, Marks(reading.missing))
        cells = cells.iloc[layout.first_row :].copy()
        if cells.empty:
            raise ValueError(f"its sheet {sheet.title!r} has a header, and no rows{self.hint}")
        _spread_merged_cells(cells, xml)
        empty = cells.index[table_checks.empty_rows(cells)] if cells.shape[1] > 1 else []
        cells = cells.drop(index=empty)
        names = table_checks.column_names(cells, layout.header)
        self.frame = pd.concat([_in_own_type(cells[position]) for position in names], axis=1)
        self.frame.columns = list(names.values()) if layout.header else range(len(names))
        table_checks.refuse_footer(self.frame)

        self.n_skipped = len(empty)
        self.number_formats = {
            names[key]: uses.most_common(1)[0][0] for key, uses in formats.items() if key in names
        }
        self.description = (
            f"Sheet: {sheet.title!r}. Header: {f'row {layout.first_row}' if layout.header else 'none'}"
        )

    def _choose_sheet(self, sheets: list[Any], reading: Reading) -> Any:
        by_title = {sheet.title.casefold(): sheet for sheet in sheets}
        titles = ", ".join(repr(sheet.title) for sheet in sheets)
        visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"] or sheets
        if reading.sheet is not None and reading.sheet.casefold() not in by_title:
            raise ValueError(f"it has no sheet {reading.sheet!r}, only {titles}")
        sheet = by_title.get((reading.sheet or reading.usual_sheet or "").casefold(), visible[0])
        if len(sheets) > 1:
            self.hint = f" (this is the sheet {sheet.title!r}; --sheet takes any of {titles})"
        return sheet


def _open(path: Path, data_only: bool) -> openpyxl.Workbook:
    with table_checks.name_damage("workbook"):
        return openpyxl.load_workbook(path, read_only=True, data_only=data_only)


def _read_cells(sheet: Any) -> tuple[pd.DataFrame, dict[int, Counter[str]], set[tuple[int, int]]]:
    """The values, by row number; each column's formats; and the cells that exist but are empty."""
    rows: dict[int, dict[int, object]] = defaultdict(dict)
    formats: dict[int, Counter[str]] = defaultdict(Counter)
    valueless, width = set(), 0
    with table_checks.name_damage("workbook"):
        sheet.reset_dimensions()
        for cell in (cell for row in sheet.iter_rows() for cell in row if hasattr(cell, "row")):
            if cell.value is None and cell.data_type == "n":
                valueless.add((cell.row, cell.column))
            if cell.value in (None, ""):
                continue
            rows[cell.row][cell.column - 1] = _value_of(cell)
            if cell.data_type in "nd":
                formats[cell.column - 1][cell.number_format] += 1
            width = max(width, cell.column)
            if cell.row * width > MAX_CELLS:  # one cell in a far corner makes a small file a vast table
                break
    height = max(rows, default=0)
    if height * width > MAX_CELLS:
        raise ValueError(f"its sheet is past the limit of {MAX_CELLS:,} cells; save it as .csv")
    values = [[rows[row].get(column) for column in range(width)] for row in range(1, height + 1)]
    return pd.DataFrame(values, range(1, height + 1), dtype=object), formats, valueless


def _value_of(cell: Any) -> object:
    if isinstance(cell.value, str):
        return ESCAPED.sub(lambda found: chr(int(found[1], 16)), cell.value)
    if type(cell.value) is int and ZERO_PADDED.fullmatch(cell.number_format):
        return str(cell.value).zfill(len(cell.number_format))
    return cell.value


def _refuse_formulas_without_values(path: Path, title: str, valueless: set[tuple[int, int]]) -> None:
    with closing(_open(path, data_only=False)) as workbook:
        workbook[title].reset_dimensions()
        for cell in (cell for row in workbook[title].iter_rows() for cell in row):
            if cell.data_type == "f" and (cell.row, cell.column) in valueless:
                raise ValueError(
                    f"row {cell.row}, cell {cell.coordinate} holds a formula with no stored value, which "
                    "--missing cannot settle: open the workbook in a spreadsheet, and save it"
                )


def _spread_merged_cells(cells: pd.DataFrame, xml: bytes) -> None:
    """A merged range keeps its value in its first cell alone. One that starts above the rows is a title."""
    for reference in MERGED_RANGE.findall(xml):
        left, top, right, bottom = range_boundaries(reference.decode())
        if top in cells.index and left <= cells.shape[1] and bottom > top:
            cells.loc[top:bottom, left - 1 : right - 1] = cells.loc[top, left - 1]


def _in_own_type(cells: pd.Series) -> pd.Series:
    kind = pd.api.types.infer_dtype(cells)
    if kind == "integer" and cells.dropna().abs().max() >= 2**63:
        return cells.astype(float)
    return (
        cells.astype(PANDAS_TYPE_OF[kind])
        if kind in PANDAS_TYPE_OF and cells.hasnans
        else cells.infer_objects()
    )
