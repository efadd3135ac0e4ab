"""Three ways to save a picture of values in [0, 1], as the first post shows them, and an exact one."""

import io
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from ..io.images import png
from ..io.images.image_files import CHART
from ..support.files import replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def save(picture: "Figure | Image.Image", path: Path) -> None:
    """Write a chart or a sheet whole, or leave what was there."""
    written = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a name in a script that the font lacks
        if isinstance(picture, Image.Image):
            picture.save(written, "PNG")
        else:
            picture.savefig(written, format="png")
    with replacing(path) as draft:
        draft.write_bytes(png.with_chunks(written.getvalue(), CHART, {}))


def to_bytes(picture: np.ndarray) -> np.ndarray:
    """Values in [0, 1] to the nearest of 0 … 255; anything outside is clipped."""
    if picture.dtype == np.uint8:
        return picture
    return np.rint(np.clip(picture, 0, 1) * 255).astype(np.uint8)


def write_exact(path: Path, picture: np.ndarray) -> None:
    """Each pixel at its nearest byte, with no stretch."""
    Image.fromarray(to_bytes(picture)).save(path, "PNG")


def write_like_scipy(path: Path, picture: np.ndarray) -> None:
    """SciPy 1.3 removed `imsave`. It kept bytes as they were, and stretched all else from black to white."""
    if picture.dtype != np.uint8:
        low, high = float(picture.min()), float(picture.max())
        stretched = (picture.astype(np.float64) - low) * 255 / (high - low or 1)
        picture = (np.clip(stretched, 0, 255) + 0.5).astype(np.uint8)
    write_exact(path, picture)


def write_with_matplotlib(path: Path, picture: np.ndarray) -> None:
    """In grey, with axes."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(4, 4))
    figure.subplots().imshow(picture, cmap="gray")
    figure.savefig(path)


def write_with_opencv(path: Path, picture: np.ndarray) -> None:
    """`cv2.imwrite` reports failure only by returning False, and trips on non-ASCII paths on Windows."""
    import cv2

    encoded, png = cv2.imencode(".png", to_bytes(picture))
    if not encoded:
        raise OSError(f"OpenCV could not encode {path.name}")
    path.write_bytes(png.tobytes())
