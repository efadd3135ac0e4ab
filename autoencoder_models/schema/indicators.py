"""Columns that say which cells were filled."""

import numpy as np
import pandas as pd

from .base import Encoded

PREFIX = "missingindicator_"  # as scikit-learn's imputers have it


def indicators(is_filled: np.ndarray, columns: list[int], names: list[str], like: Encoded) -> pd.DataFrame:
    """For each of these learned columns, in the order that the data has them: 1 where a cell was filled."""
    if like.columns:
        columns = sorted(columns, key=like.columns.__getitem__)
    return pd.DataFrame(
        is_filled[:, columns].astype(int), columns=[PREFIX + names[index] for index in columns]
    )
