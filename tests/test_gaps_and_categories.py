"""Tables as they come: through the three estimators, and through the command."""

import pickle
import re
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from scipy import sparse
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA
from sklearn.metrics import roc_auc_score

from autoencoder_models import AutoencoderDetector, AutoencoderImputer, AutoencoderTransformer, load_model
from autoencoder_models.io.tables import typed_tables
from autoencoder_models.support import extras
from autoencoder_models.training.stacked import StackedAutoencoder

LEARNED = ["kind", "mass", "length", "legs", "flies"]


def animals(n_rows, seed=0):
    """Each kind has its own size, and a mass that grows with the cube of the length."""
    rng = np.random.default_rng(seed)
    kind = rng.integers(3, size=n_rows)
    length = np.array([20, 35, 60])[kind] + rng.normal(0, 3, n_rows)
    columns = {
        "id": np.arange(n_rows) + 100,
        "kind": pd.Categorical(np.array(["=bird", "cat", "dog"])[kind]),
        "mass": (length**3 / 9 * rng.normal(1, 0.03, n_rows)).round(),
        "length": length.round(1).astype(np.float32),
        "legs": pd.array(np.where(kind, 4, 2), "Int64"),
        "flies": pd.array(kind == 0, "boolean"),
        "name": [f"pet {n}" for n in range(n_rows)],
    }
    return pd.DataFrame(columns, index=np.arange(n_rows)[::-1])


def with_missing(frame, share=0.15):
    is_missing = (np.random.default_rng(1).random(frame.shape) < share) & frame.columns.isin(LEARNED)
    return frame.mask(is_missing)


@pytest.fixture(scope="module", params=["fitted with gaps", "fitted without"])
def imputer(request):
    X = animals(400)
    return AutoencoderImputer(epochs=50, random_state=0).fit(
        X if "without" in request.param else with_missing(X)
    )


def test_gaps_are_filled_well_and_with_possible_values(imputer):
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


@pytest.mark.parametrize("kind", [AutoencoderTransformer, AutoencoderDetector, AutoencoderImputer])
def test_a_word_among_numbers_and_infinity_name_their_cell(kind):
    for cell, message in [("heavy", "holds 'heavy'"), (np.inf, "holds 'inf'")]:
        X = animals(30).astype({"mass": object})
        X.loc[7, "mass"] = cell
        with pytest.raises(ValueError, match=f"row 7, column 'mass' {message}"):
            kind().fit(X)


def test_a_reducer_keeps_categories_and_looks_past_gaps():
    model = AutoencoderTransformer(2, epochs=60, random_state=0).fit(with_missing(animals(400)))
    whole = animals(200, seed=5)
    rebuilt = model.reconstruct(with_missing(whole))
    assert rebuilt.dtypes.equals(whole.dtypes)
    assert_frame_equal(rebuilt[["id", "name"]], whole[["id", "name"]])
    assert np.mean(rebuilt["kind"] == whole["kind"]) > 0.97
    assert (rebuilt["length"] - whole["length"]).std() < 0.15 * whole["length"].std()
    assert list(model.inverse_transform(model.transform(whole))) == LEARNED


def test_a_complete_table_of_numbers_gets_the_plain_network_which_still_takes_gaps():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 2)) @ rng.normal(size=(2, 12))
    model = AutoencoderTransformer(2, epochs=1).fit(X)
    assert type(model.model_) is StackedAutoencoder
    rebuilt = model.reconstruct(np.where(np.arange(12) == 3, np.nan, X))
    assert np.std(rebuilt[:, 3] - X[:, 3]) < 0.05 * X[:, 3].std()


@pytest.fixture(scope="module")
def detector():
    return AutoencoderDetector(random_state=0).fit(with_missing(animals(600), 0.05))


def test_a_gap_is_no_outlier_but_a_wrong_or_new_label_is(detector):
    X = animals(300, seed=5)
    assert np.mean(detector.predict(with_missing(X)) == -1) <= 0.03
    empty = X[:1].mask(np.tile(X.columns.isin(LEARNED), (1, 1)))
    assert detector.score_samples(empty) == 0

    odd = X.astype({"kind": object})
    odd.iloc[:10, 1] = np.where(X["kind"][:10] == "dog", "=bird", "dog")
    odd.iloc[10:15, 1] = "fish"
    assert roc_auc_score(np.arange(300) < 15, -detector.score_samples(odd)) > 0.98
    shares = detector.column_shares(odd)
    assert shares.index.equals(X.index) and (shares[:15].idxmax(axis=1) == "kind").all()
    assert (detector.reconstruct(odd)["kind"][10:15] != "fish").all()


def test_noisy_rows_alone_teach_a_denoiser():
    rng = np.random.default_rng(0)
    clean = rng.normal(size=(500, 2)) @ rng.normal(size=(2, 10))
    noisy = clean + rng.normal(0, 0.5, clean.shape)
    model = AutoencoderTransformer(noise=0.5, noisy=True, epochs=20, early_stopping=True, random_state=0)
    assert np.mean((model.fit(noisy).reconstruct(noisy) - clean) ** 2) < 0.3 * 0.5**2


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


# The command


@pytest.fixture
def run(command):
    return lambda line, **options: command(f"autoencoder {line}", **options)


def text_of(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def test_impute_changes_the_gaps_and_nothing_else(run):
    with_missing(animals(200)).to_csv("t.csv", index=False, na_rep="NA", float_format="%.2f")
    out = run("fit t.csv -o m.npz --task impute --epochs 40 --seed 0")
    assert "labels: kind (3), flies (2)" in out
    ours, mean = map(float, re.search(r"length +(\S+) +(\S+)", out).groups())
    assert ours < mean / 2

    before = text_of("t.csv")
    gaps = before == "NA"
    assert f"Filled {gaps.to_numpy().sum()} missing values" in run("impute m.npz t.csv -o filled.csv")
    after = text_of("filled.csv")
    assert_frame_equal(after.replace("'=bird", "=bird").mask(gaps), before.mask(gaps))
    assert set(after["kind"]) == {"'=bird", "cat", "dog"} and set(after["legs"]) <= {"2", "3", "4"}
    assert set(after["flies"]) == {"True", "False"} and after["length"].astype(float).notna().all()
    assert "cannot encode, only impute" in run("encode m.npz t.csv -o codes.csv", fails=True)


def test_score_says_what_is_wrong_in_one_step(run):
    X = with_missing(animals(400), 0.03).reset_index(drop=True)
    X.loc[30, LEARNED] = ["cat", 48000, 35, 4, False]
    X.loc[50, LEARNED] = ["=bird", 24000, 60, 4, False]
    X.to_csv("t.csv", index=False)
    out = run("score t.csv -o scores.csv --seed 0")
    assert 1500 < float(re.search(r"row 30: mass is 48000, expected about (\d+)", out)[1]) < 8000
    assert "row 50: kind is =bird, expected dog" in out
    scores = text_of("scores.csv")
    assert list(scores)[4:] == ["value", "expected", "id", "kind", "flies", "name"]
    assert scores.loc[50, ["outlier", "value", "expected"]].tolist() == ["1", "'=bird", "dog"]
    assert sorted(path.name for path in Path().iterdir()) == ["scores.csv", "t.csv"]


def test_codes_in_one_step_and_a_map_by_label(run):
    with_missing(animals(100)).to_csv("t.csv", index=False)
    run("encode t.csv -o codes.csv --code-size 0.9 --epochs 2 --categories legs")
    assert list(text_of("codes.csv"))[:6] == ["id", "kind", "legs", "flies", "name", "code_0"]
    assert "(ignored): kind" in run("fit t.csv -o m.npz --label kind --code-size 3 --epochs 2")
    assert Path("m_map.png").exists()
    run("encode m.npz t.csv -o codes.csv")
    run("decode m.npz codes.csv -o back.csv")
    assert list(text_of("back.csv")) == list(text_of("t.csv"))


def test_a_denoiser_leaves_labels_as_they_are(run):
    X = animals(60).astype({"kind": object}).reset_index(drop=True)
    X.loc[5, "kind"] = "fish"
    X.to_csv("t.csv", index=False)
    run("fit t.csv -o m.npz --task denoise --epochs 1")
    run("denoise m.npz t.csv -o clean.csv")
    assert text_of("clean.csv")["kind"].str.lstrip("'").tolist() == X["kind"].tolist()
    assert load_model("m.npz").reconstruct(X)["kind"].tolist() == X["kind"].tolist()


def test_denoise_in_one_step_does_not_take_its_rows_for_clean(run):
    rng = np.random.default_rng(0)
    clean = rng.normal(size=(400, 1)) * np.ones(8)
    np.save("noisy.npy", clean + rng.normal(size=clean.shape))
    run("denoise noisy.npy -o clean.npy --noise 1 --epochs 5")
    # The best that can be had is 1/9. Taking the rows for clean ones leaves 1/3.
    assert np.mean((np.load("clean.npy") - clean) ** 2) < 0.2


@pytest.mark.parametrize("ending", ["parquet", "xlsx", "csv.gz"])
def test_other_kinds_of_table_in_and_out(run, ending):
    X = with_missing(animals(60)).reset_index(drop=True)
    X.to_csv("t.csv", index=False)
    run("fit t.csv -o m.npz --task impute --epochs 2")
    run("impute m.npz t.csv -o expected.csv")
    X.to_parquet("t.parquet")
    X.to_csv("t.csv.gz", index=False)
    typed_tables.write_workbook(Path("t.xlsx"), [X], header=True)
    workbook = openpyxl.load_workbook("t.xlsx")
    workbook.active.insert_rows(1, 2)
    workbook.active["A1"] = "A title"
    workbook.save("t.xlsx")

    run(f"impute m.npz t.{ending} -o filled.{ending}")
    read = {"parquet": pd.read_parquet, "xlsx": pd.read_excel, "csv.gz": pd.read_csv}[ending]
    filled, expected = read(f"filled.{ending}"), pd.read_csv("expected.csv")
    assert_allclose(filled[["mass", "length"]], expected[["mass", "length"]], atol=0.01)
    assert filled["kind"].str.lstrip("'").tolist() == expected["kind"].str.lstrip("'").tolist()
    assert ending != "parquet" or filled.dtypes.equals(X.dtypes)
    run(f"score t.{ending} -o scores.{ending} --epochs 2")
    assert len(read(f"scores.{ending}")) == 60


def test_a_missing_extra_is_named_before_any_training(run, monkeypatch):
    animals(30).to_csv("t.csv")
    monkeypatch.setattr(extras, "find_spec", lambda module: None)
    monkeypatch.setattr(AutoencoderImputer, "fit_schema", None)
    assert 'pip install ".[excel]"' in run("impute t.csv -o filled.xlsx", fails=True)


def test_a_workbook_that_unpacks_too_far_or_is_damaged_is_refused(run, monkeypatch):
    workbook = openpyxl.Workbook()
    workbook.active["A1"] = workbook.active["XFD9000"] = 1
    workbook.save("corner.xlsx")
    assert "past the limit" in run("impute corner.xlsx -o out.csv", fails=True)
    monkeypatch.setattr(typed_tables, "MAX_UNPACKED_BYTES", 10**6)
    with zipfile.ZipFile("large.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(10**7))
    assert "past the limit" in run("impute large.xlsx -o out.csv", fails=True)
    for name in ("bad.xlsx", "bad.parquet"):
        Path(name).write_text("a,b\n1,2\n")
        assert "a damaged one" in run(f"impute {name} -o out.csv", fails=True)
