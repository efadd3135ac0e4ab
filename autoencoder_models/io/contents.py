"""What a model file holds: a JSON header and named arrays."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..support.records import Json


@dataclass
class Contents:
    """docs/model-file.md names each key and each array."""

    header: Json
    arrays: dict[str, np.ndarray]

    def array(self, name: str, shape: Iterable[int]) -> np.ndarray:
        """The array of this name, which must be finite and of this shape."""
        array, shape = self.arrays[name], tuple(shape)
        if np.shape(array) != shape or not np.isfinite(array).all():
            raise ValueError(f"{name} is not an array of finite numbers of shape {shape}")
        return array
