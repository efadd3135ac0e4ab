"""The detector's two networks for a table, as one model."""

from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf

from ...cells.network import CellAutoencoder
from ...io.contents import Contents
from ...runtime.row_outputs import scaler_of
from ...training.network import Equations, Weights
from ...training.noise import Noise
from .network import MultiNoiseAutoencoder

CELLS = "cells"  # the key, and the arrays' folder, of the cell network in a model file
MAX_LOG = 8.0  # deviations from a column's mean, in logarithms
MIN_VALUE = 1e-12


class AuditedAutoencoder(MultiNoiseAutoencoder):
    """The denoiser, and beside it a cell network, which trains in a graph of its own.

    takes_logs: whether the denoiser's layers see a skewed column's standardised logarithms. A value that is
        a thousand times too small is then as far off as one that is too large, and a long tail is no error.
    """

    def __init__(self, *arguments: Any, cells: CellAutoencoder, takes_logs: bool, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.cells = cells
        self.takes_logs = bool(takes_logs)
        marginals = cells.marginals
        self._is_log = (marginals.is_skewed & self.takes_logs).astype(np.float32)
        log_mean, log_deviation = marginals.log_moments
        self._log_mean = self._is_log * log_mean
        # A floor from the range keeps the few values of a column of zeros from drowning the others.
        tail_span = np.diff(marginals.tail_start, axis=0)[0]
        self._log_deviation = np.where(self._is_log, np.maximum(log_deviation, tail_span / 4), 1)

    def to_logs(self, scaled: tf.Tensor) -> tf.Tensor:
        """From the scaler's units to the layers'. A missing value stays NaN."""
        if not self._is_log.any():
            return scaled
        numbers, categories = self.layout.split(scaled)
        scale, start = self._to_positive()
        logs = (tf.log(tf.maximum(numbers * scale + start, MIN_VALUE)) - self._log_mean) / self._log_deviation
        logs = tf.clip_by_value(logs, -MAX_LOG, MAX_LOG)
        return self._beside(numbers * (1 - self._is_log) + logs * self._is_log, categories)

    def from_logs(self, out: tf.Tensor) -> tf.Tensor:
        """The way back."""
        if not self._is_log.any():
            return out
        numbers, categories = self.layout.split(out)
        scale, start = self._to_positive()
        positive = tf.exp(tf.clip_by_value(numbers, -MAX_LOG, MAX_LOG) * self._log_deviation + self._log_mean)
        return self._beside(
            numbers * (1 - self._is_log) + (positive - start) / scale * self._is_log, categories
        )

    def _to_positive(self) -> tuple[np.ndarray, np.ndarray]:
        """The factor and the term that take a scaled number to the one whose logarithm is taken."""
        scaler, numbers = scaler_of(self), slice(0, self.layout.n_numbers)
        start = scaler.offset[numbers] + self.cells.marginals.shift
        deviation = self.cells.marginals.deviation
        return np.where(self._is_log, scaler.scale[numbers] / deviation, 1), self._is_log * start / deviation

    def _beside(self, numbers: tf.Tensor, categories: tf.Tensor) -> tf.Tensor:
        return tf.concat([numbers, categories], axis=1) if self.layout.sizes else numbers

    def equations(self, x: tf.Tensor, weights: Weights, noise: Noise | None) -> Equations:
        """The denoiser's, from and to the scaler's units."""
        code, out, cost = super().equations(self.to_logs(x), weights, noise)
        return code, self.from_logs(out), cost

    @property
    def widest(self) -> int:
        """Of both networks."""
        return max(super().widest, 2 * self.cells.widest_of_a_member)

    def close(self) -> None:
        """Free both sessions."""
        super().close()
        self.cells.close()

    def arguments(self) -> dict[str, object]:
        """The denoiser's. `contents` adds the cell network."""
        return super().arguments() | {"takes_logs": self.takes_logs}

    def contents(self) -> Contents:
        """All that a model file holds of both networks."""
        contents, own = super().contents(), self.cells.contents()
        contents.header["network"][CELLS] = own.header
        contents.arrays |= {f"{CELLS}/{name}": array for name, array in own.arrays.items()}
        return contents

    @classmethod
    def stored_arguments(cls, contents: Contents) -> dict[str, object]:
        """With the cell network."""
        prefix = f"{CELLS}/"
        arrays = {
            name.removeprefix(prefix): array
            for name, array in contents.arrays.items()
            if name.startswith(prefix)
        }
        cells = CellAutoencoder.from_contents(Contents(contents.header["network"][CELLS], arrays))
        return super().stored_arguments(contents) | {"cells": cells}
