"""Images brought to one form, as a dense model needs them."""

import numpy as np
from PIL import Image

from ...support.pixels import round_to_type, split_alpha

LUMA = [0.299, 0.587, 0.114]
NEARLY_WHITE = 0.9


def flatten_alpha(image: np.ndarray) -> np.ndarray:
    """The image laid on white, as on a page; or on black, if all that shows of it is white."""
    colours, alpha = split_alpha(image)
    if alpha is None:
        return image
    white = 1 if image.dtype.kind == "f" else np.iinfo(image.dtype).max
    shows = colours[alpha > 0]
    ground = 0 if shows.size and shows.min() >= NEARLY_WHITE * white else white
    cover = np.atleast_3d(alpha / white) if colours.ndim == 3 else alpha / white
    return round_to_type(colours * cover + ground * (1 - cover), image.dtype)


def convert_mode(image: np.ndarray, colour: bool) -> np.ndarray:
    """An image without alpha, in colour or in grey."""
    if colour == (image.ndim == 3):
        return image
    return np.stack([image] * 3, axis=-1) if colour else round_to_type(image @ LUMA, image.dtype)


def resize(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """An image without alpha, stretched to this width and height."""
    if image.dtype == np.uint8:
        return np.asarray(Image.fromarray(image).resize(size, Image.Resampling.LANCZOS))
    if image.ndim == 3:
        return np.stack([resize(image[..., channel], size) for channel in range(3)], axis=-1)
    stretched = Image.fromarray(image.astype(np.float32)).resize(size, Image.Resampling.LANCZOS)
    return round_to_type(np.asarray(stretched).clip(image.min(), image.max()), image.dtype)
