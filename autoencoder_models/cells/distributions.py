"""What the cell network's outputs mean, as ops: a mixture for each number, a softmax for each category."""

from typing import NamedTuple

import numpy as np
import tensorflow.compat.v1 as tf

from ..training.columns import ColumnLayout
from .marginals import Marginals
from .mixture import N_PARAMETERS, Mixture, component_edges

SCALES = 2  # which part of the outputs they are
FLOOR = 1e-6  # no bin is less likely than this, times its share of its column
START_APART = 0.2  # components that start alike would stay alike
KEY_BITS = 38  # of a column's part in a row's key. The sum over all columns fits an int64
KEY_PRIME = 1_000_003


class Target(NamedTuple):
    """The cells whose likelihood is asked for."""

    lower: tf.Tensor  # the edges of each number's bin, on each component's scale
    upper: tf.Tensor
    share: tf.Tensor  # of that bin in its column
    one_hot: tf.Tensor  # of the categories


class Distributions:
    """The outputs are the components' weights, locations and scales, and then the labels' logits.

    Where all are 0, each cell has about its column's own distribution.
    """

    def __init__(self, marginals: Marginals, layout: ColumnLayout, n_components: int) -> None:
        self.marginals = marginals
        self.layout = layout
        self.n_components = n_components
        self.edges = component_edges(marginals, n_components)
        n_numbers = layout.n_numbers
        self.sizes = [n_components * n_numbers] * N_PARAMETERS + [sum(layout.sizes)]
        self.width = sum(self.sizes)

        # For each output: the column that it is about, and which of the four parts it lies in.
        of_numbers = np.tile(np.arange(n_numbers), N_PARAMETERS * n_components)
        self.column = np.concatenate([of_numbers, layout.source_column[n_numbers:]])
        self.part = np.repeat(np.arange(len(self.sizes)), self.sizes)
        locations = np.repeat([START_APART, 0, -START_APART][:n_components], n_numbers) * (n_components > 2)
        zeros = np.zeros_like(locations)
        self.start = np.concatenate(
            [zeros, locations, zeros, np.log(marginals.label_share)], dtype=np.float32
        )

    def bins(self, rows: tf.Tensor) -> tf.Tensor:
        """The bin of each number; the first, if it is missing."""
        numbers, _ = self.layout.split(rows)
        is_past = numbers[:, tf.newaxis] > self.marginals.scale(self.marginals.edges)
        return tf.reduce_sum(tf.cast(is_past, tf.int32), axis=1)

    def key(self, rows: tf.Tensor) -> tf.Tensor:
        """A hash of each row, which rows with the same bins and labels share."""
        _, labels = self.layout.split(tf.where_v2(tf.is_nan(rows), 0.0, rows))
        indices = tf.cast(tf.concat([self.bins(rows), tf.cast(labels, tf.int32)], axis=1), tf.int64)
        # NumPy keeps this generator's numbers the same in all its releases.
        factors = np.random.RandomState(0).randint(2**KEY_BITS, size=rows.shape[1], dtype=np.int64)
        return tf.reduce_sum(indices * factors, axis=1)

    def target(self, rows: tf.Tensor) -> Target:
        """What `log_chances` must know of these rows."""
        n_numbers, n_components, n_edges = self.edges.shape
        bins = self.bins(rows)
        first_edge = np.arange(n_numbers * n_components, dtype=np.int32).reshape(n_numbers, n_components).T
        lower = bins[:, tf.newaxis] + first_edge * n_edges
        edges = tf.constant(self.edges.ravel())
        first_bin = np.arange(n_numbers, dtype=np.int32) * (n_edges - 1)
        share = tf.gather(self.marginals.share.ravel().astype(np.float32), bins + first_bin)
        _, one_hot = self.layout.split(self.layout.one_hot(rows))
        return Target(tf.gather(edges, lower), tf.gather(edges, lower + 1), share, one_hot)

    def split(self, out: tf.Tensor) -> list[tf.Tensor]:
        """The four parts of the outputs."""
        return tf.split(out + self.start, self.sizes, axis=-1)

    def log_chances(self, out: tf.Tensor, target: Target) -> tf.Tensor:
        """For each cell, the logarithm of the chance of its bin or its label."""
        *parameters, logits = self.split(out)
        parts = []
        if self.layout.n_numbers:
            shape = [-1, self.n_components, self.layout.n_numbers]
            mixture = Mixture.from_outputs(*(tf.reshape(each, shape) for each in parameters))
            parts.append(tf.log(mixture.chance_between(target.lower, target.upper) + FLOOR * target.share))
        if self.layout.sizes:
            parts.append(self.layout.sum_by_category(self.layout.log_softmax(logits) * target.one_hot))
        return tf.concat(parts, axis=1)

    def log_shares(self, target: Target) -> tf.Tensor:
        """The same by each column's own distribution, whatever the rest of the row holds."""
        parts = [tf.log(target.share)] if self.layout.n_numbers else []
        if self.layout.sizes:
            parts.append(self.layout.sum_by_category(target.one_hot * np.log(self.marginals.label_share)))
        return tf.concat(parts, axis=1)


def fold_of(key: tf.Tensor, n_folds: int) -> tf.Tensor:
    """The fold that a row with this key belongs to."""
    return key % KEY_PRIME % n_folds
