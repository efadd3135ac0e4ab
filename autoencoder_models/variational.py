"""An autoencoder whose codes are kept close to N(0, 1), so that a random code decodes to a likely row."""

import tensorflow.compat.v1 as tf

from .agn import xavier_init
from .core.graph import Equations, Weights
from .core.layers import dense, variables
from .core.model import Model
from .core.noise import Noise


class VariationalAutoencoder(Model):
    """For inputs scaled to [0, 1]. Training samples the code; everything else uses its mean."""

    def __init__(
        self,
        n_input: int,
        n_hidden: int,
        optimizer: tf.train.Optimizer | None = None,
        *,
        seed: int | None = None,
        precision: str = "float32",
    ) -> None:
        super().__init__(n_input, n_hidden, seed, precision)
        self.training_scale = 1.0

        with self.building():
            self.scale = tf.placeholder_with_default(0.0, [], name="scale")
            self.weights = self.initialize_weights()
            self.x = tf.placeholder(tf.float32, [None, self.n_input], name="x")
            noise = self.fresh_noise()
            self.hidden, self.reconstruction, self.cost = self.equations(self.x, self.weights, noise)
            self.update_rule = self.adopted(optimizer or tf.train.AdamOptimizer(learning_rate=0.001))
            self.optimizer = self.update_rule.minimize(self.cost, self.step)

    def initialize_weights(self) -> dict[str, tf.Variable]:
        """A map to the code's mean, one to its log-variance, and one back."""
        return variables(
            {
                "w1": xavier_init(self.n_input, self.n_hidden, self.next_key()),
                "b1": tf.zeros([self.n_hidden]),
                "log_sigma_w1": xavier_init(self.n_input, self.n_hidden, self.next_key()),
                "log_sigma_b1": tf.zeros([self.n_hidden]),
                "w2": tf.zeros([self.n_hidden, self.n_input]),
                "b2": tf.zeros([self.n_input]),
            }
        )

    def equations(self, x: tf.Tensor, weights: Weights, noise: Noise | None) -> Equations:
        """The cost is the reconstruction's, plus the code's distance from N(0, 1)."""
        mean = dense(x, weights, 1)
        log_variance = tf.nn.bias_add(tf.matmul(x, weights["log_sigma_w1"]), weights["log_sigma_b1"])
        deviation = tf.exp(0.5 * log_variance)
        # hidden = μ + σ · ε, with ε ~ N(0, 1)
        hidden = mean + deviation * (self.scale * noise.per_row(mean)) if noise else mean
        reconstruction = dense(hidden, weights, 2)
        # KL(N(μ, σ²) ‖ N(0, 1)) = 0.5 · Σ (μ² + σ² − log σ² − 1)
        divergence = 0.5 * tf.reduce_sum(tf.square(mean) + tf.square(deviation) - log_variance - 1)
        cost = tf.nn.l2_loss(reconstruction - x) + divergence
        return hidden, reconstruction, cost

    def arguments(self) -> dict[str, object]:
        """What a model file needs to make this model again."""
        return {"n_input": self.n_input, "n_hidden": self.n_hidden, "optimizer": self.update_rule}
