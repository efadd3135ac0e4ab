"""All that is found in one image: its speckle, and the noise below that."""

from dataclasses import dataclass

import numpy as np

from ....support.rows import Rows
from . import camera_noise, speckle, white_noise
from .blocks import cut_blocks
from .model import NoiseModel
from .speckle import Speckle

MIN_SIDE = 8
MIN_PIXELS = 48 * 48  # a smaller image does not tell its own noise
PART, MAX_PARTS = 256, 16  # of a large image, so many squares are looked at
JPEG_GRID = 16
MIN_BYTE_NOISE = 1.2 / 255  # in an image of bytes, less than this is left alone
MIN_NOISE = 1e-5
MIN_QUIET = 0.3  # how busy a block's quietest line must be, beside that in a block of the noise alone
ROUNDING = 0.5 / 255


@dataclass
class Findings:
    """Each is None if the image has none."""

    speckle: Speckle | None
    noise: NoiseModel | None


def examine(parts: list[np.ndarray], is_bytes: bool, wants_noise: bool = True) -> Findings:
    """From parts of one image, each of shape (height, width, channels), with white as 1."""
    parts = [part for part in parts if min(part.shape[:2]) >= MIN_SIDE]
    if not parts:
        return Findings(None, None)
    found = speckle.find(parts)
    if not wants_noise:
        return Findings(found, None)
    if found:
        parts = [speckle.repair(part, found) for part in parts]

    return Findings(found, _find_noise(parts, MIN_BYTE_NOISE if is_bytes else MIN_NOISE))


def _find_noise(parts: list[np.ndarray], min_deviation: float) -> NoiseModel | None:
    """Where some blocks are flat but for white noise, whatever else others have is texture."""
    clipped = white_noise.is_clipped(parts)
    for estimate in (white_noise.estimate, camera_noise.estimate):
        noise = estimate(parts, clipped)
        if noise is None:
            continue
        least = min_deviation / 2 if noise.jpeg_quality else min_deviation  # JPEG wipes it off flat blocks
        if noise.typical >= least and _is_everywhere(noise, parts):
            return noise
    return None


def _is_everywhere(noise: NoiseModel, parts: list[np.ndarray]) -> bool:
    """Small print is as busy as noise, but has quiet lines between its letters."""
    blocks = cut_blocks(parts, MIN_SIDE, step=2 * MIN_SIDE)
    if len(blocks) == 0:
        return False
    deviations = noise.deviation_at(blocks.mean(axis=(2, 3)))
    seen = np.median((_quietest_lines(blocks) + ROUNDING) / deviations)
    drawn = noise.draw(8 * MIN_SIDE, blocks.shape[1], np.random.default_rng(0))
    return bool(seen > MIN_QUIET * np.median(_quietest_lines(cut_blocks([drawn], MIN_SIDE, MIN_SIDE))))


def _quietest_lines(blocks: np.ndarray) -> np.ndarray:
    """The mean step between neighbours, along the row or column of each block where that is least."""
    rows, columns = (np.abs(np.diff(blocks, axis=axis)).mean(axis=axis) for axis in (3, 2))
    return np.minimum(rows, columns).min(axis=-1)


def sample_parts(image: Rows) -> list[np.ndarray]:
    """The image; or squares from all over a large one, which start on a JPEG's grid."""
    height, width = len(image), image[:1].shape[1]
    if height * width <= MAX_PARTS * PART**2:
        return [image[:]]
    n_down = int(np.clip(round(np.sqrt(MAX_PARTS * height / width)), 1, MAX_PARTS))
    parts = []
    for top in _starts(height, n_down):
        band = image[top : top + PART]
        parts += [band[:, left : left + PART].copy() for left in _starts(width, MAX_PARTS // n_down)]
    return parts


def _starts(side: int, count: int) -> list[int]:
    starts = (np.arange(count) + 0.5) / count * max(0, side - PART)
    return (starts // JPEG_GRID * JPEG_GRID).astype(int).tolist()
