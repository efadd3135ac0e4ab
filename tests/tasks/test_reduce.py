"""The transformer: fewer dimensions, and less noise in rows."""

import numpy as np
import oracle
import pandas as pd
import pytest
import zoo
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from samples import LEARNED, animals, best_linear_error, curved, error, switches, with_missing
from scipy import sparse
from sklearn.datasets import load_breast_cancer, load_digits, load_iris, load_wine
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline

from autoencoder_models import AutoencoderTransformer, load_model
from autoencoder_models.schema import deciding
from autoencoder_models.schema.base import Overrides
from autoencoder_models.tasks.reduce import linear
from autoencoder_models.tasks.reduce.network import MixedAutoencoder
from autoencoder_models.training.run import Monitor
from autoencoder_models.training.stacked import StackedAutoencoder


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
    assert_allclose(fitted.transform(X[X.columns[::-1]]), fitted.transform(X))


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


def test_early_stopping_keeps_the_best_weights(digits):
    X = digits[0][:200].reshape(200, -1)
    model = AutoencoderTransformer(4, hidden_sizes=(64,), epochs=60, early_stopping=True, random_state=0)
    schema, weights, monitor = deciding.decide(X, Overrides()), [], Monitor()
    monitor.on_epoch = lambda: weights.append(model.model_.getWeights())
    model.fit_schema(schema, schema.encode(X), monitor)
    assert len(weights) < 60
    assert_array_equal(model.model_.getWeights(), weights[np.argmin(model.run_.validation_errors)])


def test_load_model_gives_the_estimator_that_was_saved(tmp_path):
    X = load_wine(as_frame=True).data
    first = AutoencoderTransformer(noise="auto", hidden_sizes=np.array([9, 8]), epochs=2).fit(X)
    second = AutoencoderTransformer(noise=first.noise_, hidden_sizes=range(9, 7, -1), epochs=2).fit(X)
    assert second.noise_ == first.noise_ and second.hidden_sizes_ == first.hidden_sizes_
    for model in (first, second):
        model.save(tmp_path / "model.npz")
        pd.testing.assert_frame_equal(load_model(tmp_path / "model.npz").reconstruct(X), model.reconstruct(X))


@pytest.mark.parametrize("noise", [0, 0.3])
def test_an_extreme_value_barely_moves_the_other_rows(noise):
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
    clean, noisy = switches(1500, noise=0.2)
    model = AutoencoderTransformer(noise=0.2, epochs=60, random_state=0).fit(clean[:1000])
    assert error(clean[1000:], model.reconstruct(noisy[1000:])) < 0.6 * best_linear_error(0.2)


def test_counts_never_come_back_negative():
    X = np.random.default_rng(0).poisson(0.5, (200, 5))
    model = AutoencoderTransformer(2, epochs=3).fit(X)
    assert model.inverse_transform(np.random.default_rng(0).normal(0, 5, (50, 2))).min() == 0


def test_a_reducer_keeps_categories_and_looks_past_missing_values():
    model = AutoencoderTransformer(2, epochs=60, random_state=0).fit(with_missing(animals(400)))
    whole = animals(200, seed=5)
    rebuilt = model.reconstruct(with_missing(whole))
    assert rebuilt.dtypes.equals(whole.dtypes)
    assert_frame_equal(rebuilt[["id", "name"]], whole[["id", "name"]])
    assert np.mean(rebuilt["kind"] == whole["kind"]) > 0.97
    assert (rebuilt["length"] - whole["length"]).std() < 0.15 * whole["length"].std()
    assert list(model.inverse_transform(model.transform(whole))) == LEARNED


def test_a_complete_table_of_numbers_gets_the_plain_network_which_still_takes_missing_values():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 2)) @ rng.normal(size=(2, 12))
    model = AutoencoderTransformer(2, epochs=1).fit(X)
    assert type(model.model_) is StackedAutoencoder
    rebuilt = model.reconstruct(np.where(np.arange(12) == 3, np.nan, X))
    assert np.std(rebuilt[:, 3] - X[:, 3]) < 0.05 * X[:, 3].std()


def test_noisy_rows_alone_teach_a_denoiser_more_than_its_linear_start():
    clean, noisy = switches(1500, noise=0.2)
    model = AutoencoderTransformer(noise=0.2, noisy=True, epochs=60, random_state=0)
    assert error(clean, model.fit(noisy).reconstruct(noisy)) < 0.7 * best_linear_error(0.2)


@pytest.mark.parametrize("share", [0.5, 0.95])
def test_a_share_takes_the_size_that_pca_would(share):
    X = load_wine().data
    expected = PCA(share).fit(X / X.std(axis=0)).n_components_
    assert AutoencoderTransformer(share, epochs=1).fit(X).n_components_ == expected


def test_a_sparse_matrix_is_never_made_dense_whole(monkeypatch):
    X = sparse.random(30_000, 40, density=0.05, format="csr", random_state=0)
    heights, real = [], type(X).toarray
    monkeypatch.setattr(type(X), "toarray", lambda part: heights.append(part.shape[0]) or real(part))
    model = AutoencoderTransformer(3, epochs=1).fit(X)
    assert_allclose(model.transform(X)[:9], model.transform(real(X[:9])), atol=1e-6)
    assert max(heights) < 15_000


def test_missing_values_cost_nothing_and_categories_have_a_softmax(cells):
    model = MixedAutoencoder(3, [8, 2], [3], has_missing=True, shortcut=True)
    code, out, cost = oracle.mixed(zoo.randomise(model), cells)
    assert_allclose(model.transform(cells), code, atol=1e-5)
    assert_allclose(model.reconstruct(cells), out, atol=1e-5)
    assert_allclose(model.partial_fit(cells), cost, rtol=1e-5)


def test_the_linear_filter_is_wieners():
    rng = np.random.default_rng(0)
    clean, noise = rng.normal(size=(300, 4)) @ rng.normal(size=(4, 4)) + 5, np.array([0.1, 0.5, 1, 2])
    covariance, given = np.cov(clean.T, bias=True), rng.normal(size=(9, 4))
    gain = np.linalg.solve(covariance + np.diag(noise**2), covariance)
    assert_allclose(linear.wiener(clean, noise, 4)(given), clean.mean(0) + (given - clean.mean(0)) @ gain)
