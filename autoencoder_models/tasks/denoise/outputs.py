"""The image denoiser's output."""

import math
from functools import cached_property

import tensorflow.compat.v1 as tf

from ...runtime.predictor import Sizes
from ...runtime.tensorflow_backend import Outputs, TensorFlowBackend
from ...schema.images import USUAL_WHITES, ImageSchema
from ...training.network import Weights
from .network import ConvolutionalAutoencoder, crop_like, pad_to_multiple

MIRRORED_AXES: list[list[int]] = [[], [1], [2], [1, 2]]


class DenoiserOutputs(Outputs):
    """From a stack of images in the network's units and channels."""

    names = ("cleaned",)
    input_name = "pictures"

    def __init__(
        self, model: TensorFlowBackend, weights: Weights, has_missing: bool, input_type: tf.DType | None
    ) -> None:
        self.network = _network_of(model)
        self.weights = weights
        self.strength = model.calibration.strength
        self.input = tf.placeholder(tf.float32, self.network.x.shape, self.input_name)

    @staticmethod
    def sizes(model: TensorFlowBackend) -> Sizes:
        """A tile's margin is as wide as the network can see."""
        network = _network_of(model)
        margin = math.ceil(network.reach / network.multiple) * network.multiple
        return Sizes(margin=margin, n_channels=network.n_channels)

    @staticmethod
    def default_schema(network: ConvolutionalAutoencoder) -> ImageSchema:
        """Each type has its usual range."""
        return ImageSchema(USUAL_WHITES, network.n_channels, "float32")

    @cached_property
    def cleaned(self) -> tf.Tensor:
        """The mean of the network's answers to the images and to their three mirror images."""
        padded = pad_to_multiple(self.input, self.network.multiple)
        answers = []
        for axes in MIRRORED_AXES:
            _, denoised = self.network.denoise(_mirror(padded, axes), self.weights)
            answers.append(_mirror(denoised, axes))
        mean = crop_like(tf.add_n(answers) / len(answers), self.input)
        cleaned = self.network.image_noise.undo_clipping(mean)
        return cleaned if self.strength == 1 else self.input + self.strength * (cleaned - self.input)


def _network_of(model: TensorFlowBackend) -> ConvolutionalAutoencoder:
    if not (isinstance(model.network, ConvolutionalAutoencoder) and isinstance(model.schema, ImageSchema)):
        raise ValueError("its schema is not of its network's kind")
    return model.network


def _mirror(images: tf.Tensor, axes: list[int]) -> tf.Tensor:
    for axis in axes:
        side = tf.shape(images)[axis]  # ONNX Runtime would take a falling range for an empty slice
        images = tf.gather(images, side - 1 - tf.range(side), axis=axis)
    return images
