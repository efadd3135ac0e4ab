"""Random numbers for a training step. They depend on the seed and the step alone, so a run repeats."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np
import tensorflow.compat.v1 as tf

Draw = Callable[[tf.Tensor, tf.Tensor], tf.Tensor]  # (shape, key) → numbers

Values = TypeVar("Values", tf.Tensor, np.ndarray)

RECORRUPTION = 0.5
MIN_POOL = 2**13
KEYS_PER_STEP = 256  # room for the pool's keys, and each shard's
KEYS_PER_SHARD = 8
NORMAL, DROPOUT, LEVEL = 1, 2, 3  # a shard's keys


@dataclass
class Pool:
    """Numbers drawn once for many steps, each of which takes a stretch from a random offset.

    Fresh numbers for every row would cost as much as the rest of the step.
    """

    key: tf.Tensor
    n_rows: tf.Tensor
    drawn: dict[tuple[Draw, int], tf.Tensor] = field(default_factory=dict)

    def take(self, draw: Draw, like: tf.Tensor, key: tf.Tensor) -> tf.Tensor:
        """Numbers of this kind, in the shape of `like`."""
        width = int(like.shape[1])
        if (draw, width) not in self.drawn:
            with tf.init_scope():  # outside the loop
                size = tf.maximum(self.n_rows * width, MIN_POOL)
                self.drawn[draw, width] = draw([size], self.key + [0, 1 + len(self.drawn)])
        numbers = self.drawn[draw, width]
        room = tf.size(numbers) - tf.size(like)
        offset = tf.random.stateless_uniform([1], key, 0, room + 1, tf.int32)
        return tf.reshape(tf.slice(numbers, offset, [tf.size(like)]), tf.shape(like))


@dataclass
class Noise:
    """The noise of one shard of one step. All shards share the step's `key`."""

    key: tf.Tensor
    shard: int = 0
    pool: Pool | None = None

    def per_row(self, like: tf.Tensor) -> tf.Tensor:
        """N(0, 1) for each value of `like`."""
        return self._each(tf.random.stateless_normal, like, NORMAL)

    def uniform(self, like: tf.Tensor, stream: int = DROPOUT) -> tf.Tensor:
        """A number from [0, 1) for each value of `like`. Draws of different streams are independent."""
        return self._each(tf.random.stateless_uniform, like, stream)

    def add_gaussian(self, x: tf.Tensor, scale: tf.Tensor) -> tf.Tensor:
        """x + scale · N(0, 1), with a draw for each value."""
        return x + scale * self.per_row(x)

    def dropout(self, x: tf.Tensor, keep: tf.Tensor) -> tf.Tensor:
        """Keep a share `keep` of the values, enlarged so that the mean stays; zero the rest."""
        kept = self.uniform(x) < keep
        return x * tf.cast(kept, tf.float32) / keep

    def _each(self, draw: Draw, like: tf.Tensor, stream: int) -> tf.Tensor:
        key = self.key + [0, KEYS_PER_SHARD * (1 + self.shard) + stream]
        numbers = self.pool.take(draw, like, key) if self.pool else draw(tf.shape(like), key)
        numbers.set_shape(like.shape)
        return numbers


class SessionNoise(Noise):
    """For ops that serve training and inference alike. While the noise is off, nothing is drawn."""

    def add_gaussian(self, x: tf.Tensor, scale: tf.Tensor) -> tf.Tensor:
        """x + scale · N(0, 1), with a draw for each value."""
        return tf.cond(tf.equal(scale, 0.0), lambda: x, lambda: Noise.add_gaussian(self, x, scale))

    def dropout(self, x: tf.Tensor, keep: tf.Tensor) -> tf.Tensor:
        """Keep a share `keep` of the values, enlarged so that the mean stays; zero the rest."""
        return tf.cond(tf.equal(keep, 1.0), lambda: x, lambda: Noise.dropout(self, x, keep))


def step_key(seed: int, step: tf.Tensor) -> tf.Tensor:
    """The key of a step's noise."""
    return tf.stack([tf.constant(seed, tf.int64), step * KEYS_PER_STEP])


def recorrupt(noisy: Values, fresh_noise: Values) -> tuple[Values, Values]:
    """An input and a target made from noisy values alone, given more noise of their own level.

    The two have independent noise, so the best answer is the clean value (Pang, Zheng, Quan and Ji, 2021).
    """
    return noisy + RECORRUPTION * fresh_noise, noisy - fresh_noise / RECORRUPTION
