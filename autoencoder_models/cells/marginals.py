"""Each column's own distribution, whatever the rest of the row holds. No TensorFlow."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from ..preprocessing import Scaler
from ..schema.rows import Ranges

MAX_BINS, MIN_BINS, ALL_BINS = 64, 12, 2**15  # of a column, and of all columns together
MIN_REPEATS = 3  # of a value, on average, in a column whose few values are all that it can have
RANK_WEIGHT, TAIL_WEIGHT, VALUE_WEIGHT = 0.45, 0.25, 0.3  # what the bins are spread evenly over
PRIOR_COUNT = 0.5  # of each label
SKEW_QUANTILES = (0.02, 0.5, 0.98)
MIN_SKEW, MIN_SKEWED_VALUES = 0.1, 8  # that a logarithm must take away; and the distinct values that show it
SHIFT_QUANTILE = 0.05  # of the positive values, which is added before the logarithm of a column with zeros
TINY = 1e-30
TAIL_QUANTILES = (0.01, 0.1)
MIN_TAIL_SCALE = 0.1  # of the span between the two outer quantiles


@dataclass
class Marginals:
    """A column of numbers is cut into bins. A value that is common, such as 0, has a bin to itself.

    The first four arrays have a row for each column of numbers, and a place for each bin. All are in the
    user's units. A column with fewer bins repeats its last, with a share of 0.
    """

    low: np.ndarray
    high: np.ndarray
    mean: np.ndarray
    share: np.ndarray
    deviation: np.ndarray
    is_skewed: np.ndarray  # whether its logarithm is more symmetric than itself
    shift: np.ndarray  # added before that logarithm
    # For the low and the high tail, in logarithms if it is skewed: where each starts, and how fast it thins.
    tail_start: np.ndarray
    tail_scale: np.ndarray
    label_share: np.ndarray  # for all categories' labels, one after the other

    @classmethod
    def of(cls, rows: np.ndarray, category_sizes: list[int], ranges: Ranges) -> "Marginals":
        """Measure some rows, whose extreme values are missing. The outer bins reach the ends of `ranges`."""
        n_numbers = rows.shape[1] - len(category_sizes)
        n_bins = int(np.clip(ALL_BINS // max(n_numbers, 1), MIN_BINS, MAX_BINS))
        bins = np.zeros((4, n_numbers, n_bins))
        deviation, is_skewed, shift = np.zeros((3, n_numbers))
        tails = np.zeros((2, 2, n_numbers))
        known = [np.sort(cells[~np.isnan(cells)]) for cells in rows.T]
        for index, values in enumerate(known[:n_numbers]):
            ends = ranges.low[index], ranges.high[index]
            values = np.concatenate([[ends[0]], values[1:-1], [ends[1]]])
            bins[:, index] = _cut(values, n_bins)
            deviation[index] = values.std() or abs(values[0]) or 1
            is_skewed[index], shift[index] = _skew_and_shift(values, ranges.whole[index])
            tails[..., index] = _tails(np.log(values + shift[index]) if is_skewed[index] else values)
        n_used = np.count_nonzero(bins[-1], axis=1).max(initial=2)
        counts = [
            np.bincount(labels.astype(int), minlength=size) + PRIOR_COUNT
            for labels, size in zip(known[n_numbers:], category_sizes, strict=True)
        ]
        label_share = np.concatenate([[], *(own / own.sum() for own in counts)])
        low, high, mean, share = bins[..., :n_used]
        return cls(low, high, mean, share, deviation, is_skewed > 0, shift, tails[0], tails[1], label_share)

    @property
    def column_mean(self) -> np.ndarray:
        """Of each column of numbers."""
        return np.sum(self.share * self.mean, axis=1)

    @property
    def origin(self) -> np.ndarray:
        """A skewed column is not centred, so that float32 keeps its smallest values for the logarithm."""
        return np.where(self.is_skewed, -self.shift, self.column_mean)

    def scaler(self, n_categories: int) -> Scaler:
        """From the user's units to the network's."""
        return Scaler(
            np.append(self.origin, [0] * n_categories), np.append(self.deviation, [1] * n_categories)
        )

    def scale(self, by_bin: np.ndarray) -> np.ndarray:
        """Values for each column's bins, in the network's units, and with the columns along the last axis."""
        return ((by_bin.T - self.origin) / self.deviation).astype(np.float32)

    @property
    def log_moments(self) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the deviation of each skewed column's logarithms, in the network's units."""
        logs = np.log(self.scale(self.mean).clip(TINY))
        mean = np.sum(self.share.T * logs, axis=0)
        return mean, np.sqrt(np.sum(self.share.T * (logs - mean) ** 2, axis=0) + TINY)

    @property
    def edges(self) -> np.ndarray:
        """Between each bin and the next: half way across the gap, or infinity past the column's last."""
        return np.where(self.share[:, 1:] > 0, (self.high[:, :-1] + self.low[:, 1:]) / 2, np.inf)


def _cut(values: np.ndarray, n_bins: int) -> np.ndarray:
    """Each bin's low, high, mean and share. Bins are finer in the tails, and do not span a wide gap."""
    starts = np.flatnonzero(np.diff(values, prepend=-np.inf))  # of each distinct value
    if len(starts) > min(n_bins, max(len(values) / MIN_REPEATS, 2)):
        rank = (starts + np.append(starts[1:], len(values))) / (2 * len(values))
        place = RANK_WEIGHT * _to_unit(rank) + TAIL_WEIGHT * _to_unit(logit(rank))
        place += VALUE_WEIGHT * _to_unit(values[starts])
        n_cuts = min(n_bins - 1, len(values) // MIN_REPEATS + 1)
        starts = starts[np.diff(np.rint(place * n_cuts), prepend=-1) > 0]
    stops = np.append(starts[1:], len(values))
    counts = stops - starts
    bins = np.array([values[starts], values[stops - 1], np.add.reduceat(values, starts) / counts, counts])
    bins = bins[:, np.minimum(np.arange(n_bins), len(starts) - 1)]
    bins[-1] *= (np.arange(n_bins) < len(starts)) / len(values)
    return bins


def _to_unit(rising: np.ndarray) -> np.ndarray:
    return (rising - rising[0]) / (rising[-1] - rising[0])


def _quantiles(rising: np.ndarray, shares: tuple[float, ...]) -> np.ndarray:
    return np.interp(np.multiply(shares, len(rising) - 1), np.arange(len(rising)), rising)


def _skew_and_shift(values: np.ndarray, is_whole: bool) -> tuple[bool, float]:
    positive = values[values > 0]
    if values[0] < 0 or np.count_nonzero(np.diff(positive)) < MIN_SKEWED_VALUES:
        return False, 0.0
    has_zeros = len(positive) < len(values)
    shift = _quantiles(positive, (SHIFT_QUANTILE,))[0] if has_zeros else float(is_whole)
    return _skew(np.log(positive + shift)) + MIN_SKEW < _skew(positive), shift


def _skew(rising: np.ndarray) -> float:
    low, middle, high = _quantiles(rising, SKEW_QUANTILES)
    return abs(low + high - 2 * middle) / (high - low or 1)


def _tails(rising: np.ndarray) -> np.ndarray:
    """The start and the scale of an exponential tail at each end, from the values but the commonest."""
    median = rising[len(rising) // 2]
    others = rising[rising != median]  # in a column that is mostly 0, these show what is usual
    if len(others) < MIN_SKEWED_VALUES:
        return np.array([[rising[0], rising[-1]], [rising[-1] - rising[0] or abs(median) or 1] * 2])
    outer, inner = TAIL_QUANTILES
    outer = max(outer, 2 / len(others))  # so that one stray value does not set its own tail
    lowest, low, high, highest = _quantiles(
        others, (outer, max(inner, outer), 1 - max(inner, outer), 1 - outer)
    )
    lowest, highest = min(lowest, median), max(highest, median)
    scales = np.array([low - lowest, highest - high]) / np.log(inner / TAIL_QUANTILES[0])
    return np.array([[lowest, highest], scales.clip(MIN_TAIL_SCALE * (highest - lowest))])
