"""Tables with missing values and categories, through the command."""

import re
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from samples import LEARNED, animals, best_linear_error, error, switches, with_missing

from autoencoder_models import AutoencoderImputer, load_model
from autoencoder_models.io import outputs
from autoencoder_models.io.tables import workbook as workbooks
from autoencoder_models.support import extras


def text_of(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def test_impute_changes_the_missing_values_and_nothing_else(run):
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
    assert 1500 < float(re.search(r"row 32 \(id 130\): mass is 48000, expected about (\d+)", out)[1]) < 8000
    assert "row 52 (id 150): kind is =bird, expected dog" in out
    scores = text_of("scores.csv")
    assert list(scores)[4:] == ["value", "expected", "id", "kind", "flies", "name"]
    assert scores.loc[50, ["outlier", "value", "expected"]].tolist() == ["1", "'=bird", "dog"]
    assert sorted(path.name for path in Path().iterdir()) == ["scores.csv", "scores_cells.csv", "t.csv"]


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
    clean, noisy = switches(1500, noise=0.2)
    np.save("noisy.npy", noisy)
    run("denoise noisy.npy -o clean.npy --noise 0.2 --epochs 60 --seed 0")
    run("fit noisy.npy -o m.npz --task denoise --noise 0.2 --epochs 60 --seed 0")
    as_if_clean = load_model("m.npz").reconstruct(noisy)
    assert error(clean, np.load("clean.npy")) < 0.7 * min(
        best_linear_error(0.2), error(clean, as_if_clean) / 0.8
    )


@pytest.mark.parametrize("ending", ["parquet", "xlsx", "csv.gz"])
def test_other_kinds_of_table_in_and_out(run, ending):
    X = with_missing(animals(60)).reset_index(drop=True)
    X.to_csv("t.csv", index=False)
    run("fit t.csv -o m.npz --task impute --epochs 2")
    run("impute m.npz t.csv -o expected.csv")
    X.to_parquet("t.parquet")
    X.to_csv("t.csv.gz", index=False)
    outputs.write_table(Path("t.xlsx"), [X])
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
    monkeypatch.setattr(workbooks, "MAX_UNPACKED_BYTES", 10**6)
    with zipfile.ZipFile("large.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(10**7))
    assert "past the limit" in run("impute large.xlsx -o out.csv", fails=True)
    for name in ("bad.xlsx", "bad.parquet"):
        Path(name).write_text("a,b\n1,2\n")
        assert "a damaged one" in run(f"impute {name} -o out.csv", fails=True)
