"""How strong the noise in images is, told from the images themselves.

Of all small blocks, those with least in their low frequencies are flat, so their high frequencies hold noise
alone. Choosing by the one and measuring the other leaves no bias (Ponomarenko and others, 2007).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, optimize, stats

SIDE = 8
MAX_BLOCKS = 300_000
LOWEST_HIGH_FREQUENCY = 8  # of the sum of both directions'
BINS, MIN_IN_BIN = 10, 2000  # blocks are sorted by brightness
FLAT_SHARE, MIN_FLAT = 0.15, 30
WHITE_ENOUGH = 3  # noise has as much in low frequencies as in high ones. So many times as much is detail
SAME_LEVEL = 1.25  # deviations within this factor, from dark to bright, count as one
CLIPPED_SHARE = 1e-4
KNOTS, DRAWS = 25, 400


@dataclass
class NoiseLevel:
    """Noise whose variance runs in a line, from its value at brightness `low` to that at `high`."""

    low: float
    high: float
    dark: float  # the deviation at `low`
    bright: float  # at `high`
    clipped: bool  # at black and white, which are 0 and 1

    def deviation(self, brightness: np.ndarray) -> np.ndarray:
        """Before any clipping."""
        slope = (self.bright**2 - self.dark**2) / (self.high - self.low or 1)
        return np.sqrt(np.maximum(self.dark**2 + slope * (brightness - self.low), 0))

    def curve(self) -> np.ndarray:
        """Rows of a true brightness, with the mean and the deviation of what is seen of it."""
        true = np.linspace(0, 1, KNOTS) if self.clipped else np.linspace(self.low, self.high, KNOTS)
        normal = stats.norm.ppf((np.arange(DRAWS) + 0.5) / DRAWS)
        seen = true[:, np.newaxis] + np.outer(self.deviation(true), normal / normal.std())
        seen = seen.clip(0, 1) if self.clipped else seen
        return np.column_stack([true, seen.mean(axis=1), seen.std(axis=1)])


NO_NOISE = NoiseLevel(0, 1, 0, 0, clipped=False)


def estimate(patches: Sequence[np.ndarray]) -> NoiseLevel:
    """The noise in these images, each of shape (height, width, channels)."""
    brightness, low_energy, high_energy = _block_energies(patches)
    clipped = is_clipped(patches)
    points = []
    if len(brightness):
        n_bins = int(np.clip(len(brightness) // MIN_IN_BIN, 1, BINS))
        for in_bin in np.array_split(np.argsort(brightness), n_bins):
            flat = in_bin[np.argsort(low_energy[in_bin])[: max(MIN_FLAT, int(FLAT_SHARE * len(in_bin)))]]
            if low_energy[flat].mean() < WHITE_ENOUGH * high_energy[flat].mean():
                points.append((brightness[flat].mean(), np.sqrt(high_energy[flat].mean())))
    if not points:
        return NO_NOISE

    seen_means, seen_deviations = np.transpose(points)
    low, high = np.quantile(brightness, [0.001, 0.999]).tolist()

    def level_of(logs: np.ndarray) -> NoiseLevel:
        return NoiseLevel(low, high, float(np.exp(logs[0])), float(np.exp(logs[-1])), clipped)

    def misfit(logs: np.ndarray) -> np.ndarray:
        _, means, deviations = level_of(logs).curve().T
        return np.log((np.interp(seen_means, means, deviations) + 1e-12) / seen_deviations)

    def fit(n_unknowns: int) -> NoiseLevel:
        start = np.full(n_unknowns, np.log(np.median(seen_deviations)))
        bounds = (start - 6, start + 2)
        return level_of(optimize.least_squares(misfit, start, bounds=bounds, loss="soft_l1", f_scale=0.03).x)

    sloped = fit(min(2, len(points)))
    at_the_points = sloped.deviation(seen_means)
    grows = sloped.bright > sloped.dark and at_the_points.max() > SAME_LEVEL * at_the_points.min()
    return sloped if grows else fit(1)


def _block_energies(patches: Sequence[np.ndarray]) -> np.ndarray:
    """For each block that is not wholly even: its mean, and its energy in low and in high frequencies."""
    usable = [patch for patch in patches if min(patch.shape[:2]) >= SIDE]
    if not usable:
        raise ValueError(
            f"images under {SIDE}x{SIDE} are too small to tell their noise: state it with --noise"
        )
    step = max(2, int(np.sqrt(sum(patch.size for patch in usable) / MAX_BLOCKS)) + 1)
    frequency = np.add.outer(np.arange(SIDE), np.arange(SIDE))
    is_high = frequency >= LOWEST_HIGH_FREQUENCY
    is_low = (frequency > 0) & ~is_high
    found = []
    for patch in usable:
        blocks = sliding_window_view(patch, (SIDE, SIDE), axis=(0, 1))[::step, ::step].reshape(-1, SIDE, SIDE)
        blocks = blocks[np.ptp(blocks, axis=(1, 2)) > 0]
        squares = np.square(fft.dctn(blocks, axes=(1, 2), norm="ortho"), dtype=np.float64)
        energies = [squares[:, is_low].mean(axis=1), squares[:, is_high].mean(axis=1)]
        found.append(np.stack([blocks.mean(axis=(1, 2)), *energies]))
    return np.hstack(found)


def is_clipped(patches: Sequence[np.ndarray]) -> bool:
    """Whether pixels pile up at black or white, and none lies beyond."""
    if any(patch.min() < 0 or patch.max() > 1 for patch in patches):
        return False
    at_an_end = sum(np.count_nonzero((patch == 0) | (patch == 1)) for patch in patches)
    return bool(at_an_end > CLIPPED_SHARE * sum(patch.size for patch in patches))
