"""The three ways to cut an epoch into batches. Each returns row numbers, shaped (steps, batch_size)."""

import numpy as np

WINDOW_VALUES = 2**26  # 256 MB of float32
BLOCK_ROWS = 32


def random_blocks(shape: tuple[int, ...], batch_size: int, rng: np.random.Generator) -> np.ndarray:
    starts = rng.integers(shape[0] - batch_size + 1, size=(shape[0] // batch_size, 1))
    return starts + np.arange(batch_size)


def in_order(shape: tuple[int, ...], batch_size: int, rng: np.random.Generator) -> np.ndarray:
    return _whole_batches(np.arange(shape[0]), batch_size)


def shuffled(shape: tuple[int, ...], batch_size: int, rng: np.random.Generator) -> np.ndarray:
    """Blocks from all over the data fill a window, and its rows are shuffled.

    So a file on disk is read in blocks, once, and data that fits one window gets a plain shuffle.
    """
    n_rows, width = shape
    blocks = rng.permutation(-(-n_rows // BLOCK_ROWS))
    order = (blocks[:, None] * BLOCK_ROWS + np.arange(BLOCK_ROWS)).ravel()
    order = order[order < n_rows]
    for window in np.array_split(order, -(-n_rows * width // WINDOW_VALUES)):
        rng.shuffle(window)
    return _whole_batches(order, batch_size)


def _whole_batches(order: np.ndarray, batch_size: int) -> np.ndarray:
    return order[: len(order) // batch_size * batch_size].reshape(-1, batch_size)
