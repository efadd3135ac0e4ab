"""CSV and TSV files: which columns are features, and their numbers."""

import csv
import re
import unicodedata
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .table_layout import DOTTED_DATE, MEANT_AS_NUMBER, MISSING, NUMBER, decimal_mark, find_layout, is_number

MOST_BYTES = 2**31
DATE_NAME = re.compile(r"(?i:(^|[\W_])(date|datetime|timestamp))$|[a-z]Date$")
LEAST_DATE = 10_000  # as a number, a date is a spreadsheet's count of days, 20240131, or Unix time
TOTAL = re.compile(r"\s*(grand )?(totals?|sum):?\s*", re.IGNORECASE)
FORMULA = re.compile(r"'*[=+\-@\t\r]")


def escape(text: str) -> str:
    """A leading ' stops a spreadsheet from running text as a formula."""
    return f"'{text}" if FORMULA.match(text) and not is_number(text) else text


def unescape(text: str) -> str:
    return text[1:] if text.startswith("'") and FORMULA.match(text) else text


class Table:
    """Columns go by position. Without a header their names are 0, 1, 2, …; pandas' index has no name."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if path.stat().st_size > MOST_BYTES:
            raise ValueError("it is past the limit of 2 GiB for a table; save it as .npy")
        try:
            lines = self._first_lines()
            self.layout = find_layout(lines)
            self._padded = self.layout.separator == " " or f"{self.layout.separator} " in "".join(lines)
            self.frame = self._read(as_text=set(range(self.layout.width)) - self.layout.numeric)
        except UnicodeDecodeError:
            raise ValueError('it is not UTF-8 text; save it as "CSV UTF-8"') from None
        except csv.Error as error:
            raise ValueError(f"it is not a table ({error})") from None
        header = self.layout.header
        self.frame = _without_empty_rows(self.frame)
        self.names: dict[int, str] = {}
        for column in self.frame:
            name = unescape(header[column]) if header and column < len(header) else ""
            if name or self.frame[column].notna().any():
                if header and column >= len(header):
                    row = self._row(self.frame[column].first_valid_index())
                    raise ValueError(f"row {row} has more cells than the header's {len(header)}")
                is_index = header and not self.names and not name
                self.names[column] = name or ("" if is_index else str(len(self.names)))
        if self.frame.empty:
            raise ValueError("it has no rows")

    def _first_lines(self) -> list[str]:
        with self.path.open(encoding="utf-8-sig", newline="") as file:
            lines = file.readlines(2**15)[:60]
            return lines if len(lines) >= 24 else lines + [file.readline() for _ in range(24 - len(lines))]

    def _read(self, as_text: set[int], **options: Any) -> pd.DataFrame:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)  # such columns are read again, as text
            return pd.read_csv(
                self.path,
                sep=self.layout.separator,
                decimal=self.layout.decimal or ".",
                encoding="utf-8-sig",
                names=range(self.layout.width),
                dtype=dict.fromkeys(as_text, str) or None,
                skiprows=self.layout.skipped,
                skipinitialspace=self._padded,  # slower
                skip_blank_lines=False,  # so that rows keep their numbers
                keep_default_na=False,
                na_values=[""],
                **options,
            )

    def _row(self, index: int) -> int:
        """As a spreadsheet numbers it."""
        return index + self.layout.skipped + 1

    def find(self, names: Sequence[str]) -> list[int]:
        """The columns of these names, in any letter case."""
        exact: dict[str, list[int]] = {}
        folded: dict[str, list[int]] = {}
        for column, name in self.names.items():
            exact.setdefault(name, []).append(column)
            folded.setdefault(_fold(name), []).append(column)
        columns: dict[int, str] = {}
        for name in names:
            matches = exact.get(name) or folded.get(_fold(name), [])
            if len(matches) > 1:
                raise ValueError(f"more than one column is named {name!r}")
            if not matches or columns.setdefault(matches[0], name) != name:
                raise ValueError(f"column {name!r} is missing")
        return list(columns)

    def named_columns(self) -> list[int]:
        """All but pandas' index."""
        return [
            column for column, name in self.names.items() if not re.fullmatch(r"(Unnamed: 0[.\d]*)?", name)
        ]

    def numeric_columns(self, ignore: Sequence[str] = ()) -> list[int]:
        """The columns in which at least half of the filled cells are meant as numbers."""
        ignored = self.find(ignore)
        columns = [column for column in self.named_columns() if column not in ignored]
        parsed, filled = self._parsed(), set(self.frame.iloc[0].dropna().index)

        def holds_numbers(column: int) -> bool:
            if column in parsed and DATE_NAME.search(self.names[column]):
                return bool(self.frame[column].min() < LEAST_DATE)
            if column in parsed:
                return column in filled or bool(self.frame[column].notna().any())
            cells = [
                str(cell).strip() for cell in self.frame[column].dropna()[:: len(self.frame) // 2000 + 1]
            ]
            cells = [cell for cell in cells if cell.casefold() not in MISSING]
            numbers = [
                cell for cell in cells if MEANT_AS_NUMBER.fullmatch(cell) and not DOTTED_DATE.match(cell)
            ]
            return 2 * len(numbers) >= len(cells) > 0

        return [column for column in columns if holds_numbers(column)]

    def numbers(self, columns: list[int]) -> np.ndarray:
        """These columns' values. A cell that is no finite number is an error."""
        cells, parsed = self.frame[columns], self._parsed()
        unparsed = self.text([column for column in columns if column not in parsed])
        texts = {column: [cell.strip() for cell in text] for column, text in unparsed.items()}
        decimal = self.layout.decimal or decimal_mark(list(texts.values()), self.layout.separator) or "."
        if texts:
            cells = cells.copy()
        for column, text in texts.items():
            cells[column] = [_to_number(cell, decimal) for cell in text]
        values = cells.to_numpy()
        if values.dtype.kind == "f" and not np.isfinite(values).all():
            row, place = np.argwhere(~np.isfinite(values))[0]
            cell = self.text([columns[place]]).iloc[row, 0]
            where = f"row {self._row(self.frame.index[row])}, column {self.names[columns[place]]!r}"
            fault = f"holds {cell!r}, which is not a plain number" if cell else "is empty"
            raise ValueError(f"{where} {fault}; mend the cell, or fit with the column in --ignore")
        self._refuse_totals(values)
        return values

    def _refuse_totals(self, values: np.ndarray) -> None:
        """As a row, a line of totals would pass for the oddest of all."""
        last = values[-1]
        labelled = any(isinstance(cell, str) and TOTAL.fullmatch(cell) for cell in self.frame.iloc[-1, :3])
        if len(values) > 3 and (labelled or np.count_nonzero(last[:8]) > 1):
            sums = np.isclose(values[:-1, :8].sum(axis=0), last[:8], rtol=1e-6, atol=0)
            if sums.any() if labelled else sums.all() and np.allclose(values[:-1].sum(axis=0), last, atol=0):
                raise ValueError(
                    f"row {self._row(self.frame.index[-1])} holds the columns' totals: remove it"
                )

    def text(self, columns: list[int]) -> pd.DataFrame:
        """These columns as they were typed."""
        text = self.frame[columns]
        if self.layout.numeric.intersection(columns):  # as a number, 007 has lost its zeros
            text = self._read(set(columns), usecols=columns).loc[self.frame.index, columns]
        return text.fillna("")

    def carried(self, features: list[int]) -> pd.DataFrame:
        """The other columns, as text, with the decimal point that our CSV files have."""
        text = self.text(sorted(set(self.names) - set(features))).map(unescape)
        for column in self.layout.numeric.intersection(text if self.layout.decimal == "," else ()):
            text[column] = text[column].str.replace(
                r"^([+-]?\d*),(\d+(?:[eE][+-]?\d+)?)$", r"\1.\2", regex=True
            )
        return text.rename(columns=self.names).reset_index(drop=True)

    def _parsed(self) -> set[int]:
        return {column for column, dtype in self.frame.dtypes.items() if dtype.kind in "iuf"}


def _to_number(cell: str, decimal: str) -> float:
    if not NUMBER[decimal].fullmatch(cell):
        return np.nan
    return float(re.sub(rf"[^\d{decimal}eE+\-]", "", cell.replace("−", "-")).replace(",", "."))


def _fold(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().casefold()


def _without_empty_rows(frame: pd.DataFrame) -> pd.DataFrame:
    suspects = frame[frame.iloc[:, -1].isna()]
    blank = suspects.iloc[:, 1:].isna().all(axis=1) & (suspects[0].fillna("").astype(str).str.strip() == "")
    return frame.drop(index=suspects.index[blank]) if blank.any() else frame
