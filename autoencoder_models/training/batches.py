"""Where a trainer gets its batches; and three ways to cut rows into them."""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol

import numpy as np

from ..support.rows import Rows, chunks

FEED_VALUES = 2**22  # batches go to the graph 16 MB at a time
WINDOW_VALUES = 2**26  # 256 MB of float32
BLOCK_ROWS = 32
CONVERTED_VALUES = 2**16  # rows that need converting are gathered so many values at a time
ALIGNMENT = 64  # bytes

# From the rows' shape and the batch size to row indices, shaped (steps, batch_size).
BatchOrder = Callable[[tuple[int, ...], int, np.random.Generator], np.ndarray]


class Batches(Protocol):
    """Training data, an epoch at a time."""

    batch_size: int
    n_samples: int  # the rows or images that there are
    n_steps: int  # in an epoch
    n_terms: int  # the rows or pixels that a batch's cost is the sum over

    def epoch(self, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """Stacks of batches, shaped (steps, batch_size, …)."""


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


class RowBatches:
    """Rows, in the order that `choose` gives. While the graph trains on one stack, the next is gathered."""

    def __init__(self, X: Rows, batch_size: int, choose: BatchOrder) -> None:
        self.X = X
        self.choose = choose
        self.n_samples, self.width = X.shape
        self.batch_size = self.n_terms = batch_size
        self.n_steps = self.n_samples // batch_size
        self.feeds = chunks(self.n_steps, batch_size * self.width, FEED_VALUES)
        feed_rows = self.feeds[0].stop * batch_size
        self.buffers = [_aligned_empty(feed_rows, self.width) for _ in self.feeds[:2]]

    def epoch(self, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """Stacks of batches, shaped (steps, batch_size, width). A stack lasts until the next."""
        order = self.choose(self.X.shape, self.batch_size, rng)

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
