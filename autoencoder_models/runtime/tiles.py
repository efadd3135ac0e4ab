"""An image of any size, a tile at a time. The margins are so wide that the result is the whole image's."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ..support.rows import Rows

TILE = 512  # pixels. Tiles and margins are multiples of the factor by which a network shrinks an image

Run = Callable[[np.ndarray], np.ndarray]


class Span(NamedTuple):
    """A tile, along one side of the image."""

    own: slice
    with_margins: slice
    within_margins: slice  # `own`, counted from the start of `with_margins`


def map_tiles(run: Run, image: Rows, margin: int, n_channels: int) -> np.ndarray:
    """What `run`, which takes stacks of `n_channels`, gives for an image of (height, width, channels)."""
    result = np.empty((len(image), *image[:1].shape[1:]), np.float32)
    for rows in _spans(result.shape[0], margin):
        band = image[rows.with_margins]
        for columns in _spans(result.shape[1], margin):
            tile = _run_in_any_mode(run, band[:, columns.with_margins], n_channels)
            result[rows.own, columns.own] = tile[rows.within_margins, columns.within_margins]
    return result


def _spans(side: int, margin: int) -> Iterator[Span]:
    for start in range(0, side, TILE):
        first, stop = max(0, start - margin), start + TILE
        yield Span(slice(start, stop), slice(first, stop + margin), slice(start - first, stop - first))


def _run_in_any_mode(run: Run, tile: np.ndarray, n_channels: int) -> np.ndarray:
    """A network of grey takes colour a channel at a time. One of colour takes grey in all three."""
    if tile.shape[2] == n_channels:
        return run(tile[np.newaxis])[0]
    if n_channels == 1:
        return np.dstack([run(tile[np.newaxis, :, :, [channel]])[0] for channel in range(3)])
    return run(tile.repeat(3, axis=2)[np.newaxis])[0].mean(axis=2, keepdims=True)
