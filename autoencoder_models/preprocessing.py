"""The first post's two helpers, and the scaler that travels with a model."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import DTypeLike

from .support import checks
from .support.rows import LazyRows, Rows, RowsLike, as_rows, chunks, cores, finite_float32, map_rows

if TYPE_CHECKING:
    from sklearn.preprocessing import StandardScaler


def standard_scale(X_train: RowsLike, X_test: RowsLike) -> tuple[np.ndarray, np.ndarray]:
    """Return both sets, with each column standardised by the mean and deviation of the first."""
    train = as_rows(X_train, name="X_train")
    test = as_rows(X_test, train.shape[1], "X_test")
    finite_float32(test, slice(0, len(test)))
    scaler = _fit_standard_scaler(train)
    return scaler.transform(train), scaler.transform(test)


def get_random_block_from_data(data: np.ndarray, batch_size: int) -> np.ndarray:
    """Return `batch_size` consecutive rows from a random start, drawn by NumPy's global generator."""
    if checks.whole("batch_size", batch_size) > len(data):
        raise ValueError(f"data has {len(data)} rows, fewer than a batch of {batch_size}")
    start = np.random.randint(len(data) - batch_size + 1)
    return data[start : start + batch_size]


def _fit_standard_scaler(rows: Rows) -> "StandardScaler":
    from sklearn.preprocessing import StandardScaler  # slow to import

    scaler = StandardScaler().set_output(transform="default")
    for chunk in chunks(*rows.shape):
        finite_float32(rows, chunk)  # StandardScaler would let NaN through
        scaler.partial_fit(rows[chunk])
    return scaler


@dataclass(eq=False)
class Scaler:
    """From the user's units to the network's, (x − offset) / scale, and back."""

    offset: np.ndarray
    scale: np.ndarray

    @classmethod
    def standard(cls, X: RowsLike) -> "Scaler":
        """The scaling of `standard_scale`."""
        fitted = _fit_standard_scaler(as_rows(X))
        return cls(fitted.mean_, fitted.scale_)

    def transform(self, X: RowsLike) -> np.ndarray:
        """Rows in the user's units, as float32 in the network's."""
        rows = as_rows(X, len(self.offset))
        if isinstance(rows, LazyRows):
            return map_rows(lambda chunk: self.transform(rows[chunk]), chunks(*rows.shape), cores())
        exact = np.result_type(rows, np.float32)  # a large offset must go before float32 rounds the rest
        scaled = rows - self.offset.astype(exact)
        scaled /= self.scale.astype(exact)
        return scaled.astype(np.float32, copy=False)

    def inverse_transform(self, scaled: np.ndarray, dtype: DTypeLike = np.float64) -> np.ndarray:
        """Rows in the network's units, in the user's."""
        rows = np.multiply(scaled, self.scale.astype(dtype), dtype=dtype)
        rows += self.offset.astype(dtype)
        return rows
