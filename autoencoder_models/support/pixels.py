"""Images as arrays: (height, width), or with a last axis of grey or RGB and then any alpha."""

import numpy as np


def split_alpha(image: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """The grey or RGB channels, and the alpha if there is one."""
    if image.ndim == 2 or image.shape[2] in (1, 3):
        return image, None
    return (image[..., 0] if image.shape[2] == 2 else image[..., :3]), image[..., -1]


def is_colourful(image: np.ndarray) -> bool:
    """Whether its channels differ anywhere."""
    return image.shape[2:] == (3,) and bool((image[..., 1:] != image[..., :1]).any())


def round_to_type(values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """The nearest values that this type can hold."""
    if dtype.kind == "f":
        return values.astype(dtype, copy=False)
    low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    exact = values if dtype.itemsize < 4 else values.astype(np.float64)
    return np.rint(exact).clip(low, high).astype(dtype)


def check_image(image: object) -> np.ndarray:
    """An array of finite pixels: (height, width), or with 1 to 4 channels."""
    pixels = np.asarray(image)
    if pixels.dtype.kind not in "iuf":
        raise ValueError(f"its pixels must be whole numbers or floats, not {pixels.dtype}")
    if pixels.ndim not in (2, 3) or pixels.size == 0 or pixels.shape[2:] > (4,):
        raise ValueError(f"its shape is {pixels.shape}, but an image's is (height, width[, channels])")
    if pixels.dtype.kind == "f" and not np.isfinite([pixels.min(), pixels.max()]).all():
        raise ValueError("it has a pixel that is NaN or infinite")
    return pixels


def size_text(shape: tuple[int, ...]) -> str:
    """As --size takes it."""
    return f"{shape[1]}x{shape[0]}"


def size_of(image: np.ndarray) -> str:
    """Its width and height, for a message."""
    return f"{image.shape[1]}x{image.shape[0]}"
