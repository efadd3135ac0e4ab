"""The schema of pictures that are all of one size: their shape, and the value of white."""

import math
from dataclasses import dataclass

import numpy as np

from ..support.rows import LazyRows, Rows, sample
from .base import Data, Schema
from .statistics import fences

BYTE_WHITE = 255
OVERSHOOT = 4  # noise may carry a pixel past white, but a value this many times as large is in other units
SAMPLE_IMAGES = 1000
SAMPLE_PIXELS = 200_000


@dataclass
class FixedImageSchema(Schema):
    """Whole-number types and floats each have one range. Rows are in the units of the floats."""

    shape: tuple[int, ...]  # (height, width), (height, width, 3), or (pixels,) if the layout is not known
    whole_white: float
    float_white: float
    dtype: str  # of the training pictures

    @classmethod
    def decide(cls, data: Rows, shape: tuple[int, ...], own_units: bool = False) -> "FixedImageSchema":
        """Pixels run from 0 to 1, unless they are floats beyond that or keep their `own_units`."""
        pixels = _some_pixels(data)
        white = white_of(pixels)
        if white == 1:
            is_binary = bool(np.isin(pixels, [0, 1]).all())
            return cls(shape, 1 if is_binary else BYTE_WHITE, 1, data.dtype.name)
        return cls(shape, white, white if own_units or data.dtype.kind == "f" else 1, data.dtype.name)

    @property
    def width(self) -> int:
        """The values in a picture."""
        return math.prod(self.shape)

    @property
    def has_layout(self) -> bool:
        """Whether a row can be drawn as a picture."""
        return len(self.shape) > 1

    @property
    def names(self) -> list[str]:
        """Each pixel's place, such as x12_y5."""
        if not self.has_layout:
            return [str(place) for place in range(self.width)]
        channels = ["_r", "_g", "_b"] if len(self.shape) == 3 else [""]
        return [f"x{x}_y{y}{channel}" for y, x in np.ndindex(*self.shape[:2]) for channel in channels]

    def rows(self, data: Data) -> Rows:
        """Pictures, or rows of their pixels, as rows in the units of the floats."""
        pixels = pixels_in(data)
        if pixels.ndim > 2 and self.has_layout and pixels.shape[1:] != self.shape:
            mend = f"resize them with --size {self.shape[1]}x{self.shape[0]}"
            raise ValueError(f"its pictures have the shape {pixels.shape[1:]}, not {self.shape}: {mend}")
        if (width := math.prod(pixels.shape[1:])) != self.width:
            raise ValueError(f"it has {width} values in a row, but the model takes {self.width}")
        divisor = self.white_in(pixels) / self.float_white
        if pixels.ndim == 2 and divisor == 1:
            return pixels
        return LazyRows(
            pixels, lambda part: np.divide(part, divisor, dtype=np.float32).reshape(len(part), -1)
        )

    def white_in(self, pixels: Rows) -> float:
        """The value of white in these pictures' type. Pictures that lie in another range are refused."""
        if pixels.dtype.kind == "b":
            return 1
        if self.whole_white == self.float_white and not self.has_layout:
            return self.float_white  # bare rows, in units of their own
        if pixels.dtype == np.uint8 and self.whole_white > BYTE_WHITE:
            raise ValueError(f"its pictures have 8 bits, but white is {self.whole_white:g} in the model's")
        is_float = pixels.dtype.kind == "f"
        white = self.float_white if is_float else self.whole_white
        some = _some_pixels(pixels)
        brightest = float(np.median(np.fmax.reduce(some, axis=1)))
        if brightest <= OVERSHOOT * white:
            return white
        if is_float and brightest <= self.whole_white and (some == np.rint(some)).all():
            return self.whole_white  # whole numbers that were saved as floats
        if not self.has_layout:
            return white
        raise ValueError(f"its values reach {brightest:g}, but white is {white:g} in the model's pictures")

    def restored(self, rows: np.ndarray, like: Data) -> np.ndarray:
        """The way back: these rows with the shape and the units of `like`, as floats."""
        pixels = pixels_in(like)
        factor = self.white_in(pixels) / self.float_white
        return (rows if factor == 1 else rows * factor).reshape(-1, *pixels.shape[1:])


def pixels_in(data: Data) -> Rows:
    """The data as an array of pictures, or of rows of pixels."""
    if isinstance(data, LazyRows):
        return data
    pixels = np.asarray(data)
    if pixels.dtype.kind not in "biuf":
        raise ValueError("pictures must hold numbers alone")
    return pixels[..., 0] if pixels.shape[3:] == (1,) else pixels


def white_of(pixels: np.ndarray) -> int:
    """1 for values around [0, 1], and else the largest value of the fewest bits, from 8, that hold them."""
    values = np.abs(pixels.astype(np.float64)).ravel()
    values = values[np.isfinite(values)]
    judged = values[:: len(values) // SAMPLE_PIXELS + 1, np.newaxis]
    largest = values.max(initial=0, where=values <= fences(judged)[1]) if len(values) else 0
    is_whole = pixels.dtype.kind != "f" or (judged == np.rint(judged)).all()
    if largest <= 1 or (largest <= OVERSHOOT and not is_whole):
        return 1
    return max(BYTE_WHITE, 2 ** int(largest).bit_length() - 1)


def _some_pixels(pixels: Rows) -> np.ndarray:
    rows = LazyRows(pixels, lambda part: part.reshape(len(part), -1))
    return rows[:] if len(rows) <= SAMPLE_IMAGES else sample(rows, seed=0, most=SAMPLE_IMAGES)
