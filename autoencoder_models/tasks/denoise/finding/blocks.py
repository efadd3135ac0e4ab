"""Small squares of an image, and their energy by frequency."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

# Rows of a rotation, from red, green and blue to brightness and two colour differences.
OPPONENT = (np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])).astype(np.float32)


def cut_blocks(parts: Sequence[np.ndarray], side: int, step: int) -> np.ndarray:
    """Shaped (n, channels, side, side). An even block, as of a frame or of burnt sky, is left out."""
    found = [np.empty((0, parts[0].shape[2], side, side), np.float32)]
    for part in parts:
        if min(part.shape[:2]) >= side:
            windows = sliding_window_view(part, (side, side), axis=(0, 1))[::step, ::step]
            found.append(windows.reshape(-1, *windows.shape[2:]))
    blocks = np.concatenate(found)
    return blocks[(blocks != blocks[..., :1, :1]).any(axis=(1, 2, 3))]


def dct(blocks: np.ndarray) -> np.ndarray:
    """The cosine transform of each. White noise has its own deviation in every coefficient."""
    side = blocks.shape[-1]
    return (blocks.reshape(-1, side * side) @ _basis(side).T).reshape(blocks.shape)


@cache
def _basis(side: int) -> np.ndarray:
    cosines = np.cos(np.pi * np.outer(np.arange(side), np.arange(side) + 0.5) / side)
    cosines /= np.linalg.norm(cosines, axis=1, keepdims=True)
    return np.kron(cosines, cosines).astype(np.float32)


def to_opponent(blocks: np.ndarray) -> np.ndarray:
    """Colour blocks as brightness and two colour differences. Grey ones stay as they are."""
    if blocks.shape[1] == 1:
        return blocks
    return (OPPONENT @ blocks.reshape(len(blocks), 3, blocks.shape[2] * blocks.shape[3])).reshape(
        blocks.shape
    )
