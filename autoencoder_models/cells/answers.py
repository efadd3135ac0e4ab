"""From the cell network's outputs to values in the user's units, as ops: the likely one, and quantiles."""

from functools import cached_property

import numpy as np
import tensorflow.compat.v1 as tf

from .distributions import FLOOR, Distributions
from .marginals import TINY
from .mixture import Mixture
from .subset import Subset

DEFAULT_LEVEL = 0.9
INDEPENDENCE = 0.1  # of the members' errors: at 1 their chances would be multiplied, and at 0 only averaged


class Answers:
    """The geometric mean of some members' distributions, for the cells that are wanted.

    out: calibrated outputs, as (members, rows, outputs).
    is_wanted: which cells. The results are float64 rows, in which the other cells mean nothing.
    is_whole: for each column, whether it holds whole numbers alone.
    """

    def __init__(
        self, distributions: Distributions, out: tf.Tensor, is_wanted: tf.Tensor, is_whole: np.ndarray
    ) -> None:
        self.distributions = distributions
        self.layout = distributions.layout
        self.marginals = distributions.marginals
        self.n_members = int(out.shape[0])
        self.is_whole = is_whole
        *self.parameters, self.logits = distributions.split(out)
        self.blank = tf.zeros_like(is_wanted, tf.float64) + np.nan
        if n_numbers := self.layout.n_numbers:
            self.cells = Subset(tf.reshape(is_wanted[:, :n_numbers], [-1]))
            self.row = self.cells.indices // n_numbers
            self.column = self.cells.indices - self.row * n_numbers

    def likely(self) -> tf.Tensor:
        """The one value that is likelier than not, or else the mean, moved to the nearest possible value."""
        labels = self._best_labels(self._label_chances) if self.layout.sizes else None
        if not self.layout.n_numbers:
            return labels
        return self._as_rows(self._likely_numbers, labels)

    def interval(self, level: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Where a number lies with this chance. A category has no interval."""
        if not self.layout.n_numbers:
            return self.blank, self.blank
        _, no_labels = self.layout.split(self.blank)
        tail = (1 - level) / 2 + tf.zeros_like(self.column, tf.float64)
        low = tf.minimum(self._interval_end(tail, inwards=1), self._likely_numbers)
        high = tf.maximum(self._interval_end(1 - tail, inwards=-1), self._likely_numbers)
        return self._as_rows(low, no_labels), self._as_rows(high, no_labels)

    def draw(self, uniform: tf.Tensor) -> tf.Tensor:
        """A random value of each cell, from random numbers between 0 and 1 in the rows' one-hot form."""
        for_numbers, for_labels = self.layout.split(uniform)
        # Of waiting times whose rates are the labels' chances, each is the shortest with just its chance.
        labels = self._best_labels(self._label_chances / -tf.log(for_labels)) if self.layout.sizes else None
        if not self.layout.n_numbers:
            return labels
        chosen, _, value = self._quantile(self.cells.take(tf.reshape(for_numbers, [-1])))
        return self._as_rows(self._inside(chosen, value), labels)

    # Numbers, one wanted cell after the other

    @cached_property
    def _chances(self) -> tf.Tensor:
        """Of each of its column's bins."""
        n_numbers, n_components = self.layout.n_numbers, self.distributions.n_components
        first = self.row * (n_components * n_numbers) + self.column
        places = (
            first[:, tf.newaxis, tf.newaxis] + np.arange(n_components, dtype=np.int32)[:, None] * n_numbers
        )
        mixture = Mixture.from_outputs(
            *(tf.gather(tf.reshape(each, [self.n_members, -1]), places, axis=1) for each in self.parameters)
        )
        below = mixture.chance_below(self._of_column(self.distributions.edges))
        # Each member is calibrated by itself, so their plain mean would count their disagreement twice.
        shares = self._of_column(self.marginals.share.astype(np.float32))
        logs = tf.log(tf.nn.relu(below[..., 1:] - below[..., :-1]) + FLOOR * shares + TINY)
        chances = tf.exp(tf.reduce_mean(logs, axis=0) * self.n_members**INDEPENDENCE) * tf.sign(shares)
        return chances / tf.reduce_sum(chances, axis=1, keepdims=True)

    @cached_property
    def _cumulative(self) -> tf.Tensor:
        """The chance that a value lies below each edge of those bins."""
        below = tf.cumsum(tf.pad(tf.cast(self._chances, tf.float64), [(0, 0), (1, 0)]), axis=1)
        return below / below[:, -1:]

    @cached_property
    def _likely_numbers(self) -> tf.Tensor:
        marginals = self.marginals
        scaled_mean = tf.reduce_sum(
            self._chances * self._of_column(marginals.scale(marginals.mean).T), axis=1
        )
        mean_bin = _count(self._of_column(marginals.scale(marginals.edges).T) < scaled_mean[:, tf.newaxis])
        mean = tf.cast(scaled_mean, tf.float64) * self._of_column(marginals.deviation)
        mean += self._of_column(marginals.origin)

        top_bin = tf.argmax(self._chances, axis=1, output_type=tf.int32)
        is_sure = (tf.reduce_max(self._chances, axis=1) > 0.5) & self._is_one_value(top_bin)
        return self._inside(mean_bin + tf.cast(is_sure, tf.int32) * (top_bin - mean_bin), mean)

    def _is_one_value(self, chosen: tf.Tensor) -> tf.Tensor:
        return self._of_bin(self.marginals.high - self.marginals.low, chosen) <= 0

    def _quantile(self, level: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """Its bin, how far through that it lies, and its value, if values are evenly spread there."""
        chosen = _count(self._cumulative[:, 1:-1] < level[:, tf.newaxis])
        start = tf.range(tf.size(chosen)) * self._cumulative.shape[1] + chosen
        before, after = (tf.gather(tf.reshape(self._cumulative, [-1]), start + step) for step in (0, 1))
        way = (level - before) / tf.maximum(after - before, TINY)
        low, high = self._of_bin(self.marginals.low, chosen), self._of_bin(self.marginals.high, chosen)
        spare = self._is_whole / 2  # a whole number stands for all that round to it
        return chosen, way, low - spare + way * (high - low + 2 * spare)

    def _interval_end(self, level: tf.Tensor, inwards: int) -> tf.Tensor:
        """A value that many cells share is inside if most of its chance is. Or all would be too wide."""
        chosen, way, value = self._quantile(level)
        is_outside = self._is_one_value(chosen) & (inwards * (way - 0.5) > 0)
        chosen += inwards * tf.cast(is_outside, tf.int32)
        chosen = tf.minimum(tf.maximum(chosen, 0), self.marginals.low.shape[1] - 1)
        return self._inside(chosen, value + inwards * self._is_whole / 2)

    def _inside(self, chosen: tf.Tensor, values: tf.Tensor) -> tf.Tensor:
        """The nearest values that these bins can hold."""
        values = self._is_whole * tf.round(values) + (1 - self._is_whole) * values
        low, high = self._of_bin(self.marginals.low, chosen), self._of_bin(self.marginals.high, chosen)
        return tf.minimum(tf.maximum(values, low), high)

    @cached_property
    def _is_whole(self) -> tf.Tensor:
        return self._of_column(self.is_whole.astype(np.float64))

    def _of_column(self, by_column: np.ndarray) -> tf.Tensor:
        return tf.gather(by_column, self.column)

    def _of_bin(self, by_bin: np.ndarray, chosen: tf.Tensor) -> tf.Tensor:
        return tf.gather(by_bin.ravel(), self.column * by_bin.shape[1] + chosen)

    def _as_rows(self, values: tf.Tensor, labels: tf.Tensor | None) -> tf.Tensor:
        blank, _ = self.layout.split(self.blank)
        numbers = tf.reshape(self.cells.put(values, tf.reshape(blank, [-1])), [-1, self.layout.n_numbers])
        return tf.concat([numbers, labels], axis=1) if self.layout.sizes else numbers

    # Categories

    @cached_property
    def _label_chances(self) -> tf.Tensor:
        n_labels = sum(self.layout.sizes)
        chances = tf.exp(self.layout.log_softmax(tf.reshape(self.logits, [-1, n_labels])))
        return tf.cast(
            tf.reduce_mean(tf.reshape(chances, [self.n_members, -1, n_labels]), axis=0), tf.float64
        )

    def _best_labels(self, scores: tf.Tensor) -> tf.Tensor:
        return tf.cast(self.layout.best_labels(scores), tf.float64)


def _count(is_true: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(tf.cast(is_true, tf.int32), axis=1)
