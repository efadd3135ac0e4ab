"""What values are taken to mean."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_breast_cancer, load_digits

from autoencoder_models.io.model_file import to_json
from autoencoder_models.schema import deciding
from autoencoder_models.schema.base import Overrides
from autoencoder_models.schema.fixed_images import FixedImageSchema
from autoencoder_models.schema.scaling import scaler_for
from autoencoder_models.schema.statistics import Statistics
from autoencoder_models.schema.table import TableSchema

AMOUNTS = [1.5, 4, 2.5, 7] * 5


def decide(data, **overrides):
    return deciding.decide(data, Overrides(**overrides))


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        *(
            (name, np.arange(20) * 1.5, "identifier")
            for name in ["id", "Order ID", "user_id", "userId", "rownames", "zip"]
        ),
        *((name, AMOUNTS, "number") for name in ["acid", "width", "grid", "days to date"]),
        ("Unnamed: 0", AMOUNTS, "index"),
        ("code", [f"0213{n}" for n in range(20)], "identifier"),
        ("n", range(1001, 1021), "identifier"),
        ("n", np.random.default_rng(0).permutation(20), "identifier"),
        ("n", range(0, 40, 2), "number"),
        ("due_date", [20240131, 20240201] * 10, "date"),
        ("day", pd.date_range("2024-01-01", periods=20), "date"),
        *(("day", [day] * 20, "date") for day in ["2024-02-03", "01.02.2024", "3 Feb 2024", "Feb 3, 2024"]),
        ("name", [f"person {n}" for n in range(20)], "text"),
        ("nothing", [None] * 20, "no values"),
        ("nothing", ["NA"] * 20, "no values"),
        ("size", ["1.5", "?", "2", "n/a"] * 5, "number"),
        ("month", ["May", "June"] * 10, "category"),
        ("class", ["1st", "2nd"] * 10, "category"),
        ("style", ["1Story", "2Story", "2Story", "1.5Fin"] * 5, "category"),
        ("garage", ["None", "attached"] * 10, "category"),
        ("sold", [True, False] * 10, "category"),
        ("sold", [True, None, False, False] * 5, "category"),
        ("grade", pd.Categorical([1, 2] * 10), "category"),
    ],
)
def test_what_a_column_is(name, cells, expected):
    [column, _] = decide(pd.DataFrame({name: cells, "x": AMOUNTS})).columns
    assert (column.why_carried or column.kind) == expected


def test_the_user_has_the_last_word():
    frame = pd.DataFrame({"id": AMOUNTS, "x": AMOUNTS, "grade": [1, 2] * 10})
    schema = decide(frame, numbers=["ID"], ignore=[1], categories=["grade"])
    assert [column.kind for column in schema.columns] == ["number", "carried", "category"]
    with pytest.raises(ValueError, match="both --ignore and --numbers"):
        decide(frame, ignore=["x"], numbers=["x"])


def test_too_many_categories_are_carried():
    frame = pd.DataFrame({"town": [f"town {n % 300}" for n in range(900)], "x": 1.5})
    assert decide(frame).columns[0].why_carried == "more than 256 categories"


def test_labels_match_in_any_spelling_and_a_rare_or_new_one_is_another():
    schema = decide(pd.DataFrame({"a": ["Male", "male ", "Male", "Aa", "Aa", "AA", "AA", "rare"]}))
    assert schema.learned[0].labels == ["Male", "AA", "Aa"]
    found = schema.encode(pd.DataFrame({"A": ["MALE", "Aa", "rare", "new", "?", None]})).values
    assert_array_equal(found[:, 0], [0, 2, 3, 3, np.nan, np.nan])
    coded = decide(
        pd.DataFrame({"a": [10, 10, 10, 2, 2], "b": [True, True, True, False, False]}), categories="a"
    )
    assert coded.encode(pd.DataFrame({"a": [2.0, "10"], "b": ["FALSE", "true"]})).values.tolist() == [
        [1, 1],
        [0, 0],
    ]


def test_columns_are_matched_by_name_or_else_by_position():
    schema = decide(pd.DataFrame({"id": [7, 8], "a": [1, 3], "b": [2, 4]}))
    named = pd.DataFrame({"B": [2], "extra": [9], " A": [1]})
    for data in (named, np.array([[7, 1, 2]]), np.array([[1, 2]])):
        assert schema.encode(data).values[:].tolist() == [[1, 2]]
    with pytest.raises(ValueError, match="column 'b' is missing"):
        schema.encode(pd.DataFrame({"a": [1], "c": [2]}))


def tables(seed):
    rng = np.random.default_rng(seed)
    n_rows, width = rng.integers(8, 300), rng.integers(20, 130)
    noise = rng.normal(size=(n_rows, width))
    yield rng.normal(size=(n_rows, 3)) @ rng.normal(size=(3, width)) + 0.3 * noise
    yield noise.cumsum(axis=1)  # a series in each row
    yield noise + rng.normal(size=(n_rows, 1))
    yield rng.integers(2, size=(n_rows, width))


@pytest.mark.parametrize("seed", range(8))
def test_neither_another_column_nor_other_units_make_a_table_pictures(seed):
    rng = np.random.default_rng(seed)
    for X in [*tables(seed), load_breast_cancer().data]:
        in_unit_range = (X - X.min(axis=0)) / np.ptp(X, axis=0).clip(1e-9)
        for form in (
            X,
            in_unit_range,
            np.c_[X, rng.random(len(X))],
            X * 10.0 ** rng.integers(-6, 6, X.shape[1]),
        ):
            assert isinstance(decide(form), TableSchema)


@pytest.mark.parametrize("seed", range(8))
def test_scaled_values_do_not_depend_on_units_or_on_other_columns(seed):
    def scaled(X):
        return scaler_for("standard", Statistics.of(X, X.shape[1], False), X.shape[1]).transform(X)

    rng = np.random.default_rng(seed)
    X = np.c_[rng.lognormal(size=(200, 3)), rng.random(200) < 0.01, np.full(200, 3.0)]
    X[5, 0] = 9999
    assert_allclose(scaled(X * 10.0 ** rng.integers(-9, 9, 5)), scaled(X), rtol=1e-5, atol=1e-6)
    assert_allclose(scaled(np.c_[X, rng.normal(0, 1e6, 200)])[:, :5], scaled(X))


def test_rows_of_pixels_are_told_in_any_units_but_not_under_names(digits):
    for rows in (load_digits().data, digits[0][:50].reshape(50, -1)):
        for form in (rows, rows / 255, rows[:, :-1], np.c_[rows, rows[:, 20]], pd.DataFrame(rows)):
            assert isinstance(decide(form), FixedImageSchema)
        assert isinstance(decide(pd.DataFrame(rows).add_prefix("pixel")), TableSchema)


def test_statistics_are_those_of_the_usual_cells():
    X = np.random.default_rng(0).normal(5, 2, (200_000, 4))
    X[:, 3] *= X[:, 3] > 8  # mostly zeros
    spoiled = X.copy()
    spoiled[0], spoiled[1, :3], spoiled[-1] = 9999, -9999, np.nan
    X[0] = X[1, :3] = X[-1] = np.nan
    found = Statistics.of(spoiled, 4, like_pixels=False)
    expected = [function(X, axis=0) for function in (np.nanmin, np.nanmax, np.nanmean, np.nanstd)]
    assert_allclose([found.low, found.high, found.mean, found.deviation], expected)
    assert found.has_missing and found.never_negative.tolist() == [False, False, False, True]


def test_a_schema_comes_back_from_its_header(digits):
    frame = pd.DataFrame({"id": 1, "x": AMOUNTS, "sold": [True, False] * 10})
    for schema in (decide(frame), decide(digits[0][:9])):
        assert deciding.from_header(json.loads(to_json(schema.to_header()))) == schema
