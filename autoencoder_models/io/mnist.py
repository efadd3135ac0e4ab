"""MNIST, or any folder shaped like it, split as the posts split it."""

from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..support.files import PathLike
from .arrays import read_array

VALIDATION_ROWS = 5000


@dataclass
class DataSet:
    """Digits and their labels."""

    images: np.ndarray  # (rows, pixels), float32 in [0, 1]
    labels: np.ndarray
    picture_shape: tuple[int, ...]

    @property
    def num_examples(self) -> int:
        """How many digits there are."""
        return len(self.images)


class DataSets(NamedTuple):
    """The three parts that the posts use."""

    train: DataSet
    validation: DataSet
    test: DataSet


def read_data_sets(train_dir: PathLike | None = None, one_hot: bool = False) -> DataSets:
    """Read a folder of the four IDX files; by default, the MNIST that ships with the package.

    The first 5,000 training rows are the validation set, or the first twelfth of a smaller set.
    """
    (train, train_labels), (test, test_labels) = read_digits(train_dir)
    if one_hot:
        classes = np.eye(max(10, int(train_labels.max()) + 1, int(test_labels.max()) + 1))
        train_labels, test_labels = classes[train_labels], classes[test_labels]
    split = validation_rows(len(train))
    shape = test.shape[1:]
    return DataSets(
        train=DataSet(to_rows(train[split:]), train_labels[split:], shape),
        validation=DataSet(to_rows(train[:split]), train_labels[:split], shape),
        test=DataSet(to_rows(test), test_labels, shape),
    )


def validation_rows(n_rows: int) -> int:
    """How many of the first training rows are the validation set."""
    return min(VALIDATION_ROWS, n_rows // 12)


def to_rows(pictures: np.ndarray) -> np.ndarray:
    """Pictures of bytes to rows of float32 in [0, 1]."""
    return np.divide(pictures, 255, dtype=np.float32).reshape(len(pictures), np.prod(pictures.shape[1:]))


def read_digits(folder: PathLike | None) -> list[tuple[np.ndarray, np.ndarray]]:
    """Pictures and labels of the training set, then of the test set."""
    train, test = read_part(folder, "train"), read_part(folder, "t10k")
    if train[0].shape[1:] != test[0].shape[1:]:
        raise ValueError(
            f"{folder}: the training pictures are {train[0].shape[1:]}, the test pictures {test[0].shape[1:]}"
        )
    return [train, test]


def read_part(folder: PathLike | None, part: str) -> tuple[np.ndarray, np.ndarray]:
    """The pictures and labels of "train" or "t10k", as bytes."""
    pictures_file, labels_file = _find(folder, f"{part}-images", 3), _find(folder, f"{part}-labels", 1)
    pictures, labels = read_array(pictures_file), np.array(read_array(labels_file))
    for path, array, n_axes in [(pictures_file, pictures, 3), (labels_file, labels, 1)]:
        if array.ndim != n_axes or array.dtype != np.uint8:
            raise ValueError(f"{path}: expected {n_axes}-D bytes, found {array.dtype} of shape {array.shape}")
    if len(pictures) != len(labels):
        raise ValueError(f"{pictures_file} has {len(pictures)} pictures, {labels_file} {len(labels)} labels")
    return pictures, labels


def _find(folder: PathLike | None, stem: str, n_axes: int) -> Path:
    # The posts' own folder name means our copy, unless the user has filled a folder of that name.
    if folder is None or (Path(folder) == Path("MNIST_data") and not any(Path(folder).glob("*ubyte*"))):
        folder = str(resources.files("autoencoder_models.mnist_data"))
    if not Path(folder).is_dir():
        raise FileNotFoundError(f"{folder}: no such folder")
    names = [f"{stem}{mark}idx{n_axes}-ubyte{ending}" for mark in "-." for ending in ("", ".gz")]
    for name in names:
        if Path(folder, name).is_file():
            return Path(folder, name)
    raise FileNotFoundError(f"{folder}: {names[0]} is missing, gzipped or not")
