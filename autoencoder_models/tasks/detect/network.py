"""The detector's network: one denoiser for many levels of noise, from faint to overwhelming."""

from collections.abc import Sequence

import numpy as np
import tensorflow.compat.v1 as tf

from ...support import checks
from ...training import batches, columns
from ...training.dense import DenseNetwork
from ...training.layers import LayerStack
from ...training.network import Equations, Weights
from ...training.noise import LEVEL, Noise
from ...training.optimizers import Schedule

MASKED_SHARE = 0.15  # of the cells in training, so that a missing value is nothing new
CATEGORY_NOISE = 0.6  # the least on a one-hot column: with less, any label would be believed
MIN_NOISE = 1e-3
FLAGS_AT_FULL_SIZE = 32  # many more missing-value flags, which all move alike, would drown the values


class MultiNoiseAutoencoder(DenseNetwork):
    """It is told the level of the noise, and which cells are missing. It answers in one-hot form.

    Faint noise teaches it the fine shape of the data, and strong noise where most rows lie. An outlier is
    off in one or the other, so `errors` averages all levels.

    levels: multiples of `noise`, in rising order. Training draws from their range.
    skip: whether each value also goes around the layers, which then only correct it.

    The other arguments are those of `MixedAutoencoder`.
    """

    batch_order = staticmethod(batches.shuffled)
    takes_missing = True
    has_noise = True
    schedule: Schedule

    def __init__(
        self,
        n_input: int,
        layer_sizes: Sequence[int],
        levels: Sequence[float],
        skip: bool,
        *,
        category_sizes: Sequence[int] = (),
        has_missing: bool = False,
        output: str = "linear",
        noise: float | Sequence[float] = 0.0,
        learning_rate: float = 0.001,
        warmup_steps: int = 0,
        decay_steps: int = 0,
        seed: int | None = None,
        precision: str = "float32",
    ) -> None:
        self.layer_sizes = checks.sizes("layer_sizes", layer_sizes)
        super().__init__(n_input, self.layer_sizes[-1], seed, precision)
        self.levels = [float(level) for level in levels]
        self.skip = bool(skip)
        self.has_missing = bool(has_missing)
        self.output = checks.one_of("output", output, ["linear", "sigmoid"])
        self.bounded = output == "sigmoid"
        self.training_scale = checks.levels("noise", noise, self.n_input)
        self.layout = columns.ColumnLayout(n_input, category_sizes)
        n_features = self.layout.width + n_input + 1  # the one-hot row, a flag for each cell, and the level
        self.layers = LayerStack(n_features, self.layer_sizes, self.layout.width, tf.nn.relu)

        with self.building():
            self.weights = self.layers.initialize_weights(self.next_key)
            self.x = tf.placeholder(tf.float32, [None, self.n_input], name="x")
            self.schedule = Schedule(learning_rate, warmup_steps, decay_steps)
            self.update_rule = tf.train.AdamOptimizer(self.schedule)

    def _deviations(self, level: tf.Tensor) -> tf.Tensor:
        """Each one-hot column's noise at this level."""
        is_number = self.layout.is_number
        middle = np.broadcast_to(self.training_scale, self.n_input)[self.layout.source_column]
        middle = np.where(is_number, middle, CATEGORY_NOISE).astype(np.float32)
        floor = np.where(is_number, MIN_NOISE, CATEGORY_NOISE).astype(np.float32)
        return tf.maximum(level * middle, floor)

    def denoise(
        self, noisy: tf.Tensor, known: tf.Tensor | None, level: tf.Tensor, weights: Weights
    ) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """The code; numbers and logits; and the variance that each value's own cell leaves unexplained."""
        # Alone, a standardised value is best restored as skip_gain · noisy. The layers correct that.
        variance = tf.square(self._deviations(level))
        skip_gain = (1 if known is None else self.layout.expand(known)) / (1 + variance)
        residual_variance = 1 - skip_gain

        zeros = tf.zeros([tf.shape(noisy)[0], self.n_input])
        flags = zeros if known is None else (1 - known) * min(1, FLAGS_AT_FULL_SIZE / self.n_input)
        features = tf.concat([noisy * tf.sqrt(skip_gain), flags, zeros[:, :1] + tf.log(level)], axis=1)
        code = self.layers.encode(features, weights)
        correction = self.layers.decode(code, weights)
        if self.bounded:
            correction = self.layout.sigmoid(correction)

        out = skip_gain * noisy + tf.sqrt(residual_variance) * correction if self.skip else correction
        if self.layout.sizes:  # by Bayes' rule, a noisy one-hot adds noisy / variance to the logits
            evidence = noisy * skip_gain * (1 + 1 / variance)
            out = tf.where_v2(self.layout.is_number, out, evidence + correction)
        return code, out, residual_variance

    def _costs(self, out: tf.Tensor, target: tf.Tensor, residual_variance: tf.Tensor) -> tf.Tensor:
        """Each column's. A number's is divided by its residual variance, so that all levels count alike."""
        if not self.layout.sizes:
            return tf.square(out - target) * (0.5 / residual_variance)
        numbers, categories = self.layout.split(self.layout.costs(out, target))
        number_variance, _ = self.layout.split(residual_variance)
        return tf.concat([numbers / number_variance, categories], axis=1)

    def equations(self, x: tf.Tensor, weights: Weights, noise: Noise | None) -> Equations:
        """Each training row draws its own level, and has some of its cells masked."""
        noisy = target = self.layout.one_hot(x, self.has_missing or not noise)
        shown = known = columns.known(x)
        level = tf.ones([1, 1])
        if noise:
            lowest, highest = self.levels[0], self.levels[-1]
            level = lowest * (highest / lowest) ** noise.uniform(x[:, :1], LEVEL)
            shown = known * tf.cast(noise.uniform(x) >= MASKED_SHARE, tf.float32)
            noisy = noise.add_gaussian(target, self._deviations(level))
        code, out, residual_variance = self.denoise(noisy, shown, level, weights)
        cost = tf.reduce_sum(self._costs(out, target, residual_variance) * known)
        return code, self.layout.softmax(out), cost

    def errors(self, one_hot: tf.Tensor, known: tf.Tensor | None, weights: Weights) -> tf.Tensor:
        """Each cell's squared denoising error, averaged over the levels."""
        # The rows once for each level, one below the other.
        n_levels = len(self.levels)
        levels = np.array(self.levels, np.float32)[:, np.newaxis]
        level = tf.reshape(tf.zeros_like(one_hot[:, 0]) + levels, [-1, 1])
        one_hot = tf.tile(one_hot, [n_levels, 1])
        known = None if known is None else tf.tile(known, [n_levels, 1])

        _, out, residual_variance = self.denoise(one_hot, known, level, weights)
        costs = tf.reshape(self._costs(out, one_hot, residual_variance), [n_levels, -1, self.n_input])
        return 2 * tf.reduce_mean(costs, axis=0)

    @property
    def widest(self) -> int:
        """The largest layer, at all the levels together."""
        return len(self.levels) * max(self.layers.n_in, *self.layer_sizes)

    def arguments(self) -> dict[str, object]:
        """What a model file needs to make this model again."""
        same_name = ["n_input", "layer_sizes", "levels", "skip", "has_missing", "output"]
        return {
            **{name: getattr(self, name) for name in same_name},
            **self.schedule.arguments(),
            "category_sizes": self.layout.sizes,
            "noise": self.training_scale,
        }
