"""A deep autoencoder, with the choices that let it beat PCA. The estimators are built on it."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf

from .core import batches, state
from .core.graph import Equations, Transfer
from .core.model import Model
from .core.noise import Noise
from .support import checks
from .support.rows import Rows

LEAST_RATE = 0.01  # the share of the learning rate that is left when its decay ends


class StackedAutoencoder(Model):
    """n_input → layer_sizes, whose last is a linear code, and back in mirror order. Batches are shuffled.

    tied: the decoder uses the encoder's matrices, transposed.
    shortcut: add a linear path into the code and another out of it, so the layers only correct a linear map.
    output: "linear" with squared error, or "sigmoid" with cross-entropy, for data in [0, 1].
    noise: the deviation of Gaussian noise drawn for each row; one number, or one for each column.
    masking: the share of inputs set to zero.
    sparsity: the weight of a penalty Σ |code|.
    learning_rate: Adam's. It rises over `warmup_steps`, and falls in a line until step `decay_steps`.
    """

    epoch_batches = staticmethod(batches.shuffled)

    def __init__(
        self,
        n_input: int,
        layer_sizes: Sequence[int],
        transfer_function: Transfer = tf.nn.relu,
        optimizer: tf.train.Optimizer | None = None,
        *,
        tied: bool = False,
        shortcut: bool = False,
        output: str = "linear",
        noise: float | Sequence[float] = 0.0,
        masking: float = 0.0,
        sparsity: float = 0.0,
        learning_rate: float = 0.001,
        warmup_steps: int = 0,
        decay_steps: int = 0,
        seed: int | None = None,
        precision: str = "float32",
    ) -> None:
        self.layer_sizes = checks.sizes("layer_sizes", layer_sizes)
        super().__init__(n_input, self.layer_sizes[-1], _levels(noise, n_input), seed, precision)
        self.transfer = checks.function("transfer_function", transfer_function)
        self.tied, self.shortcut = bool(tied), bool(shortcut)
        self.output = checks.one_of("output", output, ["linear", "sigmoid"])
        self.bounded = output == "sigmoid"
        self.masking = checks.positive("masking", masking, or_zero=True, most=0.99)
        self.sparsity = checks.positive("sparsity", sparsity, or_zero=True)
        self.learning_rate = checks.positive("learning_rate", learning_rate)
        self.warmup_steps = checks.whole("warmup_steps", warmup_steps, least=0)
        self.decay_steps = checks.whole("decay_steps", decay_steps, least=0)
        self._given_optimizer = optimizer
        if optimizer is not None and (warmup_steps or decay_steps or learning_rate != 0.001):
            raise ValueError("give an optimizer, or learning_rate with its warm-up and decay, but not both")

        sizes = [self.n_input, *self.layer_sizes]
        with self.graph.as_default():
            starts = {}
            for layer, (fan_in, fan_out) in enumerate(pairwise(sizes + sizes[-2::-1]), start=1):
                if layer < len(sizes) or not tied:
                    starts[f"w{layer}"] = self.xavier(fan_in, fan_out)
                starts[f"b{layer}"] = tf.zeros([fan_out])
            if shortcut:
                starts["shortcut_in"] = self.xavier(self.n_input, self.n_hidden)
            if shortcut and not tied:
                starts["shortcut_out"] = self.xavier(self.n_hidden, self.n_input)
            self._decay_end = tf.Variable(float(decay_steps or np.inf), trainable=False, use_resource=True)
            self.build(self.variables(**starts), optimizer)

    def corrupt(self, x: tf.Tensor, noise: Noise) -> tf.Tensor:
        if np.any(self.training_scale):
            x += self.scale * noise.per_row(x)
            if self.bounded:  # noisy pixels stay in range too
                x = tf.clip_by_value(x, 0.0, 1.0)
        return noise.dropout(x, self.keep_prob) if self.masking else x

    def equations(self, x: tf.Tensor, noise: Noise | None) -> Equations:
        w, depth = self.weights, len(self.layer_sizes)
        noisy = self.corrupt(x, noise) if noise else x

        code = self.affine(noisy, w["w1"], w["b1"])
        for layer in range(2, depth + 1):
            code = self.affine(self.transfer(code), w[f"w{layer}"], w[f"b{layer}"])
        if self.shortcut:
            code += self.product(noisy, w["shortcut_in"])

        out = code
        for layer in range(depth + 1, 2 * depth + 1):
            matrix = w[f"w{2 * depth + 1 - layer}" if self.tied else f"w{layer}"]
            out = self.affine(out if out is code else self.transfer(out), matrix, w[f"b{layer}"], self.tied)
        if self.shortcut:
            out += self.product(code, w["shortcut_in" if self.tied else "shortcut_out"], self.tied)

        if self.bounded:
            # −Σ x · log(p) + (1 − x) · log(1 − p), with p = sigmoid(out), in a form that cannot overflow
            cost = tf.reduce_sum(tf.nn.softplus(out)) - tf.reduce_sum(tf.clip_by_value(x, 0.0, 1.0) * out)
            out = tf.sigmoid(out)
        else:
            cost = tf.nn.l2_loss(out - x)  # 0.5 · Σ (out − x)²
        if self.sparsity:
            cost += self.sparsity * tf.reduce_sum(tf.abs(code))
        return code, out, cost

    def default_optimizer(self) -> tf.train.Optimizer:
        def rate() -> tf.Tensor:
            step = tf.cast(self.step, tf.float32)
            rise = tf.minimum((step + 1) / max(self.warmup_steps, 1), 1.0)
            fall = tf.maximum(1 - step / self._decay_end, LEAST_RATE)
            return self.learning_rate * rise * fall

        return tf.train.AdamOptimizer(rate)

    def decay_until(self, step: int) -> None:
        """Move the end of the decay, to train for longer than was planned."""
        self.decay_steps = checks.whole("step", step)
        state.assign(self, [(self._decay_end, float(step))])

    def noise_levels(self) -> dict[tf.Tensor, Any]:
        return super().noise_levels() | ({self.keep_prob: 1 - self.masking} if self.masking else {})

    def training_values(self, X: Rows, chunk: slice) -> np.ndarray:
        values = super().training_values(X, chunk)
        if self.bounded and (values.min() < 0 or values.max() > 1):
            raise ValueError('a sigmoid output trains on values in [0, 1]: scale X, or use output="linear"')
        return values

    def arguments(self) -> dict[str, Any]:
        same = ["n_input", "layer_sizes", "tied", "shortcut", "output", "masking", "sparsity"]
        same += ["learning_rate", "warmup_steps", "decay_steps"]
        return {name: getattr(self, name) for name in same} | {
            "transfer_function": self.transfer,
            "optimizer": self._given_optimizer,
            "noise": self.training_scale,
        }


def _levels(noise: Any, n_input: int) -> float | list[float]:
    if np.ndim(noise) == 0:
        return checks.positive("noise", noise, or_zero=True)
    if len(noise) != n_input:
        raise ValueError(f"noise must be one number, or one for each of the {n_input} columns")
    return [checks.positive("noise", level, or_zero=True) for level in noise]
