"""The noise that a denoiser of images trains on."""

import math
from dataclasses import dataclass

import numpy as np
import tensorflow.compat.v1 as tf

from ...training.noise import LEVEL, Noise, recorrupt

FAINTER_SHARE = 0.05  # of clean crops get less noise, so that a cleaner image is not blurred
GREY_SHARE = 0.125  # of colour crops are made grey, so that the network knows both


@dataclass
class ImageNoise:
    """How to make a training pair from a crop.

    noisy: whether the crops have the noise already.
    clipped: whether noise may be cut off at 0 and 1.
    curve: for noisy crops, rows of a true brightness and the mean and deviation of what is seen of it.
    """

    noisy: bool = False
    clipped: bool = False
    curve: list[list[float]] | None = None

    def pair(
        self, crops: tf.Tensor, side: int, scale: tf.Tensor, noise: Noise
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """An input and its target."""
        n_channels = crops.shape[3]
        flat = tf.reshape(crops, [-1, side * side * n_channels])
        drawn = tf.reshape(noise.per_row(flat), [-1, side, side, n_channels])
        # For each crop: whether it is grey, whether its noise is fainter, by how much, and whether clipped.
        chances = tf.reshape(noise.uniform(flat[:, :4], LEVEL), [-1, 1, 1, 4])
        for_grey, for_fainter, fainter, for_clipping = tf.split(chances, 4, axis=3)
        if n_channels == 3:  # a grey image in colour has one noise for all its channels
            crops = tf.where_v2(for_grey < GREY_SHARE, crops[..., 1:2], crops)
            is_grey = tf.reduce_all(tf.equal(crops, crops[..., :1]), axis=[1, 2, 3], keepdims=True)
            drawn = tf.where_v2(is_grey, drawn[..., :1], drawn)
        if self.noisy:
            # Half of the crops, each with a draw and its opposite, which cancels much sampling error.
            half = (tf.shape(crops)[0] + 1) // 2
            crops, drawn = crops[:half], self._deviations(crops[:half], scale) * drawn[:half]
            return recorrupt(tf.concat([crops, crops], axis=0), tf.concat([drawn, -drawn], axis=0))
        given = crops + scale * tf.where_v2(for_fainter < FAINTER_SHARE, fainter, 1.0) * drawn
        if self.clipped:  # a file of bytes has clipped noise, and an array of floats may not
            given = tf.where_v2(for_clipping < 0.5, tf.clip_by_value(given, 0.0, 1.0), given)
        return given, crops

    def _deviations(self, crops: tf.Tensor, scale: tf.Tensor) -> tf.Tensor:
        if self.curve is None:
            return scale
        _, means, deviations = np.array(self.curve).T
        # A pixel's own value errs with its noise, and its neighbours' at an edge. The biases are opposite.
        brightness = (crops + tf.nn.avg_pool2d(crops, 3, 1, "SAME")) / 2
        return tf.sqrt(tf.maximum(_interpolate(brightness, means, deviations**2), 0.0))

    def undo_clipping(self, denoised: tf.Tensor) -> tf.Tensor:
        """From noisy crops a network learns the mean of what is seen, which clipping moves towards grey."""
        if not (self.noisy and self.clipped and self.curve):
            return denoised
        true, means, _ = np.array(self.curve).T
        return _interpolate(denoised, means, true)


def _interpolate(values: tf.Tensor, knots: np.ndarray, levels: np.ndarray) -> tf.Tensor:
    """`np.interp`, as a sum of ramps."""
    widths = np.maximum(np.diff(knots), math.ulp(1.0)).astype(np.float32)
    ramps = tf.clip_by_value((values[..., tf.newaxis] - knots[:-1].astype(np.float32)) / widths, 0.0, 1.0)
    return float(levels[0]) + tf.reduce_sum(ramps * np.diff(levels).astype(np.float32), axis=-1)
