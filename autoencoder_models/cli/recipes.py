"""What follows either post's training: its PSNR, its model file and its pictures."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..io import model_file
from ..plots import charts, grids
from ..runtime.thresholds import threshold_for
from ..schema.fixed_images import BYTE_WHITE, FixedImageSchema
from ..support.files import check_writable
from .terminal import say

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ..training.dense import DenseNetwork

IMAGE_DIR = Path("IMAGE_data")
TILES = 100
THRESHOLD_ROWS = 2000


def check_outputs(model_path: str, image_names: Sequence[str]) -> None:
    """Fail now, not after the training, if a file cannot be written."""
    for path in [Path(model_path), *(IMAGE_DIR / name for name in image_names)]:
        check_writable(path)
    model_file.refuse_to_replace_other(model_path)


def print_psnr(rebuilt: np.ndarray, original: np.ndarray) -> None:
    """Of rows of pixels from 0 to 1."""
    mean_squared_error = np.mean(np.square(rebuilt.clip(0, 1) - original))
    say(f"Test PSNR: {-10 * np.log10(mean_squared_error):.2f} dB")


def save_model(network: "DenseNetwork", path: str, shape: tuple[int, ...], unseen: np.ndarray) -> None:
    """Save the network with what the `autoencoder` command needs: the pictures' shape, and a threshold."""
    from ..runtime.tensorflow_backend import FittedNetwork

    model = FittedNetwork(network, FixedImageSchema(shape, BYTE_WHITE, 1, "uint8"))
    model.calibration.threshold = threshold_for(model.compute("error", unseen[:THRESHOLD_ROWS]), "auto")
    model.save(path)
    say(f"Wrote {path}")


def save_figure(figure: "Figure", name: str) -> None:
    """Write a plot among the posts' pictures."""
    charts.save(figure, IMAGE_DIR / name)
    say(f"Wrote {IMAGE_DIR / name}")


def save_comparison(original: np.ndarray, rebuilt: np.ndarray, shape: tuple[int, ...], name: str) -> None:
    """Write the first rows of both as two grids of tiles."""
    left, right = (grids.merge(rows[:TILES].reshape(-1, *shape)) for rows in (original, rebuilt))
    grids.save(grids.side_by_side(left, right), IMAGE_DIR / name)
    say(f"Wrote {IMAGE_DIR / name}")
