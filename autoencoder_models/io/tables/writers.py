"""Tables written as text or as a workbook. Each cell keeps its value, and text stays text."""

import csv
import datetime
import gzip
import json
import math
import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .table_checks import escape

MAY_BE_FORMULA = re.compile(r"\0(?!-[\d.]+\0)['=+\-@\t\r]")
FORBIDDEN_IN_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
# Excel's own limits
MAX_ROWS, MAX_COLUMNS, MAX_LETTERS = 2**20, 2**14, 2**15 - 1
MAX_DIGITS, FIRST_YEAR = 15, 1900


def write_text(path: Path, parts: Iterable[pd.DataFrame], header: bool) -> None:
    """CSV or TSV, gzipped or not, by the path's ending."""
    separator = "\t" if path.name.lower().endswith((".tsv", ".tsv.gz")) else ","
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    with opener(path, "wt", encoding="utf-8", errors="replace", newline="") as file:
        # With CR LF as the line end, a cell that holds either is quoted. This is twice as quick as `to_csv`.
        writer = csv.writer(file, delimiter=separator, lineterminator="\r\n")
        for index, part in enumerate(parts):
            if header and index == 0:
                writer.writerow(escape(str(name)) for name in part.columns)
            writer.writerows(zip(*(_text_cells(column) for _, column in part.items()), strict=True))


def _text_cells(column: pd.Series) -> list[object]:
    if column.dtype.kind in "mM":
        column = column.astype(str).where(column.notna())  # a date without 00:00
    cells = _python_cells(column)
    if column.dtype.kind not in "biuf":
        texts = [cell for cell in cells if isinstance(cell, str)]
        if MAY_BE_FORMULA.search("\0".join(["", *texts, ""])):
            return [escape(cell) if isinstance(cell, str) else cell for cell in cells]
    return cells


def _python_cells(column: pd.Series) -> list[object]:
    """With None for a missing value, hexadecimal for bytes, and JSON for a list or a map."""
    if column.dtype == np.float32:
        column = column.astype(str).astype(float).where(column.notna())  # its own few digits
    if not column.hasnans and column.dtype.kind in "biuf":
        return column.tolist()
    if isinstance(column.dtype, pd.ArrowDtype):
        cells = column.array.__arrow_array__().to_pylist()
    else:
        cells = column.astype(object).where(column.notna(), None).tolist()
    first = next((cell for cell in cells if cell is not None), None)
    if isinstance(first, bytes):
        return [cell and cell.hex() for cell in cells]
    if isinstance(first, list | dict):
        return [None if cell is None else json.dumps(cell, default=str, ensure_ascii=False) for cell in cells]
    return cells


def write_workbook(
    path: Path, parts: Iterable[pd.DataFrame], header: bool, formats: Mapping[str, str]
) -> None:
    """A column that is named in `formats` is shown in that number format. No cell becomes a formula."""
    from openpyxl import Workbook

    frame = pd.concat(parts, ignore_index=True)
    if len(frame) >= MAX_ROWS or frame.shape[1] > MAX_COLUMNS:
        raise ValueError(
            f"a sheet cannot hold {len(frame):,} rows of {frame.shape[1]:,} cells: write a .csv file"
        )
    workbook = Workbook()
    sheet = workbook.active
    for column, (name, cells) in enumerate(frame.items(), start=1):
        if header:
            _set_cell(sheet.cell(1, column), name, None)
        for row, value in enumerate(_python_cells(cells), start=1 + header):
            if value is not None:
                _set_cell(sheet.cell(row, column), value, formats.get(name))
    workbook.save(path)


def _set_cell(cell: Any, value: object, number_format: str | None) -> None:
    if isinstance(value, str) and value.isdecimal() and number_format == "0" * len(value) != "0":
        value = int(value)  # a code, as the input's format showed it
    if not _fits_a_cell(value):
        value = str(value)
    if isinstance(value, str):
        if len(value) > MAX_LETTERS:
            raise ValueError(
                f"cell {cell.coordinate} is past Excel's limit of {MAX_LETTERS:,} letters: write a .csv"
            )
        cell.value = FORBIDDEN_IN_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", value)
        cell.data_type = "s"  # openpyxl takes =1+1 for a formula, and #N/A for an error
        return
    if isinstance(value, float):
        cell.value, cell.data_type = repr(float(value)), "n"  # openpyxl would drop the seventeenth digit
    else:
        cell.value = value
    if number_format:
        cell.number_format = number_format


def _fits_a_cell(value: object) -> bool:
    """What a sheet would round, shift or refuse goes in as text."""
    if isinstance(value, float):
        return math.isfinite(value)
    if isinstance(value, int | Decimal):
        return len(Decimal(value).as_tuple().digits) <= MAX_DIGITS
    if isinstance(value, datetime.date | datetime.time):
        is_too_fine = getattr(value, "microsecond", 0) % 1000 or getattr(value, "nanosecond", 0)
        return not (
            is_too_fine or getattr(value, "tzinfo", None) or getattr(value, "year", FIRST_YEAR) < FIRST_YEAR
        )
    return isinstance(value, datetime.timedelta)
