"""What all estimators of rows promise."""

import numpy as np
import pandas as pd
import pytest
from samples import animals
from scipy import sparse
from sklearn.datasets import load_iris
from sklearn.utils.estimator_checks import check_estimator

from autoencoder_models import AutoencoderDetector, AutoencoderImputer, AutoencoderTransformer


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


@pytest.mark.parametrize("kind", [AutoencoderTransformer, AutoencoderDetector])
def test_the_same_numbers_give_the_same_model_in_any_type(kind):
    X = np.random.default_rng(0).integers(1, 6, (60, 6))
    forms = [X, X.astype(np.uint8), X.astype(np.float32), X.tolist(), pd.DataFrame(X), sparse.csr_array(X)]
    first, *others = (kind(epochs=2, random_state=0).fit(form).costs_ for form in forms)
    assert others == [first] * len(others)


@pytest.mark.parametrize("kind", [AutoencoderTransformer, AutoencoderDetector, AutoencoderImputer])
def test_a_word_among_numbers_and_infinity_name_their_cell(kind):
    for cell, message in [("heavy", "holds 'heavy'"), (np.inf, "holds 'inf'")]:
        X = animals(30).astype({"mass": object})
        X.loc[7, "mass"] = cell
        with pytest.raises(ValueError, match=f"row 7, column 'mass' {message}"):
            kind().fit(X)
