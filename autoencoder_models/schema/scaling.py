"""The scalings that take the user's units to a network's."""

import numpy as np

from ..preprocessing import Scaler
from ..support import checks
from .statistics import Statistics

BOUNDED = ["range", "minmax"]  # to [0, 1]: by one range for all columns, or by each column's own
CENTRED = ["shared", "standard"]  # to mean 0: by one deviation for all columns, or by each column's own
SCALINGS = [*BOUNDED, *CENTRED, "none"]
ALIKE = ["range", "shared"]  # these treat all columns alike, as pixels want
RARE = 0.02  # a column is nearly constant if fewer of its rows than this differ


def scaling_and_output(
    scaling: object, output: object, statistics: Statistics, like_pixels: bool, bounded: bool
) -> tuple[str, str]:
    """Either follows from the other if that is given. If neither is, `bounded` says which is better."""
    if output is not None:
        bounded = checks.one_of("output", output, ["linear", "sigmoid"]) == "sigmoid"
    if scaling is None:
        for_pixels, for_tables = BOUNDED if bounded else CENTRED
        scaling = for_pixels if like_pixels else for_tables
    scaling = checks.one_of("scaling", scaling, SCALINGS)
    output = str(output or ("sigmoid" if scaling in BOUNDED else "linear"))
    outside = scaling == "none" and (statistics.low.min() < 0 or statistics.high.max() > 1)
    if output == "sigmoid" and (scaling in CENTRED or outside):
        raise ValueError(f"a sigmoid output needs values in [0, 1]: use a scaling from {BOUNDED}")
    return scaling, output


def scaler_for(
    scaling: str, statistics: Statistics, n_numbers: int, least: np.ndarray | float = 0.0
) -> Scaler:
    """`least` is a floor under the deviation that a centred scaling divides by. Categories stay."""
    numbers = slice(0, n_numbers)
    low, high = statistics.low[numbers], statistics.high[numbers]
    # A constant column has no spread to go by, but its size follows its units too.
    size = np.where(statistics.mean == 0, 1, np.abs(statistics.mean))
    offset, scale = np.zeros_like(size), np.ones_like(size)
    if scaling == "none" or n_numbers == 0:
        pass
    elif scaling == "range":
        offset[numbers] = low.min()
        scale[numbers] = high.max() - low.min() or 1
    elif scaling == "minmax":
        offset[numbers] = low
        scale[numbers] = np.where(statistics.constant, size, statistics.span)[numbers]
    elif scaling == "shared":
        offset[numbers] = statistics.mean[numbers]
        scale[numbers] = np.sqrt(np.mean(np.maximum(statistics.deviation, least)[numbers] ** 2)) or 1
    else:
        spread = np.where(statistics.constant, size, _spread(statistics))
        offset[numbers] = statistics.mean[numbers]
        scale[numbers] = np.maximum(spread, least)[numbers]
    return Scaler(offset, scale)


def _spread(statistics: Statistics) -> np.ndarray:
    """By its deviation, the few odd values of a nearly constant column would take over the cost."""
    some = statistics.sample
    median = np.median(statistics.filled_sample, axis=0)
    n_differing = np.sum((some != median) & ~np.isnan(some), axis=0)
    nearly_constant = n_differing <= max(1, RARE * len(some))
    return np.where(nearly_constant, statistics.span, statistics.deviation)
