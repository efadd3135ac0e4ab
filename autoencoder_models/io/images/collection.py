"""Images of any size, too many to hold."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from ...support.files import errors_about
from ...support.pixels import check_image
from ..arrays import read_array
from . import conversions, folders, image_files
from .folders import Page

N_EXAMPLES = 3


class ImageCollection:
    """The images of a folder, a file or an array. They are read anew for each pass, one at a time."""

    def __init__(self, path: Path, size: tuple[int, int] | None, output: Path | None = None) -> None:
        self.path = path
        self.size = size
        self.array = None if folders.holds_images(path) else read_array(path)
        found = folders.find_images(path, output)
        self.folder, self.names, self.n_skipped = found
        self.files = [self.folder / name for name in self.names]
        self.n_files_or_images = len(self.names if self.array is None else self.array)
        self.pages: list[Page] = []
        self.shapes: set[tuple[int, ...]] = set()

    def first_pass(self, check: Callable[[np.ndarray], object] | None = None) -> Iterator[np.ndarray]:
        """Each image, checked, while `pages` and `shapes` are filled in."""
        for page, image in self._read(check):
            self.pages.append(page)
            self.shapes.add(image.shape)
            yield image

    def __iter__(self) -> Iterator[np.ndarray]:
        return (image for _, image in self._read(None))

    def __len__(self) -> int:
        return len(self.pages)

    def examples(self) -> dict[int, str]:
        """The indices of a few images from all over the collection, with their captions."""
        indices = np.linspace(0, len(self) - 1, N_EXAMPLES).round().astype(int).tolist()
        return {index: self.pages[index].caption for index in indices}

    def _read(self, check: Callable[[np.ndarray], object] | None) -> Iterator[tuple[Page, np.ndarray]]:
        def prepare(image: np.ndarray) -> np.ndarray:
            image = check_image(image)
            if check:
                check(image)
            return conversions.resize(conversions.flatten_alpha(image), self.size) if self.size else image

        if self.array is None:
            with image_files.quiet_codecs():
                yield from folders.each_page(self.folder, self.names, prepare)
            return
        for index, image in enumerate(self.array):
            with errors_about(f"{self.path}, image {index}"):
                pixels = prepare(image)
            yield Page(f"{index}.png", 0, pixels.dtype), pixels
