"""Rows that have missing values and categories, as ops: to one-hot columns, and back through a softmax."""

from collections.abc import Sequence

import numpy as np
import tensorflow.compat.v1 as tf

from .session import Session, start_tensorflow

MAX_LOGIT = 30.0  # e to this power, and to minus it, are safe in float32


def known(rows: tf.Tensor) -> tf.Tensor:
    """1 for each cell that has a value, and 0 for a missing one."""
    return tf.cast(tf.equal(rows, rows), tf.float32)  # NaN equals nothing


class ColumnLayout:
    """A row holds numbers, then each category's label as an index, with NaN for a missing value.

    Its one-hot form has a column for each label. A category's last label stands for any unknown one.
    """

    def __init__(self, n_columns: int, category_sizes: Sequence[int]) -> None:
        self.sizes = list(category_sizes)
        self.n_numbers = n_columns - len(self.sizes)
        self.width = self.n_numbers + sum(self.sizes)
        # For each one-hot column: the column that it comes from, and whether that holds numbers.
        self.source_column = np.repeat(np.arange(n_columns), [1] * self.n_numbers + self.sizes)
        self.is_number = self.source_column < self.n_numbers
        category = self.source_column[self.n_numbers :] - self.n_numbers
        self._label = np.array([label for size in self.sizes for label in range(size)], np.float32)
        self._membership = np.eye(len(self.sizes), dtype=np.float32)[category]  # (labels, categories)

    def split(self, rows: tf.Tensor) -> list[tf.Tensor]:
        """The numbers and the categories, of rows in either form."""
        return tf.split(rows, [self.n_numbers, rows.shape[1] - self.n_numbers], axis=1)

    def one_hot(self, rows: tf.Tensor, has_missing: bool = True) -> tf.Tensor:
        """The one-hot form, with zeros for each missing value."""
        if has_missing:
            no_label = np.where(np.arange(rows.shape[1]) < self.n_numbers, 0, -1)
            rows = tf.where_v2(tf.is_nan(rows), tf.constant(no_label, rows.dtype), rows)
        if not self.sizes:
            return rows
        numbers, labels = self.split(rows)
        is_label = tf.equal(self._for_each_label(labels), self._label)
        return tf.concat([numbers, tf.cast(is_label, rows.dtype)], axis=1)

    def one_hot_array(self, rows: np.ndarray) -> np.ndarray:
        """The one-hot form of an array. A missing value stays NaN."""
        if not self.sizes:
            return rows
        start_tensorflow()
        with Session(tf.Graph(), n_weights=0) as session:
            x = tf.placeholder(tf.float32, rows.shape)
            encoded = session.run(self.one_hot(x), {x: rows})
        return np.where(np.isnan(rows)[:, self.source_column], np.nan, encoded)

    def from_one_hot(self, encoded: tf.Tensor) -> tf.Tensor:
        """The way back: each category's likeliest known label."""
        if not self.sizes:
            return encoded
        numbers, per_label = self.split(encoded)
        return tf.concat([numbers, tf.cast(self.best_labels(per_label), encoded.dtype)], axis=1)

    def best_labels(self, per_label: tf.Tensor) -> tf.Tensor:
        """For each category, the index of the known label with the highest value."""
        categories = tf.split(per_label, self.sizes, axis=1)
        return tf.stack([tf.argmax(values[:, :-1], axis=1) for values in categories], axis=1)

    def expand(self, per_column: tf.Tensor) -> tf.Tensor:
        """Each column's value, in all of its one-hot columns."""
        if not self.sizes:
            return per_column
        numbers, categories = self.split(per_column)
        return tf.concat([numbers, self._for_each_label(categories)], axis=1)

    def sum_by_column(self, encoded: tf.Tensor) -> tf.Tensor:
        """For each column, the sum over its one-hot columns."""
        numbers, per_label = self.split(encoded)
        return tf.concat([numbers, self.sum_by_category(per_label)], axis=1)

    def sum_by_category(self, per_label: tf.Tensor) -> tf.Tensor:
        """For each category, the sum over its labels."""
        return tf.matmul(per_label, self._membership)

    def sigmoid(self, out: tf.Tensor) -> tf.Tensor:
        """A last layer's output, with a sigmoid on its numbers."""
        numbers, logits = self.split(out)
        return tf.concat([tf.sigmoid(numbers), logits], axis=1)

    def softmax(self, out: tf.Tensor) -> tf.Tensor:
        """A last layer's output, with probabilities in place of the categories' logits."""
        if not self.sizes:
            return out
        numbers, logits = self.split(out)
        return tf.concat([numbers, tf.exp(self.log_softmax(logits))], axis=1)

    def costs(self, out: tf.Tensor, target: tf.Tensor) -> tf.Tensor:
        """For each column: half the squared error of a number, or the cross-entropy of a category."""
        if not self.sizes:
            return 0.5 * tf.square(out - target)
        numbers, logits = self.split(out)
        true_numbers, is_label = self.split(target)
        cross_entropies = -self.sum_by_category(self.log_softmax(logits) * is_label)
        return tf.concat([0.5 * tf.square(numbers - true_numbers), cross_entropies], axis=1)

    def _for_each_label(self, per_category: tf.Tensor) -> tf.Tensor:
        return tf.matmul(per_category, self._membership.T)

    def log_softmax(self, logits: tf.Tensor) -> tf.Tensor:
        """Within each category. Two products do all of them at once, whatever their sizes."""
        logits = tf.clip_by_value(logits, -MAX_LOGIT, MAX_LOGIT)
        totals = self.sum_by_category(tf.exp(logits))
        return logits - self._for_each_label(tf.log(totals))
