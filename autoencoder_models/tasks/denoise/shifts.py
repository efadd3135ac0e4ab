"""Whether two images of one scene are shifted against each other."""

import cv2
import numpy as np

from ...support.pixels import split_alpha

MAX_SIDE, MIN_SIDE = 768, 32  # of the middle part, which is compared
FINE, COARSE = 1, 4  # pixels: detail between these sizes is compared. What is finer is mostly noise
MAX_SHIFT = 0.25  # of a side
MIN_CORRELATION = 0.5
MAX_UNEXPLAINED = 0.7  # what is left unexplained at the shift, over what is at none


def find_shift(first: np.ndarray, second: np.ndarray) -> tuple[int, int] | None:
    """Pixels across and down, if the images plainly agree better at that shift."""
    if min(first.shape[:2]) < MIN_SIDE:
        return None
    scene, other = _detail(first), _detail(second)
    down, across = (int(MAX_SHIFT * side) for side in scene.shape)
    middle = other[down:-down, across:-across]
    if middle.std() == 0 or scene.std() == 0:
        return None
    correlations = cv2.matchTemplate(scene, middle, cv2.TM_CCOEFF_NORMED)
    _, best, _, (x, y) = cv2.minMaxLoc(correlations)
    if best > MIN_CORRELATION and 1 - best + 1e-3 < MAX_UNEXPLAINED * (1 - correlations[down, across]):
        return x - across, y - down
    return None


def _detail(image: np.ndarray) -> np.ndarray:
    top, left = (max(0, side - MAX_SIDE) // 2 for side in image.shape[:2])
    colours = np.atleast_3d(split_alpha(image)[0])[top : top + MAX_SIDE, left : left + MAX_SIDE]
    grey = colours.mean(axis=2, dtype=np.float32)
    detail = cv2.GaussianBlur(grey, (0, 0), FINE) - cv2.GaussianBlur(grey, (0, 0), COARSE)
    # Stripes are not the scene's, and may agree at some shift by chance.
    return detail - detail.mean(axis=0) - detail.mean(axis=1, keepdims=True)
