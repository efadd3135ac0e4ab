"""Three ways to cut an epoch into batches, as row numbers shaped (steps, batch_size); and their feeding."""

import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from ..support.rows import Rows, chunks

FEED_VALUES = 2**22  # batches go to the graph 16 MB at a time
WINDOW_VALUES = 2**26  # 256 MB of float32
BLOCK_ROWS = 32
CONVERTED_VALUES = 2**16  # rows that need converting are gathered so many values at a time
ALIGNMENT = 64  # bytes


def random_blocks(shape: tuple[int, ...], batch_size: int, rng: np.random.Generator) -> np.ndarray:
    """Consecutive rows from random starts, as in the first post."""
    starts = rng.integers(shape[0] - batch_size + 1, size=(shape[0] // batch_size, 1))
    return starts + np.arange(batch_size)


def in_order(shape: tuple[int, ...], batch_size: int, rng: np.random.Generator) -> np.ndarray:
    """The rows as they come, without the remainder, as in the second post."""
    return _whole_batches(np.arange(shape[0]), batch_size)


def shuffled(shape: tuple[int, ...], batch_size: int, rng: np.random.Generator) -> np.ndarray:
    """Blocks from all over the data fill a window, and its rows are shuffled.

    So a file on disk is read in blocks, once, and data that fits one window gets a plain shuffle.
    """
    n_rows, width = shape
    blocks = rng.permutation(math.ceil(n_rows / BLOCK_ROWS))
    order = (blocks[:, None] * BLOCK_ROWS + np.arange(BLOCK_ROWS)).ravel()
    order = order[order < n_rows]
    for window in np.array_split(order, math.ceil(n_rows * width / WINDOW_VALUES)):
        rng.shuffle(window)
    return _whole_batches(order, batch_size)


def _whole_batches(order: np.ndarray, batch_size: int) -> np.ndarray:
    return order[: len(order) // batch_size * batch_size].reshape(-1, batch_size)


class Feeder:
    """Gathers stacks of batches for the graph. While it trains on one, the next is gathered."""

    def __init__(self, X: Rows, batch_size: int) -> None:
        self.X, self.width = X, X.shape[1]
        self.feeds = chunks(len(X) // batch_size, batch_size * self.width, FEED_VALUES)
        feed_rows = self.feeds[0].stop * batch_size
        self.buffers = [_aligned_empty(feed_rows, self.width) for _ in self.feeds[:2]]

    def stacks(self, order: np.ndarray) -> Iterator[np.ndarray]:
        """The batches of one epoch, shaped (steps, batch_size, width). A stack lasts until the next."""

        def gather(index: int) -> np.ndarray:
            rows = order[self.feeds[index]].ravel()
            buffer = self.buffers[index % 2][: len(rows)]
            if isinstance(self.X, np.ndarray) and self.X.dtype == np.float32 and self.X.flags.c_contiguous:
                self.X.take(rows, axis=0, out=buffer, mode="clip")  # one copy, not two
            else:
                for chunk in chunks(len(rows), self.width, CONVERTED_VALUES):
                    buffer[chunk] = self.X[rows[chunk]]
            return buffer.reshape(-1, order.shape[1], self.width)

        stack = gather(0)
        with ThreadPoolExecutor(1) as helper:
            for index in range(1, len(self.feeds)):
                coming = helper.submit(gather, index)
                yield stack
                stack = coming.result()
        yield stack


def _aligned_empty(n_rows: int, width: int) -> np.ndarray:
    """TensorFlow copies a fed array unless it starts at a multiple of 64 bytes."""
    roomy = np.empty(n_rows * width + ALIGNMENT, np.float32)
    start = -roomy.ctypes.data % ALIGNMENT // roomy.itemsize
    return roomy[start : start + n_rows * width].reshape(n_rows, width)
