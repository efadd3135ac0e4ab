"""The detector's outputs."""

from functools import cached_property
from typing import ClassVar

import tensorflow.compat.v1 as tf

from ...runtime.row_outputs import ScoreOutputs
from .network import MultiNoiseAutoencoder

MIDDLE_LEVEL = 1.0
FILLING_LEVEL = 0.5  # faint noise, at which the known cells are taken nearly at their word


class DetectorOutputs(ScoreOutputs):
    """There is no `decoded`, as much of the network's answer goes around its code."""

    names: ClassVar[tuple[str, ...]] = (
        "codes",
        "reconstruction",
        "filled",
        "error",
        "column_errors",
        "worst_column",
        "expected",
    )
    network: MultiNoiseAutoencoder

    def _denoise(
        self, one_hot: tf.Tensor, known: tf.Tensor | None, level: float
    ) -> tuple[tf.Tensor, tf.Tensor]:
        code, out, _ = self.network.denoise(one_hot, known, tf.constant([[level]]), self.weights)
        return code, self.layout.softmax(out)

    @cached_property
    def autoencoded(self) -> tuple[tf.Tensor, tf.Tensor]:
        """Codes and reconstruction, at the middle level of noise."""
        return self._denoise(self.one_hot, self.known, MIDDLE_LEVEL)

    def predict_cells(self, one_hot: tf.Tensor, known: tf.Tensor) -> tf.Tensor:
        """The reconstruction at a faint level."""
        return self._denoise(one_hot, known, max(self.network.levels[0], FILLING_LEVEL))[1]

    def cell_errors(self, excess: tf.Tensor) -> tf.Tensor:
        """The denoising error. A value outside the limits counts in full."""
        errors = tf.cast(self.network.errors(self.one_hot, self.known, self.weights), tf.float64)
        return tf.square(tf.sqrt(tf.maximum(errors, 0)) + tf.abs(excess))
