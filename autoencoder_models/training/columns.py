"""Rows that have gaps and categories, as ops: to one-hot columns, and back through a softmax."""

from abc import abstractmethod
from collections.abc import Callable, Sequence

import numpy as np
import tensorflow.compat.v1 as tf

from ..support.rows import Rows, has_missing
from .dense import Model
from .graph import Weights

Rebuilt = tuple[tf.Tensor, tf.Tensor]  # code, wide rows
LARGEST_LOGIT = 30.0  # e to this power, and to minus it, are safe in float32
REFILLS = 5


class ColumnLayout:
    """A row holds numbers, then each category's label as a whole number, with NaN for a gap.

    In a wide row each category is spread over a column for each of its labels. Its last stands for any other.
    """

    def __init__(self, n_columns: int, category_sizes: Sequence[int]) -> None:
        self.sizes = list(category_sizes)
        self.n_numbers = n_columns - len(self.sizes)
        self.width = self.n_numbers + sum(self.sizes)
        self.owners = np.repeat(
            np.arange(n_columns), [1] * self.n_numbers + self.sizes
        )  # of a wide row's columns
        self._category = self.owners[self.n_numbers :] - self.n_numbers
        self._label = np.array([label for size in self.sizes for label in range(size)], np.float32)
        self._membership = np.eye(len(self.sizes), dtype=np.float32)[self._category]

    def split(self, rows: tf.Tensor) -> list[tf.Tensor]:
        """The numbers and the categories, of rows or of wide rows."""
        return tf.split(rows, [self.n_numbers, rows.shape[1] - self.n_numbers], axis=1)

    @staticmethod
    def known(rows: tf.Tensor) -> tf.Tensor:
        """1 for each cell that has a value, and 0 for a gap."""
        return tf.cast(tf.equal(rows, rows), rows.dtype)  # NaN equals nothing

    def wide(self, rows: tf.Tensor, may_have_gaps: bool = True) -> tf.Tensor:
        """One-hot categories, and zeros for each gap."""
        if may_have_gaps:
            no_label = np.where(np.arange(rows.shape[1]) < self.n_numbers, 0, -1)
            rows = tf.where_v2(tf.equal(rows, rows), rows, tf.constant(no_label, rows.dtype))
        if not self.sizes:
            return rows
        numbers, labels = self.split(rows)
        one_hot = tf.equal(self._for_each_label(labels), self._label)
        return tf.concat([numbers, tf.cast(one_hot, rows.dtype)], axis=1)

    def spread(self, per_column: tf.Tensor) -> tf.Tensor:
        """Each column's value, in all of its wide columns."""
        if not self.sizes:
            return per_column
        numbers, categories = self.split(per_column)
        return tf.concat([numbers, self._for_each_label(categories)], axis=1)

    def _for_each_label(self, per_category: tf.Tensor) -> tf.Tensor:
        return tf.matmul(per_category, self._membership.T)

    def log_softmax(self, logits: tf.Tensor) -> tf.Tensor:
        """Within each category. Two products do all of them at once, whatever their sizes."""
        logits = tf.clip_by_value(logits, -LARGEST_LOGIT, LARGEST_LOGIT)
        totals = tf.matmul(tf.exp(logits), self._membership)
        return logits - self._for_each_label(tf.log(totals))

    def activated(self, out: tf.Tensor) -> tf.Tensor:
        """A last layer's output, with probabilities in place of the categories' logits."""
        if not self.sizes:
            return out
        numbers, logits = self.split(out)
        return tf.concat([numbers, tf.exp(self.log_softmax(logits))], axis=1)

    def cross_entropies(self, logits: tf.Tensor, one_hot: tf.Tensor) -> tf.Tensor:
        """For each category, −log of the probability of its label."""
        return -tf.matmul(self.log_softmax(logits) * one_hot, self._membership)

    def costs(self, out: tf.Tensor, wide: tf.Tensor) -> tf.Tensor:
        """For each column: half the squared error of a number, or the cross-entropy of a category."""
        if not self.sizes:
            return 0.5 * tf.square(out - wide)
        (numbers, logits), (true_numbers, one_hot) = self.split(out), self.split(wide)
        return tf.concat(
            [0.5 * tf.square(numbers - true_numbers), self.cross_entropies(logits, one_hot)], axis=1
        )

    def summed(self, wide: tf.Tensor) -> tf.Tensor:
        """For each column, the sum over its wide columns."""
        if not self.sizes:
            return wide
        numbers, per_label = self.split(wide)
        return tf.concat([numbers, tf.matmul(per_label, tf.cast(self._membership, wide.dtype))], axis=1)

    def narrow(self, wide: tf.Tensor) -> tf.Tensor:
        """The way back from wide rows: each category's likeliest label, of those that have a name."""
        if not self.sizes:
            return wide
        numbers, *categories = tf.split(wide, [self.n_numbers, *self.sizes], axis=1)
        labels = tf.stack([tf.argmax(chances[:, :-1], axis=1) for chances in categories], axis=1)
        return tf.concat([numbers, tf.cast(labels, wide.dtype)], axis=1)


def refilled(rebuild: Callable[[tf.Tensor], Rebuilt], wide: tf.Tensor, known: tf.Tensor | None) -> Rebuilt:
    """Rebuild rows again and again, with the last answer in their gaps, so that these mislead no more."""
    if known is not None:
        n_rounds = REFILLS * tf.cast(tf.reduce_min(known) < 1, tf.int32)

        def refill(done: tf.Tensor, rows: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            _, out = rebuild(rows)
            return done + 1, known * rows + (1 - known) * out

        _, wide = tf.while_loop(lambda done, _: done < n_rounds, refill, (0, wide))
    return rebuild(wide)


class CellModel(Model):
    """A network that takes rows as `ColumnLayout` describes them, and gives wide rows."""

    cells: ColumnLayout

    @abstractmethod
    def restore(self, wide: tf.Tensor, known: tf.Tensor | None, weights: Weights) -> Rebuilt:
        """Code and reconstruction of wide rows. `known` has a 0 for each gap, or is None if there is none."""

    def input_values(self, rows: Rows, chunk: slice) -> np.ndarray:
        """These rows as float32, with their gaps."""
        values = rows[chunk]
        has_missing(values, chunk.start)
        return np.asarray(values, np.float32)

    training_values = input_values
