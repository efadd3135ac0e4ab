import errno
import json
import os
import signal
import subprocess
import sys
import zipfile

import numpy as np
import pytest
import tensorflow.compat.v1 as tf
import zoo
from helpers import STORED
from numpy.testing import assert_allclose

import autoencoder_models as am
from autoencoder_models.io import model_file
from autoencoder_models.runtime.predictor import Predictor
from autoencoder_models.tasks.loading import build_backend

OPEN_ENDED = ["arguments", "parameters"]  # of a constructor


@pytest.fixture
def path(tmp_path):
    am.load_model(STORED / "version_1_agn.npz").save(tmp_path / "model.npz")
    return tmp_path / "model.npz"


def rewrite(path, arrays=None, **header):
    with np.load(path) as file:
        content = dict(file)
    content["header"] = json.dumps(json.loads(content["header"].item()) | header)
    np.savez(path, **{name: value for name, value in (content | (arrays or {})).items() if value is not None})


@pytest.mark.parametrize("name", json.loads((STORED / "expected.json").read_text()))
def test_stored_files_of_each_format_version_open_whole(name):
    expected = json.loads((STORED / "expected.json").read_text())[name]
    backend = build_backend(model_file.read(STORED / name), name)
    model = backend.network
    x = model.scaler.transform(expected["rows"])
    assert_allclose(
        Predictor(backend).compute("error", np.array(expected["rows"])), expected["errors"], rtol=1e-4
    )
    assert_allclose(model.transform(x), expected["codes"], atol=1e-5)
    model.training_scale = 0
    model.partial_fit(x)  # shows the optimizer's state
    assert_allclose(model.reconstruct(x), expected["rebuilt_after_a_step"], atol=1e-5)


@pytest.mark.parametrize("kind", ["Transformer", "Detector"])
def test_stored_estimators_open_and_train_on(kind, rows):
    estimator = am.load_model(STORED / f"version_1_{kind.lower()}.npz")
    assert type(estimator) is getattr(am, f"Autoencoder{kind}")
    assert list(estimator.feature_names_in_) == list("abcd") and estimator.hidden_sizes_ == [3]
    estimator.resume(estimator.schema_.encode(rows[:, :4]), more_epochs=2)
    assert len(estimator.costs_) == 5


def test_keeps_the_activation_and_adams_settings(rows, tmp_path):
    model = am.Autoencoder(np.int64(12), 5, tf.nn.sigmoid, tf.train.AdamOptimizer(0.02, 0.5, 0.9, 1e-3))
    model.save(tmp_path / "new" / "model.npz")
    assert am.load_model(tmp_path / "new" / "model.npz").fit(rows, 2, 8) == model.fit(rows, 2, 8)


def test_refuses_what_it_cannot_hold(path):
    class Autoencoder(am.Autoencoder):
        pass

    before = path.read_bytes()
    for model, message in [
        (am.Autoencoder(12, 5, lambda z: z), "activation"),
        (am.Autoencoder(12, 5, optimizer=tf.train.RMSPropOptimizer(0.1)), "RMSPropOptimizer"),
        (am.Autoencoder(12, 5, optimizer=tf.train.AdamOptimizer(lambda: 0.1)), "numbers as its settings"),
        (Autoencoder(12, 5), "own models"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.save(path)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 4}, "newer.*upgrade"),
        ({"network": {"kind": "read_data_sets"}}, "unknown kind"),
        ({"network": {"kind": "Autoencoder", "arguments": {"n_input": 10**4, "n_hidden": 10**4}}}, "shape"),
        ({"arrays": {"weights/b1": np.zeros(9)}}, "weights/b1"),
        ({"arrays": {"scaler/offset": None}}, "header lists"),
        ({"arrays": {"weights/b1": np.array([print], object)}}, "allow_pickle"),
    ],
)
def test_inconsistent_files_are_refused(path, change, message):
    rewrite(path, **change)
    with pytest.raises(ValueError, match=message):
        am.load_model(path)


def test_a_file_that_unpacks_past_the_limit_is_refused(path, monkeypatch):
    monkeypatch.setattr(model_file, "MAX_UNPACKED_BYTES", 10**6)
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("zeros.npy", bytes(10**7))
    with pytest.raises(ValueError, match="past the limit"):
        am.load_model(path)


def test_a_damaged_file_gives_our_error_or_the_identical_model(path):
    rng, whole = np.random.default_rng(0), path.read_bytes()
    contents = model_file.read(path)
    for trial in range(600):
        damaged = bytearray(whole)
        damaged[rng.integers(len(whole))] ^= 1 << rng.integers(8)
        path.write_bytes(damaged if trial % 4 else whole[: rng.integers(len(whole))])
        try:
            found = model_file.read(path)
        except ValueError as error:
            assert str(error).startswith(f"{path}: not a model file")
        else:
            assert found.header == contents.header and zoo.same_weights(contents.arrays, found.arrays)


def test_a_full_disk_leaves_the_old_file(path, monkeypatch):
    def fill(file, **arrays):
        file.write(b"half")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    before = path.read_bytes()
    monkeypatch.setattr(np, "savez", fill)
    with pytest.raises(OSError, match="cannot write .*model.npz: No space"):
        zoo.QUIET["tied"]().save(path)
    assert path.read_bytes() == before and list(path.parent.iterdir()) == [path]


def test_a_kill_while_writing_leaves_the_old_file(path):
    program = """if True:
        import os, sys, numpy as np
        from autoencoder_models.io import model_file
        class Fatal:
            def __array__(self, *_, **__): os.kill(os.getpid(), 9)
        model_file.write(sys.argv[1], model_file.Contents({}, {"a": np.zeros(99999), "b": Fatal()}))
    """
    before = path.read_bytes()
    assert subprocess.run([sys.executable, "-c", program, path]).returncode == -signal.SIGKILL
    assert path.read_bytes() == before


def test_saving_keeps_a_private_file_private(path):
    path.chmod(0o600)
    zoo.QUIET["tied"]().save(path)
    assert path.stat().st_mode & 0o777 == 0o600


def test_each_key_of_a_file_is_documented(rows, tmp_path):
    def keys(value):
        if isinstance(value, dict):
            return {*value}.union(*(keys(inner) for key, inner in value.items() if key not in OPEN_ENDED))
        return keys(value[0]) if isinstance(value, list) and value else set()

    found = set()
    for X in (rows, rows.reshape(-1, 3, 4)):
        am.AutoencoderTransformer(epochs=1).fit(X).save(tmp_path / "model.npz")
        found |= keys(json.loads(np.load(tmp_path / "model.npz")["header"].item()))
    page = (STORED.parents[1] / "docs" / "model-file.md").read_text("utf-8")
    assert len(found) > 30 and sorted(key for key in found if f"`{key}`" not in page) == []
