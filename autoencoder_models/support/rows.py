"""Rows of numbers, checked and handled a chunk at a time, so that they may be larger than memory."""

import functools
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

CHUNK_VALUES = 2**19  # 2 MB of float32: stays in the processor's cache
LARGEST = np.finfo(np.float32).max
SAMPLE_ROWS = 10_000
SAMPLE_VALUES = 2**24
MIN_SAMPLE_ROWS = 256  # however wide they are

Part = TypeVar("Part")
Result = TypeVar("Result")


@dataclass
class LazyRows:
    """`convert(source[chosen])`, worked out only for the rows that are asked for."""

    source: "Rows"
    convert: Callable[[np.ndarray], np.ndarray] = np.asarray
    chosen: np.ndarray | None = None

    ndim = 2

    def __len__(self) -> int:
        return self.source.shape[0] if self.chosen is None else len(self.chosen)

    def __getitem__(self, rows: slice | np.ndarray) -> np.ndarray:
        return self.convert(self.source[rows if self.chosen is None else self.chosen[rows]])

    @functools.cached_property
    def dtype(self) -> np.dtype:
        """The rows' type, after converting."""
        return self.convert(self.source[:1]).dtype

    @functools.cached_property
    def shape(self) -> tuple[int, int]:
        """Rows and columns, after converting."""
        return len(self), self.convert(self.source[:1]).shape[1]


Rows = np.ndarray | LazyRows
RowsLike = ArrayLike | LazyRows


def chunks(n_rows: int, width: int, values: int = CHUNK_VALUES) -> list[slice]:
    """Consecutive stretches of rows, with about so many values in each."""
    step = max(1, values // width)
    return [slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step)]


@functools.cache
def cores() -> int:
    """The cores that this process may use, by its affinity and its container's quota."""
    import joblib  # slow to import

    return joblib.cpu_count()


def map_chunks(work: Callable[[Part], Result], parts: Sequence[Part], threads: int) -> list[Result]:
    """One chunk to a thread. NumPy and TensorFlow both let go of the GIL."""
    if len(parts) == 1 or threads == 1:
        return [work(part) for part in parts]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, parts))


def map_rows(work: Callable[[slice], np.ndarray], parts: list[slice], threads: int) -> np.ndarray:
    """Each chunk's result, in one array."""
    if len(parts) == 1:
        return work(parts[0])
    results: list[np.ndarray] = []  # the one array, once the first chunk to finish has shown its form
    lock = threading.Lock()

    def fill(chunk: slice) -> None:
        rows = work(chunk)
        with lock:
            if not results:
                results.append(np.empty((parts[-1].stop, *rows.shape[1:]), rows.dtype))
        results[0][chunk] = rows

    map_chunks(fill, parts, threads)
    return results[0]


def sample(rows: Rows, seed: int, most: int = SAMPLE_ROWS) -> np.ndarray:
    """Up to `most` random rows, in their order; fewer if they are very wide."""
    affordable = max(MIN_SAMPLE_ROWS, SAMPLE_VALUES // rows.shape[1])
    chosen = np.random.default_rng(seed).choice(len(rows), min(len(rows), most, affordable), replace=False)
    return rows[np.sort(chosen)]


def as_rows(X: RowsLike, width: int | None = None, name: str = "X") -> Rows:
    """Check type and shape. Nothing is copied: `finite_float32` checks the values, chunk by chunk."""
    rows = X if isinstance(X, LazyRows) else _as_array(X, name)
    if width is not None and rows.shape[1] != width:
        raise ValueError(f"{name} has {rows.shape[1]} columns, but the model expects {width}")
    return rows


def _as_array(X: ArrayLike, name: str) -> np.ndarray:
    try:
        array = np.asarray(X)
        array = array.astype(float) if array.dtype == object else array
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be rows of numbers, all of one length ({error})") from None
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold real numbers, not {array.dtype}")
    if array.shape[:1] == (0,):
        raise ValueError(f"{name} has no rows")
    if array.ndim != 2:
        raise ValueError(f"{name} must be 2-D, (rows, columns), but its shape is {array.shape}")
    return array


def finite_float32(rows: Rows, chunk: slice) -> np.ndarray:
    """These rows as float32. A value that it cannot hold is an error that names its place."""
    with np.errstate(over="ignore"):
        values = np.asarray(rows[chunk], np.float32)
    # A sum is the quickest test, but can overflow.
    if not np.isfinite(np.einsum("ij->", values)) and not np.isfinite(values).all():
        row, column = np.argwhere(~np.isfinite(values))[0]
        raise ValueError(
            f"row {chunk.start + row}, column {column} (counted from 0) is NaN, infinite "
            "or too large for float32"
        )
    return values


def has_missing(values: np.ndarray, first_row: int) -> bool:
    """Whether any value is NaN. One that float32 cannot hold is an error that names its place."""
    if values.dtype.kind != "f" or (values.min() >= -LARGEST and values.max() <= LARGEST):
        return False
    too_large = np.abs(values) > LARGEST
    if too_large.any():
        row, column = np.argwhere(too_large)[0]
        raise ValueError(f"row {first_row + row}, column {column} (counted from 0) is infinite or too large")
    return True


def columns_with_missing(rows: Rows) -> list[int]:
    """The indices of those that have a NaN."""
    by_chunk = [np.isnan(rows[chunk]).any(axis=0) for chunk in chunks(*rows.shape)]
    return np.flatnonzero(np.any(by_chunk, axis=0)).tolist()
