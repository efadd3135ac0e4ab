"""The stacked autoencoder, for tables that have gaps or categories, or that are noisy themselves."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf

from ...training.columns import CellModel, ColumnLayout, Rebuilt, refilled
from ...training.graph import Equations, Weights
from ...training.noise import Noise, recorrupt
from ...training.stacked import StackedAutoencoder


class MixedAutoencoder(CellModel, StackedAutoencoder):
    """A gap adds nothing to its cost, and a category has a softmax.

    category_sizes: how many labels each of the last columns has.
    gaps: whether the training rows have any.
    noisy: whether the training rows have the `noise` in them already.

    The other arguments are those of `StackedAutoencoder`.
    """

    def __init__(
        self,
        n_input: int,
        layer_sizes: Sequence[int],
        category_sizes: Sequence[int] = (),
        gaps: bool = False,
        noisy: bool = False,
        **options: Any,
    ) -> None:
        self.cells = ColumnLayout(n_input, category_sizes)
        self.gaps = bool(gaps)
        self.noisy = bool(noisy)
        super().__init__(n_input, layer_sizes, **options)

    def make_the_posts_ops(self) -> None:
        """Only the estimators use this network, and those ops would add a fifth to a small fit."""
        self.prepare_update_rule()

    @property
    def outer_sizes(self) -> tuple[int, int]:
        """Both ends have wide rows."""
        return self.cells.width, self.cells.width

    def restore(self, wide: tf.Tensor, known: tf.Tensor | None, weights: Weights) -> Rebuilt:
        """Code and reconstruction of wide rows, whose gaps are filled from its own answers."""

        def rebuild(rows: tf.Tensor) -> Rebuilt:
            code, out = self._through(rows, weights)
            return code, self.cells.activated(out)

        return refilled(rebuild, wide, None if known is None else self.cells.spread(known))

    def _through(self, wide: tf.Tensor, weights: Weights) -> Rebuilt:
        code = self.encoder(wide, weights)
        return code, self.within_bounds(self.decoder(code, weights))

    def within_bounds(self, out: tf.Tensor) -> tf.Tensor:
        """A sigmoid on the numbers, if the output has one."""
        if not self.bounded:
            return out
        numbers, logits = self.cells.split(out)
        return tf.concat([tf.sigmoid(numbers), logits], axis=1)

    def equations(self, x: tf.Tensor, weights: Weights, noise: Noise | None) -> Equations:
        """Code, wide reconstruction and cost of a batch."""
        cells = self.cells
        given = target = cells.wide(x, self.gaps)
        if noise and np.any(self.training_scale):
            drawn = cells.spread(self.scale * noise.per_row(x))
            given, target = recorrupt(given, drawn) if self.noisy else (given + drawn, target)
        if self.gaps:  # a first pass fills them
            guess = tf.stop_gradient(cells.activated(self._through(given, weights)[1]))
            given = guess + cells.spread(cells.known(x)) * (given - guess)
        code, out = self._through(given, weights)
        costs = cells.costs(out, target)
        return code, cells.activated(out), tf.reduce_sum(costs * cells.known(x) if self.gaps else costs)

    def arguments(self) -> dict[str, object]:
        """What a model file needs to make this model again."""
        own = {"category_sizes": self.cells.sizes, "gaps": self.gaps, "noisy": self.noisy}
        return super().arguments() | own
