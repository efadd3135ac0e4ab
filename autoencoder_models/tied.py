"""The second post's model: the decoder's matrix is the encoder's, transposed."""

from collections.abc import Sequence

import numpy as np
import tensorflow.compat.v1 as tf

from .agn import xavier_init
from .support import checks
from .support.rows import RowsLike
from .training import batches
from .training.dense import DenseNetwork
from .training.network import Equations, Weights
from .training.noise import Noise
from .training.session import Feed
from .training.trainer import OnEpoch


class TiedAutoencoder(DenseNetwork):
    """One matrix for both ways, trained on batches in order. It has the first post's methods too.

    input_shape: the width of a row, as 784, (784,) or (None, 784).
    h1_size: the numbers in a code.
    lr: Adam's learning rate.
    scale: the deviation of Gaussian noise on each training row, as the post suggests at its end.
    seed: repeats a run.
    precision: of the matrix products in `fit`, "float32" or "bfloat16".
    """

    batch_order = staticmethod(batches.in_order)
    default_epochs = 100

    # The graph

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
            noise = self.session_noise()
            self.hidden, self.reconstruction, self.cost = self.equations(self.x, self.weights, noise)
            self.update_rule = tf.train.AdamOptimizer(self.lr)
            self.optimizer = self.update_rule.minimize(self.cost, self.step)

    def initialize_weights(self) -> dict[str, tf.Variable]:
        """W1 is Xavier uniform, and is the only matrix."""
        return {
            "w1": tf.Variable(xavier_init(self.n_input, self.n_hidden, self.next_key()), name="w1"),
            "b1": tf.Variable(tf.zeros([self.n_hidden]), name="b1"),
            "b2": tf.Variable(tf.zeros([self.n_input]), name="b2"),
        }

    def equations(self, x: tf.Tensor, weights: Weights, noise: Noise | None) -> Equations:
        """The post's three equations. `noise` is the source of random numbers, or None to draw none."""
        noisy = noise.add_gaussian(x, self.scale) if noise else x
        # code = softplus(x · W1 + b1)
        code = tf.nn.softplus(tf.nn.bias_add(tf.matmul(noisy, weights["w1"]), weights["b1"]))
        # out = code · W1ᵀ + b2
        out = tf.nn.bias_add(tf.matmul(code, weights["w1"], transpose_b=True), weights["b2"])
        # loss = 0.1 · Σ (x − out)². l2_loss(d) is 0.5 · Σ d², in one op.
        loss = 0.2 * tf.nn.l2_loss(out - x)
        return code, out, loss

    # The post's methods. `for_rows` and `for_codes` check the input, and hand it over a chunk at a time.

    def encode(self, X: RowsLike) -> np.ndarray:
        """Rows to codes."""
        return self.for_rows(lambda rows: self.sess.run(self.hidden, {self.x: rows}), X)

    def decode(self, hidden: RowsLike | None = None) -> np.ndarray:
        """Codes to rows. By default, one code drawn from N(0, 1)."""
        return self.for_codes(lambda codes: self.sess.run(self.reconstruction, {self.hidden: codes}), hidden)

    def reconstruct(self, X: RowsLike) -> np.ndarray:
        """Rows to codes and back."""
        return self.for_rows(lambda rows: self.sess.run(self.reconstruction, {self.x: rows}), X)

    def partial_fit(self, X: RowsLike) -> float:
        """Take one step on the rows of X, and return their loss."""
        feed = {self.x: self.check_batch(X), self.training: True, **self.noise_levels()}
        loss, _ = self.sess.run((self.cost, self.optimizer), feed)
        return self.check_cost(loss)

    def noise_levels(self) -> Feed:
        """Only training feeds `scale`. Everywhere else it is 0."""
        return {self.scale: self.training_scale}

    def fit(
        self,
        X: RowsLike,
        epochs: int | None = None,
        batch_size: int = 128,
        *,
        on_epoch: OnEpoch | None = None,
    ) -> list[float]:
        """Take that step on each batch in order, for 100 epochs by default. Return each epoch's mean loss.

        For speed the loop runs inside the graph, in `Trainer`. `on_epoch(epoch, loss)` may print, or return
        True to stop.
        """
        return super().fit(X, epochs, batch_size, on_epoch=on_epoch)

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
