"""A new task is one place, toy.py, and one line in the registry."""

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
import toy
from numpy.testing import assert_allclose

from autoencoder_models import load_model
from autoencoder_models.tasks import TASKS

WHOLE = pd.DataFrame({"metres": np.random.default_rng(0).uniform(0, 10, 200)}).eval("feet = metres / 0.3048")
GIVEN = pd.DataFrame({"metres": [3.048, np.nan], "feet": [np.nan, 20]})
FILLED = [[3.048, 10], [6.096, 20]]


@pytest.fixture(autouse=True)
def registered():
    TASKS.append(toy.TASK)
    yield
    TASKS.remove(toy.TASK)


def test_it_fits_saves_and_loads(tmp_path):
    toy.ToyImputer(random_state=0).fit(WHOLE).save(tmp_path / "toy.npz")
    loaded = load_model(tmp_path / "toy.npz")
    assert type(loaded) is toy.ToyImputer
    assert_allclose(loaded.transform(GIVEN), FILLED, rtol=0.01)


def test_it_runs_through_the_command_and_exports(run):
    WHOLE.to_csv("whole.csv", index=False)
    GIVEN.to_csv("given.csv", index=False)
    assert "The widest range is 32" in run("fit whole.csv -o toy.npz --task toy --epochs 10")
    assert "Trained 10 epochs" in run("fit whole.csv -o toy.npz --resume")
    run("export toy.npz -o toy.onnx")
    for model in ("toy.npz", "toy.onnx"):
        run(f"impute {model} given.csv -o filled.csv")
        assert_allclose(pd.read_csv("filled.csv"), FILLED, rtol=0.01)
    run("export toy.npz -o served")
    impute = tf.saved_model.load("served").signatures["impute"]
    assert_allclose(impute(rows=tf.constant(GIVEN, tf.float32))["rows"], FILLED, rtol=0.01)
