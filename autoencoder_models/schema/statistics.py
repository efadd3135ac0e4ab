"""What the columns are like, leaving aside their extreme values, such as a 999 among ages."""

from dataclasses import dataclass

import numpy as np

from ..support.rows import Rows, chunks, has_missing, sample
from .rows import Ranges

TAIL = 0.05  # the share of a column, at each end, that has no say in where its fences stand
FENCE = 3  # an extreme value lies beyond the rest by so many times their span
MIN_VALUES = 10  # among fewer values, none is extreme
POOLED_PIXELS = 200_000
MIN_MINORITY = 3  # rows
MAX_CHANCE = 0.01  # that a minority is singled out by some other column, if it is random
MAX_COMPARED = 256  # columns that may explain a minority: the last, as the categories are there
ROUNDING = 1e-6  # spread that is this small, in itself and beside the mean, is no data


@dataclass
class Statistics:
    """One value for each column. Missing values and extreme values count in none but `never_negative`."""

    low: np.ndarray
    high: np.ndarray
    mean: np.ndarray
    deviation: np.ndarray
    never_negative: np.ndarray
    has_missing: bool
    sample: np.ndarray  # some rows, with each extreme value brought to `low` or `high`

    @classmethod
    def of(cls, rows: Rows, n_numbers: int, like_pixels: bool) -> "Statistics":
        """Measure the rows, in one pass. Columns past `n_numbers` are categories, which are never extreme."""
        some = sample(rows, seed=0).astype(np.float64)
        some[np.isinf(some)] = np.nan  # the pass below reports it, with its place
        width = rows.shape[1]
        floor, ceiling = np.full(width, -np.inf), np.full(width, np.inf)
        if like_pixels:
            pooled = some[:: some.size // POOLED_PIXELS + 1].reshape(-1, 1)
            floor[:], ceiling[:] = fences(pooled)
        else:
            floor[:n_numbers], ceiling[:n_numbers] = fences(some[:, :n_numbers])
            _admit_minorities(some, floor, ceiling)

        # Sums around a real value are exact for a constant column.
        origin = np.nan_to_num(np.fmin.reduce(np.where(some < floor, np.nan, some)))
        low, high, lowest = np.full(width, np.inf), np.full(width, -np.inf), np.full(width, np.inf)
        count, total, squares = np.zeros(width), np.zeros(width), np.zeros(width)
        any_missing = False
        for chunk in chunks(*rows.shape):
            values = rows[chunk]
            any_missing |= has_missing(values, chunk.start)
            least, most = np.fmin.reduce(values), np.fmax.reduce(values)
            lowest = np.fmin(lowest, least)
            count += len(values)
            if any_missing or (least < floor).any() or (most > ceiling).any():
                usual = (values >= floor) & (values <= ceiling)
                values = np.where(usual, values, origin)
                least, most = values.min(axis=0), values.max(axis=0)
                count -= (~usual).sum(axis=0)
            low, high = np.minimum(low, least), np.maximum(high, most)
            shifted = values - origin
            total += shifted.sum(axis=0)
            squares += np.einsum("ij,ij->j", shifted, shifted)

        shift = total / np.maximum(count, 1)
        deviation = np.sqrt(np.maximum(squares / np.maximum(count, 1) - shift**2, 0))
        return cls(low, high, origin + shift, deviation, lowest >= 0, any_missing, some.clip(low, high))

    @property
    def ranges(self) -> Ranges:
        """What a schema keeps of them."""
        whole = ~np.any(np.abs(self.sample - np.rint(self.sample)) > 0, axis=0)
        return Ranges(self.low, self.high, self.never_negative, whole)

    @property
    def span(self) -> np.ndarray:
        """From the lowest value to the highest."""
        return self.high - self.low

    @property
    def whole_span(self) -> float:
        """From the lowest value of any column to the highest of any."""
        return float(self.high.max() - self.low.min())

    @property
    def constant(self) -> np.ndarray:
        """Whether a column varies by rounding at most."""
        return self.deviation <= ROUNDING * np.minimum(np.abs(self.mean), 1)

    @property
    def filled_sample(self) -> np.ndarray:
        """The sample, with the column's mean in each missing value."""
        return np.where(np.isnan(self.sample), self.mean, self.sample) if self.has_missing else self.sample


def known_mean(rows: np.ndarray) -> np.ndarray:
    """Each column's mean in float64, without its missing values; or 0 if it has no others."""
    known = ~np.isnan(rows)
    return np.sum(rows, axis=0, dtype=np.float64, where=known) / np.maximum(known.sum(axis=0), 1)


def fences(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each column, the values below and above which a cell is extreme."""

    def at(ordered: np.ndarray, indices: np.ndarray) -> np.ndarray:
        return np.take_along_axis(ordered, np.maximum(indices, 0)[np.newaxis], axis=0)[0]

    ordered = np.sort(values, axis=0)  # missing values come last
    median = at(ordered, np.sum(~np.isnan(values), axis=0) // 2)
    # In a column that is mostly one value, such as 0, the others show what is usual.
    others = np.sort(np.where(ordered == median, np.nan, ordered), axis=0)
    n_others = np.sum(~np.isnan(others), axis=0)
    n_tail = np.ceil(TAIL * n_others).astype(int).clip(max=len(values) - 1)
    low = np.fmin(at(others, n_tail), median)
    high = np.fmax(at(others, n_others - 1 - n_tail), median)
    reach = np.where(n_others >= MIN_VALUES, FENCE * (high - low), np.inf)
    return np.nan_to_num(low) - reach, np.nan_to_num(high) + reach


def _admit_minorities(rows: np.ndarray, floor: np.ndarray, ceiling: np.ndarray) -> None:
    """Move a fence past the values beyond it, if another column singles out their rows."""
    is_below, is_above = rows < floor, rows > ceiling
    # One row's mistakes would explain each other, so only usual values count.
    others = np.where(is_below | is_above, np.nan, rows)[:, -MAX_COMPARED:]
    for is_beyond, fence, side in [(is_below, floor, -1), (is_above, ceiling, 1)]:
        for column in np.flatnonzero(is_beyond.sum(axis=0) >= MIN_MINORITY):
            is_in_group = _group_of(is_beyond[:, column], others)
            if is_in_group is not None:
                values = rows[is_in_group & is_beyond[:, column], column]
                low, high = np.quantile(values, [TAIL, 1 - TAIL], method="nearest")
                fence[column] = (high if side > 0 else low) + side * FENCE * (high - low)


def _group_of(is_minority: np.ndarray, others: np.ndarray) -> np.ndarray | None:
    """Rows that one column's range marks out, if they hold most of the minority and it is most of them."""
    ordered = np.sort(others[is_minority], axis=0)  # missing values come last
    n_known = np.sum(~np.isnan(ordered), axis=0)
    columns = np.arange(others.shape[1])
    n_stray = n_known // 10  # at each end
    low, high = ordered[n_stray, columns], ordered[np.maximum(n_known - 1 - n_stray, 0), columns]
    is_inside = (others >= low) & (others <= high)
    n_inside, n_caught = is_inside.sum(axis=0), is_inside[is_minority].sum(axis=0)
    chance = len(columns) * n_caught * (n_inside / len(others)) ** np.maximum(n_caught - 1, 0)
    explains = (2 * n_caught > np.maximum(n_inside, is_minority.sum())) & (chance < MAX_CHANCE)
    return is_inside[:, explains].any(axis=1) if explains.any() else None
