"""Writing files so that a failure, at any moment, leaves what was there before."""

import gzip
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PathLike = str | os.PathLike[str]
MAX_UNPACKED_BYTES = 2**30  # what any compressed input may unpack to


@contextmanager
def errors_about(path: PathLike, hint: str = "") -> Iterator[None]:
    """A ValueError in here gets the path in front."""
    try:
        yield
    except ValueError as error:
        if not str(error).startswith(str(path)):
            error.args = (f"{path}: {error}{hint}",)
        raise


def unpacked_size(path: PathLike) -> int:
    """The bytes that a gzipped file holds, if they are within the limit."""
    with gzip.open(path) as file:
        size = file.seek(MAX_UNPACKED_BYTES + 1)  # unpacks, and keeps nothing
    if size > MAX_UNPACKED_BYTES:
        raise ValueError("it unpacks past the limit of 1 GiB; gunzip it first")
    return size


def check_writable(path: PathLike, *, folder: bool = False) -> None:
    """Fail now, not after the work, if `path` cannot be written."""
    target = Path(path).resolve()
    with _name_write_errors(path):
        if target.exists() and not (target.is_dir() if folder else target.is_file()):
            raise OSError(f"it exists and is not a {'folder' if folder else 'regular file'}")
        if target.exists() and not os.access(target, os.W_OK):
            raise OSError("it is read-only")
        nearest = next(place for place in (target / "any" if folder else target).parents if place.exists())
        tempfile.TemporaryFile(dir=nearest).close()


@contextmanager
def replacing(path: PathLike, *, folder: bool = False) -> Iterator[Path]:
    """Yield a draft to write beside `path`, and move it into place if all went well.

    A draft folder's files join those that are already in `path`.
    """
    check_writable(path, folder=folder)
    target = Path(path).resolve()
    with _name_write_errors(path):
        target.parent.mkdir(parents=True, exist_ok=True)
        near = target if target.is_dir() else target.parent  # a rename cannot leave its file system
        with tempfile.TemporaryDirectory(prefix=".draft-", dir=near) as scratch:
            draft = Path(scratch, target.name)
            if folder:
                draft.mkdir()
            yield draft
            if not folder:
                with draft.open("rb+") as written:
                    os.fsync(written.fileno())
            _move(draft, target)


def _move(draft: Path, target: Path) -> None:
    if draft.is_dir() and target.is_dir():
        for entry in list(draft.iterdir()):
            _move(entry, target / entry.name)
        return
    if target.is_file():
        shutil.copymode(target, draft)  # a private file stays private
    os.replace(draft, target)


@contextmanager
def _name_write_errors(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if str(error).startswith("cannot write"):  # an inner draft has named the cause already
            raise
        raise OSError(f"cannot write {path}: {error.strerror or error}") from error
