"""Many tiles as one picture."""

import math
from collections.abc import Sequence

import numpy as np
from PIL import Image

from .writers import to_bytes

TILES_PER_COLUMN = 10
N_COMPARED = 100
GAP = 14


def merge(tiles: np.ndarray | Sequence[np.ndarray]) -> Image.Image:
    """An RGBA picture, filled down the columns as in the first post."""
    height, width = tiles[0].shape[:2]
    n_columns, n_rows = math.ceil(len(tiles) / TILES_PER_COLUMN), min(len(tiles), TILES_PER_COLUMN)
    merged = Image.new("RGBA", (n_columns * width, n_rows * height))
    for index, tile in enumerate(tiles):
        column, row = divmod(index, TILES_PER_COLUMN)
        merged.paste(Image.fromarray(to_bytes(tile)), (column * width, row * height))
    return merged


def side_by_side(left: Image.Image, right: Image.Image) -> Image.Image:
    """Two pictures of one height, with a white gap between them."""
    both = Image.new("RGBA", (left.width + GAP + right.width, left.height), "white")
    both.paste(left, (0, 0))
    both.paste(right, (left.width + GAP, 0))
    return both


def comparison(original: np.ndarray, rebuilt: np.ndarray, shape: tuple[int, ...] = (28, 28)) -> Image.Image:
    """The first hundred rows of both, which are pixels from 0 to 1, as two grids side by side."""
    left, right = (merge(rows[:N_COMPARED].reshape(-1, *shape)) for rows in (original, rebuilt))
    return side_by_side(left, right)
