"""The outputs of a reducer, a dense denoiser, or any network that was saved by itself."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import tensorflow.compat.v1 as tf

from ...runtime.predictor import Calibration
from ...runtime.row_outputs import ScoreOutputs
from ...support.records import STORED_AS

REFILLS = 5
MAX_MOVE = 4.0  # deviations of the noise, which is next to never larger


@dataclass
class ReducerCalibration(Calibration):
    """A denoiser moves each column towards the network's answer, by that column's blend weight."""

    blend_weights: list[float] | None = field(default=None, metadata={STORED_AS: "trust"})


class ReducerOutputs(ScoreOutputs):
    """A row's error is the squared distance to its reconstruction."""

    names = (
        "codes",
        "decoded",
        "reconstruction",
        "filled",
        "error",
        "column_errors",
        "worst_column",
        "expected",
    )
    calibration_class = ReducerCalibration
    calibration: ReducerCalibration

    def _autoencode(self, one_hot: tf.Tensor, known: tf.Tensor | None) -> tuple[tf.Tensor, tf.Tensor]:
        """Missing values would mislead the network, so they are refilled from its own answers."""
        if known is not None:
            is_known = self.layout.expand(known)
            n_rounds = REFILLS * tf.cast(tf.reduce_min(known) < 1, tf.int32)

            def refill(done: tf.Tensor, rows: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
                _, rebuilt = self.network.autoencode(rows, self.weights)
                return done + 1, is_known * rows + (1 - is_known) * rebuilt

            _, one_hot = tf.while_loop(lambda done, _: done < n_rounds, refill, (0, one_hot))
        return self.network.autoencode(one_hot, self.weights)

    @cached_property
    def autoencoded(self) -> tuple[tf.Tensor, tf.Tensor]:
        """The rows' codes, and their reconstruction in one-hot form."""
        return self._autoencode(self.one_hot, self.known)

    def predict_cells(self, one_hot: tf.Tensor, known: tf.Tensor) -> tf.Tensor:
        """The reconstruction."""
        return self._autoencode(one_hot, known)[1]

    def cell_errors(self, excess: tf.Tensor) -> tf.Tensor:
        """A value outside the limits counts in full."""
        missed = self.autoencoded[1] - self.one_hot
        if not self.layout.sizes:
            return tf.square(tf.cast(missed, tf.float64) - excess)
        return tf.cast(self.layout.sum_by_column(tf.square(missed)), tf.float64) + tf.square(excess)

    @cached_property
    def reconstruction(self) -> tf.Tensor:
        """The rows, rebuilt; or for a denoiser, each blended with the network's answer."""
        if self.calibration.blend_weights is None:
            return self.decoded
        scale = self.constant(self.scaler.scale)
        answer = tf.cast(self.layout.from_one_hot(self.autoencoded[1]), self.rows.dtype)
        move = self.constant(np.array(self.calibration.blend_weights)) * (answer - self.limited)
        if self.network.bounded:
            blended = (self.limited + move) * scale + self.constant(self.scaler.offset)
        else:
            largest = MAX_MOVE * np.asarray(self.network.training_scale)
            blended = self.keep_sign(self.rows + scale * self.clip(move, -largest, largest))
        return self.where_missing(self.decoded, blended)
