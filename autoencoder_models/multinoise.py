"""The detector's network: one denoiser for many levels of noise, from faint to overwhelming."""

import numpy as np
import tensorflow.compat.v1 as tf

from .core.cells import Rebuilt
from .core.graph import Equations, Weights
from .core.noise import LEVEL, Noise
from .mixed import MixedAutoencoder

LEVELS = (0.25, 0.5, 1.0, 2.0, 4.0)  # as multiples of the network's `noise`
HIDDEN_SHARE = 0.1  # of the cells in training, so that a gap is nothing new
CATEGORY_NOISE = 0.6  # the least on a one-hot column: with less, any label would be believed
FAINTEST = 1e-3


class MultiNoiseAutoencoder(MixedAutoencoder):
    """It is told each cell's level of noise; a gap is a cell of endless noise.

    Faint noise teaches it the fine shape of the data, and strong noise where most rows lie. An outlier is
    off in one or the other, so `errors` adds up all levels. The arguments are those of `MixedAutoencoder`.
    """

    @property
    def outer_sizes(self) -> tuple[int, int]:
        """Each wide column comes with its doubt."""
        return 2 * self.cells.width, self.cells.width

    def _deviations(self, level: tf.Tensor | float) -> tf.Tensor:
        """Each wide column's noise, at this multiple of the middle level."""
        cells = self.cells
        is_number = cells.owners < cells.n_numbers
        middle = np.broadcast_to(self.training_scale, self.n_input)[cells.owners]
        middle = np.where(is_number, middle, CATEGORY_NOISE).astype(np.float32)
        least = np.where(is_number, FAINTEST, CATEGORY_NOISE).astype(np.float32)
        return tf.maximum(level * middle[np.newaxis], least)

    def _denoise(
        self, noisy: tf.Tensor, known: tf.Tensor, deviation: tf.Tensor, weights: Weights
    ) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """The code; numbers and logits; and the share of each value's variance that is in doubt."""
        # Alone, a standardised value is best restored as trust · noisy. The layers add what the others tell.
        variance = tf.square(deviation)
        trust = known / (1 + variance)
        doubt = tf.sqrt(1 - trust)
        code = self.encoder(tf.concat([noisy * tf.sqrt(trust), 2 * doubt - 1], axis=1), weights)
        correction = self.decoder(code, weights)
        if self.bounded:
            return code, self.within_bounds(correction), 1 - trust
        out = trust * noisy + doubt * correction
        if self.cells.sizes:  # by Bayes' rule, a noisy one-hot adds noisy / variance to the logits
            is_number = self.cells.owners < self.cells.n_numbers
            out = tf.where_v2(is_number, out, known * noisy / variance + correction)
        return code, out, 1 - trust

    def _costs(self, out: tf.Tensor, wide: tf.Tensor, in_doubt: tf.Tensor) -> tf.Tensor:
        """Each column's. A number's error is measured against its doubt, so that all levels count alike."""
        if not self.cells.sizes:
            return 0.5 * tf.square(out - wide) / in_doubt
        numbers, categories = self.cells.split(self.cells.costs(out, wide))
        return tf.concat([numbers / self.cells.split(in_doubt)[0], categories], axis=1)

    def _known(self, wide: tf.Tensor, known: tf.Tensor | None) -> tf.Tensor:
        return tf.ones_like(wide) if known is None else self.cells.spread(known)

    def equations(self, x: tf.Tensor, weights: Weights, noise: Noise | None) -> Equations:
        """Each training row draws its own level, and hides some of its cells."""
        wide = self.cells.wide(x, self.gaps)
        known = self.cells.known(x)
        if noise:
            place = noise.uniform(x[:, :1], LEVEL)
            deviation = self._deviations(LEVELS[0] * (LEVELS[-1] / LEVELS[0]) ** place)
            shown = known * tf.cast(noise.uniform(x) >= HIDDEN_SHARE, tf.float32)
            noisy = wide + deviation * noise.per_row(wide)
        else:
            deviation, shown, noisy = self._deviations(1.0), known, wide
        code, out, in_doubt = self._denoise(noisy, self.cells.spread(shown), deviation, weights)
        costs = self._costs(out, wide, in_doubt)
        return code, self.cells.activated(out), tf.reduce_sum(costs * known if self.gaps else costs)

    def noise_levels(self) -> dict[tf.Tensor, float]:
        """Its levels are part of its equations, so this only says that training has noise."""
        return {self.keep_prob: 1 - HIDDEN_SHARE}

    def restore(self, wide: tf.Tensor, known: tf.Tensor | None, weights: Weights) -> Rebuilt:
        """Code and reconstruction of wide rows, at the middle level."""
        code, out, _ = self._denoise(wide, self._known(wide, known), self._deviations(1.0), weights)
        return code, self.cells.activated(out)

    def impute(self, wide: tf.Tensor, known: tf.Tensor, weights: Weights) -> tf.Tensor:
        """The reconstruction at the faintest level, which takes the known cells most nearly at their word."""
        _, out, _ = self._denoise(wide, self._known(wide, known), self._deviations(LEVELS[0]), weights)
        return self.cells.activated(out)

    def errors(self, wide: tf.Tensor, known: tf.Tensor | None, weights: Weights) -> tf.Tensor:
        """How far each cell is moved, squared, if its row is taken for a noisy one: the levels' mean."""
        costs = []
        for level in LEVELS:
            _, out, in_doubt = self._denoise(wide, self._known(wide, known), self._deviations(level), weights)
            costs.append(self._costs(out, wide, in_doubt))
        return tf.add_n(costs) * (2 / len(LEVELS))
