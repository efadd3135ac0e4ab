"""Batches of random crops, for a network of images."""

from collections.abc import Iterator

import numpy as np

STEPS_PER_EPOCH = 100
ORIENTATIONS = 8  # four quarter turns, each mirrored or not


class CropBatches:
    """Squares from all over images of shape (height, width, channels), each turned and mirrored at random."""

    n_steps = STEPS_PER_EPOCH

    def __init__(self, images: list[np.ndarray], side: int, batch_size: int) -> None:
        self.images = [_pad_to(side, image) for image in images]
        self.n_samples = len(images)
        self.side = side
        self.batch_size = batch_size
        self.crop_shape = (side, side, images[0].shape[2])
        self.n_terms = batch_size * int(np.prod(self.crop_shape))

    def epoch(self, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """One stack, shaped (steps, batch_size, side, side, channels)."""
        count = self.n_steps * self.batch_size
        sizes = np.array([image.shape[:2] for image in self.images])
        areas = sizes.prod(axis=1)
        chosen = rng.choice(len(self.images), count, p=areas / areas.sum())
        corners = rng.integers(sizes[chosen] - self.side + 1)
        crops = np.empty((count, *self.crop_shape), np.float32)
        for index, orientation in enumerate(rng.integers(ORIENTATIONS, size=count)):
            top, left = corners[index]
            crop = self.images[chosen[index]][top : top + self.side, left : left + self.side]
            quarter_turns, is_mirrored = divmod(orientation, 2)
            crop = np.rot90(crop, quarter_turns)
            crops[index] = crop[::-1] if is_mirrored else crop
        yield crops.reshape(self.n_steps, self.batch_size, *self.crop_shape)


def _pad_to(side: int, image: np.ndarray) -> np.ndarray:
    height, width = image.shape[:2]
    if min(height, width) >= side:
        return image
    return np.pad(image, [(0, max(0, side - height)), (0, max(0, side - width)), (0, 0)], "symmetric")
