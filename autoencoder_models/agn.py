"""The first post's model: an autoencoder that sees its input through additive Gaussian noise."""

import math

import tensorflow.compat.v1 as tf

from .support import checks
from .training import activations
from .training.activations import Transfer
from .training.dense import Model
from .training.graph import Equations, Weights
from .training.noise import Noise


def xavier_init(fan_in: int, fan_out: int, key: tf.Tensor) -> tf.Tensor:
    """A matrix that is uniform in ±√(6 / (fan_in + fan_out)): mean 0, variance 2 / (fan_in + fan_out)."""
    limit = math.sqrt(6 / (fan_in + fan_out))
    # The post's tf.random_uniform, with a key in place of hidden state, so that a seed repeats a run.
    return tf.random.stateless_uniform([fan_in, fan_out], key, -limit, limit)


class AdditiveGaussianNoiseAutoencoder(Model):
    """One hidden layer, trained on random blocks of rows.

    n_input, n_hidden: the numbers in a row, and in a code.
    transfer_function: the hidden layer's activation.
    optimizer: a `tf.compat.v1.train` optimizer; by default Adam, at a rate of 0.001.
    scale: the deviation of the noise, which is added in training only.
    seed: repeats a run.
    precision: of training's matrix products, "float32" or "bfloat16".

    `partial_fit`, `calc_total_cost` and the post's other methods come from `Model`.
    """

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
        super().__init__(n_input, n_hidden, seed, precision)
        self.transfer = activations.checked(transfer_function)
        self.training_scale = checks.positive("scale", scale, or_zero=True)

        with self.building():
            self.scale = tf.placeholder_with_default(0.0, [], name="scale")
            self.weights = self.initialize_weights()
            self.x = tf.placeholder(tf.float32, [None, self.n_input], name="x")
            noise = self.fresh_noise()
            self.hidden, self.reconstruction, self.cost = self.equations(self.x, self.weights, noise)
            self.update_rule = self.adopted(optimizer or tf.train.AdamOptimizer(learning_rate=0.001))
            self.optimizer = self.update_rule.minimize(self.cost, self.step)

    def initialize_weights(self) -> dict[str, tf.Variable]:
        """Only the first matrix starts at random."""
        return {
            "w1": tf.Variable(xavier_init(self.n_input, self.n_hidden, self.next_key()), name="w1"),
            "b1": tf.Variable(tf.zeros([self.n_hidden]), name="b1"),
            "w2": tf.Variable(tf.zeros([self.n_hidden, self.n_input]), name="w2"),
            "b2": tf.Variable(tf.zeros([self.n_input]), name="b2"),
        }

    def corrupt(self, x: tf.Tensor, noise: Noise) -> tf.Tensor:
        """Add one row of N(0, 1), which the whole batch shares: the post's tf.random_normal, with a key."""
        return x + self.scale * tf.random.stateless_normal([self.n_input], noise.key)

    def equations(self, x: tf.Tensor, weights: Weights, noise: Noise | None) -> Equations:
        """The post's three equations. They are a method because `fit` states them again, in its loop."""
        noisy = self.corrupt(x, noise) if noise else x
        # hidden = transfer((x + scale · noise) · w1 + b1)
        hidden = self.transfer(tf.nn.bias_add(tf.matmul(noisy, weights["w1"]), weights["b1"]))
        # reconstruction = hidden · w2 + b2
        reconstruction = tf.nn.bias_add(tf.matmul(hidden, weights["w2"]), weights["b2"])
        # cost = 0.5 · Σ (reconstruction − x)², against the clean x. l2_loss(d) is 0.5 · Σ d², in one op.
        cost = tf.nn.l2_loss(reconstruction - x)
        return hidden, reconstruction, cost

    def epoch_cost(self, total: float, n_rows: int, batch_size: int) -> float:
        """The figure that the post prints."""
        return total / n_rows * batch_size

    def arguments(self) -> dict[str, object]:
        """What a model file needs to make this model again."""
        return {
            "n_input": self.n_input,
            "n_hidden": self.n_hidden,
            "transfer_function": self.transfer,
            "optimizer": self.update_rule,
            "scale": self.training_scale,
        }
