"""An autoencoder whose codes are kept close to N(0, 1), so that a random code decodes to a likely row."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import tensorflow.compat.v1 as tf

from .agn import xavier_init
from .support import checks
from .training.dense import DenseNetwork
from .training.layers import dense, output_and_cost, variables
from .training.network import Equations, Weights
from .training.noise import Noise
from .training.optimizers import check_optimizer
from .training.session import Feed


class VariationalAutoencoder(DenseNetwork):
    """For inputs scaled to [0, 1]. Training samples the code; everything else uses its mean.

    By default its maps are affine, as in the first post's sibling. With `hidden_sizes`, layers of ReLU that
    the decoder mirrors, and `output="sigmoid"`, it is Kingma and Welling's, whose cost is the negative ELBO.
    """

    def __init__(
        self,
        n_input: int,
        n_hidden: int,
        optimizer: tf.train.Optimizer | None = None,
        hidden_sizes: Sequence[int] = (),
        output: str = "linear",
        *,
        seed: int | None = None,
        precision: str = "float32",
    ) -> None:
        super().__init__(n_input, n_hidden, seed, precision)
        self.hidden_sizes = checks.sizes("hidden_sizes", hidden_sizes, or_none=True)
        self.depth = len(self.hidden_sizes) + 1  # layers 1 … depth lead to the mean, and as many more back
        self.output = checks.one_of("output", output, ["linear", "sigmoid"])
        self.bounded = output == "sigmoid"
        self.training_scale = 1.0

        with self.building():
            self.scale = tf.placeholder_with_default(0.0, [], name="scale")
            self.weights = self.initialize_weights()
            self.x = tf.placeholder(tf.float32, [None, self.n_input], name="x")
            noise = self.session_noise()
            self.hidden, self.reconstruction, self.cost = self.equations(self.x, self.weights, noise)
            self.update_rule = check_optimizer(optimizer or tf.train.AdamOptimizer(learning_rate=0.001))
            self.optimizer = self.update_rule.minimize(self.cost, self.step)

    def initialize_weights(self) -> dict[str, tf.Variable]:
        """Xavier matrices and zero biases. The last matrix starts at zero too."""
        inward = [self.n_input, *self.hidden_sizes, self.n_hidden]
        outward = [*reversed(self.hidden_sizes), self.n_input]
        starts: dict[str, tf.Tensor] = {}
        for layer, (fan_in, fan_out) in enumerate(pairwise(inward + outward), start=1):
            is_last = layer == 2 * self.depth
            matrix = tf.zeros([fan_in, fan_out]) if is_last else xavier_init(fan_in, fan_out, self.next_key())
            starts |= {f"w{layer}": matrix, f"b{layer}": tf.zeros([fan_out])}
        starts["log_sigma_w1"] = xavier_init(inward[-2], self.n_hidden, self.next_key())
        starts["log_sigma_b1"] = tf.zeros([self.n_hidden])
        return variables(starts)

    def equations(self, x: tf.Tensor, weights: Weights, noise: Noise | None) -> Equations:
        """The cost is the reconstruction's, plus the code's distance from N(0, 1)."""
        features = x
        for layer in range(1, self.depth):
            features = tf.nn.relu(dense(features, weights, layer))
        mean = dense(features, weights, self.depth)
        log_variance = tf.nn.bias_add(tf.matmul(features, weights["log_sigma_w1"]), weights["log_sigma_b1"])
        deviation = tf.exp(0.5 * log_variance)

        # hidden = μ + σ · ε, with ε ~ N(0, 1)
        hidden = mean + deviation * (self.scale * noise.per_row(mean)) if noise else mean
        out = hidden
        for layer in range(self.depth + 1, 2 * self.depth):
            out = tf.nn.relu(dense(out, weights, layer))
        reconstruction, cost = output_and_cost(dense(out, weights, 2 * self.depth), x, self.bounded)

        # KL(N(μ, σ²) ‖ N(0, 1)) = 0.5 · Σ (μ² + σ² − log σ² − 1)
        divergence = 0.5 * tf.reduce_sum(tf.square(mean) + tf.square(deviation) - log_variance - 1)
        return hidden, reconstruction, cost + divergence

    def noise_levels(self) -> Feed:
        """Only training feeds `scale`, which turns the sampling on."""
        return {self.scale: self.training_scale}

    def sample(self, n: int) -> np.ndarray:
        """`n` new rows, decoded from codes that are drawn from N(0, 1)."""
        return self.generate(self.code_rng.standard_normal((checks.whole("n", n), self.n_hidden)))

    def arguments(self) -> dict[str, object]:
        """What a model file needs to make this model again."""
        own = {name: getattr(self, name) for name in ["n_input", "n_hidden", "hidden_sizes", "output"]}
        return own | {"optimizer": self.update_rule}
