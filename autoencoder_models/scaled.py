"""A model with its scaler applied: rows go in, and come out, in the user's units."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from .preprocessing import Scaler
from .support.rows import CHUNK_VALUES, LazyRows, Rows, as_rows, chunks, finite_float32, map_chunks, map_rows

if TYPE_CHECKING:
    from .core.model import Model

FLAGGED_SHARE = 0.1  # of normal rows, by a model that is no detector
FAR = 1e12  # scaled values past this could overflow float32 on their way through the layers


class ScaledModel:
    def __init__(self, model: "Model") -> None:
        self.model = model
        self.scaler = model.scaler or Scaler(np.zeros(model.n_input), np.ones(model.n_input))

    def inputs(self, X: Any) -> LazyRows:
        """X as the model sees it. A bounded model takes a value outside its range as the nearest bound."""

        def convert(rows: np.ndarray) -> np.ndarray:
            scaled = self.scaler.transform(rows)
            return np.clip(scaled, 0, 1, out=scaled) if self.model.bounded else scaled

        return LazyRows(as_rows(X, self.model.n_input), convert)

    @property
    def noise(self) -> np.ndarray:
        """The deviation, in the model's units, of the noise that a stacked model learns to remove."""
        return np.asarray(self.model.arguments().get("noise", 0.0))

    def noisy_inputs(self, X: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        scaled = self.scaler.transform(X)
        if self.noise.any():
            scaled += self.noise * rng.standard_normal(scaled.shape, np.float32)
        return scaled.clip(0, 1) if self.model.bounded else scaled

    def encode(self, X: Any) -> np.ndarray:
        return self.model.transform(self.inputs(X))

    def decode(self, codes: Any, dtype: Any = np.float64) -> np.ndarray:
        return self._unscaled(self.model.generate, as_rows(codes, self.model.n_hidden, "the code"), dtype)

    def reconstruct(self, X: Any, dtype: Any = np.float64) -> np.ndarray:
        return self._unscaled(self.model.reconstruct, self.inputs(X), dtype)

    def _unscaled(self, verb: Callable[[Rows], np.ndarray], X: Rows, dtype: Any) -> np.ndarray:
        def run(chunk: slice) -> np.ndarray:
            return self.scaler.inverse_transform(verb(finite_float32(X, chunk)), dtype)

        return map_rows(run, chunks(len(X), self.model.widest), self.model.threads)

    def column_errors(self, X: Any) -> np.ndarray:
        """The squared error of each value, in the model's units. A value out of range counts in full."""
        scaled = self.scaler.transform(X)
        return np.square(self._rebuild(scaled) - scaled, dtype=np.float64)

    def errors(self, X: Any) -> np.ndarray:
        """Each row's squared error. For a detector it is the mean over the row's probes."""
        X = as_rows(X, self.model.n_input)
        probes = self._probes
        block = max(1, min(96, CHUNK_VALUES // (self.model.widest * len(probes))))

        def block_errors(chunk: slice) -> np.ndarray:
            # Every block is padded to one size, as rounding would otherwise vary with the number of rows.
            scaled = np.zeros((block, 1, self.model.n_input), np.float32)
            count = chunk.stop - chunk.start
            scaled[:count, 0] = finite_float32(LazyRows(X, self.scaler.transform), chunk)
            missed = self._rebuild(scaled + probes) - scaled
            return np.einsum("rpc,rpc->r", missed, missed, dtype=np.float64)[:count] / len(probes)

        return np.concatenate(map_chunks(block_errors, chunks(len(X), 1, values=block), self.model.threads))

    def keep_threshold(self, unseen: Any) -> None:
        """Note, for `autoencoder score`, the error that a tenth of normal rows exceed."""
        self.model.metadata["threshold"] = float(np.quantile(self.errors(unseen), 1 - FLAGGED_SHARE))

    @functools.cached_property
    def _probes(self) -> np.ndarray:
        """Fixed stand-ins for noise, in ± pairs at right angles. A model without any has one of zero."""
        level, width = self.noise * self.model.metadata.get("probe_strength", 0), self.model.n_input
        if not level.any():
            return np.zeros((1, width), np.float32)
        pairs = int(np.clip(4096 // width, 4, 16))
        drawn = np.random.RandomState(0).standard_normal((pairs, width))  # NumPy has frozen this stream
        left, _, right = np.linalg.svd(drawn, full_matrices=False)
        probes = level * np.sqrt(max(pairs, width)) * (left @ right)
        return np.vstack([probes, -probes]).astype(np.float32)

    def _rebuild(self, scaled: np.ndarray) -> np.ndarray:
        seen = np.clip(scaled, *((0, 1) if self.model.bounded else (-FAR, FAR)))
        return self.model.reconstruct(seen.reshape(-1, self.model.n_input)).reshape(scaled.shape)
