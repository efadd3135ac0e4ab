"""The audit list: a detector's outputs for each cell, as a table of the cells that are worth a look."""

import math

import numpy as np
import pandas as pd

from ..schema.base import Encoded
from ..schema.cells import column_at
from ..schema.rows import RowSchema
from .predictor import Predictor

OUTPUTS = ["surprise", "cell_expected", "cell_low", "cell_high"]
COLUMNS = ["row", "column", "value", "expected", "low", "high", "surprise"]
ROWS_PER_FALSE_ALARM = 20  # at the very least, if the chances are right
MAX_EXAMINED_CELLS = 1_000_000  # in a larger table, only rows that look wrong at a glance are examined
WRITTEN_DIGITS = 6  # significant ones, of an expected value
MAX_EXACT_POWER = 22  # of ten, in a float64


def default_min_surprise(n_columns: int) -> float:
    """A right cell has a surprise of s with a chance of exp(−s) at most, and a row has so many cells."""
    return math.log(ROWS_PER_FALSE_ALARM * n_columns)


def audit(
    predictor: Predictor, schema: RowSchema, data: Encoded, part: slice, min_surprise: float | None = None
) -> tuple[np.ndarray, pd.DataFrame]:
    """These rows' errors; and their suspect cells, whose `row` is the position in all of the data."""
    is_small = len(data.values) * schema.width <= MAX_EXAMINED_CELLS
    wants_more = min_surprise is not None and min_surprise < default_min_surprise(schema.width)
    own = data.part(part)
    errors, surprise, expected, low, high = predictor.compute_all(
        ["error", *OUTPUTS],
        own.values,
        part.start,
        every_row=float(is_small or wants_more),
        min_surprise=math.nan if min_surprise is None else min_surprise,
    )
    rows, columns = cells = np.nonzero(~np.isnan(surprise))
    listed = describe_cells(schema, own, rows, columns, expected[cells])
    listed.insert(0, "row", part.start + rows)
    ends = {"low": round_significant(low[cells]), "high": round_significant(high[cells])}
    return errors, listed.assign(**ends, surprise=surprise[cells])


def worst_first(parts: list[pd.DataFrame]) -> pd.DataFrame:
    """The parts' cells, as one list."""
    cells = pd.concat([part for part in parts if len(part)] or parts[:1])
    return cells.sort_values("surprise", ascending=False, kind="stable", ignore_index=True)


def describe_cells(
    schema: RowSchema, data: Encoded, rows: np.ndarray, columns: np.ndarray, expected: np.ndarray
) -> pd.DataFrame:
    """Each cell's `column`, `value` and `expected` value, with names and labels in place of their indices."""
    values = data.values[:][rows, columns]
    if schema.is_images:
        values, expected = values * data.unit, expected * data.unit
    expected = round_significant(expected)
    if schema.labels:
        label_indices, values, expected = expected, values.astype(object), expected.astype(object)
    for index, labels in enumerate(schema.labels.values(), start=schema.n_numbers):
        is_own = columns == index
        values[is_own] = column_at(data.data, data.columns[index]).iloc[rows[is_own]].to_numpy(object)
        expected[is_own] = np.array(labels, object)[label_indices[is_own].astype(int)]
    names = np.array(schema.names_in(data), object)
    return pd.DataFrame({"column": names[columns], "value": values, "expected": expected})


def round_significant(values: np.ndarray) -> np.ndarray:
    """To a few significant digits, but never coarser than whole numbers."""
    magnitudes = np.floor(np.log10(np.where(values == 0, 1, np.abs(values, dtype=np.float64))))
    factors = 10.0 ** np.clip(WRITTEN_DIGITS - 1 - magnitudes, 0, MAX_EXACT_POWER)
    return np.rint(values * factors) / factors
