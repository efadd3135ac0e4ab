"""PCA and Wiener's filter: what a network starts from, and what a report compares it with."""

from dataclasses import dataclass

import numpy as np

EXACT_COLUMNS = 1024  # up to here, the whole covariance is quicker than a random sketch
FILTER_REACH, FILTER_PIXELS = 3, 50_000  # of a picture's filter, and the pixels that it is fitted to
MIN_NOISE = 1e-4  # in scaled units. It keeps the arithmetic sound where a column has none


@dataclass
class LinearMap:
    """rows → mean + (rows − mean) · encoder · decoder"""

    mean: np.ndarray
    encoder: np.ndarray  # (columns, codes)
    decoder: np.ndarray  # (codes, columns)

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        """The rows, rebuilt. A gap counts as the mean."""
        return self.mean + np.nan_to_num(rows - self.mean) @ self.encoder @ self.decoder


def principal_axes(rows: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean; `count` axes, as rows; and the variance along each. Any past the data's size are zero."""
    known = ~np.isnan(rows)
    mean = np.sum(rows, axis=0, dtype=np.float64, where=known) / np.maximum(known.sum(axis=0), 1)
    centred = rows - mean
    centred[~known] = 0
    n_axes = min(count, *rows.shape)
    if rows.shape[1] <= EXACT_COLUMNS:
        squares, columns = np.linalg.eigh(centred.T @ centred)
        squares, axes = squares[::-1][:n_axes].clip(0), columns.T[::-1][:n_axes]
    else:
        from sklearn.utils.extmath import randomized_svd

        _, singular_values, axes = randomized_svd(centred, n_axes, random_state=0)
        squares = singular_values**2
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


def best_image_filter(noisy: np.ndarray, clean: np.ndarray) -> np.ndarray:
    """The noisy picture, through the small convolution that brings it nearest to the clean one."""
    around = np.pad(noisy, [(FILTER_REACH,) * 2, (FILTER_REACH,) * 2, (0, 0)], "symmetric")
    windows = np.lib.stride_tricks.sliding_window_view(around, (2 * FILTER_REACH + 1,) * 2, axis=(0, 1))
    inputs = np.column_stack([windows.reshape(noisy.size, -1), np.ones(noisy.size, np.float32)])
    step = len(inputs) // FILTER_PIXELS + 1
    kernel = np.linalg.lstsq(inputs[::step], clean.ravel()[::step], rcond=None)[0]
    return (inputs @ kernel).reshape(noisy.shape)
