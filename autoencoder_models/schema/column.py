"""One column of a table: what it is, and its cells as numbers."""

import math
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from numbers import Real
from typing import Final, Literal

import numpy as np
import pandas as pd

from ..support.missing import MISSING_MARKS, MISSING_MARKS_AMONG_NUMBERS
from ..support.rows import LARGEST

Label = str | bool | int | float
PASSTHROUGH: Final = "carried"  # as a model file has it
LONGEST_CODE = 2  # letters. Longer labels match in any letter case, but Aa and AA differ


@dataclass
class Column:
    """A number or a category is learned. A passthrough column only travels from the input to the output."""

    name: str
    kind: Literal["number", "category", "carried"]  # the last is PASSTHROUGH
    why_carried: str = ""
    labels: list[Label] = field(default_factory=list)  # a category's, commonest first

    def encode(self, cells: pd.Series) -> np.ndarray:
        """The cells as numbers, with NaN if missing. A label is its index, or one past the last."""
        return self._label_indices(cells) if self.kind == "category" else self._numbers(cells)

    def _numbers(self, cells: pd.Series) -> np.ndarray:
        numbers, is_word = as_numbers(cells)
        wrong = is_word | (np.abs(numbers) > LARGEST)
        if wrong.any():
            row = wrong.argmax()
            where = f"row {cells.index[row]}, column {self.name!r} holds {str(cells.iloc[row])!r}"
            if is_word[row]:
                mend = "mend the cell, or fit with the column in --categories or --ignore"
                raise ValueError(f"{where}, which is not a plain number; {mend}")
            raise ValueError(f"{where}, which is infinite or too large; mend the cell")
        return numbers

    def _label_indices(self, cells: pd.Series) -> np.ndarray:
        keys = [label_key(label) for label in self.labels]
        exact = {key: index for index, key in enumerate(keys)}
        in_any_case = {str(key).casefold(): index for key, index in reversed(exact.items())}

        def index_of(value: object) -> float:
            key = label_key(value)
            if key is None:
                return math.nan
            return exact.get(key, in_any_case.get(key.casefold(), len(keys)))

        codes, distinct = pd.factorize(cells)
        return _for_each_cell(codes, map(index_of, distinct), math.nan)

    def decode(self, indices: np.ndarray, own: pd.Series | None = None) -> np.ndarray:
        """The labels at these indices. Given the rows' `own` cells, an unknown label stays what it was."""
        labels = np.array([*self.labels, None], object)
        if own is None:
            return labels[indices.astype(int)]
        # A label is spelled as it first is among the cells.
        spellings = own.dropna().drop_duplicates()[::-1]
        spelled = self._label_indices(spellings)
        is_known = spelled < len(self.labels)
        labels[spelled[is_known].astype(int)] = spellings[is_known].to_numpy(object)
        return np.where(indices < len(self.labels), labels[indices.astype(int)], own.to_numpy(object))


def as_numbers(cells: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's number, or NaN; and whether it holds something that is neither a number nor missing."""
    if cells.dtype.kind in "biuf":
        return cells.to_numpy(np.float64, na_value=np.nan), np.zeros(len(cells), bool)
    codes, distinct = pd.factorize(cells)
    numbers = [_number_in(value) for value in distinct]
    words = [number is None for number in numbers]
    return _for_each_cell(codes, numbers, math.nan), _for_each_cell(codes, words, False).astype(bool)


def _number_in(value: object) -> float | None:
    if isinstance(value, str) and value.strip().casefold() in MISSING_MARKS_AMONG_NUMBERS:
        return math.nan
    if isinstance(value, str) and "_" in value:  # float() would take 1_2 for twelve
        return None
    try:
        return float(value)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return None


def _for_each_cell(codes: np.ndarray, per_value: Iterable[float | None], for_missing: float) -> np.ndarray:
    return np.array([*per_value, for_missing], np.float64)[
        codes
    ]  # pandas codes a missing value as −1, the last


def label_key(value: object) -> str | None:
    """What all spellings of a label share, such as True and "TRUE", or 1.0 and "1". None if missing."""
    text = unicodedata.normalize("NFKC", str(value)).strip()
    if text.casefold() in MISSING_MARKS:
        return None
    if isinstance(value, Real) or text.replace(".", "", 1).lstrip("-").isdecimal():
        text = text.rstrip("0").removesuffix(".") if "." in text and "e" not in text else text
    text = text.removesuffix(".") or text
    return text.casefold() if len(text) > LONGEST_CODE else text
