"""The second post's model: the decoder's matrix is the encoder's, transposed."""

import math
from collections.abc import Sequence

import tensorflow.compat.v1 as tf

from .support import checks
from .training import batches
from .training.dense import Model
from .training.graph import Equations, Weights
from .training.noise import Noise


class TiedAutoencoder(Model):
    """One matrix for both ways, trained on batches in order.

    input_shape: the width of a row, as 784, (784,) or (None, 784).
    h1_size: the numbers in a code.
    lr: Adam's learning rate.
    scale: the deviation of Gaussian noise on each training row, as the post suggests at its end.
    seed: repeats a run.
    precision: of training's matrix products, "float32" or "bfloat16".
    """

    epoch_batches = staticmethod(batches.in_order)
    default_epochs = 100

    def __init__(
        self,
        input_shape: int | Sequence[int | None],
        h1_size: int,
        lr: float = 0.001,
        scale: float = 0.0,
        *,
        seed: int | None = None,
        precision: str = "float32",
    ) -> None:
        super().__init__(_width(input_shape), checks.whole("h1_size", h1_size), seed, precision)
        self.lr = checks.positive("lr", lr)
        self.training_scale = checks.positive("scale", scale, or_zero=True)

        with self.building():
            self.weights = self.initialize_weights()
            self.x = tf.placeholder(tf.float32, [None, self.n_input], name="x")
            self.scale = tf.placeholder_with_default(0.0, [], name="scale")
            noise = self.fresh_noise()
            self.hidden, self.reconstruction, self.cost = self.equations(self.x, self.weights, noise)
            self.update_rule = tf.train.AdamOptimizer(self.lr)
            self.optimizer = self.update_rule.minimize(self.cost, self.step)

    def initialize_weights(self) -> dict[str, tf.Variable]:
        """W1 is Xavier uniform, in ±√(6 / (n_input + n_hidden)), and is the only matrix."""
        limit = math.sqrt(6 / (self.n_input + self.n_hidden))
        xavier = tf.random.stateless_uniform([self.n_input, self.n_hidden], self.next_key(), -limit, limit)
        return {
            "w1": tf.Variable(xavier, name="w1"),
            "b1": tf.Variable(tf.zeros([self.n_hidden]), name="b1"),
            "b2": tf.Variable(tf.zeros([self.n_input]), name="b2"),
        }

    def equations(self, x: tf.Tensor, weights: Weights, noise: Noise | None) -> Equations:
        """The post's three equations."""
        noisy = x + self.scale * noise.per_row(x) if noise else x
        # code = softplus(x · W1 + b1)
        code = tf.nn.softplus(tf.nn.bias_add(tf.matmul(noisy, weights["w1"]), weights["b1"]))
        # out = code · W1ᵀ + b2
        out = tf.nn.bias_add(tf.matmul(code, weights["w1"], transpose_b=True), weights["b2"])
        # loss = 0.1 · Σ (x − out)². l2_loss(d) is 0.5 · Σ d², in one op.
        loss = 0.2 * tf.nn.l2_loss(out - x)
        return code, out, loss

    encode = Model.transform
    decode = Model.generate

    def arguments(self) -> dict[str, object]:
        """What a model file needs to make this model again."""
        return {
            "input_shape": self.n_input,
            "h1_size": self.n_hidden,
            "lr": self.lr,
            "scale": self.training_scale,
        }


def _width(input_shape: object) -> int:
    match input_shape:
        case [width] | [None, width]:
            return checks.whole("input_shape", width)
    return checks.whole("input_shape", input_shape)
