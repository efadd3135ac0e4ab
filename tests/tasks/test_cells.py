"""The network of cell distributions."""

import numpy as np
import oracle
import pytest
import tensorflow.compat.v1 as tf
import zoo
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logit

from autoencoder_models.cells.answers import Answers
from autoencoder_models.cells.marginals import Marginals
from autoencoder_models.cells.network import CellAutoencoder
from autoencoder_models.schema.statistics import Statistics
from autoencoder_models.training.trainer import Trainer

RNG = np.random.default_rng(0)
ROWS = np.c_[RNG.normal(size=200), RNG.lognormal(size=200), RNG.integers(3, size=200)]


def marginals_of(rows, category_sizes):
    ranges = Statistics.of(rows, rows.shape[1] - len(category_sizes), False).ranges
    return Marginals.of(rows.clip(ranges.low, ranges.high), category_sizes, ranges)


def new_network(n_members=2, n_components=3):
    sizes = {"n_hidden": 6, "n_blocks": 2, "n_members": n_members, "n_folds": 2, "n_ramps": 4}
    return CellAutoencoder(marginals_of(ROWS, [4]), [4], n_components=n_components, seed=0, **sizes)


@pytest.mark.parametrize("seed", range(12))
def test_bins_hold_all_values_in_order_and_a_common_value_has_its_own(seed):
    rng = np.random.default_rng(seed)
    n_rows = rng.choice([40, 500, 5000])
    values = rng.choice([rng.normal, rng.lognormal, rng.uniform])(size=n_rows).round(rng.integers(1, 5))
    values[rng.random(n_rows) < 0.4] = common = values[0] * rng.integers(2)
    marginals = marginals_of(values[:, np.newaxis], [])
    values = values.clip(marginals.low.min(), marginals.high.max())
    bins = np.searchsorted(marginals.edges[0], values)
    assert (marginals.low[0, bins] <= values).all() and (values <= marginals.high[0, bins]).all()
    assert_allclose(np.bincount(bins) / n_rows, marginals.share[0])
    assert marginals.column_mean == pytest.approx(values.mean())
    assert set(values[bins == bins[values == common][0]]) == {common}


def test_chances_means_and_quantiles_match_the_oracle():
    network = new_network(n_members=1)
    marginals, distributions, weights = network.marginals, network.distributions, zoo.randomise(network)
    assert marginals.is_skewed.tolist() == [False, True]
    with network.adding_ops():
        shown = tf.ones_like(network.x)
        features = network.features.of_shown(network.features.of_values(network.x), shown)
        out = network.predict(network.x, shown, network.weights)
        answers = Answers(distributions, out, shown > 0, np.zeros(3, bool))
        log_chances = distributions.log_chances(out[0], distributions.target(network.x))
        wanted = [features, log_chances, answers.likely(), answers.interval(tf.constant(0.8, tf.float64))[1]]
    rows = ROWS[:20]
    features, log_chances, likely, high = network.sess.run(
        wanted, {network.x: network.scaler.transform(rows)}
    )

    out = oracle.cell_outputs(weights, features.astype(np.float64), 1)[0]
    for column in range(2):
        edges, share, means = marginals.edges[column], marginals.share[column], marginals.mean[column]
        edges, share, means = edges[np.isfinite(edges)], share[share > 0], means[share > 0]
        by_rank = logit(np.cumsum(share)[:-1])
        by_value = (edges - share @ means) / marginals.deviation[column] * np.pi / 3**0.5
        by_log = np.log(edges) - share @ np.log(means) if column else None
        third = (
            by_log / np.cov(np.log(means), aweights=share, ddof=0) ** 0.5 * np.pi / 3**0.5
            if column
            else by_rank
        )
        all_edges = np.pad([by_rank, by_value, third], [(0, 0), (1, 1)], constant_values=(-np.inf, np.inf))
        for row in range(20):
            parameters = out[row, :18].reshape(3, 3, 2)[..., column] * weights["gain"][:3, [column]]
            parameters += [[0, 0, 0], [0.2, 0, -0.2], [weights["widening"][0, column]] * 3]
            chances = oracle.bin_chances(parameters, all_edges)
            own = np.searchsorted(edges, rows[row, column])
            assert log_chances[row, column] == pytest.approx(
                np.log(chances[own] + 1e-6 * share[own]), abs=1e-3
            )
            top = np.searchsorted(np.cumsum(chances), 0.9)
            assert marginals.high[column, top - 1] <= high[row, column] <= marginals.high[column, top]
            mean_bin = np.searchsorted(edges, mean := chances @ means)
            nearest = mean.clip(marginals.low[column, mean_bin], marginals.high[column, mean_bin])
            assert likely[row, column] == pytest.approx(nearest, abs=1e-3)
    labels = oracle.softmax(out[:, 18:] * weights["gain"][3, 2] + np.log(marginals.label_share))
    assert_allclose(log_chances[:, 2], np.log(labels[np.arange(20), rows[:, 2].astype(int)]), atol=1e-4)
    assert_array_equal(likely[:, 2], labels[:, :-1].argmax(axis=1))


def test_untrained_each_cell_has_its_columns_own_distribution():
    network = new_network(n_components=1)
    with network.adding_ops():
        target = network.distributions.target(network.x)
        out = network.predict(network.x, tf.ones_like(network.x), network.weights)
        wanted = [network.distributions.log_chances(out[0], target), network.distributions.log_shares(target)]
    assert_allclose(*network.sess.run(wanted, {network.x: network.scaler.transform(ROWS)}), atol=1e-4)


def test_a_members_own_fold_trains_the_calibration_and_not_the_member():
    network = new_network()
    before = zoo.randomise(network)
    Trainer(network).train_on(np.c_[network.scaler.transform(ROWS), np.zeros(200)][np.newaxis])
    after = zoo.weights(network)
    for name in ("w1", "w_out", "b_out"):
        assert_array_equal(after[name][0], before[name][0])
        assert not np.array_equal(after[name][1], before[name][1])
    assert not np.array_equal(after["gain"], before["gain"])


def test_a_row_that_is_common_is_in_every_fold():
    network = new_network()
    folds = network.batches(network.scaler.transform(ROWS[[0] * 50 + [1] * 50]), 10).X[:, -1]
    assert set(folds[:50]) == set(folds[50:]) == {0, 1}
