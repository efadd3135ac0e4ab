"""One column of a table: what it is, and its cells as numbers."""

import math
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from numbers import Real
from typing import Final, Literal

import numpy as np
import pandas as pd

from ..support.missing import Marks
from ..support.numerals import is_number
from ..support.rows import LARGEST
from .missing_values import is_any_of
from .units import Unit

Label = str | bool | int | float
PASSTHROUGH: Final = "carried"  # as a model file has it
LONGEST_CODE = 2  # letters. Longer labels match in any letter case, but Aa and AA differ
MIN_CELLS = 10  # among fewer, most labels may be unknown by chance


class BadCell(ValueError):
    """A cell that cannot be learned. Its table knows what to call the row."""

    def __init__(self, position: int, fault: str, mend: str) -> None:
        super().__init__(position, fault, mend)


@dataclass
class Column:
    """A number or a category is learned. A passthrough column only travels from the input to the output."""

    name: str
    kind: Literal["number", "category", "carried"]  # the last is PASSTHROUGH
    why_carried: str = ""
    # Of a number
    unit: Unit | None = None
    sentinels: list[float] = field(default_factory=list)  # numbers that were found to mean missing
    # Of a category
    labels: list[Label] = field(default_factory=list)  # commonest first
    literal_marks: list[str] = field(default_factory=list)  # labels here, though they usually mean missing
    rare_share: float = 0.0  # of the training cells, whose labels were too rare to be kept

    def encode(self, cells: pd.Series, marks: Marks) -> np.ndarray:
        """The cells as numbers, with NaN if missing. A label is its index, or one past the last."""
        if self.kind != "category":
            return self._numbers(cells, marks)
        indices = self._label_indices(cells, marks)
        self._refuse_recoded(cells[indices == len(self.labels)], int(np.sum(~np.isnan(indices))))
        return indices

    def _numbers(self, cells: pd.Series, marks: Marks) -> np.ndarray:
        numbers, is_word = as_numbers(cells, marks, self.unit)
        if codes := self.missing_numbers(marks):
            numbers = np.where(is_any_of(numbers, codes), np.nan, numbers)
        wrong = is_word | (np.abs(numbers) > LARGEST)
        if not wrong.any():
            return numbers
        position = int(wrong.argmax())
        holds = f"column {self.name!r} holds {str(cells.iloc[position])!r}"
        if not is_word[position]:
            raise BadCell(position, f"{holds}, which is infinite or too large", "mend the cell")
        wanted = f"a number in {self.unit.name}" if self.unit else "a plain number"
        mend = "mend the cell, name its mark in --missing, or fit with the column in --categories or --ignore"
        raise BadCell(position, f"{holds}, which is not {wanted}", mend)

    def missing_numbers(self, marks: Marks) -> list[float]:
        """Those that mean missing in this column."""
        return marks.numbers if marks.are_given else self.sentinels

    def _label_indices(self, cells: pd.Series, marks: Marks) -> np.ndarray:
        exact = {label_key(label): index for index, label in enumerate(self.labels)}
        in_any_case = {key.casefold(): index for key, index in reversed(exact.items())}
        # A pandas category has declared its labels, marks and all.
        is_declared = isinstance(cells.dtype, pd.CategoricalDtype)

        def index_of(cell: object) -> float:
            is_literal = not marks.are_given and (is_declared or str(cell).strip() in self.literal_marks)
            if marks.among_labels(cell) and not is_literal:
                return math.nan
            key = label_key(cell)
            return exact.get(key, in_any_case.get(key.casefold(), len(self.labels)))

        codes, distinct = pd.factorize(cells)
        return _for_each_cell(codes, map(index_of, distinct), math.nan)

    def _refuse_recoded(self, unknown: pd.Series, n_cells: int) -> None:
        """Such a column would only mislead the model."""
        if len(unknown) <= n_cells * (1 + self.rare_share) / 2:
            return
        examples = unknown.astype(str).unique()[:3].tolist()
        numbers_for_words = all(map(is_number, examples)) and not any(map(is_number, map(str, self.labels)))
        if n_cells >= MIN_CELLS or numbers_for_words:
            raise ValueError(
                f"most labels in column {self.name!r} are unknown, such as {', '.join(examples)}; the model "
                f"knows {', '.join(map(str, self.labels[:3]))}: spell them so, or fit a new model"
            )

    def decode(self, indices: np.ndarray, own: pd.Series | None, marks: Marks) -> np.ndarray:
        """The labels at these indices. Given the rows' `own` cells, an unknown label stays what it was."""
        labels = np.array([*self.labels, None], object)
        indices = np.nan_to_num(indices, nan=len(self.labels))  # a cell that is left missing stays too
        if own is None:
            return labels[indices.astype(int)]
        # A label is spelled as it first is among the cells.
        spellings = own.dropna().drop_duplicates()[::-1]
        spelled = self._label_indices(spellings, marks)
        is_known = spelled < len(self.labels)
        labels[spelled[is_known].astype(int)] = spellings[is_known].to_numpy(object)
        return np.where(indices < len(self.labels), labels[indices.astype(int)], own.to_numpy(object))


def as_numbers(cells: pd.Series, marks: Marks, unit: Unit | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's number, or NaN; and whether it holds something that is neither a number nor missing."""
    if cells.dtype.kind in "biuf":
        return cells.to_numpy(np.float64, na_value=np.nan), np.zeros(len(cells), bool)
    codes, distinct = pd.factorize(cells)
    numbers = [_number_in(cell, marks, unit) for cell in distinct]
    words = [number is None for number in numbers]
    return _for_each_cell(codes, numbers, math.nan), _for_each_cell(codes, words, False).astype(bool)


def _number_in(cell: object, marks: Marks, unit: Unit | None) -> float | None:
    if isinstance(cell, str):
        if marks.among_numbers(cell):
            return math.nan
        if unit and (number := unit.parse(cell)) is not None:
            return number
        if "_" in cell:  # float() would take 1_2 for twelve
            return None
    try:
        return float(cell)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return None


def _for_each_cell(codes: np.ndarray, per_value: Iterable[float | None], for_missing: float) -> np.ndarray:
    return np.array([*per_value, for_missing], np.float64)[codes]  # pandas codes a missing value as −1


def label_key(value: object) -> str:
    """What all spellings of a label share, such as True and "TRUE", or 1.0 and "1"."""
    text = unicodedata.normalize("NFKC", str(value)).strip()
    if isinstance(value, Real) or text.replace(".", "", 1).lstrip("-").isdecimal():
        text = text.rstrip("0").removesuffix(".") if "." in text and "e" not in text else text
    text = text.removesuffix(".") or text
    return text.casefold() if len(text) > LONGEST_CODE else text
