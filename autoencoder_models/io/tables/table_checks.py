"""What every table passes through, whatever its file: names for its columns, and no rows that are none."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pandas as pd

from ...support.numerals import is_number
from .table_layout import Row

MAX_COLUMNS = 2**16
LABEL_CELLS = 3  # a row of totals says so in one of its first cells
SUMMARY = re.compile(r"\s*(grand |sub)?(totals?|sum|mean|average)\b.{0,12}", re.IGNORECASE)
ROUNDED = 0.05  # how far a total that says it is one may be from the sum
FORMULA = re.compile(r"'*[=+\-@\t\r]")


def escape(text: str) -> str:
    """A leading ' stops a spreadsheet from running text as a formula."""
    return f"'{text}" if FORMULA.match(text) and not is_number(text) else text


def unescape(text: str) -> str:
    """The way back from `escape`."""
    return text[1:] if text.startswith("'") and FORMULA.match(text) else text


@contextmanager
def name_damage(kind: str) -> Iterator[None]:
    """Whatever a library raises in here is the file's fault."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:  # each library has its own ways to fail on damaged bytes
        raise ValueError(f"it is not a {kind}, or a damaged one ({error})") from None


def refuse_too_wide(width: int) -> None:
    """Before any time is spent on the cells."""
    if width > MAX_COLUMNS:
        raise ValueError(f"it has {width:,} columns, past the limit of {MAX_COLUMNS:,}")


def empty_rows(cells: pd.DataFrame) -> np.ndarray:
    """The positions of the rows whose cells are all missing. A line of spaces has them in its first."""
    positions = np.arange(len(cells))
    for column in reversed(range(1, cells.shape[1])):
        positions = positions[cells.iloc[positions, column].isna()]
        if len(positions) == 0:
            return positions
    return positions[[pd.isna(cell) or not str(cell).strip() for cell in cells.iloc[positions, 0]]]


def column_names(cells: pd.DataFrame, header: Row | None) -> dict[int, str]:
    """By position, without the columns that have neither name nor cell. pandas' index has the name ""."""
    names: dict[int, str] = {}
    for position in cells:
        name = unescape(header[position]) if header and position < len(header) else ""
        if not name and cells[position].isna().all():
            continue
        if header and position >= len(header):
            row = cells[position].first_valid_index()
            raise ValueError(f"row {row} has more cells than the header's {len(header)}")
        is_index = bool(header) and not names and not name
        names[position] = name or ("" if is_index else str(len(names)))
    return names


def refuse_footer(frame: pd.DataFrame) -> None:
    """A note or a line of totals below the table is no row of it."""
    last = frame.iloc[-1]
    is_new_text = isinstance(last.iloc[0], str) and not (frame.iloc[:-1, 0] == last.iloc[0]).any()
    if len(last) > 2 and is_new_text and last.iloc[1:].isna().all() and not is_number(last.iloc[0]):
        raise ValueError(f"row {frame.index[-1]} has text in its first cell alone, as a note has: remove it")
    _refuse_totals(frame)


def _refuse_totals(frame: pd.DataFrame) -> None:
    """As a row, a line of totals would pass for the oddest of all."""
    if len(frame) <= 3:
        return
    labels = [
        cell for cell in frame.iloc[-1, :LABEL_CELLS] if isinstance(cell, str) and SUMMARY.fullmatch(cell)
    ]
    numbers = frame.iloc[:, : LABEL_CELLS + 8].select_dtypes("number", exclude="timedelta")
    values = numbers.to_numpy(float, na_value=np.nan)
    last, sums = values[-1], values[:-1].sum(axis=0, where=~np.isnan(values[:-1]))
    if labels and not frame.iloc[:-1, :LABEL_CELLS].isin(labels).any(axis=None):
        summaries = np.array([sums, numbers.iloc[:-1].mean()], float)
        is_summary = np.isclose(summaries, last, rtol=ROUNDED, atol=0.5).any()
    else:
        given = ~np.isnan(last) & (last != 0)
        # Without a label it must be a sum to its last digit, which in a few small numbers could be chance.
        rounding = np.where(last % 1 == 0, 0.5, 0.05) * (np.abs(last) > 10)
        matches = np.abs(sums - last) <= rounding + 1e-6 * np.abs(last)
        is_summary = given.sum() > 1 and matches[given].all()
    if is_summary:
        raise ValueError(f"row {frame.index[-1]} holds the columns' totals or means: remove it")
