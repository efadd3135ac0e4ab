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


def map_tiles(run: Run, image: Rows, margin: int) -> np.ndarray:
    """What `run` gives for an image of (height, width, channels)."""
    result = np.empty((len(image), *image[:1].shape[1:]), np.float32)
    for rows in _spans(result.shape[0], margin):
        band = image[rows.with_margins]
        for columns in _spans(result.shape[1], margin):
            tile = run(band[:, columns.with_margins])
            result[rows.own, columns.own] = tile[rows.within_margins, columns.within_margins]
    return result


def _spans(side: int, margin: int) -> Iterator[Span]:
    for start in range(0, side, TILE):
        first, stop = max(0, start - margin), start + TILE
        yield Span(slice(start, stop), slice(first, stop + margin), slice(start - first, stop - first))
