"""An autoencoder that must fill in inputs which were set to zero."""

import functools

import tensorflow.compat.v1 as tf

from .plain import Autoencoder
from .support import checks
from .training.activations import Transfer
from .training.noise import Noise
from .training.session import Feed


class MaskingNoiseAutoencoder(Autoencoder):
    """Despite its name, `dropout_probability` is the share of inputs *kept*, as in the original."""

    has_noise = True

    def __init__(
        self,
        n_input: int,
        n_hidden: int,
        transfer_function: Transfer = tf.nn.softplus,
        optimizer: tf.train.Optimizer | None = None,
        dropout_probability: float = 0.95,
        *,
        seed: int | None = None,
        precision: str = "float32",
    ) -> None:
        self.dropout_probability = checks.positive("dropout_probability", dropout_probability, most=1)
        super().__init__(n_input, n_hidden, transfer_function, optimizer, seed=seed, precision=precision)

    @functools.cached_property
    def keep_prob(self) -> tf.Tensor:
        """A placeholder for the share that is kept, which is 1 unless fed."""
        return tf.placeholder_with_default(1.0, [], name="keep_prob")

    def corrupt(self, x: tf.Tensor, noise: Noise) -> tf.Tensor:
        """Dropout, in place of Gaussian noise."""
        return noise.dropout(x, self.keep_prob)

    def noise_levels(self) -> Feed:
        """What training feeds to turn the dropout on."""
        return {self.keep_prob: self.dropout_probability}

    def arguments(self) -> dict[str, object]:
        """What a model file needs to make this model again."""
        return {**super().arguments(), "dropout_probability": self.dropout_probability}
