"""A fitted denoiser of pictures that runs in its network's own session."""

import functools
import math

import numpy as np
import tensorflow.compat.v1 as tf

from ...io.contents import Contents
from ...runtime.tiles import FittedPhotos
from ...schema import deciding
from ...schema.images import USUAL_WHITES, ImageSchema
from ...training.network import Weights
from .network import ConvolutionalAutoencoder, crop_like, pad_to_multiple

MIRRORED_AXES: list[list[int]] = [[], [1], [2], [1, 2]]


class PhotoNetwork(FittedPhotos):
    """A convolutional network, and the schema of the pictures that it was fitted on."""

    def __init__(self, network: ConvolutionalAutoencoder, schema: ImageSchema) -> None:
        self.network = network
        self.schema = schema
        self.margin = math.ceil(network.reach / network.multiple) * network.multiple

    def cleaned(self, pictures: tf.Tensor, weights: Weights) -> tf.Tensor:
        """As ops: the mean of the network's answers to the pictures and their three mirror images."""

        def mirrored(x: tf.Tensor, axes: list[int]) -> tf.Tensor:
            for axis in axes:
                side = tf.shape(x)[axis]  # ONNX Runtime would take a falling range for an empty slice
                x = tf.gather(x, side - 1 - tf.range(side), axis=axis)
            return x

        whole = pad_to_multiple(pictures, self.network.multiple)
        answers = [
            mirrored(self.network.denoise(mirrored(whole, axes), weights)[1], axes) for axes in MIRRORED_AXES
        ]
        return self.network.image_noise.undo_clipping(crop_like(tf.add_n(answers) / len(answers), pictures))

    @functools.cached_property
    def _cleaned(self) -> tf.Tensor:
        with self.network._lock, self.network.graph.as_default():
            return self.cleaned(self.network.x, self.network.weights)

    def run(self, pictures: np.ndarray) -> np.ndarray:
        """A stack of pictures in the network's units and channels, cleaned."""
        return self.network.sess.run([self._cleaned], {self.network.x: pictures})[0]

    def contents(self) -> Contents:
        """The network's file, with the schema."""
        contents = self.network.contents()
        contents.header["schema"] = deciding.to_header(self.schema)
        return contents

    @classmethod
    def described(cls, network: ConvolutionalAutoencoder) -> "PhotoNetwork":
        """A network from a file. If that had no schema, each type has its usual range."""
        if "schema" in network.description:
            return cls(network, deciding.photos_from_header(network.description["schema"]))
        return cls(network, ImageSchema(USUAL_WHITES, network.n_channels, "float32"))

    def __reduce__(self) -> tuple[type["PhotoNetwork"], tuple[ConvolutionalAutoencoder, ImageSchema]]:
        return type(self), (self.network, self.schema)
