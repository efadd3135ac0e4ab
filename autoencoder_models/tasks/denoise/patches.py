"""The part of the images that is held in memory for training."""

import math
from collections.abc import Collection, Iterator

import numpy as np

from ...schema.images import ImageSchema

MAX_CROP, MIN_CROP = 48, 4
MAX_HELD_VALUES = 2**25  # of all the training images: 128 MB
MAX_HELD_IMAGES = MAX_HELD_VALUES // (3 * MAX_CROP**2)
PATCH = 192  # the side of the parts that are held of an image that is too large to hold


def sample_patches(schema: ImageSchema, images: Collection[np.ndarray], seed: int) -> list[np.ndarray]:
    """Whole images or random parts of them, in the network's units and channels."""
    rng = np.random.default_rng(seed)
    chosen = set(rng.permutation(len(images))[:MAX_HELD_IMAGES].tolist())
    max_pixels = MAX_HELD_VALUES // (len(chosen) * schema.n_channels)
    patches = []
    for index, image in enumerate(images):
        for part in _parts(image, max_pixels, rng) if index in chosen else ():
            patch = schema.encode(part).values[:][..., : schema.n_channels]
            patches.append(np.broadcast_to(patch, (*patch.shape[:2], schema.n_channels)))
    return patches


def _parts(image: np.ndarray, max_pixels: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    height, width = image.shape[:2]
    if height * width <= max_pixels:
        yield image
        return
    side = min(PATCH, math.isqrt(max_pixels))
    for _ in range(max_pixels // side**2):
        top, left = rng.integers(max(1, height - side + 1)), rng.integers(max(1, width - side + 1))
        yield image[top : top + side, left : left + side]


def crop_size(images: list[np.ndarray]) -> int:
    """The largest crop, up to MAX_CROP, that fits the images holding half of all pixels."""
    sides = np.array([min(image.shape[:2]) for image in images])
    order = np.argsort(sides)
    pixels = np.cumsum([images[index].size for index in order])
    median_side = sides[order[np.searchsorted(pixels, pixels[-1] / 2)]]
    return int(np.clip(median_side // MIN_CROP * MIN_CROP, MIN_CROP, MAX_CROP))
