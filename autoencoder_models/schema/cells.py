"""Getting a table's cells, and putting new values among them in their own type."""

from decimal import Decimal

import numpy as np
import pandas as pd

from ..support.rows import chunks
from .base import Data

RANGE_DIGITS = 3  # a filled number tells a thousand steps across its column's range


def as_frame(data: Data) -> pd.DataFrame:
    """The DataFrame itself, or one of the array."""
    return data if isinstance(data, pd.DataFrame) else pd.DataFrame(data[:])


def column_at(data: Data, index: int) -> pd.Series:
    """One column. An array, which may be larger than memory, is read a chunk at a time."""
    if isinstance(data, pd.DataFrame):
        return data.iloc[:, index]
    return pd.Series(np.concatenate([data[chunk][:, index].copy() for chunk in chunks(*data.shape)]))


def set_cells(cells: pd.Series, chosen: np.ndarray, values: np.ndarray) -> pd.Series:
    """The cells, with these values in the chosen ones. The others, and the type, stay exactly as they are."""
    new = cast_like(cells, pd.Series(values))
    if isinstance(new.dtype, pd.SparseDtype):  # which cannot be changed in place
        return set_cells(cells.sparse.to_dense(), chosen, values).astype(new.dtype)
    result = cells.astype(new.dtype).copy()
    result.iloc[np.flatnonzero(chosen)] = new.array
    return result


def holds_text(cells: pd.Series) -> bool:
    """Whether its numbers are written as text."""
    return pd.api.types.infer_dtype(cells) == "string"


def cast_like(old: pd.Series, new: pd.Series) -> pd.Series:
    """The new cells, in the old ones' type where that can hold them."""
    if isinstance(old.dtype, pd.CategoricalDtype):
        added = [label for label in new.dropna().unique() if label not in old.dtype.categories]
        return new.astype(old.cat.add_categories(added).dtype)
    if new.dtype.kind == "f" and pd.api.types.infer_dtype(old.dropna().iloc[:1].astype(object)) == "decimal":
        like = old.dropna().iloc[0]
        new = new.map(lambda value: Decimal(value).quantize(like))
    if old.dtype.kind in "biuf":
        new = new.infer_objects()
        if new.dtype.kind not in "biuf":  # labels, where `old` had missing values alone
            return new
    if old.dtype.kind in "iu" and new.dtype.kind == "f":
        limits = np.iinfo(getattr(old.dtype, "numpy_dtype", getattr(old.dtype, "subtype", old.dtype)))
        new = new.round().clip(limits.min, limits.max)
    return new.astype(old.dtype)


def format_numbers(values: np.ndarray, limits: tuple[float, float] | None) -> np.ndarray:
    """As text, with digits enough for a column that runs between these limits, and never outside them."""
    if limits is None:
        return np.array([f"{value:.7g}" for value in values], object)
    low, high = limits
    decimals = RANGE_DIGITS - int(np.floor(np.log10(high - low or 1)))
    rounded = values.round(max(decimals, 0)).clip(low, high)
    return np.array([repr(value).removesuffix(".0") for value in rounded.tolist()], object)
