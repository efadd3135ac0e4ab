"""The first post's two helpers, and the scaler that travels with a model."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .support import checks
from .support.rows import LazyRows, Rows, as_rows, chunks, finite_float32, map_rows

PCA_ROWS = 10_000  # a sample of so many gives the axes


def standard_scale(X_train: Any, X_test: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return both sets, with each column standardised by the mean and deviation of the first."""
    from sklearn.preprocessing import StandardScaler  # slow to import

    X_train = as_rows(X_train, name="X_train")
    X_test = as_rows(X_test, X_train.shape[1], "X_test")
    for X in (X_train, X_test):  # StandardScaler would let NaN through
        for chunk in chunks(*X.shape):
            finite_float32(X, chunk)
    scaler = StandardScaler().fit(X_train)
    return scaler.transform(X_train), scaler.transform(X_test)


def get_random_block_from_data(data: Any, batch_size: int) -> Any:
    """Return `batch_size` consecutive rows from a random start, drawn by NumPy's global generator."""
    if checks.whole("batch_size", batch_size) > len(data):
        raise ValueError(f"data has {len(data)} rows, fewer than a batch of {batch_size}")
    start = np.random.randint(len(data) - batch_size + 1)
    return data[start : start + batch_size]


def mean_and_deviation(X: Rows) -> tuple[np.ndarray, np.ndarray]:
    """Each column's, in float64 and in one pass."""
    first = np.asarray(X[:1][0], np.float64)  # sums around a real row stay exact where a column is constant
    total, squares = np.zeros_like(first), np.zeros_like(first)
    for chunk in chunks(*X.shape):
        shifted = X[chunk] - first
        total += shifted.sum(axis=0)
        squares += np.einsum("ij,ij->j", shifted, shifted)
    shift = total / len(X)
    return first + shift, np.sqrt(np.maximum(squares / len(X) - shift**2, 0))


def principal_axes(X: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """PCA's mean, and its axes as `count` rows. Those past the data's own size are zero."""
    from sklearn.utils.extmath import randomized_svd

    mean = X.mean(axis=0)
    axes = randomized_svd(X - mean, min(count, *X.shape), random_state=0)[2]
    return mean, np.pad(axes, [(0, count - len(axes)), (0, 0)])


@dataclass(eq=False)
class Scaler:
    """From the user's units to the model's, (x − offset) / scale, and back."""

    offset: np.ndarray
    scale: np.ndarray

    @classmethod
    def standard(cls, X: Any) -> "Scaler":
        """The scaling of `standard_scale`."""
        mean, deviation = mean_and_deviation(as_rows(X))
        return cls(mean, np.where(deviation > 0, deviation, 1.0))

    def transform(self, X: Any) -> np.ndarray:
        X = as_rows(X, len(self.offset))
        if isinstance(X, LazyRows):
            return map_rows(lambda chunk: self.transform(X[chunk]), chunks(*X.shape), X.shape[1], np.float32)
        exact = np.result_type(X, np.float32)  # a large offset must go before float32 rounds the rest away
        scaled = X - self.offset.astype(exact)
        scaled /= self.scale.astype(exact)
        return scaled.astype(np.float32, copy=False)

    def inverse_transform(self, scaled: np.ndarray, dtype: Any = np.float64) -> np.ndarray:
        X = np.multiply(scaled, self.scale.astype(dtype), dtype=dtype)
        X += self.offset.astype(dtype)
        return X
