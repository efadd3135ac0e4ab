"""The first post's model: an autoencoder that sees its input through additive Gaussian noise."""

import math

import numpy as np
import tensorflow.compat.v1 as tf

from .support import checks
from .support.rows import RowsLike
from .training.activations import Transfer, check_activation
from .training.batches import Batches
from .training.dense import DenseNetwork
from .training.network import Equations, Weights
from .training.noise import Noise
from .training.optimizers import check_optimizer
from .training.session import Feed


def xavier_init(fan_in: int, fan_out: int, key: tf.Tensor) -> tf.Tensor:
    """A matrix that is uniform in ±√(6 / (fan_in + fan_out)): mean 0, variance 2 / (fan_in + fan_out)."""
    limit = math.sqrt(6 / (fan_in + fan_out))
    # The post's tf.random_uniform, with a key in place of hidden state, so that a seed repeats a run.
    return tf.random.stateless_uniform([fan_in, fan_out], key, -limit, limit)


class AdditiveGaussianNoiseAutoencoder(DenseNetwork):
    """One hidden layer, trained on random blocks of rows.

    n_input, n_hidden: the numbers in a row, and in a code.
    transfer_function: the hidden layer's activation.
    optimizer: a `tf.compat.v1.train` optimizer; by default Adam, at a rate of 0.001.
    scale: the deviation of the noise, which is added in training only.
    seed: repeats a run.
    precision: of the matrix products in `fit`, "float32" or "bfloat16".

    The post's methods are below. `DenseNetwork` adds `save`, and `fit`: the post's loop made faster, by
    stating `equations` again inside a `tf.while_loop`.
    """

    # The graph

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
        self.transfer = check_activation(transfer_function)
        self.training_scale = checks.positive("scale", scale, or_zero=True)

        with self.building():
            self.scale = tf.placeholder_with_default(0.0, [], name="scale")
            self.weights = self.initialize_weights()
            self.x = tf.placeholder(tf.float32, [None, self.n_input], name="x")
            noise = self.session_noise()
            self.hidden, self.reconstruction, self.cost = self.equations(self.x, self.weights, noise)
            self.update_rule = check_optimizer(optimizer or tf.train.AdamOptimizer(learning_rate=0.001))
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
        """The post's three equations. `noise` is the source of random numbers, or None to draw none."""
        noisy = self.corrupt(x, noise) if noise else x
        # hidden = transfer((x + scale · noise) · w1 + b1)
        hidden = self.transfer(tf.nn.bias_add(tf.matmul(noisy, weights["w1"]), weights["b1"]))
        # reconstruction = hidden · w2 + b2
        reconstruction = tf.nn.bias_add(tf.matmul(hidden, weights["w2"]), weights["b2"])
        # cost = 0.5 · Σ (reconstruction − x)², against the clean x. l2_loss(d) is 0.5 · Σ d², in one op.
        cost = tf.nn.l2_loss(reconstruction - x)
        return hidden, reconstruction, cost

    # The post's methods. `for_rows` and its kin check the input, and hand it over a chunk at a time.

    def partial_fit(self, X: RowsLike) -> float:
        """Take one step on the rows of X, and return their cost."""
        feed = {self.x: self.check_batch(X), self.training: True, **self.noise_levels()}
        cost, _ = self.sess.run((self.cost, self.optimizer), feed)
        return self.check_cost(cost)

    def noise_levels(self) -> Feed:
        """Only training feeds `scale`. Everywhere else it is 0, so the same rows give the same result."""
        return {self.scale: self.training_scale}

    def calc_total_cost(self, X: RowsLike) -> float:
        """The cost of X, summed over its rows. It trains nothing."""
        return self.sum_over_rows(lambda rows: self.sess.run(self.cost, {self.x: rows}), X)

    def transform(self, X: RowsLike) -> np.ndarray:
        """Rows to codes."""
        return self.for_rows(lambda rows: self.sess.run(self.hidden, {self.x: rows}), X)

    def generate(self, hidden: RowsLike | None = None) -> np.ndarray:
        """Codes to rows. By default, one code drawn from N(0, 1)."""
        return self.for_codes(lambda codes: self.sess.run(self.reconstruction, {self.hidden: codes}), hidden)

    def reconstruct(self, X: RowsLike) -> np.ndarray:
        """Rows to codes and back."""
        return self.for_rows(lambda rows: self.sess.run(self.reconstruction, {self.x: rows}), X)

    def getWeights(self) -> np.ndarray:
        """The first layer's matrix."""
        return self.sess.run(self.weights["w1"])

    def getBiases(self) -> np.ndarray:
        """The first layer's biases."""
        return self.sess.run(self.weights["b1"])

    # For `fit` and `save`

    def epoch_cost(self, total: float, batches: Batches) -> float:
        """The figure that the post prints."""
        return total / batches.n_samples * batches.batch_size

    def arguments(self) -> dict[str, object]:
        """What a model file needs to make this model again."""
        return {
            "n_input": self.n_input,
            "n_hidden": self.n_hidden,
            "transfer_function": self.transfer,
            "optimizer": self.update_rule,
            "scale": self.training_scale,
        }
