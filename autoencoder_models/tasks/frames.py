"""What the estimators are given, as the DataFrame or array that a schema takes; and the way back."""

from typing import Any, TypeAlias

import narwhals as nw
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils import check_array

from ..schema.base import Data
from ..support.rows import LazyRows

Input: TypeAlias = ArrayLike | pd.DataFrame | sparse.sparray | sparse.spmatrix  # or a polars or Arrow table


def as_data(X: Input) -> Data:
    """X as a DataFrame, an array, or sparse rows that are made dense a chunk at a time."""
    if type(X) is np.ndarray and X.ndim >= 2 and X.size and X.dtype.kind in "biuf":
        return X  # for a few rows, scikit-learn's checks take longer than the model
    if (table := _other_table(X)) is not None:
        X = pd.DataFrame({column.name: _to_pandas(column) for column in table.iter_columns()})
    if isinstance(X, pd.DataFrame) and X.size:
        if any(dtype.kind == "c" for dtype in X.dtypes):
            raise ValueError("Complex data not supported")
        return X
    if isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(float), np.nan)
    dtype = object if isinstance(X, list | tuple) else None
    checked = check_array(X, accept_sparse="csr", dtype=dtype, ensure_all_finite=False, allow_nd=True)
    if sparse.issparse(checked):
        return LazyRows(checked, lambda part: part.toarray())  # type: ignore[attr-defined]
    if checked.dtype.kind in "biuf":
        return checked
    cells = np.where(pd.isna(checked), np.nan, checked.astype(object))
    return cells if any(isinstance(cell, str) for cell in cells.flat) else cells.astype(float)


def in_library_of(X: Input, given: Data, result: Data) -> Any:
    """A result for a polars or Arrow table, as one. Only the columns that differ from `given` are touched."""
    table = _other_table(X)
    if table is None or not (isinstance(result, pd.DataFrame) and isinstance(given, pd.DataFrame)):
        return result
    columns = []
    for name, cells in result.items():
        if name not in given:
            columns.append(nw.new_series(name, cells.to_numpy(), backend=table.implementation))
            continue
        if cells.equals(given[name]):
            columns.append(table[name])
            continue
        values = cells.to_numpy(object, na_value=None).tolist()
        column = nw.new_series(name, values, backend=table.implementation)
        keeps_its_type = cells.dtype == given[name].dtype and table.schema[name] != nw.Unknown
        columns.append(column.cast(table.schema[name]) if keeps_its_type else column)
    return table.select(columns).to_native()


def _other_table(X: Input) -> nw.DataFrame | None:
    if isinstance(X, pd.DataFrame | np.ndarray):
        return None
    table = nw.from_native(X, eager_only=True, pass_through=True)
    return table if isinstance(table, nw.DataFrame) else None


def _to_pandas(column: nw.Series) -> pd.Series:
    """`to_pandas` would need pyarrow, and would round integers that have a null among them."""
    if column.dtype.is_float() or (column.dtype.is_integer() and not column.null_count()):
        return pd.Series(column.to_numpy())
    if column.dtype.is_integer():
        return pd.Series(pd.array(column.to_list()))
    return pd.Series(
        column.to_list(), dtype="category" if column.dtype in (nw.Categorical, nw.Enum) else object
    )
