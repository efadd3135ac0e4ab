"""The second post's model: the decoder's matrix is the encoder's, transposed."""

from collections.abc import Sequence
from typing import Any

import tensorflow.compat.v1 as tf

from .core import batches
from .core.graph import Equations
from .core.model import Model
from .core.noise import Noise
from .support import checks


class TiedAutoencoder(Model):
    """Trained on batches in order. `input_shape` is the width of a row: 784, (784,) or (None, 784).

    `scale` adds Gaussian noise to each training row, as the post suggests at its end.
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
        n_input, n_hidden = _width(input_shape), checks.whole("h1_size", h1_size)
        super().__init__(n_input, n_hidden, checks.positive("scale", scale, or_zero=True), seed, precision)
        self.lr = checks.positive("lr", lr)
        with self.graph.as_default():
            weights = self.variables(
                w1=self.xavier(n_input, n_hidden),
                b1=tf.zeros([n_hidden]),
                b2=tf.zeros([n_input]),
            )
            self.build(weights)

    def equations(self, x: tf.Tensor, noise: Noise | None) -> Equations:
        w = self.weights
        noisy = x + self.scale * noise.per_row(x) if noise else x
        # code = softplus(x · W1 + b1)
        hidden = tf.nn.softplus(self.affine(noisy, w["w1"], w["b1"]))
        # out = code · W1ᵀ + b2
        reconstruction = self.affine(hidden, w["w1"], w["b2"], transpose=True)
        # loss = 0.1 · Σ (x − out)², and l2_loss is 0.5 · Σ
        cost = 0.2 * tf.nn.l2_loss(reconstruction - x)
        return hidden, reconstruction, cost

    def default_optimizer(self) -> tf.train.Optimizer:
        return tf.train.AdamOptimizer(self.lr)

    encode = Model.transform
    decode = Model.generate

    def arguments(self) -> dict[str, Any]:
        scale = float(self.training_scale)
        return {"input_shape": self.n_input, "h1_size": self.n_hidden, "lr": self.lr, "scale": scale}


def _width(input_shape: Any) -> int:
    match input_shape:
        case [width] | [None, width]:
            return checks.whole("input_shape", width)
    return checks.whole("input_shape", input_shape)
