"""How a transformer does on the rows that it did not train on."""

import math
from collections.abc import Callable

import numpy as np

from ...support.rows import Rows
from ...training.noise import RECORRUPTION, recorrupt
from ..row_estimator import RowEstimator
from .linear import MIN_NOISE

NOISY_ROWS = 500  # few rows each get several draws of noise, to make about so many
NOISY_VALUES = 2**20
MIN_IMAGES = 100  # for each pixel to have its own blend weight


class Validation:
    """The held-out rows as a network is `given` them, and the one-hot `target`, both in scaled units."""

    def __init__(self, estimator: RowEstimator, rows: Rows) -> None:
        self.network = estimator.model_
        self.schema = estimator.schema_
        self.layout = estimator.layout_
        self.noisy = bool(estimator.noisy)
        self.n_rows = len(rows)
        self.noise = np.broadcast_to(self.network.training_scale, self.schema.width).astype(np.float32)
        self.denoises = bool(self.noise.any())
        self.given = target = estimator.scale_for_training(rows)[:]
        if self.denoises:
            self.given, target = self._with_noise(target)
        self.target = self.layout.one_hot_array(target)

    def _with_noise(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        n_pairs = math.ceil(min(NOISY_ROWS / len(rows), NOISY_VALUES / rows.size) / 2)
        drawn = self.noise * np.random.default_rng(0).standard_normal((n_pairs, *rows.shape), np.float32)
        # Each draw comes with its opposite, which cancels much of the sampling error.
        drawn = np.concatenate([drawn, -drawn]).reshape(-1, rows.shape[1])
        repeated = np.tile(rows, (2 * n_pairs, 1))
        given, target = recorrupt(repeated, drawn) if self.noisy else (repeated + drawn, repeated)
        if self.network.bounded:
            given[:, : self.schema.n_numbers] = given[:, : self.schema.n_numbers].clip(0, 1)
        return given, target

    def answer(self, method: Callable[[np.ndarray], np.ndarray] | None = None) -> np.ndarray:
        """The rows in one-hot form, as a linear method rebuilds them, or else the network."""
        return (
            method(self.layout.one_hot_array(self.given)) if method else self.network.reconstruct(self.given)
        )

    def blend_weights(self, answer: np.ndarray) -> np.ndarray:
        """For each column, the share of the way from the input to this answer that leaves least error.

        Any share up to twice the best is still no worse than the input, so it errs on the small side.
        """
        numbers = slice(0, self.schema.n_numbers)
        move = np.nan_to_num(answer[:, numbers] - self.given[:, numbers])
        needed = np.nan_to_num(self.target[:, numbers] - self.given[:, numbers])
        # Least squares gives the share as agreement / size.
        agreement = np.sum(move * needed, axis=0, dtype=np.float64)
        size = np.sum(move * move, axis=0, dtype=np.float64)
        if self.schema.is_images and self.n_rows < MIN_IMAGES:
            agreement, size = agreement.sum(), size.sum()
        # The rest of the size is the answer's own error, which unseen rows may have more of than these few.
        inflation = 1 + 2 / math.sqrt(self.n_rows)
        if self.noisy:  # in use, its input has less noise to remove than here
            inflation *= 1 + RECORRUPTION**2
        inflated_size = size + (inflation - 1) * np.maximum(size - agreement, 0)
        weights = np.zeros(self.schema.width)
        weights[numbers] = np.clip(agreement / (inflated_size + np.finfo(float).tiny), 0, 1)
        return weights

    def blend(self, answer: np.ndarray) -> np.ndarray:
        """A denoiser's result: the numbers, moved towards the answer by the blend weights."""
        numbers = slice(0, self.schema.n_numbers)
        given, weights = self.given[:, numbers], self.blend_weights(answer)[numbers].astype(np.float32)
        return given + weights * (answer[:, numbers] - given)

    def row_errors(self, result: np.ndarray) -> np.ndarray:
        """Each row's squared error. A denoiser's is in units of the noise, and the mean over its draws."""
        if not self.denoises:
            return np.nansum(np.square(result - self.target, dtype=np.float64), axis=1)
        numbers = slice(0, self.schema.n_numbers)
        missed = (result[:, numbers] - self.target[:, numbers]) / np.maximum(self.noise[numbers], MIN_NOISE)
        return np.nansum(np.square(missed), axis=1, dtype=np.float64).reshape(-1, self.n_rows).mean(axis=0)

    def share_of_noise(self, result: np.ndarray) -> float:
        """A denoiser's squared error, as a share of the untouched input's."""
        errors, untouched = self.row_errors(result).mean(), self.row_errors(self.given).mean()
        if not self.noisy:
            return float(errors / untouched)
        # The target's own noise adds the same to any error. With a = RECORRUPTION, the input differs from
        # the target by (a + 1/a)² of the noise's variance, and from the clean row by 1 + a².
        inputs_own = untouched * (1 + RECORRUPTION**2) / (RECORRUPTION + 1 / RECORRUPTION) ** 2
        return float(max(0, 1 - (untouched - errors) / inputs_own))

    def model_errors(self) -> np.ndarray:
        """Each row's error under the network as it is now."""
        answer = self.answer()
        return self.row_errors(self.blend(answer) if self.denoises else answer)
