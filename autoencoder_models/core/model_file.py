"""The model file: one .npz with a JSON header, never a pickle. docs/model-file.md has the format."""

import io
import json
import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ..support.files import MOST_UNPACKED_BYTES, PathLike, replacing

FORMAT_VERSION = 1


def write(path: PathLike, header: dict[str, Any], arrays: dict[str, Any]) -> None:
    header = {"format_version": FORMAT_VERSION, **header, "arrays": sorted(arrays)}
    text = json.dumps(header, default=lambda numpy_value: numpy_value.tolist())
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez(file, header=text, **arrays)


def read(path: PathLike) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    with open(path, "rb") as file:
        with damage_reported(path):
            archive = zipfile.ZipFile(file)
            unpacked = sum(member.file_size for member in archive.infolist())
            if unpacked > max(MOST_UNPACKED_BYTES, os.path.getsize(path)):
                raise ValueError(f"it unpacks to {unpacked:,} bytes, past the limit of 1 GiB")
            header = json.loads(_array(archive, "header").item())
            version = header["format_version"]
            newer = version > FORMAT_VERSION
        if newer:
            raise ValueError(
                f"{path}: model file of format version {version}, newer than this release reads "
                f"({FORMAT_VERSION}); upgrade autoencoder-models"
            )
        with damage_reported(path):
            if version != FORMAT_VERSION:
                raise ValueError(f"there is no format version {version}")
            if sorted(archive.namelist()) != sorted(f"{name}.npy" for name in ["header", *header["arrays"]]):
                raise ValueError("its arrays are not those that its header lists")
            return header, {name: _array(archive, name) for name in header["arrays"]}


def _array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    member = archive.getinfo(f"{name}.npy")
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # others unpack without bound
        raise ValueError(f"{name} is compressed in a way that NumPy does not write")
    with archive.open(member) as file:
        whole = file.read(member.file_size)  # only a read to the end checks the CRC
    return np.lib.format.read_array(io.BytesIO(whole), allow_pickle=False)


@contextmanager
def damage_reported(path: PathLike) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # zipfile, NumPy and JSON each have many ways to fail on damaged bytes
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise ValueError(f"{path}: not a model file, or a damaged one ({cause})") from error
