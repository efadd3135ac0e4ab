"""Folders of pictures."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...support.pixels import is_colourful
from . import image_files
from .image_files import convert_mode, flatten_alpha

LITTER = (".", "__MACOSX", "@eaDir")  # hidden files, and what archivers and file servers leave behind
MAX_VALUES = 128 * 128 * 3  # of a picture that goes into a dense model
MAX_BYTES = 2**32  # of all the pictures together
WIDENING = 257  # takes 8 bits to 16, white to white


class Page(NamedTuple):
    """Where a picture came from."""

    file: str  # its path within the folder
    number: int  # from 0
    dtype: np.dtype


@dataclass
class Stack:
    """Pictures of one size and type: (n, height, width) or (n, height, width, 3)."""

    pixels: np.ndarray
    pages: list[Page]


def image_names(folder: Path) -> list[str]:
    """Paths within the folder, in natural order: 2.png comes before 10.png."""

    def fail(error: OSError) -> None:
        raise error

    names = []
    for parent, children, files in os.walk(folder, onerror=fail, followlinks=True):
        children[:] = [name for name in children if not name.startswith(LITTER) and not _loops(parent, name)]
        prefix = "".join(f"{part}/" for part in Path(parent).relative_to(folder).parts)
        names += [prefix + name for name in files if is_image(name) and not name.startswith(LITTER)]
    return sorted(names, key=_natural)


def is_image(name: str) -> bool:
    """By the name's ending."""
    return os.path.splitext(name)[1].lower() in image_files.ENDINGS


def _loops(parent: str, name: str) -> bool:
    return Path(parent).resolve().is_relative_to(Path(parent, name).resolve())


def _natural(name: str) -> tuple[list[int | str], str]:
    pieces = re.split(r"(\d+)", name.casefold())
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)], name


def each_page(
    folder: Path, names: list[str], prepare: Callable[[np.ndarray], np.ndarray] = np.asarray
) -> Iterator[tuple[Page, np.ndarray]]:
    """Every page of these files, one at a time. A fault is blamed on its file."""
    for name in names:
        path = os.path.join(folder, name)
        try:
            for number, picture in enumerate(image_files.read_pages(path)):
                prepared = prepare(picture)
                yield Page(name, number, prepared.dtype), prepared
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None


def read_stack(
    folder: Path,
    names: list[str],
    colour: bool | None = None,
    prepare: Callable[[np.ndarray], np.ndarray] = np.asarray,
    advice: str = "give them one size with --size, such as --size 32x32",
) -> Stack:
    """The pictures, held once. By default they are in colour if any of them is."""

    def prepared(picture: np.ndarray) -> np.ndarray:
        picture = prepare(flatten_alpha(picture))
        check_size(picture.shape)
        return convert_mode(picture, is_colourful(picture) if colour is None else colour)

    pixels = np.empty(0)
    pages: list[Page] = []
    n_expected = len(names)
    with image_files.quiet_decoders():
        for page, picture in each_page(folder, names, prepared):
            if not pages:
                pixels = np.empty((0, *picture.shape), picture.dtype)
            if picture.shape[:2] != pixels.shape[1:3]:
                sizes = f"is {size_text(picture.shape)}, but {names[0]} is {size_text(pixels.shape[1:])}"
                raise ValueError(f"{folder / page.file} {sizes}: {advice}")
            n_expected += page.number > 0
            dtype = np.result_type(pixels, picture)
            if len(pages) == len(pixels) or picture.ndim == pixels.ndim or dtype != pixels.dtype:
                pixels = _grow(pixels, len(pages), n_expected, picture, folder)
            pixels[len(pages)] = _widen(convert_mode(picture, pixels.ndim == 4), dtype)
            pages.append(page)
    return Stack(pixels[: len(pages)], pages)


def _grow(pixels: np.ndarray, n_held: int, n_expected: int, picture: np.ndarray, folder: Path) -> np.ndarray:
    """Room for more pictures, for colour or for depth. Memory costs nothing until it is written to."""
    shape = max(pixels.shape[1:], picture.shape, key=len)
    dtype = np.result_type(pixels, picture)
    affordable = MAX_BYTES // (int(np.prod(shape)) * dtype.itemsize)
    if n_expected > affordable:
        raise ValueError(f"{folder}: its pictures are past the limit of 4 GiB; use a smaller --size")
    n_wanted = max(n_expected, len(pixels)) if n_held < len(pixels) else max(n_expected, 2 * n_held)
    larger = np.empty((min(n_wanted, affordable), *shape), dtype)
    for index in range(n_held):
        larger[index] = _widen(convert_mode(pixels[index], len(shape) == 3), dtype)
    return larger


def _widen(picture: np.ndarray, dtype: np.dtype) -> np.ndarray:
    return picture.astype(dtype) * WIDENING if (picture.dtype, dtype) == (np.uint8, np.uint16) else picture


def size_text(shape: tuple[int, ...]) -> str:
    """As --size takes it."""
    return f"{shape[1]}x{shape[0]}"


def check_size(shape: tuple[int, ...]) -> None:
    """Refuse a picture that is too large for a dense model."""
    if shape[0] * shape[1] * (3 if len(shape) == 3 else 1) > MAX_VALUES:
        raise ValueError(
            f"{size_text(shape)} is too large for a dense model, whose limit is {MAX_VALUES:,} values "
            "(128x128 in colour); shrink it with --size, such as --size 32x32"
        )
