"""The schema of pictures of any size: the value of white in each kind of type."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from ..support.pixels import is_colourful, round_to_type, split_alpha
from ..support.records import Json
from .fixed_images import OVERSHOOT, white_of

USUAL_WHITES = {"bytes": 255.0, "16 bits": 65535.0, "wider whole numbers": 255.0, "floats": 1.0}
SAMPLE_PIXELS = 2000  # of each picture


@dataclass
class ImageSchema:
    """To the network, white is 1."""

    whites: dict[str, float]
    n_channels: int  # 3 if any training picture was in colour
    dtype: str  # of the first training picture
    reading: Json = field(default_factory=dict)  # the command's options for reading files

    @classmethod
    def decide(cls, pictures: Iterable[np.ndarray]) -> "ImageSchema":
        """Each kind of type gets the least usual range that holds its pictures, such as 12 bits in 16."""
        pixels, dtypes, any_colour = defaultdict(list), [], False
        for picture in pictures:
            colours, _ = split_alpha(picture)
            any_colour = any_colour or is_colourful(colours)
            dtypes.append(picture.dtype.name)
            pixels[_kind(picture.dtype)].append(_some(colours))
        if not dtypes:
            raise ValueError("there are no pictures to learn from")
        whites = USUAL_WHITES | {kind: float(white_of(np.concatenate(some))) for kind, some in pixels.items()}
        return cls(whites | {"bytes": USUAL_WHITES["bytes"]}, 3 if any_colour else 1, dtypes[0])

    def white(self, dtype: np.dtype | str) -> float:
        """The value of white in this type."""
        return self.whites[_kind(np.dtype(dtype))]

    def check_range(self, picture: np.ndarray) -> None:
        """Refuse a picture that lies in another range than its type had in training."""
        white, bright = self.white(picture.dtype), np.quantile(np.abs(_some(split_alpha(picture)[0])), 0.9)
        if bright > OVERSHOOT * white:
            raise ValueError(
                f"its values reach {bright:g}, but the model's white is {white:g} in {_kind(picture.dtype)}: "
                "scale it, or fit on pictures of its range"
            )

    def to_network(self, colours: np.ndarray) -> np.ndarray:
        """Pixels as float32 of shape (height, width, channels)."""
        return np.divide(np.atleast_3d(colours), self.white(colours.dtype), dtype=np.float32)

    def from_network(self, values: np.ndarray, dtype: np.dtype) -> np.ndarray:
        """The way back."""
        return round_to_type(values * np.float32(self.white(dtype)), dtype)


def check_image(picture: object) -> np.ndarray:
    """An array of finite pixels: (height, width), or with 1 to 4 channels."""
    pixels = np.asarray(picture)
    if pixels.dtype.kind not in "iuf":
        raise ValueError(f"its pixels must be whole numbers or floats, not {pixels.dtype}")
    if pixels.ndim not in (2, 3) or pixels.size == 0 or pixels.shape[2:] > (4,):
        raise ValueError(f"its shape is {pixels.shape}, but a picture's is (height, width[, channels])")
    if pixels.dtype.kind == "f" and not np.isfinite([pixels.min(), pixels.max()]).all():
        raise ValueError("it has a pixel that is NaN or infinite")
    return pixels


def _kind(dtype: np.dtype) -> str:
    if dtype.kind == "f":
        return "floats"
    return {1: "bytes", 2: "16 bits"}.get(dtype.itemsize, "wider whole numbers")


def _some(colours: np.ndarray) -> np.ndarray:
    step = int(np.sqrt(colours.size / SAMPLE_PIXELS)) + 1
    return colours[::step, ::step].flatten()
