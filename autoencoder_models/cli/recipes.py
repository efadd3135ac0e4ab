"""What follows either post's training: its PSNR and its model file."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..io import model_file
from ..support.files import check_writable
from .terminal import say

if TYPE_CHECKING:
    from ..training.dense import DenseNetwork

IMAGE_DIR = Path("IMAGE_data")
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
    from ..runtime.predictor import Predictor
    from ..runtime.tensorflow_backend import TensorFlowBackend
    from ..runtime.thresholds import threshold_for
    from ..schema.fixed_images import FixedImageSchema
    from ..tasks.reduce.outputs import ReducerCalibration, ReducerOutputs

    schema = FixedImageSchema(shape, whole_white=255, float_white=1, dtype="uint8")
    model = TensorFlowBackend(ReducerOutputs, network, schema, ReducerCalibration())
    errors = Predictor(model).compute("error", unseen[:THRESHOLD_ROWS])
    model.calibration.threshold = threshold_for(errors, "auto")
    model.save(path)
    say(f"Wrote {path}")
