"""A deep autoencoder, with the choices that let it beat PCA. The estimators are built on it."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import tensorflow.compat.v1 as tf

from ..agn import xavier_init
from ..support import checks
from . import activations, batches
from .activations import Transfer
from .dense import Model
from .graph import Equations, Weights
from .layers import Scheduled, dense, output_and_cost, variables
from .noise import Noise
from .session import Feed

DEFAULT_RATE = 0.001
MAX_MASKING = 0.99
NOT_BOTH = "give an optimizer, or learning_rate with its warm-up and decay, but not both"


class StackedAutoencoder(Model, Scheduled):
    """n_input → layer_sizes, whose last is a linear code, and back in mirror order. Batches are shuffled.

    tied: the decoder uses the encoder's matrices, transposed.
    shortcut: add a linear path into the code and another out of it, so the layers only correct a linear map.
    output: "linear" with squared error, or "sigmoid" with cross-entropy, for data in [0, 1].
    noise: the deviation of Gaussian noise drawn for each row; one number, or one for each column.
    masking: the share of inputs set to zero.
    sparsity: the weight of a penalty Σ |code|.
    learning_rate: Adam's. It rises over `warmup_steps`, and falls in a line until step `decay_steps`.
    beta2: how slowly Adam forgets the size of its gradients.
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
        learning_rate: float = DEFAULT_RATE,
        warmup_steps: int = 0,
        decay_steps: int = 0,
        beta2: float = 0.999,
        seed: int | None = None,
        precision: str = "float32",
    ) -> None:
        self.layer_sizes = checks.sizes("layer_sizes", layer_sizes)
        super().__init__(n_input, self.layer_sizes[-1], seed, precision)
        self.depth = len(self.layer_sizes)  # layers 1 … depth encode, and as many more decode
        self.transfer = activations.checked(transfer_function)
        self.tied = bool(tied)
        self.shortcut = bool(shortcut)
        self.output = checks.one_of("output", output, ["linear", "sigmoid"])
        self.bounded = output == "sigmoid"
        self.training_scale = checks.levels("noise", noise, self.n_input)
        self.masking = checks.positive("masking", masking, or_zero=True, most=MAX_MASKING)
        self.sparsity = checks.positive("sparsity", sparsity, or_zero=True)
        self.beta2 = checks.positive("beta2", beta2, most=1)
        self._given_optimizer = optimizer
        if optimizer is not None and (warmup_steps or decay_steps or learning_rate != DEFAULT_RATE):
            raise ValueError(NOT_BOTH)

        with self.building():
            levels = np.shape(self.training_scale)
            self.scale = tf.placeholder_with_default(tf.zeros(levels), levels, name="scale")
            self.keep_prob = tf.placeholder_with_default(1.0, [], name="keep_prob")
            self.weights = self.initialize_weights()
            self.x = tf.placeholder(tf.float32, [None, self.n_input], name="x")
            rate = self.schedule(learning_rate, warmup_steps, decay_steps)
            self.update_rule = self.adopted(optimizer or tf.train.AdamOptimizer(rate, beta2=self.beta2))
            self.make_the_posts_ops()

    def make_the_posts_ops(self) -> None:
        """The tensors and the training op, for use with `sess.run`."""
        self.hidden, self.reconstruction, self.cost = self.equations(self.x, self.weights, self.fresh_noise())
        self.optimizer = self.update_rule.minimize(self.cost, self.step)

    @property
    def outer_sizes(self) -> tuple[int, int]:
        """How many numbers the first layer takes, and the last one gives."""
        return self.n_input, self.n_input

    def initialize_weights(self) -> dict[str, tf.Variable]:
        """Xavier matrices w1, w2, …, zero biases b1, b2, …, and the shortcut's matrices."""
        n_in, n_out = self.outer_sizes
        inward = [n_in, *self.layer_sizes]
        outward = [*self.layer_sizes[-2::-1], n_out]
        starts = {}
        for layer, (fan_in, fan_out) in enumerate(pairwise(inward + outward), start=1):
            if layer <= self.depth or not self.tied:
                starts[f"w{layer}"] = xavier_init(fan_in, fan_out, self.next_key())
            starts[f"b{layer}"] = tf.zeros([fan_out])
        if self.shortcut:
            starts["shortcut_in"] = xavier_init(n_in, self.n_hidden, self.next_key())
        if self.shortcut and not self.tied:
            starts["shortcut_out"] = xavier_init(self.n_hidden, n_out, self.next_key())
        return variables(starts)

    def corrupt(self, x: tf.Tensor, noise: Noise) -> tf.Tensor:
        """Gaussian noise, then masking."""
        if np.any(self.training_scale):
            x += self.scale * noise.per_row(x)
            if self.bounded:  # noisy pixels stay in range too
                x = tf.clip_by_value(x, 0.0, 1.0)
        return noise.dropout(x, self.keep_prob) if self.masking else x

    def encoder(self, x: tf.Tensor, weights: Weights) -> tf.Tensor:
        """Rows to codes."""
        code = dense(x, weights, 1)
        for layer in range(2, self.depth + 1):
            code = dense(self.transfer(code), weights, layer)
        if self.shortcut:
            code += tf.matmul(x, weights["shortcut_in"])
        return code

    def decoder(self, code: tf.Tensor, weights: Weights) -> tf.Tensor:
        """Codes to rows, before any sigmoid."""
        first, last = self.depth + 1, 2 * self.depth
        out = code
        for layer in range(first, last + 1):
            mirror = last + 1 - layer
            matrix = weights[f"w{mirror}" if self.tied else f"w{layer}"]
            if layer > first:
                out = self.transfer(out)
            out = tf.nn.bias_add(tf.matmul(out, matrix, transpose_b=self.tied), weights[f"b{layer}"])
        if self.shortcut:
            matrix = weights["shortcut_in" if self.tied else "shortcut_out"]
            out += tf.matmul(code, matrix, transpose_b=self.tied)
        return out

    def equations(self, x: tf.Tensor, weights: Weights, noise: Noise | None) -> Equations:
        """Code, reconstruction and cost of a batch."""
        code = self.encoder(self.corrupt(x, noise) if noise else x, weights)
        out, cost = output_and_cost(self.decoder(code, weights), x, self.bounded)
        if self.sparsity:
            cost += self.sparsity * tf.reduce_sum(tf.abs(code))
        return code, out, cost

    def decay_until(self, step: int) -> None:
        """Move the end of the decay, to train for longer than was planned."""
        if self._given_optimizer is not None:
            raise ValueError(f"this model has an optimizer of yours, whose rate is its own: {NOT_BOTH}")
        super().decay_until(step)

    def noise_levels(self) -> Feed:
        """What training feeds to turn the noise and the masking on."""
        masking = {self.keep_prob: 1 - self.masking} if self.masking else {}
        return {**super().noise_levels(), **masking}

    def arguments(self) -> dict[str, object]:
        """What a model file needs to make this model again."""
        same_name = ["n_input", "layer_sizes", "tied", "shortcut", "output", "masking", "sparsity", "beta2"]
        return {
            **{name: getattr(self, name) for name in same_name},
            **self.schedule_arguments(),
            "transfer_function": self.transfer,
            "optimizer": self._given_optimizer,
            "noise": self.training_scale,
        }
