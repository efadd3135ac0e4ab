"""A number's distribution, as ops: a mixture of logistic distributions, which is summed over each bin.

The first component lies on the logits of the column's ranks. There the standard logistic is just the column's
own distribution, whatever its skew, its zeros or its steps, and the network has only to move and narrow it.
The second lies on the column's own scale, where sums and other linear relations are sharp. The third lies on
its logarithms if it is skewed, where products are, and else on its ranks too.
"""

from dataclasses import dataclass

import numpy as np
import tensorflow.compat.v1 as tf
from scipy.special import logit

from .marginals import TINY, Marginals

N_PARAMETERS = 3  # of a component: its weight's logit, its location, and the logarithm of its scale
OUTER_EDGE = 1e3  # stands for infinity
LOGISTIC_DEVIATION = np.pi / np.sqrt(3)
MAX_LOG_SCALE = 7.0


def component_edges(marginals: Marginals, n_components: int) -> np.ndarray:
    """The bins' edges on each component's scale, as (columns, components, bins + 1)."""
    centred = marginals.edges - marginals.column_mean[:, np.newaxis]
    by_value = LOGISTIC_DEVIATION * centred / marginals.deviation[:, np.newaxis]
    below = np.cumsum(marginals.share, axis=1)[:, :-1]
    by_rank = logit(np.where(np.isinf(centred), 1, below))
    log_mean, log_deviation = marginals.log_moments
    logs = np.log(marginals.scale(marginals.edges).clip(TINY))
    by_log = LOGISTIC_DEVIATION * ((logs - log_mean) / log_deviation).T
    third = np.where(marginals.is_skewed[:, np.newaxis], by_log, by_rank)
    edges = np.stack([by_rank, by_value, third][:n_components], axis=1)
    edges = np.pad(edges, [(0, 0), (0, 0), (1, 1)], constant_values=(-np.inf, np.inf))
    return edges.clip(-OUTER_EDGE, OUTER_EDGE).astype(np.float32)


@dataclass
class Mixture:
    """Each tensor has the components along its last axis but one."""

    weight: tf.Tensor
    location: tf.Tensor
    sharpness: tf.Tensor  # 1 over the scale

    @classmethod
    def from_outputs(cls, logits: tf.Tensor, location: tf.Tensor, log_scale: tf.Tensor) -> "Mixture":
        """From a last layer's outputs, which may be any numbers."""
        weight = tf.sigmoid(logits) + 1e-12
        weight /= tf.reduce_sum(weight, axis=-2, keepdims=True)
        log_scale = tf.clip_by_value(log_scale, -MAX_LOG_SCALE, MAX_LOG_SCALE)
        return cls(weight, location, tf.exp(-log_scale))

    def chance_below(self, edge: tf.Tensor) -> tf.Tensor:
        """The cumulative distribution."""
        return tf.reduce_sum(self.weight * tf.sigmoid((edge - self.location) * self.sharpness), axis=-2)

    def chance_between(self, lower: tf.Tensor, upper: tf.Tensor) -> tf.Tensor:
        """σ(b) − σ(a), as σ(b) · σ(−a) · (1 − exp(a − b)), which keeps its digits far out in a tail."""
        a = (lower - self.location) * self.sharpness
        b = (upper - self.location) * self.sharpness
        return tf.reduce_sum(self.weight * tf.sigmoid(b) * tf.sigmoid(-a) * (1 - tf.exp(a - b)), axis=-2)
