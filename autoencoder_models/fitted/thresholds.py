"""The error above which a row is an outlier."""

import numpy as np

from ..support import checks

ROBUST_DEVIATIONS = 3.5
MAD_TO_DEVIATION = 1.4826  # for a normal distribution
ENOUGH_ROWS = 100  # among so many, to flag one is to flag at most 1%
MOST_CONTAMINATION = 0.5


def checked_contamination(contamination: object) -> float | str:
    """The word "auto", or a share."""
    if isinstance(contamination, str) and contamination == "auto":
        return contamination
    return checks.positive('contamination, unless "auto",', contamination, most=MOST_CONTAMINATION)


def threshold_for(errors: np.ndarray, contamination: float | str) -> float:
    """The error that this share of these errors exceed; or for "auto", one that stands far above most."""
    if not isinstance(contamination, str):
        return float(np.quantile(errors, 1 - contamination))
    logs = np.log(errors + np.finfo(float).tiny)
    middle = np.median(logs)
    deviation = MAD_TO_DEVIATION * np.median(np.abs(logs - middle))
    threshold = float(np.exp(middle + ROBUST_DEVIATIONS * deviation))
    if len(errors) >= ENOUGH_ROWS:  # the worst row is always worth a look
        threshold = min(threshold, float(np.sort(errors)[-2:].mean()))
    return threshold
