"""The imputer's output."""

import tensorflow.compat.v1 as tf

from ...runtime.row_outputs import RowOutputs
from .network import ImputingAutoencoder


class ImputerOutputs(RowOutputs):
    """The rows, filled."""

    names = ("filled",)
    network: ImputingAutoencoder

    def predict_cells(self, one_hot: tf.Tensor, known: tf.Tensor) -> tf.Tensor:
        """The ensemble's mean."""
        return self.network.predict(one_hot, known, self.weights)
