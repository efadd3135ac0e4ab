"""The value of white in an image."""

import numpy as np

from .statistics import fences

BYTE_WHITE = 255
OVERSHOOT = 4  # noise may carry a pixel past white, but a value this many times as large is in other units
SAMPLE_PIXELS = 200_000


def white_of(pixels: np.ndarray) -> int:
    """1 for values around [0, 1], and else the largest value of the fewest bits, from 8, that hold them."""
    values = np.abs(pixels.astype(np.float64)).ravel()
    values = values[np.isfinite(values)]
    some = values[:: len(values) // SAMPLE_PIXELS + 1, np.newaxis]
    largest = values.max(initial=0, where=values <= fences(some)[1]) if len(values) else 0
    is_whole = pixels.dtype.kind != "f" or (some == np.rint(some)).all()
    if largest <= 1 or (largest <= OVERSHOOT and not is_whole):
        return 1
    return max(BYTE_WHITE, 2 ** int(largest).bit_length() - 1)
