"""The imputer."""

import pickle
import shutil

import numpy as np
import oracle
import pandas as pd
import pytest
import zoo
from helpers import STORED
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from samples import animals, with_missing

from autoencoder_models import AutoencoderImputer, load_model
from autoencoder_models.schema.never_known import find_never_known
from autoencoder_models.tasks.impute.format_2.network import ImputingAutoencoder


def hide(table, column, share=0.3):
    return table.assign(**{column: table[column].mask(np.random.default_rng(1).random(len(table)) < share)})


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


def test_the_answer_of_format_2s_imputer(cells):
    edges = [[-2, 0, 0.5, 2], [-1, 1]]
    model = ImputingAutoencoder(3, [3], edges, n_hidden=6, n_blocks=1, n_members=2)
    expected = oracle.imputing(zoo.randomise(model), cells, edges)
    assert_allclose(model.reconstruct(cells), expected, atol=1e-5)


@pytest.fixture(scope="module")
def survey():
    """Income is skewed and follows schooling; spending is 0 without a card; a rating has five steps."""
    rng = np.random.default_rng(0)
    school, card = rng.normal(12, 2, 1500), rng.random(1500) < 0.5
    whole = pd.DataFrame(
        {
            "school": school,
            "income": np.exp(0.4 * school + rng.normal(0, 0.4, 1500)),
            "card": np.where(card, "yes", "no"),
            "spending": (rng.random(1500) < np.where(card, 0.9, 0.2)) * rng.uniform(50, 90, 1500),
            "rating": 2 * np.clip(np.rint(school / 2 - 3 + rng.normal(0, 0.5, 1500)), 1, 5),
        }
    )
    given = whole.mask(rng.random(whole.shape) < 0.25)
    return AutoencoderImputer(epochs=60, random_state=0).fit(given), given, whole


def test_a_filled_value_is_zero_where_that_is_likelier_than_not_and_always_a_possible_one(survey):
    imputer, given, _ = survey
    filled = imputer.transform(given)
    spending = filled["spending"][given["spending"].isna()].groupby(given["card"])
    assert (spending.get_group("no") == 0).mean() > 0.95 and (spending.get_group("yes") >= 50).mean() > 0.95
    for table in (filled, *imputer.sample(given, 2), *imputer.interval(given)):
        assert not table["spending"].between(0, 50, "neither").any()
        assert set(table["rating"]) == {2, 4, 6, 8, 10}


@pytest.mark.parametrize("level", [0.5, 0.9])
def test_an_interval_holds_its_share_of_the_hidden_numbers_and_is_narrow(survey, level):
    imputer, given, whole = survey
    low, high = imputer.interval(given, level)
    for column in ("school", "income"):
        is_hidden = given[column].isna()
        assert whole[column].between(low[column], high[column])[is_hidden].mean() == pytest.approx(
            level, abs=0.06
        )
        assert (low[column] == high[column])[~is_hidden].all()
    own_width = np.subtract(*whole["school"].quantile([(1 + level) / 2, (1 - level) / 2]))
    assert (high["school"] - low["school"])[given["school"].isna()].mean() < 0.65 * own_width
    assert low["card"].equals(given["card"])


def test_draws_keep_the_slope_and_the_spread_and_are_joint(survey):
    imputer, given, whole = survey
    draws = imputer.sample(given, 8)
    assert_frame_equal(draws[0].mask(given.isna()), given)
    assert_frame_equal(draws[1], imputer.sample(given, 2)[1])
    assert not draws[0].equals(draws[4]) and not draws[0].equals(imputer.sample(given, 1, random_state=5)[0])
    pooled = pd.concat(draws)
    assert np.polyfit(pooled["school"], np.log(pooled["income"]), 1)[0] == pytest.approx(0.4, rel=0.04)
    assert pooled["school"].std() == pytest.approx(whole["school"].std(), rel=0.04)
    assert np.mean(pooled["card"] == "yes") == pytest.approx(np.mean(whole["card"] == "yes"), abs=0.04)

    [empty] = imputer.sample(given.mask(np.ones(given.shape, bool)), 1)
    assert np.corrcoef(empty["school"], np.log(empty["income"]))[0, 1] > 0.8


@pytest.mark.parametrize("level", [0, 1, 90, -0.1, np.nan])
def test_a_level_outside_0_to_1_is_refused(survey, level):
    with pytest.raises(ValueError, match="level must"):
        survey[0].interval(survey[1], level)


@pytest.mark.parametrize("n_draws", [0, 2.5, 10**6])
def test_a_bad_number_of_draws_is_refused(survey, n_draws):
    with pytest.raises(ValueError, match="draws"):
        survey[0].sample(survey[1], n_draws)


def test_the_command_writes_draws_below_each_other_and_marks_what_it_filled(survey, run):
    imputer, given, _ = survey
    imputer.save("m.npz")
    table = given[:40].fillna({"rating": 2}).assign(draw="mine")
    table.iloc[0, :5] = np.nan
    table.to_csv("t.csv", index=False)
    said = run("impute m.npz t.csv -o filled.csv")
    assert "1 of the rows had nothing to go on" in said and "needs draws" in said.splitlines()[-1]

    run("impute m.npz t.csv -o draws.csv --draws 3 --mark --seed 1")
    draws = pd.read_csv("draws.csv")
    assert draws["draw"].tolist() == np.repeat([1, 2, 3], 40).tolist() and set(draws["input_draw"]) == {
        "mine"
    }
    assert draws.notna().all(axis=None)
    for column in given:
        assert_array_equal(draws[f"missingindicator_{column}"], np.tile(table[column].isna(), 3))
    assert len(draws[["school", "income"]][::40].drop_duplicates()) == 3
    assert "limits are" in run("impute t.csv -o many.csv --draws 20000", fails=True)
    assert "must be a .csv" in run("impute m.npz t.csv -o draws.npy --draws 2", fails=True)


def test_indicators_follow_the_columns_that_had_missing_values_at_fit():
    X = animals(40)[["kind", "mass", "length"]]
    imputer = AutoencoderImputer(add_indicator=True, epochs=1).fit(hide(hide(X, "kind"), "length"))
    given = hide(hide(X, "mass"), "kind", 0.6)
    filled = imputer.transform(given)
    assert list(filled) == [*X, "missingindicator_kind", "missingindicator_length"]
    assert list(filled) == list(imputer.get_feature_names_out())
    assert_array_equal(filled.iloc[:, 3:], given[["kind", "length"]].isna())
    assert_array_equal(imputer.transform(given.to_numpy())[:, 3:], given[["kind", "length"]].isna())


def test_a_column_that_a_group_never_has_is_left_by_the_command_and_warned_of_in_python(run):
    rng = np.random.default_rng(0)
    smokes = rng.random(200) < 0.3
    table = pd.DataFrame({"smokes": np.where(smokes, "yes", "no"), "age": rng.integers(20, 70, 200)})
    table = hide(table.assign(a_day=np.where(smokes, rng.integers(1, 30, 200), np.nan)), "a_day", 0.1)
    table.to_csv("t.csv", index=False)
    run("fit t.csv -o m.npz --task impute --epochs 1")
    for options in ("", "--draws 1"):
        said = run(f"impute m.npz t.csv -o filled.csv {options}")
        assert "a_day is never known where smokes is no" in said and "--fill-all" in said
        assert_array_equal(pd.read_csv("filled.csv")["a_day"].notna(), smokes)
    run("impute m.npz t.csv -o filled.csv --fill-all")
    assert pd.read_csv("filled.csv").notna().all(axis=None)
    with pytest.warns(UserWarning, match="a_day is never known where smokes is no"):
        assert load_model("m.npz").transform(table).notna().all(axis=None)


@pytest.mark.parametrize("seed", range(20))
def test_values_that_go_missing_by_chance_make_no_such_group(seed):
    rng = np.random.default_rng(seed)
    rows = rng.integers(rng.integers(2, 40, 6), size=(400, 6)).astype(float)
    chances = np.c_[np.full((400, 5), rng.random()), rows[:, 0] / rows[:, 0].max() * 0.9]
    assert find_never_known(np.where(rng.random(rows.shape) < chances, np.nan, rows), 3) == []


def test_a_stored_imputer_of_format_2_trains_on_and_says_that_it_has_no_draws(run):
    shutil.copy(STORED / "version_2" / "imputer.npz", "m.npz")
    table = STORED / "version_2" / "table.csv"
    before = load_model("m.npz")
    before.run_.shrinkage = [0.5] * before.schema_.width
    before.save("m.npz")
    run(f"fit {table} -o m.npz --resume --epochs 1")
    after = load_model("m.npz")
    assert after.model_.steps_taken > before.model_.steps_taken
    sizes = [np.linalg.norm(each.model_.weight_values()["w_out"]) for each in (before, after)]
    assert sizes[1] == pytest.approx(sizes[0], rel=0.1)  # it is shrunk once, not again
    assert "fit a new imputer" in run(f"impute m.npz {table} -o draws.csv --draws 2", fails=True)
