"""The plainest autoencoder: the first post's model without its noise."""

import tensorflow.compat.v1 as tf

from .agn import AdditiveGaussianNoiseAutoencoder
from .training.activations import Transfer


class Autoencoder(AdditiveGaussianNoiseAutoencoder):
    """`AdditiveGaussianNoiseAutoencoder` with a scale of 0, and its other arguments."""

    def __init__(
        self,
        n_input: int,
        n_hidden: int,
        transfer_function: Transfer = tf.nn.softplus,
        optimizer: tf.train.Optimizer | None = None,
        *,
        seed: int | None = None,
        precision: str = "float32",
    ) -> None:
        super().__init__(n_input, n_hidden, transfer_function, optimizer, 0.0, seed=seed, precision=precision)

    def arguments(self) -> dict[str, object]:
        """What a model file needs to make this model again."""
        return {name: value for name, value in super().arguments().items() if name != "scale"}
