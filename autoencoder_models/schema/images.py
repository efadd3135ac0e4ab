"""The schema of images of any size: the value of white in each kind of type."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..support.pixels import is_colourful, round_to_type, split_alpha
from ..support.rows import LazyRows, chunks
from .base import Encoded, Schema
from .white import OVERSHOOT, white_of

USUAL_WHITES = {"bytes": 255.0, "16 bits": 65535.0, "wider whole numbers": 255.0, "floats": 1.0}
SAMPLE_PIXELS = 2000  # of each image


@dataclass(repr=False)
class ImageSchema(Schema):
    """It encodes one image at a time. To the network, white is 1."""

    kind = "photos"
    is_images = True

    whites: dict[str, float]
    n_channels: int  # 3 if any training image was in colour
    dtype: str  # of the first training image

    @classmethod
    def decide(cls, images: Iterable[np.ndarray]) -> "ImageSchema":
        """Each kind of type gets the least usual range that holds its images, such as 12 bits in 16."""
        pixels, dtypes, any_colour = defaultdict(list), [], False
        for image in images:
            colours, _ = split_alpha(image)
            any_colour = any_colour or is_colourful(colours)
            dtypes.append(image.dtype.name)
            pixels[_kind(image.dtype)].append(_sample_pixels(colours))
        if not dtypes:
            raise ValueError("there are no images to learn from")
        whites = USUAL_WHITES | {kind: float(white_of(np.concatenate(some))) for kind, some in pixels.items()}
        return cls(whites | {"bytes": USUAL_WHITES["bytes"]}, 3 if any_colour else 1, dtypes[0])

    def describe(self) -> list[str]:
        """The colour mode, and the value of white."""
        mode = "Colour" if self.n_channels == 3 else "Grey"
        return [
            f"{mode} images of any size; white is {self.training_white:g} in {_kind(np.dtype(self.dtype))}"
        ]

    @property
    def white_is_one(self) -> bool:
        """Always."""
        return True

    @property
    def training_white(self) -> float:
        """The value of white in the first training image."""
        return self.white(self.dtype)

    def white(self, dtype: np.dtype | str) -> float:
        """The value of white in this type."""
        return self.whites[_kind(np.dtype(dtype))]

    def check_range(self, image: np.ndarray) -> None:
        """Refuse an image that lies in another range than its type had in training."""
        white, bright = (
            self.white(image.dtype),
            np.quantile(np.abs(_sample_pixels(split_alpha(image)[0])), 0.9),
        )
        if bright > OVERSHOOT * white:
            raise ValueError(
                f"its values reach {bright:g}, but the model's white is {white:g} in {_kind(image.dtype)}: "
                "scale it, or fit on images of its range"
            )

    def encode(self, data: np.ndarray) -> Encoded:
        """Bands of float32, shaped (height, width, channels): one channel unless the colours differ."""
        colours = np.atleast_3d(split_alpha(data)[0])
        white = self.white(data.dtype)
        channels = colours if is_colourful(colours) else colours[..., :1]
        return Encoded(data, LazyRows(channels, lambda band: np.divide(band, white, dtype=np.float32)))

    def restore(self, values: np.ndarray, like: Encoded) -> np.ndarray:
        """An image of the size and type of `like`. Its alpha stays as it is."""
        image = np.array(like.data)
        colours = np.atleast_3d(split_alpha(image)[0])  # a view
        white = np.float32(self.white(image.dtype))
        for band in chunks(len(values), values[0].size):
            colours[band] = round_to_type(values[band] * white, image.dtype)
        return image


def _kind(dtype: np.dtype) -> str:
    if dtype.kind == "f":
        return "floats"
    return {1: "bytes", 2: "16 bits"}.get(dtype.itemsize, "wider whole numbers")


def _sample_pixels(colours: np.ndarray) -> np.ndarray:
    step = int(np.sqrt(colours.size / SAMPLE_PIXELS)) + 1
    return colours[::step, ::step].flatten()
