"""PCA and Wiener's filter: what a network starts from, and what a report compares it with."""

from dataclasses import dataclass

import numpy as np
from sklearn.decomposition import PCA

from ...schema.statistics import known_mean

EXACT_COLUMNS = 1024  # up to here, the whole covariance is quicker than a random sketch
MIN_NOISE = 1e-4  # in scaled units. It keeps the arithmetic sound where a column has none


@dataclass
class LinearMap:
    """rows → mean + (rows − mean) · encoder · decoder"""

    mean: np.ndarray
    encoder: np.ndarray  # (columns, codes)
    decoder: np.ndarray  # (codes, columns)

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        """The rows, rebuilt. A missing value counts as the mean."""
        return self.mean + _centre(rows, self.mean) @ self.encoder @ self.decoder


def _centre(rows: np.ndarray, mean: np.ndarray) -> np.ndarray:
    return np.nan_to_num(rows - mean, copy=False)


def principal_axes(rows: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean; `count` axes, as rows; and the variance along each. Any past the data's size are zero."""
    mean = known_mean(rows)
    rows = np.repeat(rows, 2, axis=0) if len(rows) == 1 else rows  # PCA wants two
    n_axes = min(count, *rows.shape)
    solver = "covariance_eigh" if rows.shape[1] <= EXACT_COLUMNS else "randomized"
    with np.errstate(invalid="ignore", divide="ignore"):  # rows that are all alike
        fitted = PCA(n_axes, copy=False, svd_solver=solver, random_state=0).fit(_centre(rows, mean))
    axes, squares = fitted.components_, fitted.singular_values_**2
    # An axis could point either way, and rounding must not choose.
    axes = axes * np.where(axes @ np.sqrt(np.arange(1, rows.shape[1] + 1)) < 0, -1, 1)[:, np.newaxis]
    missing = count - n_axes
    return mean, np.pad(axes, [(0, missing), (0, 0)]), np.pad(squares / len(rows), (0, missing))


def pca(rows: np.ndarray, count: int) -> LinearMap:
    """The linear map through `count` numbers that loses least of these rows."""
    mean, axes, _ = principal_axes(rows, count)
    return LinearMap(mean, axes.T, axes)


def pca_size(rows: np.ndarray, share: float) -> int:
    """The fewest axes that hold more than this share of the variance."""
    _, _, variances = principal_axes(rows, min(rows.shape))
    return min(int(np.searchsorted(variances.cumsum(), share * variances.sum(), "right")) + 1, len(variances))


def wiener(rows: np.ndarray, noise: np.ndarray, count: int, noisy: bool = False) -> LinearMap:
    """The linear map through `count` numbers that best removes this noise. `noisy` rows have it already."""
    noise = np.maximum(noise, MIN_NOISE)
    # In units of the noise, it keeps signal / (signal + 1) of what lies along each axis.
    mean, axes, variances = principal_axes(rows / noise, count)
    signal = np.maximum(variances - 1, 0) if noisy else variances
    gain = (signal / (signal + 1))[:, np.newaxis]
    # Codes keep the size that they have in the rows' own units.
    size = np.linalg.norm(axes * noise, axis=1, keepdims=True).clip(MIN_NOISE)
    return LinearMap(mean * noise, (axes / noise * size).T, gain * axes * noise / size)


def cross_validated_errors(rows: np.ndarray, count: int, n_folds: int) -> np.ndarray:
    """Each row's squared error under a PCA of the other folds."""
    count = min(count, rows.shape[1] - 1)  # with all the axes, PCA has no error
    folds = np.arange(len(rows)) % n_folds
    errors = np.empty(len(rows))
    for fold in np.unique(folds):
        unseen = rows[folds == fold]
        rebuilt = pca(rows[folds != fold], count)(unseen)
        errors[folds == fold] = np.nansum(np.square(rebuilt - unseen), axis=1)
    return errors
