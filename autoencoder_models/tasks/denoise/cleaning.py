"""One image through a fitted denoiser: first its speckle, then no more than its noise. No TensorFlow."""

import cv2
import numpy as np

from ...runtime.predictor import Predictor
from ...runtime.tiles import map_tiles
from .finding import findings, speckle
from .finding.findings import Findings
from .finding.model import NoiseModel

WINDOW = 33  # pixels, in a square of which the change is compared with the noise
MAX_CHANGE = 1.2  # deviations of the noise
# Faint noise may be a film's grain or the finest texture, so less is taken, unless JPEG hides more of it.
FAINT, PLAIN = 5 / 255, 8 / 255
MAX_FAINT_CHANGE = 0.75
OWN_MARGIN = 32  # of a tile, for the window and the repair. It keeps the network's tiles aligned


def clean_image(predictor: Predictor, image: np.ndarray, strength: float | None = None) -> np.ndarray:
    """A copy of the same size and type, blended by this strength, or else by the model's own."""
    calibration, encoded = predictor.calibration, predictor.schema.encode(image)
    strength = calibration.strength if strength is None else strength
    if strength == 0:
        return image.copy()
    if calibration.strength == 0:
        raise ValueError("this model was saved with a strength of 0, and so removes nothing")

    found = Findings(None, None)
    tells_its_noise = calibration.finds_noise and image.shape[0] * image.shape[1] >= findings.MIN_PIXELS
    if calibration.finds_speckle:
        parts = findings.sample_parts(encoded.values)
        found = findings.examine(parts, image.dtype == np.uint8, tells_its_noise)
    needs_network = found.noise is not None or not tells_its_noise
    if not (needs_network or found.speckle):
        return image.copy()

    def clean_tile(tile: np.ndarray) -> np.ndarray:
        cleaned = speckle.repair(tile, found.speckle) if found.speckle else tile
        if needs_network:
            change = (predictor.compute_tile("cleaned", cleaned) - cleaned) / calibration.strength
            if found.noise:
                change = limit_change(change, cleaned, found.noise, _max_change(found.noise))
            cleaned = cleaned + change
        return tile + np.float32(strength) * (cleaned - tile)

    margin = (predictor.sizes.margin or 0) + OWN_MARGIN * calibration.finds_speckle
    return np.asarray(predictor.schema.restore(map_tiles(clean_tile, encoded.values, margin), like=encoded))


def _max_change(noise: NoiseModel) -> float:
    if noise.jpeg_quality:
        return MAX_CHANGE
    return float(np.interp(noise.typical, [FAINT, PLAIN], [MAX_FAINT_CHANGE, MAX_CHANGE]))


def limit_change(
    change: np.ndarray, noisy: np.ndarray, noise: NoiseModel, max_change: float = MAX_CHANGE
) -> np.ndarray:
    """Where a change is larger than the noise, it has texture in it, and is scaled down to the noise."""

    def local_energy(values: np.ndarray) -> np.ndarray:
        return cv2.blur(np.einsum("yxc,yxc->yx", values, values), (WINDOW, WINDOW))

    allowed = max_change**2 * local_energy(noise.deviation_at(noisy + change))
    share = np.sqrt(allowed / np.maximum(local_energy(change), allowed + np.finfo(np.float32).tiny))
    return change * share[..., np.newaxis]
