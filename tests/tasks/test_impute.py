"""The imputer."""

import pickle

import numpy as np
import oracle
import pytest
import zoo
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from samples import animals, with_missing

from autoencoder_models import AutoencoderImputer, load_model
from autoencoder_models.tasks.impute.network import ImputingAutoencoder


@pytest.fixture(scope="module", params=["fitted with gaps", "fitted without"])
def imputer(request):
    X = animals(400)
    return AutoencoderImputer(epochs=50, random_state=0).fit(
        X if "without" in request.param else with_missing(X)
    )


def test_missing_values_are_filled_well_and_with_possible_values(imputer):
    whole = animals(300, seed=5)
    given = with_missing(whole)
    filled, gaps = imputer.transform(given), given.isna()
    assert_frame_equal(filled.mask(gaps), given)
    assert not filled.isna().any(axis=None)
    missed = (filled["mass"] - whole["mass"])[gaps["mass"]]
    assert missed.std() < 0.35 * whole["mass"].std()
    assert np.mean((filled["kind"] == whole["kind"])[gaps["kind"]]) > 0.9
    assert (filled["mass"] % 1 == 0).all() and filled["legs"].between(2, 4).all()

    wild = given.assign(length=np.float32(1e6), mass=np.nan)
    assert (
        imputer.transform(wild)["mass"].between(animals(400)["mass"].min(), animals(400)["mass"].max()).all()
    )


def test_an_imputer_is_the_same_after_saving(imputer, tmp_path):
    given = with_missing(animals(50, seed=5))
    imputer.save(tmp_path / "model.npz")
    for copy in (load_model(tmp_path / "model.npz"), pickle.loads(pickle.dumps(imputer))):
        assert_frame_equal(copy.transform(given), imputer.transform(given))


def test_columns_that_tell_nothing_of_each_other_get_about_their_mean():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 8))
    gaps = rng.random(X.shape) < 0.2
    filled = AutoencoderImputer(random_state=0).fit_transform(np.where(gaps, np.nan, X))
    assert_array_equal(filled[~gaps], X[~gaps])
    assert np.mean((filled - X)[gaps] ** 2) < 1.03 * np.mean(X[gaps] ** 2)


def test_an_empty_column_stays_and_an_empty_row_is_filled():
    X = np.array([[1.5, np.nan, "a"], [2.5, np.nan, "b"]] * 10 + [[None, np.nan, "?"]], object)
    filled = AutoencoderImputer(epochs=2).fit_transform(X)
    assert 1.5 <= filled[-1, 0] <= 2.5 and np.isnan(filled[-1, 1]) and filled[-1, 2] in ("a", "b")


def test_the_imputers_answer(cells):
    edges = [[-2, 0, 0.5, 2], [-1, 1]]
    model = ImputingAutoencoder(3, [3], edges, n_hidden=6, n_blocks=1, n_members=2)
    expected = oracle.imputing(zoo.randomise(model), cells, edges)
    assert_allclose(model.reconstruct(cells), expected, atol=1e-5)
