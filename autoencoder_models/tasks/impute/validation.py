"""The imputer, tried on rows that one of its members has not trained on."""

from typing import NamedTuple

import numpy as np
import tensorflow.compat.v1 as tf

from ...cells.answers import DEFAULT_LEVEL, Answers
from ...cells.distributions import fold_of
from ...cells.network import CellAutoencoder
from ...schema.rows import RowSchema
from ...support.rows import chunks
from ...training import columns
from ...training.session import Feed

MASKS = 5  # a fifth of the cells is masked at a time
MAX_CELLS = 200_000


class Trial(NamedTuple):
    """The rows, and what was said of each cell while it was masked."""

    truth: np.ndarray
    likely: np.ndarray
    low: np.ndarray
    high: np.ndarray


def try_on_unseen_rows(network: CellAutoencoder, schema: RowSchema, rows: np.ndarray) -> Trial | None:
    """Each row is filled by that member alone, which does a little worse than all together."""
    with network.adding_ops():
        given = tf.placeholder(tf.float64, [None, network.n_input])
        member = tf.placeholder(tf.int32, [])
        scaled = network.scale(given)
        fold = fold_of(network.distributions.key(scaled), network.n_folds)
        out = network.predict(scaled, columns.known(scaled), network.weights_of(member))
        answers = Answers(network.distributions, out, tf.is_nan(given), schema.measured_ranges.whole)
        wanted = [answers.likely(), *answers.interval(tf.constant(DEFAULT_LEVEL, tf.float64))]

    rng = np.random.default_rng(0)
    rows = rng.permutation(rows)[: max(1, MAX_CELLS // network.n_input)]
    folds = network.sess.run(fold, {given: rows})
    trials = []
    for index in range(network.n_members):
        own = rows[folds == index]
        for part in chunks(len(own), network.widest):
            truth = own[part]
            masks = rng.integers(MASKS, size=truth.shape)
            results = np.empty((len(wanted), *truth.shape))
            for is_masked in masks == np.arange(MASKS).reshape(-1, 1, 1):
                feed: Feed = {given: np.where(is_masked, np.nan, truth), member: index}
                results[:, is_masked] = np.array(network.sess.run(wanted, feed))[:, is_masked]
            trials.append([truth, *results])
    return Trial(*map(np.concatenate, zip(*trials, strict=True))) if trials else None
