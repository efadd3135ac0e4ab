"""What a network of pictures does with its equations: it trains on random crops, and takes any size."""

import functools
import math
from collections.abc import Iterator, Sequence

import numpy as np
import tensorflow.compat.v1 as tf
from numpy.typing import ArrayLike

from ..support import checks
from . import hardware
from .graph import Equations
from .layers import Scheduled
from .network import OnEpoch

STEPS_PER_EPOCH = 100
ORIENTATIONS = 8  # four quarter turns, each mirrored or not


class PictureModel(Scheduled):
    """Pictures are arrays of shape (height, width, n_channels), or (height, width) if they are grey."""

    n_channels: int
    crop: int  # the side of a training crop

    def partial_fit(self, crops: ArrayLike) -> float:
        """Take one step on a stack of crops, each `crop` pixels square, and return their cost."""
        batch = self._stack(crops)
        if batch.shape[1:3] != (self.crop, self.crop):
            raise ValueError(f"a crop must be {self.crop}x{self.crop}, not {batch.shape[2]}x{batch.shape[1]}")
        return self.train_on(batch[np.newaxis])

    def fit(
        self,
        pictures: Sequence[ArrayLike],
        epochs: int = 10,
        batch_size: int = 8,
        *,
        on_epoch: OnEpoch | None = None,
    ) -> list[float]:
        """Train on turned and mirrored crops, 100 batches an epoch. Return each epoch's cost a batch."""
        checked = [
            self._at_least_a_crop(self._stack(np.asarray(picture)[np.newaxis])[0]) for picture in pictures
        ]
        if not checked:
            raise ValueError("there are no pictures to learn from")
        costs = self._epoch_costs(
            checked, checks.whole("epochs", epochs), checks.whole("batch_size", batch_size)
        )
        return self.run_epochs(costs, on_epoch)

    def _epoch_costs(self, pictures: list[np.ndarray], epochs: int, batch_size: int) -> Iterator[float]:
        for _ in range(epochs):
            rng = np.random.default_rng([self.seed, self.steps_taken])
            crops = random_crops(pictures, self.crop, STEPS_PER_EPOCH * batch_size, rng)
            yield (
                self.train_on(crops.reshape(STEPS_PER_EPOCH, batch_size, *crops.shape[1:])) / STEPS_PER_EPOCH
            )

    def _at_least_a_crop(self, picture: np.ndarray) -> np.ndarray:
        missing = [max(0, self.crop - side) for side in picture.shape[:2]]
        return (
            np.pad(picture, [(0, missing[0]), (0, missing[1]), (0, 0)], "symmetric")
            if any(missing)
            else picture
        )

    def shards(self, n_rows: int) -> int:
        """Each crop is work enough for a core."""
        return (
            min(n_rows, hardware.threads_across_ops(), hardware.MAX_SHARDS) if self.cost_sums_over_rows else 1
        )

    def transform(self, pictures: ArrayLike) -> np.ndarray:
        """A stack of pictures to their codes: the innermost layer, which is smaller in height and width."""
        code, _, _ = self._without_noise
        return self.runner.run([code], {self.x: self._stack(pictures)})[0]

    def reconstruct(self, pictures: ArrayLike) -> np.ndarray:
        """A stack of pictures of any one size, denoised."""
        _, denoised, _ = self._without_noise
        return self.runner.run([denoised], {self.x: self._stack(pictures)})[0].reshape(np.shape(pictures))

    @functools.cached_property
    def _without_noise(self) -> Equations:
        with self.runner.lock, self.graph.as_default():
            return self.equations(self.x, self.weights, None)

    def _stack(self, pictures: ArrayLike) -> np.ndarray:
        stack = np.asarray(pictures, np.float32)
        stack = stack[..., np.newaxis] if stack.ndim == 3 else stack
        if stack.shape[3:] != (self.n_channels,) or stack.size == 0:
            raise ValueError(f"pictures must be (n, height, width, {self.n_channels}), not {stack.shape}")
        if not np.isfinite(stack).all():
            raise ValueError("a picture has a pixel that is NaN or infinite")
        return stack


def random_crops(pictures: list[np.ndarray], side: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """Squares from all over the pictures, each turned and mirrored at random."""
    sizes = np.array([picture.shape[:2] for picture in pictures])
    areas = sizes.prod(axis=1)
    chosen = rng.choice(len(pictures), count, p=areas / areas.sum())
    corners = rng.integers(sizes[chosen] - side + 1)
    crops = np.empty((count, side, side, pictures[0].shape[2]), np.float32)
    for index, orientation in enumerate(rng.integers(ORIENTATIONS, size=count)):
        top, left = corners[index]
        crop = np.rot90(pictures[chosen[index]][top : top + side, left : left + side], orientation // 2)
        crops[index] = crop[::-1] if orientation % 2 else crop
    return crops


def padded(pictures: tf.Tensor, multiple: int) -> tf.Tensor:
    """With their last rows and columns mirrored, until both sides are multiples of this number."""
    for axis in (1, 2):
        side = tf.shape(pictures)[axis]
        places = tf.range((side + multiple - 1) // multiple * multiple)
        mirrored = tf.maximum(tf.minimum(places, 2 * side - 1 - places), 0)
        pictures = tf.gather(pictures, mirrored, axis=axis)
    return pictures


def cut_like(pictures: tf.Tensor, like: tf.Tensor) -> tf.Tensor:
    """The way back from `padded`."""
    return pictures[:, : tf.shape(like)[1], : tf.shape(like)[2]]


def interpolated(values: tf.Tensor, knots: np.ndarray, levels: np.ndarray) -> tf.Tensor:
    """`np.interp`, as a sum of ramps."""
    widths = np.maximum(np.diff(knots), math.ulp(1.0)).astype(np.float32)
    ramps = tf.clip_by_value((values[..., tf.newaxis] - knots[:-1].astype(np.float32)) / widths, 0.0, 1.0)
    return float(levels[0]) + tf.reduce_sum(ramps * np.diff(levels).astype(np.float32), axis=-1)
