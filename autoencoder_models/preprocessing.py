"""The first post's two helpers, and the scaler that travels with a model."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from .support import checks
from .support.rows import LazyRows, Rows, RowsLike, as_rows, chunks, cores, finite_float32, map_rows


def standard_scale(X_train: RowsLike, X_test: RowsLike) -> tuple[np.ndarray, np.ndarray]:
    """Return both sets, with each column standardised by the mean and deviation of the first."""
    from sklearn.preprocessing import StandardScaler  # slow to import

    train = as_rows(X_train, name="X_train")
    test = as_rows(X_test, train.shape[1], "X_test")
    for rows in (train, test):  # StandardScaler would let NaN through
        for chunk in chunks(*rows.shape):
            finite_float32(rows, chunk)
    scaler = StandardScaler().set_output(transform="default").fit(train)
    return scaler.transform(train), scaler.transform(test)


def get_random_block_from_data(data: np.ndarray, batch_size: int) -> np.ndarray:
    """Return `batch_size` consecutive rows from a random start, drawn by NumPy's global generator."""
    if checks.whole("batch_size", batch_size) > len(data):
        raise ValueError(f"data has {len(data)} rows, fewer than a batch of {batch_size}")
    start = np.random.randint(len(data) - batch_size + 1)
    return data[start : start + batch_size]


def mean_and_deviation(rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    """Each column's, in float64 and in one pass."""
    first = np.asarray(rows[:1][0], np.float64)  # sums around a real row are exact for a constant column
    total, squares = np.zeros_like(first), np.zeros_like(first)
    for chunk in chunks(*rows.shape):
        shifted = rows[chunk] - first
        total += shifted.sum(axis=0)
        squares += np.einsum("ij,ij->j", shifted, shifted)
    shift = total / len(rows)
    variance = np.maximum(squares / len(rows) - shift**2, 0)
    return first + shift, np.sqrt(variance)


@dataclass(eq=False)
class Scaler:
    """From the user's units to the network's, (x − offset) / scale, and back."""

    offset: np.ndarray
    scale: np.ndarray

    @classmethod
    def standard(cls, X: RowsLike) -> "Scaler":
        """The scaling of `standard_scale`."""
        mean, deviation = mean_and_deviation(as_rows(X))
        return cls(mean, np.where(deviation > 0, deviation, 1.0))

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
