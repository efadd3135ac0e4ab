"""A deep autoencoder, with the choices that let it beat PCA. The transformer is built on it."""

from collections.abc import Sequence

import numpy as np
import tensorflow.compat.v1 as tf

from ..support import checks
from . import batches
from .activations import Transfer, check_activation
from .dense import DenseNetwork
from .layers import LayerStack, output_and_cost
from .network import Equations, Weights
from .noise import Noise
from .optimizers import Schedule, check_optimizer
from .session import Feed

DEFAULT_RATE = 0.001
MAX_MASKING = 0.99


class StackedAutoencoder(DenseNetwork):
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

    batch_order = staticmethod(batches.shuffled)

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
        self.transfer = check_activation(transfer_function)
        self.tied = bool(tied)
        self.shortcut = bool(shortcut)
        self.output = checks.one_of("output", output, ["linear", "sigmoid"])
        self.bounded = output == "sigmoid"
        self.training_scale = checks.levels("noise", noise, self.n_input)
        self.masking = checks.positive("masking", masking, or_zero=True, most=MAX_MASKING)
        self.sparsity = checks.positive("sparsity", sparsity, or_zero=True)
        self.beta2 = checks.positive("beta2", beta2, most=1)
        if optimizer is not None and (warmup_steps or decay_steps or learning_rate != DEFAULT_RATE):
            raise ValueError("give an optimizer, or learning_rate with its warm-up and decay, but not both")
        self.layers = LayerStack(self.width, self.layer_sizes, self.width, self.transfer, tied, shortcut)

        with self.building():
            levels = np.shape(self.training_scale)
            self.scale = tf.placeholder_with_default(tf.zeros(levels), levels, name="scale")
            self.keep_prob = tf.placeholder_with_default(1.0, [], name="keep_prob")
            self.weights = self.initialize_weights()
            self.x = tf.placeholder(tf.float32, [None, self.n_input], name="x")
            if optimizer is None:
                self.schedule = Schedule(learning_rate, warmup_steps, decay_steps)
                optimizer = tf.train.AdamOptimizer(self.schedule, beta2=self.beta2)
            self.update_rule = check_optimizer(optimizer)
            self.make_the_posts_ops()

    @property
    def width(self) -> int:
        """How many numbers the first layer takes, and the last one gives."""
        return self.n_input

    def make_the_posts_ops(self) -> None:
        """The tensors and the training op, for use with `sess.run`."""
        noise = self.session_noise()
        self.hidden, self.reconstruction, self.cost = self.equations(self.x, self.weights, noise)
        self.optimizer = self.update_rule.minimize(self.cost, self.step)

    def initialize_weights(self) -> dict[str, tf.Variable]:
        """Xavier matrices, and zero biases."""
        return self.layers.initialize_weights(self.next_key)

    def corrupt(self, x: tf.Tensor, noise: Noise) -> tf.Tensor:
        """Gaussian noise, then masking."""
        if np.any(self.training_scale):
            x += self.scale * noise.per_row(x)
            if self.bounded:  # noisy pixels stay in range too
                x = tf.clip_by_value(x, 0.0, 1.0)
        return noise.dropout(x, self.keep_prob) if self.masking else x

    def equations(self, x: tf.Tensor, weights: Weights, noise: Noise | None) -> Equations:
        """Code, reconstruction and cost of a batch."""
        code = self.layers.encode(self.corrupt(x, noise) if noise else x, weights)
        out, cost = output_and_cost(self.layers.decode(code, weights), x, self.bounded)
        if self.sparsity:
            cost += self.sparsity * tf.reduce_sum(tf.abs(code))
        return code, out, cost

    @property
    def has_noise(self) -> bool:
        """Whether training draws random numbers."""
        return super().has_noise or self.masking > 0

    def noise_levels(self) -> Feed:
        """What training feeds to turn the noise and the masking on."""
        levels = np.broadcast_to(self.training_scale, self.scale.shape)
        return {self.scale: levels, self.keep_prob: 1 - self.masking}

    def arguments(self) -> dict[str, object]:
        """What a model file needs to make this model again."""
        same_name = ["n_input", "layer_sizes", "tied", "shortcut", "output", "masking", "sparsity", "beta2"]
        return {
            **{name: getattr(self, name) for name in same_name},
            **(self.schedule.arguments() if self.schedule else {"optimizer": self.update_rule}),
            "transfer_function": self.transfer,
            "noise": self.training_scale,
        }
