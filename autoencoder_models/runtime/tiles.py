"""A fitted denoiser of pictures of any size, whatever runs its graph. No TensorFlow."""

from abc import ABC, abstractmethod

import numpy as np

from ..schema.images import ImageSchema
from ..support.pixels import is_colourful, split_alpha

TILE = 512  # pixels. A multiple of any network's `multiple`, as its margin is


class FittedPhotos(ABC):
    """Large pictures go through in tiles, with margins so wide that the result is the whole picture's."""

    schema: ImageSchema
    margin: int
    outputs = ("cleaned",)

    @abstractmethod
    def run(self, pictures: np.ndarray) -> np.ndarray:
        """A stack of pictures in the network's units and channels, cleaned."""

    def clean(self, picture: np.ndarray) -> np.ndarray:
        """A clean copy, of the picture's size and type. Its alpha stays as it is."""
        colours, _ = split_alpha(picture)
        colours = np.atleast_3d(colours)
        source = colours if is_colourful(colours) else colours[..., :1]
        result = picture.copy()
        target = np.atleast_3d(result)[..., : colours.shape[2]]
        for rows, inner_rows, wide_rows in self._stretches(picture.shape[0]):
            for columns, inner_columns, wide_columns in self._stretches(picture.shape[1]):
                cleaned = self._in_any_mode(self.schema.to_network(source[wide_rows, wide_columns]))
                target[rows, columns] = self.schema.from_network(
                    cleaned[inner_rows, inner_columns], picture.dtype
                )
        return result

    def _stretches(self, side: int) -> list[tuple[slice, slice, slice]]:
        """For each tile along a side: its place; that within its margins; and the place with the margins."""
        stretches = []
        for start in range(0, side, TILE):
            first, stop = max(0, start - self.margin), start + TILE
            stretches.append(
                (slice(start, stop), slice(start - first, stop - first), slice(first, stop + self.margin))
            )
        return stretches

    def _in_any_mode(self, tile: np.ndarray) -> np.ndarray:
        """A network of grey takes colour a channel at a time. One of colour takes grey in all three."""
        if tile.shape[2] == self.schema.n_channels:
            return self.run(tile[np.newaxis])[0]
        if self.schema.n_channels == 1:
            return np.dstack([self.run(tile[np.newaxis, :, :, [channel]])[0] for channel in range(3)])
        return self.run(tile.repeat(3, axis=2)[np.newaxis])[0].mean(axis=2, keepdims=True)
