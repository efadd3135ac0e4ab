"""Noisy images, each with a partner that shows how it should look."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from ...support.pixels import size_of
from .collection import ImageCollection


@dataclass
class ImagePairs:
    """Both collections are in the order of the names."""

    noisy: Iterable[np.ndarray]
    clean: Iterable[np.ndarray]
    names: list[str]

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
        for name, noisy, clean in zip(self.names, self.noisy, self.clean, strict=True):
            if noisy.shape[:2] != clean.shape[:2]:
                raise ValueError(f"{name} is {size_of(noisy)}, but its partner is {size_of(clean)}")
            yield name, noisy, clean


def match_files(noisy: ImageCollection, clean: ImageCollection) -> None:
    """Put the clean files in the order of the noisy ones, by name, whatever their endings and letter case."""
    if not (noisy.path.is_dir() and clean.path.is_dir()):
        return  # a file or an array goes by position
    noisy_names, clean_names = _by_stem(noisy), _by_stem(clean)
    for own, names, other, partners in (
        (noisy, noisy_names, clean, clean_names),
        (clean, clean_names, noisy, noisy_names),
    ):
        if alone := [name for stem, name in names.items() if stem not in partners]:
            more = f", nor have {len(alone) - 1} more" if len(alone) > 1 else ""
            raise ValueError(f"{own.path / alone[0]} has no partner of its name in {other.path}{more}")
    clean.names = [clean_names[stem] for stem in noisy_names]


def _by_stem(images: ImageCollection) -> dict[str, str]:
    names: dict[str, str] = {}
    for name in images.names:
        first = names.setdefault(os.path.splitext(name)[0].casefold(), name)
        if first != name:
            raise ValueError(f"{images.path}: {first} and {name} would have the same partner: rename one")
    return names


def pair_pages(noisy: ImageCollection, clean: ImageCollection) -> ImagePairs:
    """For collections that have had their first pass."""
    if noisy.path.is_dir() and clean.path.is_dir():
        counts = [Counter(page.file for page in images.pages) for images in (noisy, clean)]
    else:
        counts = [Counter({images.path.name: len(images)}) for images in (noisy, clean)]
    for (name, count), partner_count in zip(counts[0].items(), counts[1].values(), strict=True):
        if count != partner_count:
            raise ValueError(f"{name} has {count} images, but its partner has {partner_count}")
    return ImagePairs(noisy, clean, [page.caption for page in noisy.pages])
