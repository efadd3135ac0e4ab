"""Rows of numbers, checked and handled a chunk at a time, so that they may be larger than memory."""

import functools
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np

CHUNK_VALUES = 2**19  # 2 MB of float32: stays in the processor's cache


@dataclass
class LazyRows:
    """`convert(source[chosen])`, worked out only for the rows that are asked for."""

    source: Any
    convert: Callable[[np.ndarray], np.ndarray] = np.asarray
    chosen: np.ndarray | None = None
    width: int | None = None  # after converting, where it is known

    def __len__(self) -> int:
        return len(self.source if self.chosen is None else self.chosen)

    def __getitem__(self, rows: slice | np.ndarray) -> np.ndarray:
        return self.convert(self.source[rows if self.chosen is None else self.chosen[rows]])

    @functools.cached_property
    def shape(self) -> tuple[int, int]:
        return len(self), self.width or self[:1].shape[1]


Rows = np.ndarray | LazyRows


def chunks(n_rows: int, width: int, values: int = CHUNK_VALUES) -> list[slice]:
    step = max(1, values // width)
    return [slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step)]


@functools.cache
def cores() -> int:
    """The cores that this process may use, by its affinity and its container's quota."""
    import joblib  # slow to import

    return joblib.cpu_count()


def map_chunks(work: Callable[[slice], Any], parts: list[slice]) -> list[Any]:
    """One chunk to a core. NumPy and TensorFlow both let go of the GIL."""
    if len(parts) == 1:
        return [work(parts[0])]
    with ThreadPoolExecutor(cores()) as threads:
        return list(threads.map(work, parts))


def map_rows(work: Callable[[slice], np.ndarray], parts: list[slice], width: int, dtype: Any) -> np.ndarray:
    """Each chunk's rows, in one array."""
    result = np.empty((parts[-1].stop, width), dtype)
    map_chunks(lambda chunk: result.__setitem__(chunk, work(chunk)), parts)
    return result


def sample(X: Rows, most: int, seed: int) -> np.ndarray:
    """Up to `most` random rows, and up to 2²⁴ values."""
    count = min(len(X), most, max(256, 2**24 // X.shape[1]))
    return X[np.sort(np.random.default_rng(seed).choice(len(X), count, replace=False))]


def hold_out(X: Rows, count: int, seed: int) -> tuple[LazyRows, LazyRows]:
    """The other rows, and `count` random ones."""
    order = np.random.default_rng([seed, len(X)]).permutation(len(X))
    return LazyRows(X, chosen=np.sort(order[count:])), LazyRows(X, chosen=np.sort(order[:count]))


def as_rows(X: Any, width: int | None = None, name: str = "X") -> Rows:
    """Check type and shape. Nothing is copied: `finite_float32` checks the values, chunk by chunk."""
    if not isinstance(X, LazyRows):
        try:
            X = np.asarray(X)
            X = X.astype(float) if X.dtype == object else X
        except (TypeError, ValueError) as error:
            raise ValueError(f"{name} must be rows of numbers, all of one length ({error})") from None
        if X.dtype.kind not in "biuf":
            raise ValueError(f"{name} must hold real numbers, not {X.dtype}")
        if X.shape[:1] == (0,):
            raise ValueError(f"{name} has no rows")
        if X.ndim != 2:
            raise ValueError(f"{name} must be 2-D, (rows, columns), but its shape is {X.shape}")
    if width is not None and X.shape[1] != width:
        raise ValueError(f"{name} has {X.shape[1]} columns, but the model expects {width}")
    return X


def finite_float32(X: Rows, chunk: slice) -> np.ndarray:
    with np.errstate(over="ignore"):
        values = np.asarray(X[chunk], np.float32)
    if not np.isfinite(values).all():
        row, column = np.argwhere(~np.isfinite(values))[0]
        raise ValueError(
            f"row {chunk.start + row}, column {column} (counted from 0) is NaN, infinite "
            "or too large for float32"
        )
    return values
