"""Folders of images."""

import math
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...support.pixels import is_colourful, round_to_type, size_text
from . import image_files
from .conversions import convert_mode, flatten_alpha
from .form import Form

LITTER = (".", "__MACOSX", "@eaDir")  # hidden files, and what archivers and file servers leave behind
MAX_VALUES = 128 * 128 * 3  # of an image that goes into a dense model
MAX_BYTES = 2**32  # of all the images together
WIDENING = 257  # takes 8 bits to 16, white to white


class Page(NamedTuple):
    """Where an image came from."""

    file: str  # its path within the folder
    number: int  # from 0
    dtype: np.dtype
    form: Form = Form()

    @property
    def caption(self) -> str:
        """What a message calls it."""
        return f"{self.file}, page {self.number}" if self.number else self.file


@dataclass
class Stack:
    """Images of one size and type: (n, height, width) or (n, height, width, 3)."""

    pixels: np.ndarray
    pages: list[Page]


def holds_images(path: Path) -> bool:
    """Whether it is a folder, or is named as an image."""
    return path.is_dir() or is_image(path.name)


class Found(NamedTuple):
    """The image files of an input."""

    folder: Path
    names: list[str]
    n_skipped: int = 0  # results of ours that lay among them


def find_images(path: Path, output: Path | None = None) -> Found:
    """Those in a folder, or one file. Our own are no input, unless the folder holds results alone."""
    if not path.is_dir():
        return Found(path.parent, [path.name])
    names = image_names(path)
    if output and path.resolve() in output.resolve().parents:
        inside = f"{output.resolve().relative_to(path.resolve()).as_posix()}/"
        names = [name for name in names if not name.startswith(inside)]
    by_origin = defaultdict(list)
    for name in names:
        by_origin[image_files.origin_of(os.path.join(path, name))].append(name)
    theirs, results = by_origin[None], by_origin[image_files.RESULT]
    if not (theirs or results):
        endings = ", ".join(sorted(image_files.ENDINGS))
        raise ValueError(
            f"{path}: it holds no images ({endings}). For a table, name one file in it, not the folder"
        )
    return Found(path, theirs, len(results)) if theirs else Found(path, results)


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
            for number, (image, form) in enumerate(image_files.read_pages(path)):
                prepared = prepare(image)
                yield Page(name, number, prepared.dtype, form), prepared
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None


def read_stack(
    folder: Path,
    names: list[str],
    colour: bool | None = None,
    prepare: Callable[[np.ndarray], np.ndarray] = np.asarray,
    advice: str = "give them one size with --size, such as --size 32x32",
) -> Stack:
    """The images, held once. By default they are in colour if any of them is."""

    def convert(image: np.ndarray) -> np.ndarray:
        image = prepare(flatten_alpha(image))
        check_size(image.shape)
        return convert_mode(image, is_colourful(image) if colour is None else colour)

    stack = _GrowingStack(n_expected=len(names))
    pages: list[Page] = []
    with image_files.quiet_codecs():
        for page, image in each_page(folder, names, convert):
            if pages and image.shape[:2] != stack.pixels.shape[1:3]:
                sizes = f"is {size_text(image.shape)}, but {names[0]} is {size_text(stack.pixels.shape[1:])}"
                raise ValueError(f"{folder / page.file} {sizes}: {advice}")
            if page.number > 0:  # a further page of one file
                stack.n_expected += 1
            stack.append(image)
            pages.append(page)
    return Stack(stack.pixels[: len(pages)], pages)


class _GrowingStack:
    """An array of images that takes on colour or depth when one comes that has it."""

    def __init__(self, n_expected: int) -> None:
        self.n_expected = n_expected
        self.n_held = 0
        self.pixels = np.empty(0, bool)

    def append(self, image: np.ndarray) -> None:
        shape = max(self.pixels.shape[1:], image.shape, key=len)
        dtype = np.result_type(self.pixels, image)
        is_full = self.n_held == len(self.pixels)
        if is_full or (shape, dtype) != (self.pixels.shape[1:], self.pixels.dtype):
            self._reallocate(shape, dtype, 2 * self.n_held if is_full else len(self.pixels))
        self._put(self.n_held, image)
        self.n_held += 1

    def _reallocate(self, shape: tuple[int, ...], dtype: np.dtype, capacity: int) -> None:
        max_images = MAX_BYTES // (math.prod(shape) * dtype.itemsize)
        if self.n_expected > max_images:
            raise ValueError("its images are past the limit of 4 GiB; use a smaller --size")
        held = self.pixels[: self.n_held]
        # Room to spare costs no memory until it is written to.
        self.pixels = np.empty((min(max(capacity, self.n_expected), max_images), *shape), dtype)
        for index, image in enumerate(held):
            self._put(index, image)

    def _put(self, index: int, image: np.ndarray) -> None:
        self.pixels[index] = _widen(convert_mode(image, colour=self.pixels.ndim == 4), self.pixels.dtype)


def _widen(image: np.ndarray, dtype: np.dtype) -> np.ndarray:
    return image.astype(dtype) * WIDENING if (image.dtype, dtype) == (np.uint8, np.uint16) else image


def in_page_type(image: np.ndarray, page: Page) -> np.ndarray:
    """The way back from a stack's common type to that of the image's own file."""
    was_widened = (page.dtype, image.dtype) == (np.uint8, np.uint16)
    return round_to_type(image / WIDENING if was_widened else image, page.dtype)


def check_size(shape: tuple[int, ...]) -> None:
    """Refuse a row or an image that is too large for a dense model."""
    if math.prod(shape) <= MAX_VALUES:
        return
    if len(shape) == 1:
        raise ValueError(f"it has {shape[0]:,} values in a row, past the limit of {MAX_VALUES:,}")
    raise ValueError(
        f"{size_text(shape)} is too large for a dense model, whose limit is {MAX_VALUES:,} values "
        "(128x128 in colour); shrink it with --size, such as --size 32x32"
    )
