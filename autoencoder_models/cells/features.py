"""What the cell network is shown of a row, as ops."""

import numpy as np
import tensorflow.compat.v1 as tf

from ..training.columns import ColumnLayout
from .marginals import TINY, Marginals

RAMP_HEIGHT = 0.2  # low ramps are learned after the plain value, and so overfit less
FLAGS_AT_FULL_SIZE = 32  # many more flags, which all move alike, would drown the values


class Features:
    """For a number: itself, its logarithm if it is skewed, and a ramp over each quantile of its column.

    For a category: its one-hot form. For each cell: a flag, if it is not shown.
    """

    def __init__(self, marginals: Marginals, layout: ColumnLayout, n_ramps: int) -> None:
        self.layout = layout
        self.n_ramps = n_ramps
        self.lowest = marginals.scale(marginals.low)[0]
        self.highest = marginals.scale(marginals.high)[-1]
        self.centre = marginals.scale(marginals.column_mean)
        self.log_centre, log_deviation = marginals.log_moments
        self.log_gain = marginals.is_skewed / log_deviation
        self.has_logs = bool(n_ramps and marginals.is_skewed.any())

        levels = np.linspace(0, 1, n_ramps + 1)[:, np.newaxis, np.newaxis]
        bins = np.sum(np.cumsum(marginals.share.T, axis=0)[:-1] < levels, axis=1)
        knots = np.take_along_axis(marginals.scale(marginals.mean), bins, axis=0)
        spans = np.diff(knots, axis=0).ravel()
        self.ramp_middle = (knots[1:] + knots[:-1]).ravel() / 2
        self.ramp_slope = np.divide(2 * RAMP_HEIGHT, spans, out=np.zeros_like(spans), where=spans > TINY)

        self.per_number = 1 + self.has_logs + n_ramps
        n_columns = layout.n_numbers + len(layout.sizes)
        self.flag_size = min(1, FLAGS_AT_FULL_SIZE / n_columns)
        self.width = self.per_number * layout.n_numbers + sum(layout.sizes) + n_columns

    def of_values(self, rows: tf.Tensor) -> tf.Tensor:
        """Those of all cells, before any is hidden."""
        numbers, labels = self.layout.split(self.layout.one_hot(rows))
        numbers = tf.minimum(tf.maximum(numbers, self.lowest), self.highest)
        parts = [numbers - self.centre]
        if self.has_logs:
            parts.append((tf.log(tf.maximum(numbers, TINY)) - self.log_centre) * self.log_gain)
        if self.n_ramps:
            ramps = (tf.tile(numbers, [1, self.n_ramps]) - self.ramp_middle) * self.ramp_slope
            parts.append(tf.clip_by_value(ramps, -RAMP_HEIGHT, RAMP_HEIGHT))
        return tf.concat([*parts, labels], axis=1)

    def of_shown(self, values: tf.Tensor, shown: tf.Tensor) -> tf.Tensor:
        """The network's input: those features where `shown` is 1, and a flag where it is 0."""
        numbers, labels = self.layout.split(self.layout.expand(shown))
        kept = values * tf.concat([numbers] * self.per_number + [labels], axis=1)
        return tf.concat([kept, (1 - shown) * self.flag_size], axis=1)
