"""MNIST, IDX files and the first post's helpers."""

import gzip
import hashlib
import re
import struct
from importlib import resources

import numpy as np
import pytest
from helpers import idx_bytes
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context

from autoencoder_models import get_random_block_from_data, read_data_sets, standard_scale
from autoencoder_models.io.arrays import read_array
from autoencoder_models.preprocessing import Scaler


def test_shipped_files_are_the_originals():
    folder = resources.files("autoencoder_models.mnist_data")
    listed = re.findall(r"`(\S+\.gz)`.*`(\w{32})`", (folder / "README.md").read_text("utf-8"))
    assert len(listed) == 4
    for name, md5 in listed:
        assert hashlib.md5(gzip.decompress((folder / name).read_bytes())).hexdigest() == md5


def test_the_posts_call_works_from_any_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mnist = read_data_sets("MNIST_data", one_hot=True)
    assert [part.num_examples for part in mnist] == [55000, 5000, 10000]
    assert mnist.train.images.shape == (55000, 784) and mnist.train.images.dtype == np.float32
    assert (mnist.test.images.min(), mnist.test.images.max()) == (0, 1)
    assert mnist.validation.labels[:3].argmax(axis=1).tolist() == [5, 0, 4]
    assert read_data_sets().test.labels[:3].tolist() == [7, 2, 1]
    with pytest.raises(FileNotFoundError, match="elsewhere"):
        read_data_sets("elsewhere")


def test_reads_a_users_folder_even_under_the_posts_name(small_mnist, digits, monkeypatch):
    monkeypatch.chdir(small_mnist.rename(small_mnist.with_name("MNIST_data")).parent)
    mnist = read_data_sets("MNIST_data")
    assert [part.num_examples for part in mnist] == [550, 50, 120]
    assert_allclose(mnist.train.images[0], digits[0][250].ravel() / 255, rtol=1e-6)


@pytest.mark.parametrize(
    ("name", "array", "message"),
    [
        ("train-images-idx3-ubyte", None, "train-images-idx3-ubyte is missing"),
        ("train-labels.idx1-ubyte", np.zeros(599, np.uint8), "600 pictures.*599 labels"),
        ("train-images-idx3-ubyte", np.zeros(600, np.uint8), "expected 3-D bytes"),
        ("train-images-idx3-ubyte", np.zeros((600, 9, 9), np.uint8), r"\(9, 9\).*\(28, 28\)"),
    ],
)
def test_missing_or_mismatched_files(small_mnist, name, array, message):
    (small_mnist / name).unlink()
    if array is not None:
        (small_mnist / name).write_bytes(idx_bytes(array))
    with pytest.raises((ValueError, FileNotFoundError), match=message):
        read_data_sets(small_mnist)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_any_cut_or_inconsistent_idx_file_gives_our_error(tmp_path, pack):
    rng, path = np.random.default_rng(0), tmp_path / "file"
    whole = idx_bytes(rng.integers(256, size=(3, 4, 5), dtype=np.uint8))
    damaged = [pack(whole)[:length] for length in range(len(pack(whole)))] + [pack(whole + b"0")]
    for _ in range(200):
        changed = bytearray(whole)
        changed[rng.choice([0, 1, *range(3, 16)])] ^= int(rng.integers(1, 256))
        damaged.append(pack(changed))
    for content in damaged:
        path.write_bytes(content)
        with pytest.raises(ValueError, match=f"^{re.escape(str(path))}: "):
            read_array(path)


def test_idx_of_big_endian_floats(tmp_path):
    (tmp_path / "file").write_bytes(struct.pack(">HBBII2f", 0, 0x0D, 2, 1, 2, 1.5, -2))
    assert read_array(tmp_path / "file").tolist() == [[1.5, -2]]


def test_scaling_uses_the_training_rows_alone(rows):
    train, test = np.c_[rows[:40], np.full(40, 0.1)], np.c_[rows[40:], np.full(24, 1.1)]
    expected = (test - train.mean(axis=0)) / [*train[:, :12].std(axis=0), 1]
    assert_allclose(standard_scale(train, test)[1], expected, atol=1e-9)
    scaler = Scaler.standard(train)
    assert_allclose(scaler.transform(test), expected, atol=1e-6)
    assert_allclose(scaler.inverse_transform(expected), test, atol=1e-9)
    with pytest.raises(ValueError, match="NaN"):
        standard_scale(train, test * np.nan)


def test_every_row_can_be_drawn():
    data = np.arange(6)
    np.random.seed(0)
    blocks = {tuple(get_random_block_from_data(data, 4)) for _ in range(50)}
    assert blocks == {(0, 1, 2, 3), (1, 2, 3, 4), (2, 3, 4, 5)}
    assert_array_equal(get_random_block_from_data(data, 6), data)
    with pytest.raises(ValueError, match="fewer than a batch"):
        get_random_block_from_data(data, 7)


def test_standard_scale_gives_arrays_whatever_scikit_learn_is_set_to(rows):
    with config_context(transform_output="pandas"):
        assert [type(part) for part in standard_scale(rows, rows)] == [np.ndarray] * 2
