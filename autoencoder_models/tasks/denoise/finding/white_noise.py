"""Noise that differs from pixel to pixel: of one level, or growing with brightness.

Of all small blocks, those with least in their low frequencies are flat, so their high frequencies hold noise
alone. Choosing by the one and measuring the other leaves no bias (Ponomarenko and others, 2007).
"""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np
from scipy import optimize

from .blocks import cut_blocks, dct, to_opponent
from .model import RINGS, NoiseModel

SIDES = (8, 4)  # between the letters of small print, only small blocks are flat
MAX_BLOCKS = 50_000
MIN_BINS, BINS, MIN_IN_BIN = 3, 10, 1500  # blocks are sorted by brightness
FLAT_SHARE, MIN_FLAT = 0.15, 80
MAX_LOW_OVER_HIGH = {8: 1.6, 4: 0.6}  # in flat blocks. With more energy than that, they have detail
SAME_LEVEL = 1.25  # deviations within this factor count as one
TOLERANCE = 0.05  # of a measured deviation. One that is further above the curve has detail in it
CLIPPED_SHARE = 1e-4
NEAR_AN_END, CLIPPED_WEIGHT = 1.5, 0.1  # deviations
KNOTS, DRAWS = 25, 400
NORMAL = np.array([NormalDist().inv_cdf((draw + 0.5) / DRAWS) for draw in range(DRAWS)])


def estimate(parts: Sequence[np.ndarray], clipped: bool) -> NoiseModel | None:
    """The white noise in these parts of an image, if any of them is flat but for that."""
    for side in SIDES:
        step = max(2, int(np.sqrt(sum(part.size for part in parts) / MAX_BLOCKS)) + 1)
        blocks = cut_blocks(parts, side, step)
        flat_blocks = _flat_blocks(blocks)
        if flat_blocks:
            break
    else:
        return None

    planes = blocks.reshape(-1, side, side)
    brightness = planes.mean(axis=(1, 2))
    seen_means = np.array([brightness[flat].mean() for flat in flat_blocks])
    seen_deviations = np.sqrt([_high_energy(planes[flat]).mean() for flat in flat_blocks])
    low, high = (0, 1) if clipped else np.quantile(brightness, [0.001, 0.999])
    knots = np.linspace(low, high, KNOTS)
    deviations = _fit_curve(
        knots,
        seen_means,
        seen_deviations,
        clipped,
        may_grow=side == SIDES[0] and len(planes) > 2 * MIN_IN_BIN,
    )

    typical = float(np.sqrt(np.mean(np.interp(brightness, knots, deviations) ** 2)))
    by_channel = _high_energy(to_opponent(blocks[np.concatenate(flat_blocks) // blocks.shape[1]])).mean(
        axis=0
    )
    if by_channel.max() < SAME_LEVEL**2 * by_channel.min():
        by_channel[:] = 1
    return NoiseModel(
        knots, deviations, typical, np.outer(np.sqrt(by_channel), np.ones(len(RINGS))), True, clipped
    )


def _is_high(side: int) -> np.ndarray:
    return np.add.outer(np.arange(side), np.arange(side)) >= side


def _high_energy(blocks: np.ndarray) -> np.ndarray:
    return np.square(dct(blocks)[..., _is_high(blocks.shape[-1])], dtype=np.float64).mean(axis=-1)


def _flat_blocks(blocks: np.ndarray) -> list[np.ndarray]:
    """For each range of brightness that has some, their indices. Each channel of a block counts as one."""
    side = blocks.shape[-1]
    if len(blocks) == 0:
        return []
    coefficients = dct(blocks.reshape(-1, side, side))
    squares, is_high = np.square(coefficients), _is_high(side)
    low, high = squares[:, ~is_high][:, 1:].mean(axis=1), squares[:, is_high].mean(axis=1)
    by_brightness = np.argsort(coefficients[:, 0, 0])
    n_bins = min(BINS, max(len(low) // MIN_IN_BIN, min(MIN_BINS, len(low) // (2 * MIN_FLAT)), 1))
    found = []
    for in_bin in np.array_split(by_brightness, n_bins):
        flat = in_bin[np.argsort(low[in_bin])[: max(MIN_FLAT, int(FLAT_SHARE * len(in_bin)))]]
        if low[flat].mean() < MAX_LOW_OVER_HIGH[side] * high[flat].mean():
            found.append(flat)
    return found


def _fit_curve(
    knots: np.ndarray, seen_means: np.ndarray, seen_deviations: np.ndarray, clipped: bool, may_grow: bool
) -> np.ndarray:
    """The deviation at each knot. Its square is one number, or rises in a line."""

    def curve(logs: np.ndarray) -> np.ndarray:
        return np.sqrt(np.linspace(np.exp(2 * logs[0]), np.exp(2 * logs[-1]), KNOTS))

    # Near black and white, the blocks that are chosen as flat are those that are clipped most.
    is_near_an_end = clipped & (np.minimum(seen_means, 1 - seen_means) < NEAR_AN_END * seen_deviations)
    weights = np.where(is_near_an_end, CLIPPED_WEIGHT, 1)

    def misfit(logs: np.ndarray) -> np.ndarray:
        seen = knots[:, np.newaxis] + np.outer(curve(logs), NORMAL / NORMAL.std())
        seen = seen.clip(0, 1) if clipped else seen
        excess = (
            np.log(seen_deviations / np.interp(seen_means, seen.mean(axis=1), seen.std(axis=1))) / TOLERANCE
        )
        return weights * np.where(excess > 0, np.arctan(excess), excess)  # detail only ever adds

    def fit(n_unknowns: int) -> np.ndarray:
        start = np.full(n_unknowns, np.log(np.median(seen_deviations)))
        return curve(
            optimize.least_squares(misfit, start, bounds=(start - 6, start + 2), loss="soft_l1", xtol=1e-4).x
        )

    if len(seen_means) == 1 or not may_grow:
        return fit(1)
    sloped = fit(2)
    darkest, brightest = np.interp([seen_means.min(), seen_means.max()], knots, sloped)
    return sloped if brightest > SAME_LEVEL * darkest else fit(1)


def is_clipped(parts: Sequence[np.ndarray]) -> bool:
    """Whether pixels pile up at black or white, and none lies beyond."""
    if any(part.min() < 0 or part.max() > 1 for part in parts):
        return False
    at_an_end = sum(np.count_nonzero((part == 0) | (part == 1)) for part in parts)
    return bool(at_an_end > CLIPPED_SHARE * sum(part.size for part in parts))
