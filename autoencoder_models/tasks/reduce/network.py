"""The stacked autoencoder, for tables with missing values or categories, or that are noisy themselves."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf

from ...training import columns
from ...training.network import Equations, Weights
from ...training.noise import Noise, recorrupt
from ...training.stacked import StackedAutoencoder


class MixedAutoencoder(StackedAutoencoder):
    """A missing value adds nothing to its cost, and a category has a softmax. It answers in one-hot form.

    category_sizes: how many labels each of the last columns has.
    has_missing: whether the training rows have missing values.
    noisy: whether the training rows have the `noise` in them already.

    The other arguments are those of `StackedAutoencoder`.
    """

    takes_missing = True

    def __init__(
        self,
        n_input: int,
        layer_sizes: Sequence[int],
        category_sizes: Sequence[int] = (),
        has_missing: bool = False,
        noisy: bool = False,
        **options: Any,
    ) -> None:
        self.layout = columns.ColumnLayout(n_input, category_sizes)
        self.has_missing = bool(has_missing)
        self.noisy = bool(noisy)
        super().__init__(n_input, layer_sizes, **options)

    @property
    def width(self) -> int:
        """Both ends have the one-hot form."""
        return self.layout.width

    def make_the_posts_ops(self) -> None:
        """Only the transformer uses this network, and those ops would add a fifth to a small fit."""

    def autoencode(self, one_hot: tf.Tensor, weights: Weights) -> tuple[tf.Tensor, tf.Tensor]:
        """Code and reconstruction of complete rows, in one-hot form."""
        code, out = self._forward(one_hot, weights)
        return code, self.layout.softmax(out)

    def _forward(self, one_hot: tf.Tensor, weights: Weights) -> tuple[tf.Tensor, tf.Tensor]:
        code = self.layers.encode(one_hot, weights)
        out = self.layers.decode(code, weights)
        return code, self.layout.sigmoid(out) if self.bounded else out

    def equations(self, x: tf.Tensor, weights: Weights, noise: Noise | None) -> Equations:
        """Code, reconstruction and cost of a batch."""
        layout = self.layout
        given = target = layout.one_hot(x, self.has_missing)
        if noise and np.any(self.training_scale):
            drawn = layout.expand(self.scale * noise.per_row(x))
            given, target = recorrupt(given, drawn) if self.noisy else (given + drawn, target)
        if self.has_missing:  # a first pass fills them in
            _, guess = self.autoencode(given, weights)
            guess = tf.stop_gradient(guess)
            given = guess + layout.expand(columns.known(x)) * (given - guess)
        code, out = self._forward(given, weights)
        costs = layout.costs(out, target)
        if self.has_missing:
            costs *= columns.known(x)
        return code, layout.softmax(out), tf.reduce_sum(costs)

    def arguments(self) -> dict[str, object]:
        """What a model file needs to make this model again."""
        own = {"category_sizes": self.layout.sizes, "has_missing": self.has_missing, "noisy": self.noisy}
        return super().arguments() | own
