"""An autoencoder whose codes are kept close to N(0, 1), so that a random code decodes to a likely row."""

from typing import Any

import tensorflow.compat.v1 as tf

from .core.graph import Equations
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
        super().__init__(n_input, n_hidden, scale=1.0, seed=seed, precision=precision)
        with self.graph.as_default():
            weights = self.variables(
                w1=self.xavier(n_input, n_hidden),
                b1=tf.zeros([n_hidden]),
                log_sigma_w1=self.xavier(n_input, n_hidden),
                log_sigma_b1=tf.zeros([n_hidden]),
                w2=tf.zeros([n_hidden, n_input]),
                b2=tf.zeros([n_input]),
            )
            self.build(weights, optimizer)

    def equations(self, x: tf.Tensor, noise: Noise | None) -> Equations:
        w = self.weights
        mean = self.affine(x, w["w1"], w["b1"])
        log_variance = self.affine(x, w["log_sigma_w1"], w["log_sigma_b1"])
        deviation = tf.exp(0.5 * log_variance)
        # hidden = μ + σ · ε, with ε ~ N(0, 1)
        hidden = mean + deviation * (self.scale * noise.per_row(mean)) if noise else mean
        reconstruction = self.affine(hidden, w["w2"], w["b2"])
        # KL(N(μ, σ²) ‖ N(0, 1)) = 0.5 · Σ (μ² + σ² − log σ² − 1)
        divergence = 0.5 * tf.reduce_sum(tf.square(mean) + tf.square(deviation) - log_variance - 1)
        cost = tf.nn.l2_loss(reconstruction - x) + divergence
        return hidden, reconstruction, cost

    def default_optimizer(self) -> tf.train.Optimizer:
        return tf.train.AdamOptimizer(learning_rate=0.001)

    def arguments(self) -> dict[str, Any]:
        return {"n_input": self.n_input, "n_hidden": self.n_hidden, "optimizer": self.update_rule}
