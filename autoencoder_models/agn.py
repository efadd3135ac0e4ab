"""The first post's model: an autoencoder that sees its input through additive Gaussian noise."""

from typing import Any

import tensorflow.compat.v1 as tf

from .core.graph import Equations, Transfer
from .core.model import Model
from .core.noise import Noise
from .support import checks


class AdditiveGaussianNoiseAutoencoder(Model):
    """One hidden layer, trained on random blocks of rows."""

    def __init__(
        self,
        n_input: int,
        n_hidden: int,
        transfer_function: Transfer = tf.nn.softplus,
        optimizer: tf.train.Optimizer | None = None,
        scale: float = 0.1,
        *,
        seed: int | None = None,
        precision: str = "float32",
    ) -> None:
        super().__init__(n_input, n_hidden, checks.positive("scale", scale, or_zero=True), seed, precision)
        self.transfer = checks.function("transfer_function", transfer_function)
        with self.graph.as_default():
            weights = self.variables(
                w1=self.xavier(n_input, n_hidden),
                b1=tf.zeros([n_hidden]),
                w2=tf.zeros([n_hidden, n_input]),
                b2=tf.zeros([n_input]),
            )
            self.build(weights, optimizer)

    def corrupt(self, x: tf.Tensor, noise: Noise) -> tf.Tensor:
        return x + self.scale * noise.per_batch(self.n_input)

    def equations(self, x: tf.Tensor, noise: Noise | None) -> Equations:
        w = self.weights
        noisy = self.corrupt(x, noise) if noise else x
        # hidden = transfer((x + scale · noise) · w1 + b1)
        hidden = self.transfer(self.affine(noisy, w["w1"], w["b1"]))
        # reconstruction = hidden · w2 + b2
        reconstruction = self.affine(hidden, w["w2"], w["b2"])
        # cost = 0.5 · Σ (reconstruction − x)², against the clean x
        cost = tf.nn.l2_loss(reconstruction - x)
        return hidden, reconstruction, cost

    def default_optimizer(self) -> tf.train.Optimizer:
        return tf.train.AdamOptimizer(learning_rate=0.001)

    def epoch_cost(self, total: float, n_rows: int, batch_size: int) -> float:
        """The figure that the post prints."""
        return total / n_rows * batch_size

    def arguments(self) -> dict[str, Any]:
        return {
            "n_input": self.n_input,
            "n_hidden": self.n_hidden,
            "transfer_function": self.transfer,
            "optimizer": self.update_rule,
            "scale": float(self.training_scale),
        }
