"""Noise that neighbouring pixels share, as after a camera's processing: its spectrum, from flat blocks.

Fine texture has such a spectrum too. But noise is Gaussian, is alike from block to block, and is everywhere.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from . import jpeg
from .blocks import cut_blocks, dct, to_opponent
from .model import RING_OF, RINGS, SPECTRUM_SIDE, NoiseModel, total_deviation

MAX_BLOCKS = 4000
BANDS, MIN_IN_BAND = 4, 100  # blocks are sorted by brightness
FLAT_SHARE = 0.2
MAX_CLIPPED = 0.2  # of a block's pixels. With more, it hides its noise
FEW_PIXELS = 250 * 250  # in fewer, one band may look like noise by chance
# Like the squares of a chessboard, half of the coefficients choose the flat blocks, and half measure them.
CHOOSING = np.indices((SPECTRUM_SIDE, SPECTRUM_SIDE)).sum(axis=0) % 2 == 0
MEASURING = ~CHOOSING
LOW, MIDDLE = 2, 3  # rings
MAX_RISE = 1.3  # from one ring to the next lower one. What rises faster is the scene
MAX_BAND_RATIO = 2.5  # of a band's deviation to that of the quietest
TEXTURE = 4  # times the limit below: flat blocks with so much in them are no noise at all


class _Limit(NamedTuple):
    """The most noise that may be found in flat blocks whose measures stay within these."""

    kurtosis: float
    unevenness: float
    rise: float
    deviation: float


LIMITS = [
    _Limit(kurtosis=3.4, unevenness=1.1, rise=1.25, deviation=np.inf),
    _Limit(kurtosis=4.0, unevenness=1.2, rise=1.4, deviation=4 / 255),
    _Limit(kurtosis=np.inf, unevenness=np.inf, rise=np.inf, deviation=2.2 / 255),
]

# JPEG wipes faint noise off flat blocks, but not off the others: its colour and high frequencies most.
HIDDEN_BY_JPEG = 1.4
MIN_BRIGHTNESS_SPECTRUM = np.array([0, 0, 1, 1, 1, 0.8, 0.5])  # over that of brightness in the ring LOW
MIN_COLOUR_SPECTRUM = np.array([2.2, 1.4, 0.75, 0.3, 0.15, 0, 0])


@dataclass
class _Band:
    """The flattest blocks of one range of brightness."""

    brightness: float
    spectrum: np.ndarray
    kurtosis: float  # 3, if they are Gaussian
    unevenness: float  # the deviation of the next flattest blocks, over theirs
    rise: float  # from the ring LOW to the next lower one

    @property
    def deviation(self) -> float:
        return total_deviation(self.spectrum)

    @property
    def max_deviation(self) -> float:
        return next(
            limit.deviation
            for limit in LIMITS
            if self.kurtosis <= limit.kurtosis
            and self.unevenness <= limit.unevenness
            and self.rise <= limit.rise
        )


def estimate(parts: Sequence[np.ndarray], clipped: bool) -> NoiseModel | None:
    """The noise in these parts of an image, or None if their flattest blocks are texture."""
    n_pixels = sum(part.shape[0] * part.shape[1] for part in parts)
    blocks = cut_blocks(parts, SPECTRUM_SIDE, step=max(4, int(np.sqrt(n_pixels / MAX_BLOCKS))))
    blocks = blocks[np.mean((blocks == 0) | (blocks == 1), axis=(1, 2, 3)) < MAX_CLIPPED]
    if len(blocks) < MIN_IN_BAND:
        return None
    coefficients, brightness = _without_slopes(dct(to_opponent(blocks))), blocks.mean(axis=(1, 2, 3))
    in_bands = np.array_split(np.argsort(brightness), min(BANDS, len(blocks) // MIN_IN_BAND))
    bands = [_measure(coefficients[own], brightness[own]) for own in in_bands]

    quality = jpeg.find_quality(parts)
    hidden = HIDDEN_BY_JPEG if quality else 1
    quietest = min(band.deviation for band in bands)
    max_plausible = MAX_BAND_RATIO * hidden * quietest
    plausible = [band for band in bands if band.deviation <= max_plausible]
    limits = sorted((band.max_deviation for band in plausible), reverse=True)
    limit = limits[0] if n_pixels > FEW_PIXELS else [*limits, LIMITS[-1].deviation][1]
    if not 0 < quietest < TEXTURE * limit:
        return None
    if limit == np.inf:  # a band that is clearly noise speaks for those that are not
        limit = MAX_RISE * max(band.deviation for band in plausible if band.max_deviation == np.inf)
    deviations = hidden * np.minimum([band.deviation for band in bands], min(max_plausible, limit))

    spectrum = np.median([band.spectrum / band.deviation for band in plausible], axis=0)
    if quality:
        spectrum[0] = np.maximum(spectrum[0], spectrum[0, LOW] * MIN_BRIGHTNESS_SPECTRUM)
        spectrum[1:] = np.maximum(spectrum[1:], spectrum[0, LOW] * MIN_COLOUR_SPECTRUM)
    knots = np.array([band.brightness for band in bands])
    typical = float(np.sqrt(np.mean(deviations**2)))
    return NoiseModel(knots, deviations, typical, spectrum, False, clipped, quality)


def _without_slopes(coefficients: np.ndarray) -> np.ndarray:
    """An even slope is in the lowest frequency, but spills into higher ones, where it passes for noise."""
    slope = dct(np.indices(CHOOSING.shape, np.float32)[1])[0]
    spill = slope[2:] / slope[1]
    coefficients[..., 0, 2:] -= coefficients[..., 0, 1:2] * spill
    coefficients[..., 2:, 0] -= coefficients[..., 1:2, 0] * spill
    return coefficients


def _measure(coefficients: np.ndarray, brightness: np.ndarray) -> _Band:
    squares = np.square(coefficients, dtype=np.float64) + np.finfo(np.float32).tiny
    detail = sum(np.log(squares[:, 0, ring & CHOOSING].mean(axis=1) + 1e-7) for ring in RINGS[1:5])
    order = np.argsort(detail)
    flat, next_flattest = np.split(order[: len(order) // 2], [int(FLAT_SHARE * len(order))])

    by_ring = [np.median(squares[flat][..., ring & MEASURING].mean(axis=-1), axis=0) for ring in RINGS]
    spectrum = np.sqrt(by_ring).T
    rise = spectrum[0, LOW - 1] / spectrum[0, LOW]
    for ring in reversed(range(LOW)):
        spectrum[0, ring] = min(spectrum[0, ring], MAX_RISE * spectrum[0, ring + 1])
    spectrum[1:] = np.minimum(spectrum[1:], MAX_RISE * spectrum[0])

    middle = squares[flat, 0][:, RINGS[MIDDLE] & MEASURING]
    energy = squares[:, 0, (RING_OF > 0) & (RING_OF <= MIDDLE) & MEASURING].mean(axis=1)
    return _Band(
        float(brightness[flat].mean()),
        spectrum,
        kurtosis=float(np.mean(middle**2) / np.mean(middle) ** 2),
        unevenness=float(np.sqrt(np.median(energy[next_flattest]) / np.median(energy[flat]))),
        rise=float(rise),
    )
