import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_breast_cancer, load_digits, load_iris, load_wine
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from autoencoder_models import AutoencoderDetector, AutoencoderImputer, AutoencoderTransformer, load_model
from autoencoder_models.schema import deciding
from autoencoder_models.schema.base import Overrides
from autoencoder_models.training.run import Monitor


def curved(n_rows, seed=0):
    """Rows near a bent sheet in eight columns of different units."""
    rng = np.random.default_rng(seed)
    bends = np.random.default_rng(99).normal(size=(2, 8))
    X = np.sin(rng.normal(size=(n_rows, 2)) @ bends) + 0.05 * rng.normal(size=(n_rows, 8))
    return X * 10.0 ** np.arange(-3, 5)


def error(X, rebuilt, scale=1):
    return np.mean(((X - rebuilt) / scale) ** 2)


@pytest.mark.parametrize(
    "estimator",
    [
        AutoencoderTransformer(epochs=2, hidden_sizes=(4,)),
        AutoencoderDetector(epochs=2, hidden_sizes=(4,)),
        AutoencoderImputer(epochs=2),
    ],
    ids=["transformer", "detector", "imputer"],
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learns_own_checks(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert len(results) > 40
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}


def test_pipeline_search_and_data_frames():
    X, y = load_iris(return_X_y=True, as_frame=True)
    transformer = AutoencoderTransformer(epochs=3, random_state=0).set_output(transform="pandas")
    pipeline = make_pipeline(transformer, LogisticRegression())
    search = GridSearchCV(pipeline, {"autoencodertransformer__n_components": [1, 3]}, cv=2).fit(X, y)
    assert search.best_score_ > 0.85
    fitted = search.best_estimator_[0]
    codes = fitted.transform(X[5:])
    assert list(codes.columns) == list(fitted.get_feature_names_out()) and codes.index[0] == 5
    assert_allclose(fitted.inverse_transform(codes), fitted.reconstruct(X[5:]), atol=1e-5)
    assert fitted.score(X) == pytest.approx(-4 * error(X.to_numpy(), fitted.reconstruct(X).to_numpy()))
    with pytest.raises(ValueError, match="feature names"):
        fitted.transform(X[X.columns[::-1]])


def share_of_pcas_error(X, n_components):
    train, test = train_test_split(X, random_state=1)
    model = AutoencoderTransformer(n_components, random_state=0).fit(train)
    scale = model.scaler_.scale
    pca = PCA(n_components).fit(train / scale)
    pca_error = error(test / scale, pca.inverse_transform(pca.transform(test / scale)))
    return error(test, model.reconstruct(test), scale) / pca_error


@pytest.mark.parametrize("X", [curved(600), load_digits().data], ids=["curved", "digits"])
def test_training_beats_pca_where_the_data_is_curved(X):
    assert share_of_pcas_error(X, 2) < 0.8


def test_early_stopping_undoes_a_training_that_did_harm():
    train, test = np.split(np.random.default_rng(0).normal(size=(400, 30)), [100])

    def held_out_error(**options):
        model = AutoencoderTransformer(5, epochs=150, learning_rate=0.01, random_state=0, **options)
        return error(test, model.fit(train).reconstruct(test))

    pca = PCA(5).fit(train)
    pca_error = error(test, pca.inverse_transform(pca.transform(test)))
    assert held_out_error(early_stopping=True) < 1.03 * pca_error < held_out_error() / 1.1


def test_pictures_get_a_bounded_output_and_noise_is_removed(digits):
    train, test = np.split(digits[0][:2200].reshape(2200, -1), [2000])
    model = AutoencoderTransformer(noise=100, epochs=6, random_state=0).fit(train)
    assert (model.scaling_, model.output_, model.noise_) == ("range", "sigmoid", 100)
    noisy = (test + np.random.default_rng(0).normal(0, 100, test.shape)).clip(0, 255)
    assert error(test, model.reconstruct(noisy)) < error(test, noisy) / 4
    # Beyond the range is the same as at its end.
    assert_array_equal(model.transform(np.full((1, 784), 1e30)), model.transform(np.full((1, 784), 255)))
    assert model.reconstruct(noisy * 9 - 500).min() >= 0


def test_units_offsets_and_nearly_constant_columns_do_no_harm():
    train, test = curved(600), curved(200, seed=1)

    def result(change):
        model = AutoencoderTransformer(2, epochs=40, random_state=0).fit(change(train))
        return error(change(test)[:, :8], model.reconstruct(change(test))[:, :8], change(train)[:, :8].std(0))

    def with_idle_columns(X):
        jitter = 5 + 1e-9 * np.random.default_rng(0).normal(size=len(X))
        return np.c_[X, np.full(len(X), 0.1), jitter, np.arange(len(X)) == 3]

    plain = result(lambda X: X)
    assert result(lambda X: X * 1e-9) == pytest.approx(plain, rel=0.02)
    assert result(lambda X: X + 1e7) == pytest.approx(plain, rel=0.02)
    assert result(with_idle_columns) < 1.3 * plain


def test_choices_can_be_overridden_and_read_back():
    chosen = AutoencoderTransformer(epochs=1).fit(load_iris().data[:10])
    assert (chosen.scaling_, chosen.output_, chosen.n_components_, chosen.batch_size_) == (
        "standard",
        "linear",
        2,
        10,
    )
    settings = {"n_components": 3, "hidden_sizes": [7, 6], "scaling": "minmax", "output": "linear"}
    settings |= {"epochs": 2, "batch_size": 9, "learning_rate": 0.02, "noise": 0.1}
    for kind in (AutoencoderTransformer, AutoencoderDetector):
        model = kind(**settings).fit(load_iris().data)
        assert {name: getattr(model, f"{name}_") for name in settings} == settings
        assert model.model_.layer_sizes == [7, 6, 3] and len(model.costs_) == 2


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (AutoencoderTransformer(0), "n_components"),
        (AutoencoderTransformer(noise=-1), "noise"),
        (AutoencoderTransformer(scaling="robust"), "scaling"),
        (AutoencoderTransformer(scaling="standard", output="sigmoid"), "sigmoid"),
        (AutoencoderTransformer(hidden_sizes=8), "hidden_sizes"),
        (AutoencoderDetector(0.7), "contamination"),
    ],
)
def test_bad_settings_are_named(estimator, message, rows):
    with pytest.raises(ValueError, match=message):
        estimator.fit(rows)


def test_early_stopping_keeps_the_best_weights(digits):
    X = digits[0][:200].reshape(200, -1)
    model = AutoencoderTransformer(4, hidden_sizes=(64,), epochs=60, early_stopping=True, random_state=0)
    schema, weights, monitor = deciding.decide(X, Overrides()), [], Monitor()
    monitor.on_epoch = lambda: weights.append(model.model_.getWeights())
    model.fit_schema(schema, schema.encode(X), monitor)
    assert len(weights) < 60
    assert_array_equal(model.model_.getWeights(), weights[np.argmin(model.run_.validation_errors)])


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


def test_load_model_gives_the_estimator_that_was_saved(tmp_path):
    X = load_wine(as_frame=True).data
    first = AutoencoderTransformer(noise="auto", hidden_sizes=np.array([9, 8]), epochs=2).fit(X)
    second = AutoencoderTransformer(noise=first.noise_, hidden_sizes=range(9, 7, -1), epochs=2).fit(X)
    assert second.noise_ == first.noise_ and second.hidden_sizes_ == first.hidden_sizes_
    for model in (first, second):
        model.save(tmp_path / "model.npz")
        pd.testing.assert_frame_equal(load_model(tmp_path / "model.npz").reconstruct(X), model.reconstruct(X))


def test_there_is_one_threshold(command, rows):
    model = AutoencoderDetector(epochs=2).fit(rows)
    model.offset_ = np.median(model.score_samples(rows))
    model.save("model.npz")
    np.save("rows.npy", rows)
    assert "32 of 64 rows" in command("autoencoder score model.npz rows.npy -o scores.csv")
    assert_array_equal(pd.read_csv("scores.csv")["outlier"], load_model("model.npz").predict(rows) == -1)


@pytest.mark.parametrize("shape", [(300, 2), (120, 30), (1000, 10)])
def test_a_table_without_outliers_has_next_to_none_flagged(shape):
    X = np.random.default_rng(0).normal(size=shape)
    assert 0 < np.mean(AutoencoderDetector(random_state=0).fit_predict(X) == -1) <= 0.02


def test_one_wild_cell_does_not_blind_the_detector():
    X = load_wine().data
    X[[3, 40, 77, 120, 160], 0], X[99, 0] = 25, 999
    flagged = np.flatnonzero(AutoencoderDetector(random_state=0).fit_predict(X) == -1)
    assert {3, 40, 77, 99, 120, 160} <= set(flagged) and len(flagged) < 12


@pytest.mark.parametrize("n_flags", [62, 63])
def test_one_more_column_does_not_hide_a_small_one(n_flags):
    rng = np.random.default_rng(0)
    X = np.c_[rng.integers(2, size=(300, n_flags)), rng.normal(0.02, 0.002, 300)]
    X[:5, -1] = 0.2
    assert (AutoencoderDetector(random_state=0).fit_predict(X)[:5] == -1).all()


@pytest.mark.parametrize("noise", [0, 0.3])
def test_a_wild_cell_barely_moves_the_other_rows(noise):
    X = load_wine().data
    spoiled = X.copy()
    spoiled[0, 0] = 9999
    model = AutoencoderTransformer(noise=noise, epochs=10, random_state=0)
    moved = model.fit(spoiled).reconstruct(X[1:]) - model.fit(X).reconstruct(X[1:])
    assert np.abs(moved / X.std(axis=0)).max() < 0.25


@pytest.mark.parametrize(
    ("X", "noise", "most"),
    [
        (load_wine().data, 0.1, 0.97),
        (load_breast_cancer().data, 0.01, 0.75),
        (load_digits().data / 16, 0.03, 0.8),
        (np.random.default_rng(0).lognormal(0, 1.5, (400, 6)), 0.5, 0.95),
        (
            np.random.default_rng(0).normal(size=(60, 5)) @ np.random.default_rng(1).normal(size=(5, 300)),
            1,
            0.1,
        ),
    ],
    ids=["wine", "cancer", "digits", "long tails", "wide"],
)
def test_a_denoiser_is_never_worse_than_its_input_in_any_column(X, noise, most):
    train, test = train_test_split(X, random_state=0)
    model = AutoencoderTransformer(noise=noise, epochs=30, early_stopping=True, random_state=0).fit(train)
    drawn = np.random.default_rng(1).normal(0, noise, (20, *test.shape))
    drawn = np.vstack([*drawn, *-drawn])
    clean = np.tile(test, (40, 1))
    cleaned = model.reconstruct(clean + drawn)
    shares = np.mean((cleaned - clean) ** 2, axis=0) / np.mean(drawn**2, axis=0)
    assert shares.max() < 1.01 and shares.mean() < most
    assert cleaned.min() >= 0 or X.min() < 0


def test_training_takes_a_denoiser_past_the_linear_filter_that_it_starts_as():
    rng = np.random.default_rng(0)
    train, test = np.split(rng.integers(2, size=(1500, 6)) * 1.0 - 0.5, [1000])
    noisy = test + rng.normal(0, 0.2, test.shape)
    model = AutoencoderTransformer(noise=0.2, epochs=60, random_state=0).fit(train)
    assert error(test, model.reconstruct(noisy)) < 0.6 * error(test, noisy * 0.25 / (0.25 + 0.2**2))


def test_counts_never_come_back_negative():
    X = np.random.default_rng(0).poisson(0.5, (200, 5))
    model = AutoencoderTransformer(2, epochs=3).fit(X)
    assert model.inverse_transform(np.random.default_rng(0).normal(0, 5, (50, 2))).min() == 0


@pytest.mark.parametrize("kind", [AutoencoderTransformer, AutoencoderDetector])
def test_the_same_numbers_give_the_same_model_in_any_type(kind):
    X = np.random.default_rng(0).integers(1, 6, (60, 6))
    forms = [X, X.astype(np.uint8), X.astype(np.float32), X.tolist(), pd.DataFrame(X), sparse.csr_array(X)]
    first, *others = (kind(epochs=2, random_state=0).fit(form).costs_ for form in forms)
    assert others == [first] * len(others)
