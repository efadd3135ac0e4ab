"""The error above which a row is an outlier."""

import numpy as np

from ..support import checks

REACH = 1.9  # past the worst tenth's least error, as a multiple of its distance from the median
LOG_REACH = 1.25  # the same, in logarithms
ROBUST_DEVIATIONS = 6  # of the log errors, which finds outliers that are more than a tenth of the rows
MAD_TO_DEVIATION = 1.4826  # for a normal distribution
MIN_FACTOR, LARGEST_EXPONENT = 10, 100
ENOUGH_ROWS = 100  # among so many, to flag one is to flag at most 1%
MAX_CONTAMINATION = 0.5


def check_contamination(contamination: object) -> float | str:
    """The word "auto", or a share."""
    if isinstance(contamination, str) and contamination == "auto":
        return contamination
    return checks.positive('contamination, unless "auto",', contamination, most=MAX_CONTAMINATION)


def threshold_for(errors: np.ndarray, contamination: float | str) -> float:
    """The error that this share of these errors exceed; or for "auto", one that stands far above most."""
    if not isinstance(contamination, str):
        return float(np.quantile(errors, 1 - contamination))
    median, high = np.quantile(errors, [0.5, 0.9])
    threshold = _unless_many_are_far(high + REACH * (high - median), errors)
    return with_one_above(threshold, errors) if len(errors) >= ENOUGH_ROWS else threshold


def log_threshold_for(errors: np.ndarray, contamination: float | str) -> float:
    """The same for errors that have a long tail of their own. A clean table may have none above it."""
    if not isinstance(contamination, str) or not errors.any():
        return threshold_for(errors, contamination)
    errors = errors[errors > 0]  # an empty row says nothing
    median, high = np.quantile(errors, [0.5, 0.9])
    return _unless_many_are_far(high * (high / median) ** LOG_REACH, errors)


def with_one_above(threshold: float, errors: np.ndarray) -> float:
    """Lowered, if need be, to flag the worst row."""
    return min(threshold, float(np.sort(errors)[-2:].mean()))


def _unless_many_are_far(beyond_the_tail: float, errors: np.ndarray) -> float:
    median = np.median(errors)
    logs = np.log(errors + np.finfo(float).tiny)
    deviation = MAD_TO_DEVIATION * np.median(np.abs(logs - np.median(logs)))
    far_from_most = median * np.exp(min(ROBUST_DEVIATIONS * deviation, LARGEST_EXPONENT))
    # If most rows are alike, their errors have no spread to measure by.
    return float(
        min(beyond_the_tail, max(far_from_most, MIN_FACTOR * median)) if deviation else beyond_the_tail
    )
