"""What an image file has beside its pixels."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from PIL import Image

MAX_PIXELS = 64_000_000  # of a page
# By EXIF's orientation: whether to mirror the image, and then its quarter turns to the left.
UPRIGHT = {
    2: (True, 0),
    3: (False, 2),
    4: (True, 2),
    5: (True, 1),
    6: (False, 3),
    7: (True, 3),
    8: (False, 1),
}


@dataclass(eq=False)
class Form:
    """It is read with a file's pages, and written again with new ones."""

    page_shape: tuple[int, ...] = ()
    icc_profile: bytes | None = None
    dpi: tuple[float, float] | None = None
    png_chunks: dict[bytes, bytes] = field(default_factory=dict)  # EXIF data, and how to show the colours
    series: "TiffSeries | None" = None  # if only a TIFF can hold what the file had
    cannot_be_kept: str = ""  # what an output would lose


@dataclass
class TiffSeries:
    """An array in a TIFF, such as one of time × depth × channel × height × width."""

    shape: tuple[int, ...]
    n_bands: int  # into which each page was split
    band_axis: int  # where the TIFF's own pages have their bands or colours
    inverted_white: int | None  # the value that its pixels count down from, if they do
    is_imagej: bool
    options: dict[str, Any]  # for `TiffWriter.write`


def turn_upright(pixels: np.ndarray, orientation: object) -> np.ndarray:
    """By the value of an orientation tag."""
    if not isinstance(orientation, int) or orientation not in UPRIGHT:
        return pixels
    mirrored, turns = UPRIGHT[orientation]
    return np.rot90(pixels[:, ::-1] if mirrored else pixels, turns)


def check_pixels(width: int, height: int) -> None:
    """Before a page is unpacked."""
    if width * height > MAX_PIXELS:
        raise Image.DecompressionBombError
