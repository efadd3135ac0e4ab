"""A column is taken for what it is."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from autoencoder_models.schema import deciding
from autoencoder_models.schema.base import Overrides
from autoencoder_models.schema.statistics import Statistics

N = 120
NOISE = np.random.default_rng(0).normal(50, 5, N).round(1)


def decide(cells, name="x", beside=NOISE, **overrides):
    """The column, and its cells as numbers."""
    frame = pd.DataFrame(
        {"other": beside, name: cells if len(cells) == N else np.resize(np.array(cells, object), N)}
    )
    schema = deciding.decide(frame.infer_objects(), Overrides(**overrides))
    return schema.columns[1], schema.encode(frame).values[:, -1]


WITH_NA, WITH_EMPTY = np.array(["NA", *NOISE[1:]], object), np.r_[np.nan, NOISE[1:]]


@pytest.mark.parametrize(
    ("labels", "beside", "overrides", "is_missing"),
    [
        (["NA", "EU"], NOISE, {}, False),
        (["NA", "EU", "AS"], WITH_NA, {}, False),
        (["NA", "EMEA", "APAC"], NOISE, {}, False),
        (["Na", "K", "Ca"], WITH_NA, {}, False),
        (["Null", "Smith"], WITH_NA, {}, False),
        (["NA", "male", "female"], WITH_EMPTY, {}, False),
        (["?", "male", "female"], NOISE, {"categories": ["x"]}, False),
        (["NA", "male", "female"], NOISE, {"missing_values": ["?"]}, False),
        (["NA", "male", "female"], NOISE, {}, True),
        (["NA", "M", "F"], WITH_NA, {}, True),
        (["NA", "YES", "NO"], NOISE, {}, True),
        (["NA", "male", "female"], WITH_NA, {"categories": ["x"]}, True),
        (["NA", "EU"], NOISE, {"missing_values": ["NA"]}, True),
        (["unknown", "male", "female"], NOISE, {"missing_values": ["unknown"]}, True),
    ],
)
def test_a_mark_is_missing_or_a_label(labels, beside, overrides, is_missing):
    column, values = decide(labels, beside=beside, **overrides)
    assert np.isnan(values[0]) == is_missing and (labels[0] in column.labels) != is_missing


def test_a_pandas_category_keeps_all_its_labels_and_a_lone_na_is_not_missing():
    column, values = decide(pd.Categorical(["NA", "?", "male"] * (N // 3)), beside=WITH_NA)
    assert sorted(column.labels) == ["?", "NA", "male"] and not np.isnan(values).any()
    assert not np.isnan(decide(["NA", *np.resize(["DE", "FR"], N - 1)])[1]).any()


@pytest.mark.parametrize(
    ("usual", "odd", "sentinels"),
    [
        (NOISE, [-999] * 9, [-999]),
        (NOISE, [999.9] * 2 + [-9999] * 2, [-9999, 999.9]),
        (NOISE * 1000, [-99] * 2, [-99]),
        (np.resize([1, 2, 3, 4, 5], N), [99] * 5, [99]),
        (NOISE, [999], []),
        (NOISE, [888] * 2, []),
        (np.linspace(18, 90, N), [99] * 3, []),
        (np.resize([4.99, 9.99, 14.99], N), [99.99] * 2, []),
    ],
)
def test_a_repeated_run_of_nines_far_from_the_rest_is_missing(usual, odd, sentinels):
    cells = np.r_[odd, usual[len(odd) :]]
    for data in (pd.DataFrame({"x": cells}), cells[:, None], np.float32(cells)[:, None]):
        schema = deciding.decide(data, Overrides())
        assert_array_equal(np.isnan(schema.encode(data).values[:][:, 0]), np.isin(cells, sentinels))
    assert not np.isnan(decide(cells, missing_values=["?"])[1]).any()
    assert np.isnan(decide(cells, missing_values=[odd[0]])[1][0])


def test_what_counts_the_rows_is_data_if_other_columns_follow_it():
    day = np.random.default_rng(1).permutation(N)
    for follower in (day * 0.3 + NOISE, 30 * np.sin(day / 3) + NOISE, np.where(day < 50, "old", "new")):
        assert decide(day, "day", follower)[0].kind == "number"
        assert decide(day, "day_id", follower)[0].why_carried == "identifier"
    assert decide(day, "day")[0].why_carried == "identifier"
    assert deciding.decide(np.c_[day, day * 0.3 + NOISE], Overrides()).width == 2


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("StoreID", [1, 2, 3, 4, 7], "category"),
        ("zip", ["02134", "94110"], "category"),
        ("sim", [str(89441000300000000001 + 7 * n) for n in range(N)], "identifier"),
        ("owner", ["ann@example.org", "bo@example.org"], "contact details"),
        ("owner", ["none", "none", "Ann <ann@example.org>"], "contact details"),
        ("x", ["+44 20 7946 0000", "+44 20 7946 0001"], "contact details"),
        ("x", ["(202) 555-0143", "202-555-0199"], "contact details"),
        ("x", ["+12025550143", "+12025550199"], "contact details"),
        ("phone", [2025550143, 2025550199], "contact details"),
        ("phone", ["yes", "no"], "category"),
        ("income", ["10000-19999", "20000-29999"], "category"),
        ("axles", ["2 wheels", "4 wheels"], "category"),
    ],
)
def test_identifiers_and_contact_details(name, cells, expected):
    column, _ = decide(cells, name)
    assert (column.why_carried or column.kind) == expected
    assert expected != "contact details" or decide(cells, name, categories=[name])[0].labels


@pytest.mark.parametrize(
    "form", ["USD {:.2f}", "₹{:,.2f}", "R$ {:.2f}", "${:,.2f}", "{:.1f}%", "{:.1f} mm", "{:.2f} €"]
)
@pytest.mark.parametrize("marks", [",.", ".,"])
def test_an_amount_with_one_unit_is_a_number(form, marks):
    amounts = np.r_[5370.5, NOISE[1:]]
    cells = [form.format(amount).translate(str.maketrans(",.", marks)) for amount in amounts]
    column, values = decide(cells)
    assert_allclose(values, amounts)
    assert column.unit.format(amounts[1]) == cells[1] and column.unit.parse(column.unit.format(-2)) == -2
    with pytest.raises(ValueError, match="row 3, column 'x' holds '5 kg', which is not a number in"):
        decide([*cells[:3], "5 kg", *cells[4:]])


def test_a_minority_that_another_column_explains_is_not_extreme():
    rng = np.random.default_rng(0)
    kind = (np.arange(400) < 12) * 1.0
    rows = np.c_[rng.normal(50, 4, 400) * (1 + 9 * kind), rng.normal(size=400), kind]
    rows[20, 0] = 99_000
    assert 500 < Statistics.of(rows, 2, False).high[0] < 700
    rows[:, 2] = rng.permutation(kind)
    assert Statistics.of(rows, 2, False).high[0] < 70
    rows[:12, 1] *= 1000  # one row's mistakes do not explain each other
    assert Statistics.of(rows, 2, False).high[0] < 70


def test_a_recoded_category_is_refused_but_a_new_label_is_not():
    frame = pd.DataFrame({"g": np.resize(["high", "low"], N)})
    schema = deciding.decide(frame, Overrides())
    for recoded in ([1, 0], ["H", "L"] * 6):
        with pytest.raises(ValueError, match="most labels in column 'g' are unknown"):
            schema.encode(pd.DataFrame({"g": recoded}))
    assert schema.encode(pd.DataFrame({"g": ["middle"]})).values.tolist() == [[2]]
