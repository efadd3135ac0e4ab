"""What only the detectors of release 0.1 need. `io/format_1.py` makes their probes; no new model has any."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import tensorflow.compat.v1 as tf

from ...runtime.predictor import Sizes
from ...runtime.row_outputs import MAX_SCALED
from ...runtime.tensorflow_backend import TensorFlowBackend
from .outputs import ReducerCalibration, ReducerOutputs


@dataclass
class ProbedCalibration(ReducerCalibration):
    """The probes are fixed stand-ins for noise."""

    probes: list[list[float]] = field(default_factory=list)


class ProbedOutputs(ReducerOutputs):
    """A reducer's outputs, but for the error."""

    calibration_class = ProbedCalibration
    calibration: ProbedCalibration

    @staticmethod
    def sizes(model: TensorFlowBackend) -> Sizes:
        """Each row goes through once for each probe."""
        assert isinstance(model.calibration, ProbedCalibration)
        sizes = ReducerOutputs.sizes(model)
        sizes.widest *= len(model.calibration.probes)
        return sizes

    @cached_property
    def error(self) -> tf.Tensor:
        """Each row's mean error, with each of the probes added to it."""
        probes, width = np.array(self.calibration.probes, np.float32), self.schema.width
        known = 1.0 if self.known is None else self.known
        rows = tf.cast(tf.clip_by_value(self.scaled, -MAX_SCALED, MAX_SCALED), tf.float32)
        rows = (rows + (1 - known) * self.autoencoded[1])[:, tf.newaxis]
        probed = tf.reshape(rows + probes, [-1, width])
        if self.network.bounded:
            probed = tf.clip_by_value(probed, 0.0, 1.0)
        _, rebuilt = self.network.autoencode(probed, self.weights)
        missed = tf.cast(tf.reshape(rebuilt, [-1, len(probes), width]) - rows, tf.float64)
        return tf.reduce_sum(tf.reduce_mean(tf.square(missed), axis=1) * tf.cast(known, tf.float64), axis=1)
