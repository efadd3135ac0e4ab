"""How surprising each cell is, given the rest of its row, as ops."""

from functools import cached_property

import numpy as np
import tensorflow.compat.v1 as tf

from ...cells.distributions import Target, fold_of
from ...cells.marginals import TINY
from ...cells.network import CellAutoencoder
from ...schema.rows import Ranges
from ...training import columns
from ...training.network import Weights

ROW_BLOCK = 16  # products round alike for any multiple of this many rows
MAX_SCALED = 1e12
MIN_CHANCE = 1e-3
NEAR_REACH = 2.0  # the end of any tail lies about so far out
FAR_GAIN, FAR_KNEE = 4.0, 2.0  # far out in a tail, the surprise grows with the logarithm of the reach


class Surprise:
    """A cell's surprise is log p(value) − log p(value | the rest of its row), so rare alone is not wrong.

    The log chance of any other value is added, as a wrong cell must have had another. A value that lies far
    outside its column adds a term of its own.
    """

    def __init__(self, network: CellAutoencoder, weights: Weights, ranges: Ranges, rows: tf.Tensor) -> None:
        self.network = network
        self.weights = weights
        self.ranges = ranges
        self.layout = network.layout
        self.scaled = network.scale(rows)
        self.known = columns.known(self.scaled)
        self.target: Target = network.distributions.target(self.scaled)
        self.log_shares = network.distributions.log_shares(self.target)

    def quick_log_chances(self, n_passes: int) -> tf.Tensor:
        """Of each cell's value, by the member that never trained on its row."""
        to_members, from_members = self._routes
        out = self._passes(tf.gather(self._values, to_members), tf.gather(self.known, to_members), n_passes)
        return self.network.distributions.log_chances(tf.gather(out, from_members), self.target)

    def outputs(self, shown: tf.Tensor, n_passes: int) -> tf.Tensor:
        """All members', for each cell from the other shown ones, as (rows, members, outputs)."""
        network = self.network
        out = self._passes(network.for_each_member(self._values), network.for_each_member(shown), n_passes)
        return tf.transpose(tf.reshape(out, [network.n_members, -1, out.shape[1]]), [1, 0, 2])

    def held_out(self, by_member: tf.Tensor) -> tf.Tensor:
        """Of (rows, members, anything), that of the member that never trained on each row."""
        return tf.reduce_sum(
            by_member * tf.one_hot(self._member, self.network.n_members)[..., tf.newaxis], axis=1
        )

    def log_chances(self, out: tf.Tensor) -> tf.Tensor:
        """Of each cell's value, by `outputs`. The members that may know a mistake by heart have less say."""
        network = self.network
        stacked = tf.reshape(tf.transpose(out, [1, 0, 2]), [-1, out.shape[2]])
        stacked = network.distributions.log_chances(
            stacked, Target(*map(network.for_each_member, self.target))
        )
        by_member = tf.transpose(tf.reshape(stacked, [network.n_members, -1, network.n_input]), [1, 0, 2])
        return (self.held_out(by_member) + tf.reduce_mean(by_member, axis=1)) / 2

    def _passes(self, values: tf.Tensor, shown: tf.Tensor, n_passes: int) -> tf.Tensor:
        """Each member's rows go through it once for each pass. Few passes hide several columns each."""
        network = self.network
        n_columns, n_out = network.n_input, network.distributions.width
        n_passes = min(n_passes, n_columns)
        own_pass = np.arange(n_columns) % n_passes
        stays = (own_pass != np.arange(n_passes)[:, np.newaxis]).astype(np.float32)

        values = tf.reshape(tf.tile(values, [1, n_passes]), [-1, values.shape[1]])
        shown = tf.reshape(tf.tile(shown, [1, n_passes]) * stays.ravel(), [-1, n_columns])
        features = network.features.of_shown(values, shown)
        _, out = network.forward(
            tf.reshape(features, [network.n_members, -1, features.shape[1]]), self.weights
        )

        is_wanted = 1 - stays[:, network.distributions.column]  # each output, in the pass that hid its column
        out = tf.reduce_sum(tf.reshape(out, [-1, n_passes, n_out]) * is_wanted, axis=1)
        return network.calibrate(out, self.weights)

    @cached_property
    def _values(self) -> tf.Tensor:
        return self.network.features.of_values(self.scaled)

    @cached_property
    def _member(self) -> tf.Tensor:
        return tf.cast(fold_of(self.network.distributions.key(self.scaled), self.network.n_members), tf.int32)

    def total(self, log_chances: tf.Tensor) -> tf.Tensor:
        """Each cell's surprise. The rest of its row may explain a far value, but not one out of range."""
        log_other = tf.log(tf.maximum(1 - tf.exp(log_chances), MIN_CHANCE))
        surprise = self.log_shares - log_chances + log_other + self.far
        if not self.layout.n_numbers:
            return surprise
        low, high = (self._to_tail_scale(self._scale(end)) for end in (self.ranges.low, self.ranges.high))
        beyond = self._beside_labels(
            _far_surprise(self._reach(low, high)), tf.zeros_like(self._unknown_label)
        )
        return surprise + tf.sign(beyond) * tf.nn.relu(beyond - surprise)

    @cached_property
    def reach(self) -> tf.Tensor:
        """How far each number lies out in a tail, by the rate at which that thins; or a label's rarity."""
        if not self.layout.n_numbers:
            return self._unknown_label
        marginals = self.network.marginals
        by_value = (marginals.tail_start - marginals.origin) / marginals.deviation
        low, high = np.where(
            marginals.is_skewed, marginals.tail_start - np.log(marginals.deviation), by_value
        )
        return self._beside_labels(self._reach(low, high), self._unknown_label)

    @cached_property
    def far(self) -> tf.Tensor:
        """The surprise at that."""
        numbers, labels = self.layout.split(self.reach)
        return (
            self._beside_labels(_far_surprise(tf.nn.relu(numbers - NEAR_REACH)), labels)
            if self.layout.n_numbers
            else labels
        )

    @cached_property
    def _unknown_label(self) -> tf.Tensor:
        """For a label that the model does not know, how rare those were; and else 0."""
        _, labels = self.layout.split(self.scaled)
        _, log_shares = self.layout.split(self.log_shares)
        return -log_shares * tf.cast(tf.equal(labels, np.array(self.layout.sizes) - 1), tf.float32)

    def _reach(self, low: np.ndarray | tf.Tensor, high: np.ndarray | tf.Tensor) -> tf.Tensor:
        marginals = self.network.marginals
        low_scale, high_scale = marginals.tail_scale / np.where(marginals.is_skewed, 1, marginals.deviation)
        numbers, _ = self.layout.split(tf.where_v2(tf.is_nan(self.scaled), 0.0, self.scaled))
        known, _ = self.layout.split(self.known)
        place = self._to_tail_scale(numbers)
        return known * tf.nn.relu(tf.maximum(-(place - low) / low_scale, (place - high) / high_scale))

    def _scale(self, row: np.ndarray) -> tf.Tensor:
        return tf.constant(self.network.marginals.scale(row[: self.layout.n_numbers]))

    def _to_tail_scale(self, numbers: tf.Tensor) -> tf.Tensor:
        """A skewed column's tails are measured in logarithms."""
        is_skewed = self.network.marginals.is_skewed.astype(np.float32)
        numbers = tf.clip_by_value(numbers, -MAX_SCALED, MAX_SCALED)
        return numbers * (1 - is_skewed) + tf.log(tf.maximum(numbers, TINY)) * is_skewed

    def _beside_labels(self, numbers: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
        return tf.concat([numbers, labels], axis=1) if self.layout.sizes else numbers

    @cached_property
    def _routes(self) -> tuple[tf.Tensor, tf.Tensor]:
        """Indices that sort the rows into an equal batch for each member, padded with others; and back."""
        n_members, member = self.network.n_members, self._member
        is_own = tf.cast(tf.equal(member, np.arange(n_members, dtype=np.int32)[:, np.newaxis]), tf.int32)
        counts = tf.cumsum(is_own, axis=1)
        n_rows = tf.size(member)
        batch_size = tf.minimum((tf.reduce_max(counts) + ROW_BLOCK - 1) // ROW_BLOCK * ROW_BLOCK, n_rows)
        own_first = tf.cast(is_own * n_rows - tf.range(n_rows), tf.float32)
        to_members = tf.reshape(tf.nn.top_k(own_first, batch_size).indices, [-1])
        return to_members, member * batch_size + tf.reduce_sum(is_own * counts, axis=0) - 1


def _far_surprise(reach: tf.Tensor) -> tf.Tensor:
    return FAR_GAIN * tf.log(1 + reach / FAR_KNEE)
