"""The detector."""

import pickle

import numpy as np
import oracle
import pandas as pd
import pytest
import zoo
from numpy.testing import assert_allclose, assert_array_equal
from samples import LEARNED, animals, curved, with_missing
from sklearn.datasets import load_wine
from sklearn.metrics import roc_auc_score

from autoencoder_models import AutoencoderDetector, load_model
from autoencoder_models.tasks.detect import network as multinoise
from autoencoder_models.training import columns


@pytest.fixture(scope="module")
def detector():
    """Fitted on a table with 20 odd rows at its start: each column is plausible, their combination is not."""
    X = curved(620)
    X[:20] = np.random.default_rng(0).permuted(X, axis=0)[:20]
    return AutoencoderDetector(0.1, random_state=0).fit(X), X


def test_detector_finds_odd_rows_in_its_own_table(detector):
    model, X = detector
    assert roc_auc_score(np.arange(620) < 20, -model.score_samples(X)) > 0.85
    assert np.mean(model.predict(X) == -1) == pytest.approx(0.1, abs=0.005)
    assert 0.03 < np.mean(model.predict(curved(2000, seed=1)) == -1) < 0.2


def test_a_score_depends_on_its_own_row_alone(detector, tmp_path):
    model, X = detector
    scores = model.score_samples(X)
    assert_allclose(model.score_samples(X[::-1])[::-1], scores, rtol=1e-6)
    assert_allclose([model.score_samples(X[[row]])[0] for row in range(99)], scores[:99], rtol=1e-6)
    model.save(tmp_path / "model.npz")
    for copy in (
        pickle.loads(pickle.dumps(model)),
        load_model(tmp_path / "model.npz"),
    ):
        assert_array_equal(copy.decision_function(X), model.decision_function(X))


def test_the_column_at_fault_has_the_largest_share(detector):
    model, X = detector
    spoiled = X[100:108] + 8 * np.diag(X.std(axis=0))
    shares = model.column_shares(spoiled)
    assert_allclose(shares.sum(axis=1), 1)
    assert shares.argmax(axis=1).tolist() == list(range(8))
    assert np.isfinite(model.score_samples(np.full((1, 8), 1e33))).all()


def test_novelty_takes_its_threshold_from_rows_it_did_not_learn():
    X = np.random.default_rng(0).normal(size=(1100, 30))
    model = AutoencoderDetector(0.1, novelty=True, epochs=150, random_state=0).fit(pd.DataFrame(X[:100]))
    assert 0.02 < np.mean(model.predict(X[100:]) == -1) < 0.2
    assert not hasattr(model, "fit_predict")


def test_there_is_one_threshold(command, rows):
    model = AutoencoderDetector(epochs=2).fit(rows)
    model.offset_ = np.median(model.score_samples(rows))
    model.save("model.npz")
    np.save("rows.npy", rows)
    assert "32 of 64 rows" in command("autoencoder score model.npz rows.npy -o scores.csv")
    assert_array_equal(pd.read_csv("scores.csv")["outlier"], load_model("model.npz").predict(rows) == -1)


@pytest.mark.parametrize(
    ("kind", "most"), [("uniform", 0), ("normal", 0.02), ("lognormal", 0.02), ("zeros", 0.02)]
)
def test_a_table_without_outliers_has_next_to_none_flagged(kind, most):
    rng = np.random.default_rng(0)
    X = getattr(rng, kind, rng.lognormal)(size=(400, 5))
    if kind == "zeros":
        X *= rng.random(X.shape) < 0.4
    detector = AutoencoderDetector(epochs=60, random_state=0)
    assert np.mean(detector.fit_predict(pd.DataFrame(X).add_prefix("c")) == -1) <= most


def test_one_extreme_value_does_not_blind_the_detector():
    X = load_wine().data
    X[[3, 40, 77, 120, 160], 0], X[99, 0] = 25, 999
    flagged = np.flatnonzero(AutoencoderDetector(random_state=0).fit_predict(X) == -1)
    assert {3, 40, 77, 99, 120, 160} <= set(flagged) and len(flagged) < 12


@pytest.mark.parametrize("n_flags", [62, 63])
def test_one_more_column_does_not_hide_a_small_one(n_flags):
    rng = np.random.default_rng(0)
    X = np.c_[rng.integers(2, size=(300, n_flags)), rng.normal(0.02, 0.002, 300)]
    X[:5, -1] = 0.2
    assert (AutoencoderDetector(epochs=30, random_state=0).fit_predict(X)[:5] == -1).all()


@pytest.fixture(scope="module")
def animal_detector():
    return AutoencoderDetector(random_state=0).fit(with_missing(animals(600), 0.05))


def test_a_missing_value_is_no_outlier_but_a_wrong_or_new_label_is(animal_detector):
    X = animals(300, seed=5)
    assert np.mean(animal_detector.predict(with_missing(X)) == -1) <= 0.03
    empty = X[:1].mask(np.tile(X.columns.isin(LEARNED), (1, 1)))
    assert animal_detector.score_samples(empty) == 0

    odd = X.astype({"kind": object})
    odd.iloc[:10, 1] = np.where(X["kind"][:10] == "dog", "=bird", "dog")
    odd.iloc[10:15, 1] = "fish"
    assert roc_auc_score(np.arange(300) < 15, -animal_detector.score_samples(odd)) > 0.98
    shares = animal_detector.column_shares(odd)
    assert shares.index.equals(X.index) and (shares[:15].idxmax(axis=1) == "kind").all()
    assert (animal_detector.reconstruct(odd)["kind"][10:15] != "fish").all()


def test_the_detectors_errors(cells):
    model = multinoise.MultiNoiseAutoencoder(
        3, [8, 2], [0.3, 1, 2], skip=True, category_sizes=[3], has_missing=True, noise=0.5
    )
    expected = oracle.multinoise_errors(zoo.randomise(model), cells, 0.5, model.levels)
    with model.graph.as_default():
        known = columns.known(model.x)
        errors = model.errors(model.layout.one_hot(model.x), known, model.weights) * known
    assert_allclose(model.sess.run(errors, {model.x: cells}), expected, rtol=1e-4, atol=1e-5)
