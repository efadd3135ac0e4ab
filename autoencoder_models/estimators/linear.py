"""PCA, and the hold-out."""

import numpy as np

from ..support.rows import LazyRows, Rows


def principal_axes(X: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """PCA's mean, and its axes as `count` rows. Those past the data's own size are zero."""
    from sklearn.utils.extmath import randomized_svd

    mean = X.mean(axis=0)
    axes = randomized_svd(X - mean, min(count, *X.shape), random_state=0)[2]
    return mean, np.pad(axes, [(0, count - len(axes)), (0, 0)])


def hold_out(X: Rows, count: int, seed: int) -> tuple[LazyRows, LazyRows]:
    """The other rows, and `count` random ones."""
    order = np.random.default_rng([seed, len(X)]).permutation(len(X))
    return LazyRows(X, chosen=np.sort(order[count:])), LazyRows(X, chosen=np.sort(order[:count]))
