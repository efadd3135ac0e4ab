"""The model file: one .npz with a JSON header, never a pickle. docs/model-file.md has the format."""

import io
import json
import os
import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

import numpy as np

from ..support.files import MAX_UNPACKED_BYTES, PathLike, replacing
from ..support.records import Json
from . import format_1, format_2
from .contents import Contents

FORMAT_VERSION = 3
MIGRATIONS = {1: format_1.migrate, 2: format_2.migrate}


def write(path: PathLike, contents: Contents) -> None:
    """Write the file whole, or leave what was there."""
    header = {"format_version": FORMAT_VERSION, **contents.header, "arrays": sorted(contents.arrays)}
    text = to_json(header)
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez(file, header=text, **contents.arrays)  # type: ignore[arg-type]


def refuse_to_replace_other(path: PathLike) -> None:
    """A command may replace a model file, but nothing else of the user's."""
    if not os.path.isfile(path) or os.path.getsize(path) == 0:
        return
    if zipfile.is_zipfile(path):
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            if "header.npy" in archive.namelist():
                return
    raise ValueError(f"{path} exists and is not a model file: choose another output, such as model.npz")


def to_json(header: Json) -> str:
    """NumPy's numbers are written as plain ones, and an array or a range as a list."""

    def plain(value: object) -> object:
        if isinstance(value, np.ndarray | np.generic):
            return value.tolist()
        if isinstance(value, Collection):
            return list(value)
        raise ValueError(f"cannot save {value!r}: a model file holds numbers, text, lists and dicts")

    return json.dumps(header, default=plain)


def read(path: PathLike) -> Contents:
    """The contents of a file of any released format, in today's."""
    with open(path, "rb") as file:
        with report_damage(path):
            archive = zipfile.ZipFile(file)
            unpacked = sum(member.file_size for member in archive.infolist())
            if unpacked > max(MAX_UNPACKED_BYTES, os.path.getsize(path)):
                raise ValueError(f"it unpacks to {unpacked:,} bytes, past the limit of 1 GiB")
            header = json.loads(_array(archive, "header").item())
            version = int(header.pop("format_version"))
        refuse_newer(path, version)
        with report_damage(path):
            names = header.pop("arrays")
            if sorted(archive.namelist()) != sorted(f"{name}.npy" for name in ["header", *names]):
                raise ValueError("its arrays are not those that its header lists")
            contents = Contents(header, {name: _array(archive, name) for name in names})
            if version < 1:
                raise ValueError(f"there is no format version {version}")
            return MIGRATIONS[version](contents) if version in MIGRATIONS else contents


def refuse_newer(path: PathLike, version: int) -> None:
    """A later release may mean something else by the same keys."""
    if version > FORMAT_VERSION:
        raise ValueError(
            f"{path}: model file of format version {version}, newer than this release reads "
            f"({FORMAT_VERSION}); upgrade autoencoder-models"
        )


def _array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    member = archive.getinfo(f"{name}.npy")
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # others unpack without bound
        raise ValueError(f"{name} is compressed in a way that NumPy does not write")
    with archive.open(member) as file:
        whole = file.read(member.file_size)  # only a read to the end checks the CRC
    return np.lib.format.read_array(io.BytesIO(whole), allow_pickle=False)


@contextmanager
def report_damage(path: PathLike) -> Iterator[None]:
    """Whatever goes wrong in here is the file's fault."""
    try:
        yield
    except Exception as error:  # zipfile, NumPy and JSON each have many ways to fail on damaged bytes
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise ValueError(f"{path}: not a model file, or a damaged one ({cause})") from error
