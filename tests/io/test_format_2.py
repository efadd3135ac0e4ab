"""Files and exports of release 0.2 give the results that they gave. stored/version_2/make.py made them."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from helpers import STORED, assert_same_file
from numpy.testing import assert_allclose

import autoencoder_models as am

FOLDER = STORED / "version_2"
COMMANDS = json.loads((FOLDER / "expected" / "commands.json").read_text())
NETWORKS = json.loads((FOLDER / "expected" / "networks.json").read_text())
MODELS = sorted({line["model"] for line in COMMANDS})


@pytest.fixture(autouse=True)
def stored_files(tmp_path):
    shutil.copytree(FOLDER, tmp_path, dirs_exist_ok=True)


def assert_writes_what_it_wrote(run, model, file):
    lines = [line for line in COMMANDS if line["model"] == model]
    assert lines
    for line in lines:
        run(f"{line['verb']} {file} {line['data']} -o {line['output']}")
        assert_same_file(line["output"], f"expected/{line['output']}")


@pytest.mark.parametrize("model", MODELS)
def test_a_model_file_writes_what_it_wrote_also_once_saved_again(run, model):
    assert_writes_what_it_wrote(run, model, f"{model}.npz")
    am.load_model(f"{model}.npz").save("again.npz")
    assert_writes_what_it_wrote(run, model, "again.npz")


@pytest.mark.parametrize("model", sorted(path.stem for path in FOLDER.glob("*.onnx")))
def test_an_export_writes_what_it_wrote(run, model):
    assert_writes_what_it_wrote(run, model, f"{model}.onnx")


def test_the_estimators_give_what_the_commands_wrote():
    def expected(name):
        return pd.read_csv(FOLDER / "expected" / f"{name}.csv")

    table = pd.read_csv(FOLDER / "table.csv")
    codes = am.load_model(FOLDER / "reducer.npz").transform(table)
    assert_allclose(codes, expected("reducer_encode")[["code_0", "code_1"]], rtol=1e-4, atol=1e-5)
    detector = am.load_model(FOLDER / "detector.npz")
    assert_allclose(-detector.score_samples(table), expected("detector_score")["error"], rtol=1e-4)
    assert np.array_equal(detector.predict(table) == -1, expected("detector_score")["outlier"])
    filled = am.load_model(FOLDER / "imputer.npz").transform(table)
    pd.testing.assert_frame_equal(filled, expected("imputer_impute"), check_dtype=False, atol=0.01)


@pytest.mark.parametrize(("model", "verb"), [("reducer", "encode"), ("detector", "score")])
def test_an_interrupted_run_ends_where_it_would_have(run, model, verb):
    assert "Trained 5 epochs" in run(f"fit table.csv -o interrupted_{model}.npz --resume")
    run(f"{verb} interrupted_{model}.npz table.csv -o finished.csv")
    assert_same_file("finished.csv", f"expected/finished_{model}.csv")


@pytest.mark.parametrize("name", NETWORKS)
def test_a_network_opens_and_takes_the_same_next_step(name, monkeypatch):
    monkeypatch.setenv("TF_NUM_INTEROP_THREADS", "2")  # each core draws its own noise, and these had two
    expected, network = NETWORKS[name], am.load_model(FOLDER / f"{name}.npz")
    X = np.array(expected["input"])
    assert_allclose(network.reconstruct(X[:2]), expected["rebuilt"], atol=1e-5)
    network.partial_fit(X)
    assert_allclose(network.reconstruct(X[:2]), expected["rebuilt_after_a_step"], atol=1e-5)
