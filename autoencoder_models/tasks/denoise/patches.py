"""The part of the images that is held in memory for training."""

import math
from collections.abc import Sequence

import numpy as np

from ...schema.images import ImageSchema

MAX_CROP, MIN_CROP = 48, 4
MAX_HELD_VALUES = 2**25  # of all the training images: 128 MB
MAX_HELD_IMAGES = MAX_HELD_VALUES // (3 * MAX_CROP**2)
PATCH = 256  # the longest side of the parts that are held of an image that is too large to hold


class PatchCutter:
    """Cuts so much from each of so many images that all of it fits in MAX_HELD_VALUES, so many `times`."""

    def __init__(self, schema: ImageSchema, n_images: int, seed: int, times: int = 1) -> None:
        self.schema = schema
        self.rng = np.random.default_rng(seed)
        self.chosen = set(self.rng.permutation(n_images)[:MAX_HELD_IMAGES].tolist())
        self.max_pixels = times * MAX_HELD_VALUES // (len(self.chosen) * schema.n_channels)

    def cut(self, *images: np.ndarray) -> list[np.ndarray]:
        """The whole image or random parts of it. A pair's have the channels of both."""
        height, width = images[0].shape[:2]
        if height * width <= self.max_pixels:
            return [self._encode(images, np.s_[:, :])]
        side = min(PATCH, math.isqrt(self.max_pixels))
        # Cells of a grid do not overlap, so that what is held out of one is not in another.
        n_down, n_across = math.ceil(height / side), math.ceil(width / side)
        tall, wide = height // n_down, width // n_across
        cells = self.rng.permutation(n_down * n_across)[: self.max_pixels // (tall * wide)]
        corners = [(tall * (cell // n_across), wide * (cell % n_across)) for cell in cells]
        return [self._encode(images, np.s_[top : top + tall, left : left + wide]) for top, left in corners]

    def _encode(self, images: Sequence[np.ndarray], part: tuple[slice, slice]) -> np.ndarray:
        n_channels = self.schema.n_channels
        patches = [self.schema.encode(image[part]).values[:][..., :n_channels] for image in images]
        patches = [np.broadcast_to(patch, (*patch.shape[:2], n_channels)) for patch in patches]
        return np.dstack(patches) if len(patches) > 1 else patches[0]


def crop_size(images: list[np.ndarray], max_crop: int = MAX_CROP) -> int:
    """The largest crop, up to `max_crop`, that fits the images holding half of all pixels."""
    sides = np.array([min(image.shape[:2]) for image in images])
    order = np.argsort(sides)
    pixels = np.cumsum([images[index].size for index in order])
    median_side = sides[order[np.searchsorted(pixels, pixels[-1] / 2)]]
    return int(np.clip(median_side // MIN_CROP * MIN_CROP, MIN_CROP, max_crop))
