"""Which cells of a new table mean missing, where they could also be values."""

import re
from collections import Counter

import numpy as np

NINES = re.compile(r"-?(99+(\.9+)?|9\.99+)")
LOWEST_NINES = 9.9
MANY_VALUES = 10  # with fewer, a column's span says less about how far its values may lie
FAR_FOR_FEW = 5  # spans
TWO_CAPITALS = re.compile(r"[A-Z]{2}")
SHORT_CAPITALS = re.compile(r"(?!(YES|NO|TRUE|FALSE|MALE)$)[A-Z]{2,5}")


def is_a_run_of_nines(number: float) -> bool:
    """Such as −999, 9999 or 99.9."""
    return LOWEST_NINES <= abs(number) < np.inf and bool(NINES.fullmatch(_digits(number)))


def _digits(number: float) -> str:
    return f"{number:.15g}" if number % 1 == 0 else f"{number:.7g}"  # a float32's 999.9 is 999.90002


def is_any_of(numbers: np.ndarray, codes: list[float]) -> np.ndarray:
    """Which numbers are one of these codes, as a float64 or a float32 holds it."""
    return np.isin(numbers, [*codes, *(float(np.float32(code)) for code in codes if code % 1)])


def find_sentinels(numbers: np.ndarray) -> list[float]:
    """The runs of nines that are repeated, and lie far from all other values. A lone one is an outlier."""
    if not any(map(is_a_run_of_nines, [np.fmin.reduce(numbers), np.fmax.reduce(numbers)])):
        return []
    values, counts = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
    is_nines = np.array([is_a_run_of_nines(value) for value in values.tolist()])
    others = values[~is_nines]
    if len(others) < 2:
        return []
    reach = (others[-1] - others[0]) * (1 if len(others) >= MANY_VALUES else FAR_FOR_FEW)
    are_prices = np.mean([_digits(value).endswith("9") for value in others[:MANY_VALUES]]) > 0.5
    is_above = (values > others[-1] + reach) & ~are_prices
    is_below = values < (0 if others[0] >= 0 else others[0] - reach)
    return [float(_digits(value)) for value in values[is_nines & (counts > 1) & (is_above | is_below)]]


def na_is_a_label(other_labels: list[str], marks_elsewhere: Counter[str]) -> bool:
    """North America or Namibia: beside labels that look like it, or where missing is written another way."""
    is_in_use = marks_elsewhere["NA"] > 0
    pattern = TWO_CAPITALS if is_in_use else SHORT_CAPITALS
    n_alike = sum(bool(pattern.fullmatch(label)) for label in other_labels)
    return 2 * n_alike > len(other_labels) or (marks_elsewhere.total() > 0 and not is_in_use)
