import gzip
import os
import sys
from importlib import import_module

import numpy as np
import pytest
from helpers import idx_bytes

from autoencoder_models.io import mnist

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")


@pytest.fixture
def rows():
    """64 rows of 12 values in [0, 1]."""
    return np.random.default_rng(0).random((64, 12), dtype=np.float32)


@pytest.fixture(scope="session")
def digits():
    """The test set's pictures and labels, as bytes."""
    return mnist.read_part(None, "t10k")


@pytest.fixture
def small_mnist(tmp_path, digits):
    """A folder of 600 training and 120 test digits, with each spelling of the names."""
    folder = tmp_path / "small"
    folder.mkdir()
    pictures, labels = digits
    (folder / "train-images-idx3-ubyte").write_bytes(idx_bytes(pictures[200:800]))
    (folder / "train-labels.idx1-ubyte").write_bytes(idx_bytes(labels[200:800]))
    (folder / "t10k-images.idx3-ubyte.gz").write_bytes(gzip.compress(idx_bytes(pictures[:120])))
    (folder / "t10k-labels-idx1-ubyte.gz").write_bytes(gzip.compress(idx_bytes(labels[:120])))
    return folder


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Run a command line in this process, in an empty folder. Returns stdout, or the error's one line."""
    monkeypatch.chdir(tmp_path)

    def run(line, fails=False):
        name, *arguments = line.split()
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        main = import_module(f"autoencoder_models.scripts.{name}").main
        if not fails:
            main()
            return capsys.readouterr().out
        with pytest.raises(SystemExit) as stop:
            main()
        error = capsys.readouterr().err
        assert stop.value.code != 0
        assert error.count("\n") == 1, error
        return error

    return run


@pytest.fixture
def run(command):
    """`command`, for the verbs of `autoencoder`."""
    return lambda line, **options: command(f"autoencoder {line}", **options)


@pytest.fixture
def cells():
    """Two numbers and a category of three labels, with gaps."""
    rng = np.random.default_rng(0)
    x = np.c_[rng.normal(size=(40, 2)), rng.integers(3, size=40)]
    return np.where(rng.random(x.shape) < 0.2, np.nan, x)
