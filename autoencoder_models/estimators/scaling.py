"""What the columns are like, and the scaling that suits them."""

import numpy as np

from ..preprocessing import Scaler, mean_and_deviation
from ..support.rows import Rows, chunks

BOUNDED = ["range", "minmax"]  # to [0, 1]: by one range for all columns, or by each column's own
CENTRED = ["shared", "standard"]  # to mean 0: by one deviation for all columns, or by each column's own
SCALINGS = [*BOUNDED, *CENTRED, "none"]
RARE = 0.02  # a column is nearly constant if fewer of its rows than this differ


class Columns:
    def __init__(self, X: Rows, sample: np.ndarray, pictures: bool | None) -> None:
        self.sample = sample
        self.mean, self.deviation = mean_and_deviation(X)
        self.low, self.high = self.mean.copy(), self.mean.copy()
        for chunk in chunks(*X.shape):
            rows = X[chunk]
            self.low, self.high = np.minimum(self.low, rows.min(0)), np.maximum(self.high, rows.max(0))
        self.span = self.high - self.low
        # Spread that is tiny both in itself and beside the mean is rounding, not data in small units.
        self.constant = self.deviation <= 1e-5 * np.minimum(np.abs(self.mean), 1)
        self.like_pixels = self._share_a_range() if pictures is None else pictures

    def _share_a_range(self) -> bool:
        """Whether there are many columns, most of which cover much of one range, as pixels do."""
        if len(self.mean) < 64 or self.constant.all():
            return False
        low, high = self.low.min(), self.high.max()
        return (low >= 0 and high <= 1) or np.quantile(self.span[~self.constant], 0.2) >= (high - low) / 3

    @property
    def saturated(self) -> bool:
        """Many values lie at an end of the range, as the background of a drawing does."""
        return np.mean((self.sample == self.low.min()) | (self.sample == self.high.max())) >= 0.2

    def scaler(self, scaling: str, least: np.ndarray | float = 0.0) -> Scaler:
        """`least` is a floor under the deviation that a centred scaling divides by."""
        ones = np.ones_like(self.mean)
        if scaling == "none":
            return Scaler(0 * ones, ones)
        if scaling == "range":
            return Scaler(self.low.min() * ones, (self.high.max() - self.low.min() or 1) * ones)
        if scaling == "minmax":
            return Scaler(self.low, np.where(self.constant, 1, self.span))
        if scaling == "shared":
            return Scaler(self.mean, (np.sqrt(np.mean(np.maximum(self.deviation, least) ** 2)) or 1) * ones)
        # By its deviation, the few odd values of a nearly constant column would take over the cost.
        differing = np.sum(self.sample != np.median(self.sample, axis=0), axis=0)
        scale = np.where(differing <= max(1, RARE * len(self.sample)), self.span, self.deviation)
        return Scaler(self.mean, np.maximum(np.where(self.constant, 1, scale), least))
