"""Where a detector's threshold lies among its training rows' errors."""

import numpy as np

from ...plots import charts
from ...schema.base import Encoded
from ...support.rows import sample
from ..report import Plot, Report
from .estimator import AutoencoderDetector

ROWS_SCORED = 100_000


def report(detector: AutoencoderDetector, data: Encoded) -> Report:
    """A histogram, and the share of rows that are flagged."""
    errors = detector.predictor_.compute("error", sample(data.values, 0, ROWS_SCORED))
    threshold = -detector.offset_
    flagged = errors > threshold
    yield Plot("errors", charts.error_histogram(errors, threshold))
    yield f"The threshold is an error of {threshold:.4g}, and the median row has {np.median(errors):.4g}:"
    yield f"  {flagged.sum():,} of {len(errors):,} training rows ({flagged.mean():.1%}) are outliers"
