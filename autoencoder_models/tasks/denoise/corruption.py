"""A clean image, spoilt as a noisy one was."""

import cv2
import numpy as np

from ...support.pixels import is_colourful
from .finding import jpeg
from .finding.model import NoiseModel

SHARED_NOISE_GAINS = (0.9, 1.6)  # flat blocks do not tell its level in the others
# A camera and its JPEG smooth flat parts, and leave more noise in detail.
MORE_IN_DETAIL = 0.8
FULL_DETAIL = 0.015  # of white
DETAIL_SIZE, DETAIL_REACH = 1.5, 2  # pixels
FINE_QUALITY = 95


def fresh_noise(image: np.ndarray, noise: NoiseModel, rng: np.random.Generator) -> np.ndarray:
    """Of this kind, for each value of the image."""
    height, width, _ = image.shape
    n_channels = 3 if is_colourful(image) else 1  # a grey image has one noise for all its channels
    drawn = noise.draw(max(height, width), n_channels, rng)[:height, :width]
    return noise.deviation_at(image) * drawn


def make_pair(clean: np.ndarray, noise: NoiseModel, rng: np.random.Generator) -> np.ndarray:
    """The channels of an input, and then those of its target."""
    gain = 1 if noise.is_white else rng.uniform(*SHARED_NOISE_GAINS)
    added = gain * fresh_noise(clean, noise, rng)
    if noise.jpeg_quality is None:
        noisy = clean + added
        return np.dstack([noisy.clip(0, 1) if noise.clipped else noisy, clean])
    noisy = jpeg.compress(clean + (1 + MORE_IN_DETAIL * _detail(clean)) * added, noise.jpeg_quality)
    # With a target that was not compressed, the network would invent what the compression has removed.
    targets = [jpeg.compress(clean, quality) for quality in (noise.jpeg_quality, FINE_QUALITY)]
    return np.dstack([noisy, np.mean(targets, axis=0)])


def _detail(image: np.ndarray) -> np.ndarray:
    """From 0 in flat parts to 1."""
    grey = image.mean(axis=2)
    fine = np.abs(grey - cv2.GaussianBlur(grey, (0, 0), DETAIL_SIZE))
    return np.minimum(cv2.GaussianBlur(fine, (0, 0), DETAIL_REACH) / FULL_DETAIL, 1)[..., np.newaxis]
