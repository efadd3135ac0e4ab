"""Model files of release 0.1 give the results that they gave. stored/version_1/make.py made them."""

import json
import shutil

import helpers
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import autoencoder_models as am

STORED = helpers.STORED / "version_1"
EXPECTED = json.loads((STORED / "expected.json").read_text())


@pytest.fixture
def run(command, tmp_path):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    return lambda line: command(f"autoencoder {line}")


@pytest.mark.parametrize("name", ["agn", "tied", "plain", "masking", "variational", "stacked"])
def test_a_network_opens_and_takes_the_same_next_step(name):
    rows, expected = np.array(EXPECTED["rows"]), EXPECTED[name]
    network = am.load_model(STORED / f"{name}.npz")
    assert_allclose(network.transform(rows[:3]), expected["codes"], atol=1e-5)
    assert_allclose(network.calc_total_cost(rows), expected["cost"], rtol=1e-5)
    network.partial_fit(rows)
    assert_allclose(network.reconstruct(rows[:3]), expected["rebuilt_after_a_step"], atol=1e-5)


def test_a_scaler_and_the_users_metadata_come_back():
    network = am.load_model(STORED / "agn.npz")
    assert_allclose(network.scaler.offset, np.mean(EXPECTED["rows"], axis=0))
    assert network.metadata == {"note": "the user's own"}


@pytest.mark.parametrize("name", ["reducer", "denoiser", "detector", "picture_reducer", "picture_denoiser"])
def test_the_commands_write_what_they_wrote(run, name):
    expected = EXPECTED[name]
    for verb, output in [("encode", "codes.npy"), ("denoise", "rows.npy"), ("score", "scores.csv")]:
        run(f"{verb} {name}.npz {expected['data']} -o {output}")
    assert_allclose(np.load("codes.npy")[:3], expected["codes"], atol=1e-5)
    assert_allclose(np.load("rows.npy")[:3], expected["rows"], atol=1 if "picture" in name else 1e-4)
    scores = pd.read_csv("scores.csv")
    assert_allclose(scores["error"][:3], expected["errors"], rtol=1e-4)
    assert scores["worst_column"][:3].tolist() == expected["worst_columns"]
    assert np.flatnonzero(scores["outlier"]).tolist() == expected["outliers"]


def test_an_interrupted_run_can_be_used_and_finished(run):
    run("encode interrupted.npz table.csv -o codes.npy")
    assert_allclose(np.load("codes.npy")[:3], EXPECTED["interrupted"]["codes"], atol=1e-5)
    assert "Trained 5 epochs" in run("fit table.csv -o interrupted.npz --resume")
