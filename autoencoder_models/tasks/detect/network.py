"""The detector's network: one denoiser for many levels of noise, from faint to overwhelming."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf

from ...training.columns import Rebuilt
from ...training.graph import Equations, Weights
from ...training.noise import LEVEL, Noise
from ..reduce.network import MixedAutoencoder

HIDDEN_SHARE = 0.15  # of the cells in training, so that a gap is nothing new
CATEGORY_NOISE = 0.6  # the least on a one-hot column: with less, any label would be believed
IMPUTING_LEVEL = 0.5
FAINTEST = 1e-3
FLAGS_AT_FULL_SIZE = 32  # many more flags, which all move alike, would drown the values


class MultiNoiseAutoencoder(MixedAutoencoder):
    """It is told the level of the noise, and which cells are gaps.

    Faint noise teaches it the fine shape of the data, and strong noise where most rows lie. An outlier is
    off in one or the other, so `errors` adds up all levels.

    levels: multiples of `noise`, in rising order. Training draws from their range.
    skip: whether each value also goes around the layers, which then only correct it.

    The other arguments are those of `MixedAutoencoder`.
    """

    def __init__(
        self, n_input: int, layer_sizes: Sequence[int], levels: Sequence[float], skip: bool, **options: Any
    ) -> None:
        self.levels = [float(level) for level in levels]
        self.skip = bool(skip)
        super().__init__(n_input, layer_sizes, **options)

    @property
    def outer_sizes(self) -> tuple[int, int]:
        """It takes a wide row, a flag for each gap, and the level."""
        return self.cells.width + self.n_input + 1, self.cells.width

    def _deviations(self, level: tf.Tensor) -> tf.Tensor:
        """Each wide column's noise at this level."""
        is_number = self.cells.owners < self.cells.n_numbers
        middle = np.broadcast_to(self.training_scale, self.n_input)[self.cells.owners]
        middle = np.where(is_number, middle, CATEGORY_NOISE).astype(np.float32)
        least = np.where(is_number, FAINTEST, CATEGORY_NOISE).astype(np.float32)
        return tf.maximum(level * middle, least)

    def _denoise(
        self, noisy: tf.Tensor, known: tf.Tensor | None, level: tf.Tensor, weights: Weights
    ) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """The code; numbers and logits; and the share of each value's variance that is in doubt."""
        # Alone, a standardised value is best restored as trust · noisy. The layers add what the others tell.
        variance = tf.square(self._deviations(level))
        trust = (1 if known is None else self.cells.spread(known)) / (1 + variance)
        nothing = tf.zeros([tf.shape(noisy)[0], self.n_input])
        flags = nothing if known is None else (1 - known) * min(1, FLAGS_AT_FULL_SIZE / self.n_input)
        told = tf.concat([noisy * tf.sqrt(trust), flags, nothing[:, :1] + tf.log(level)], axis=1)
        code = self.encoder(told, weights)
        correction = self.within_bounds(self.decoder(code, weights))
        out = trust * noisy + tf.sqrt(1 - trust) * correction if self.skip else correction
        if self.cells.sizes:  # by Bayes' rule, a noisy one-hot adds noisy / variance to the logits
            evidence = noisy * trust * (1 + 1 / variance)
            out = tf.where_v2(self.cells.owners < self.cells.n_numbers, out, evidence + correction)
        return code, out, 1 - trust

    def _costs(self, out: tf.Tensor, wide: tf.Tensor, in_doubt: tf.Tensor) -> tf.Tensor:
        """Each column's. A number's error is measured against its doubt, so that all levels count alike."""
        if not self.cells.sizes:
            return tf.square(out - wide) * (0.5 / in_doubt)
        numbers, categories = self.cells.split(self.cells.costs(out, wide))
        return tf.concat([numbers / self.cells.split(in_doubt)[0], categories], axis=1)

    def equations(self, x: tf.Tensor, weights: Weights, noise: Noise | None) -> Equations:
        """Each training row draws its own level, and hides some of its cells."""
        noisy = wide = self.cells.wide(x, self.gaps or not noise)
        shown = known = self.cells.known(x)
        level = tf.ones([1, 1])
        if noise:
            level = self.levels[0] * (self.levels[-1] / self.levels[0]) ** noise.uniform(x[:, :1], LEVEL)
            shown = known * tf.cast(noise.uniform(x) >= HIDDEN_SHARE, tf.float32)
            noisy = wide + self._deviations(level) * noise.per_row(wide)
        code, out, in_doubt = self._denoise(noisy, shown, level, weights)
        return code, self.cells.activated(out), tf.reduce_sum(self._costs(out, wide, in_doubt) * known)

    def noise_levels(self) -> dict[tf.Tensor, float]:
        """Its levels are part of its equations, so this only says that training has noise."""
        return {self.keep_prob: 1 - HIDDEN_SHARE}

    def restore(self, wide: tf.Tensor, known: tf.Tensor | None, weights: Weights) -> Rebuilt:
        """Code and reconstruction of wide rows, at the middle level."""
        code, out, _ = self._denoise(wide, known, tf.ones([1, 1]), weights)
        return code, self.cells.activated(out)

    def impute(self, wide: tf.Tensor, known: tf.Tensor, weights: Weights) -> tf.Tensor:
        """The reconstruction at a faint level, which takes the known cells nearly at their word."""
        _, out, _ = self._denoise(wide, known, tf.constant([[max(self.levels[0], IMPUTING_LEVEL)]]), weights)
        return self.cells.activated(out)

    def errors(self, wide: tf.Tensor, known: tf.Tensor | None, weights: Weights) -> tf.Tensor:
        """How far each cell is moved, squared, if its row is taken for a noisy one: the levels' mean."""
        n_levels = len(self.levels)
        # The rows once for each level, one below the other.
        level = tf.reshape(
            tf.zeros_like(wide[:, 0]) + np.array(self.levels, np.float32)[:, np.newaxis], [-1, 1]
        )
        wide = tf.tile(wide, [n_levels, 1])
        known = None if known is None else tf.tile(known, [n_levels, 1])
        _, out, in_doubt = self._denoise(wide, known, level, weights)
        costs = tf.reshape(self._costs(out, wide, in_doubt), [n_levels, -1, self.n_input])
        return 2 * tf.reduce_mean(costs, axis=0)

    @property
    def widest(self) -> int:
        """The largest layer, at all the levels together."""
        return len(self.levels) * max(*self.outer_sizes, *self.layer_sizes)

    def arguments(self) -> dict[str, object]:
        """What a model file needs to make this model again."""
        return super().arguments() | {"levels": self.levels, "skip": self.skip}
