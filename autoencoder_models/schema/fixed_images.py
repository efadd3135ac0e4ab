"""The schema of fixed-size images, for a dense network: their shape, and the value of white."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..support.pixels import round_to_type, size_text
from ..support.records import Json
from ..support.rows import LazyRows, Rows, chunks, sample
from .base import Data, Encoded, Overrides, Schema
from .names import column_names, is_named
from .rows import RowSchema
from .table import TableSchema
from .white import BYTE_WHITE, OVERSHOOT, white_of

SAMPLE_IMAGES = 1000
WIDENINGS = (257, 256)  # from 8 bits to 16: white to white, or by a shift


@dataclass(repr=False)
class FixedImageSchema(RowSchema):
    """Whole-number types and floats each have one range. Rows are in the units of the floats."""

    kind = "pictures"
    is_images = True

    shape: tuple[int, ...]  # (height, width), (height, width, 3), or (pixels,) if the layout is not known
    whole_white: float
    float_white: float
    dtype: str  # of the training images

    @classmethod
    def decide(cls, data: Rows, shape: tuple[int, ...], own_units: bool = False) -> "FixedImageSchema":
        """Pixels run from 0 to 1, unless they are floats beyond that or keep their `own_units`."""
        pixels = _sample_rows(data)
        white = white_of(pixels)
        if white == 1:
            is_binary = bool(np.isin(pixels, [0, 1]).all())
            return cls(shape, 1 if is_binary else BYTE_WHITE, 1, data.dtype.name)
        return cls(shape, white, white if own_units or data.dtype.kind == "f" else 1, data.dtype.name)

    @classmethod
    def from_fields(cls, fields: Json) -> Schema:
        """The way back from `to_header`."""
        return super().from_fields(fields | {"shape": tuple(fields["shape"])})

    def describe(self) -> list[str]:
        """The images' size, and the value of white."""
        white = self.float_white if self.dtype.startswith("float") else self.whole_white
        if not self.has_layout:
            return [
                f"Images of {self.width:,} pixels; white is {white:g}",
                "Taken for images, as neighbours move together; --shape or --numbers overrides that",
            ]
        mode = "Colour" if len(self.shape) == 3 else "Grey"
        return [f"{mode} images of {size_text(self.shape)}; white is {white:g}"]

    @property
    def width(self) -> int:
        """The values in an image."""
        return math.prod(self.shape)

    @property
    def has_layout(self) -> bool:
        """Whether the height and the width are known."""
        return len(self.shape) > 1

    @property
    def white_is_one(self) -> bool:
        """Whether the rows run from 0 to 1."""
        return self.float_white == 1

    @property
    def names(self) -> list[str]:
        """Each pixel's position, such as x12_y5."""
        return _pixel_names(self.shape)

    def names_in(self, like: Encoded | None) -> list[str]:
        """A table's own names, or else each pixel's position."""
        if like is not None and is_named(like.data):
            return super().names_in(like)
        return _pixel_names(self.image_shape(like) or self.shape)

    def image_shape(self, like: Encoded | None = None) -> tuple[int, ...] | None:
        """The model's own shape, or else that of the images in `like`."""
        if self.has_layout:
            return self.shape
        return like.data.shape[1:] if like is not None and like.data.ndim > 2 else None

    # From images to rows

    def encode(self, data: Data) -> Encoded:
        """Images, or a table of their pixels, as rows in the units of the floats."""
        pixels, columns = self._find_pixels(data)
        if pixels.ndim > 2 and self.has_layout and pixels.shape[1:] != self.shape:
            mend = f"resize them with --size {size_text(self.shape)}"
            raise ValueError(f"its images have the shape {pixels.shape[1:]}, not {self.shape}: {mend}")
        if (width := math.prod(pixels.shape[1:])) != self.width:
            raise ValueError(f"it has {width} values in a row, but the model takes {self.width}")
        unit = self._white_in(pixels) / self.float_white
        if isinstance(unit, np.ndarray):
            rows = np.divide(pixels[:].reshape(len(pixels), -1), unit[:, np.newaxis], dtype=np.float32)
            return Encoded(data, rows, columns, unit, pixels.dtype)

        def to_rows(part: np.ndarray) -> np.ndarray:
            return np.divide(part, unit, dtype=np.float32).reshape(len(part), -1)

        lazy_rows = pixels if pixels.ndim == 2 and unit == 1 else LazyRows(pixels, to_rows)
        return Encoded(data, lazy_rows, columns, unit, pixels.dtype)

    def _find_pixels(self, data: Data) -> tuple[Rows, range | list[int]]:
        if data.ndim > 2 or data.shape[1] <= self.width:
            return pixels_in(data), range(self.width)
        names = column_names(data)
        ignored = [*(self.reading.get("ignore") or []), self.reading.get("label")]
        return pixel_columns(data, [name for name in ignored if name in names])

    def _white_in(self, pixels: Rows) -> float | np.ndarray:
        """The value of white in these images, or in each. Images that lie in another range are refused."""
        if pixels.dtype.kind == "b":
            return 1
        if self.whole_white == self.float_white and not self.has_layout:
            return self.float_white  # bare rows, in units of their own
        if pixels.dtype == np.uint8 and self.whole_white > BYTE_WHITE:
            raise ValueError(f"its images have 8 bits, but white is {self.whole_white:g} in the model's")
        white = self.float_white if pixels.dtype.kind == "f" else self.whole_white
        if pixels.dtype.kind == "f" and white < self.whole_white:
            is_whole = self._are_whole_numbers(pixels)
            if is_whole.any():
                return self.whole_white if is_whole.all() else np.where(is_whole, self.whole_white, white)
        some = _sample_rows(pixels)
        if pixels.dtype == np.uint16 and white == BYTE_WHITE and some.max() > white:
            for step in WIDENINGS:  # a 16-bit copy of 8-bit images
                if not np.any(some % step):
                    return white * step
        brightest = float(np.median(np.fmax.reduce(some, axis=1)))
        if brightest > OVERSHOOT * white and self.has_layout:
            raise ValueError(f"its values reach {brightest:g}, but white is {white:g} in the model's images")
        return white

    def _are_whole_numbers(self, pixels: Rows) -> np.ndarray:
        """Which images are whole numbers that were saved as floats. Each tells by itself."""
        found = np.zeros(len(pixels), bool)
        for chunk in chunks(len(pixels), self.width):
            part = pixels[chunk].reshape(-1, self.width)
            if part.max() > self.float_white:
                brightest = part.max(axis=1)
                is_in_range = (brightest > self.float_white) & (brightest <= self.whole_white)
                found[chunk] = is_in_range & (part == np.rint(part)).all(axis=1)
        return found

    # From rows to images

    def restore(self, values: np.ndarray, like: Encoded) -> np.ndarray:
        """These rows with the shape and the units of `like`, as floats."""
        shape = pixels_in(like.data).shape[1:] if like.data.ndim > 2 else [self.width]
        return (values if np.all(like.unit == 1) else values * np.float32(like.unit).reshape(-1, 1)).reshape(
            -1, *shape
        )

    def to_array(self, rows: np.ndarray, like: Encoded | None = None) -> np.ndarray:
        """Pixels of the type that `like` has, or else that the training images had."""
        if like is None:
            dtype, images = np.dtype(self.dtype), rows.reshape(-1, *self.shape)
            was_scaled = dtype.kind in "iu" and self.white_is_one
            return round_to_type(images * self.whole_white, dtype) if was_scaled else images
        dtype = np.dtype(like.pixel_type)
        if self.image_shape(like) is None and dtype != np.uint8:  # they may not be pixels after all
            dtype = np.result_type(dtype, np.float32)
        return round_to_type(self.restore(rows, like), dtype)

    def to_frame(self, rows: np.ndarray, like: Encoded | None = None) -> pd.DataFrame:
        """A column for each pixel."""
        return pd.DataFrame(self.to_array(rows, like).reshape(len(rows), -1), columns=self.names_in(like))

    def file_type(self, dtype: np.dtype) -> tuple[np.dtype, float]:
        """The smallest type of image file that keeps every level of arrays of this type, and its white."""
        fits_a_byte = self.whole_white <= BYTE_WHITE
        if self.whole_white == 1 or (dtype.kind in "bf" and fits_a_byte):
            return np.dtype(np.uint8), BYTE_WHITE
        if dtype.kind == "f":
            return dtype, self.float_white
        is_signed = self.ranges is not None and self.ranges.low.min() < 0
        if is_signed or dtype.itemsize <= 2:
            return dtype, self.whole_white
        return np.min_scalar_type(int(self.whole_white)), self.whole_white


def pixels_in(data: Data) -> Rows:
    """The data as an array of images, or of rows of pixels."""
    if isinstance(data, LazyRows):
        return data
    pixels = np.asarray(data)
    if pixels.dtype.kind in "biuf":
        return pixels[..., 0] if pixels.shape[3:] == (1,) else pixels
    if not isinstance(data, pd.DataFrame):
        raise ValueError("images must hold numbers alone")
    # A table's own schema names the cell that is no number.
    return TableSchema.decide(data, Overrides(numbers=range(data.shape[1]))).encode(data).values


def pixel_columns(table: Data, ignore: Sequence[str | int]) -> tuple[Rows, list[int]]:
    """A table's columns of numbers, as rows of pixels; and their indices."""
    columns = TableSchema.decide(table, Overrides(ignore)).columns
    indices = [index for index, column in enumerate(columns) if column.kind == "number"]
    return pixels_in(pd.DataFrame(table).iloc[:, indices]), indices


def _pixel_names(shape: tuple[int, ...]) -> list[str]:
    if len(shape) == 1:
        return [str(index) for index in range(shape[0])]
    channels = ["_r", "_g", "_b"] if len(shape) == 3 else [""]
    return [f"x{x}_y{y}{channel}" for y, x in np.ndindex(*shape[:2]) for channel in channels]


def _sample_rows(pixels: Rows) -> np.ndarray:
    rows = LazyRows(pixels, lambda part: part.reshape(len(part), -1))
    return rows[:] if len(rows) <= SAMPLE_IMAGES else sample(rows, seed=0, most=SAMPLE_IMAGES)
