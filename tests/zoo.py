"""A small model of each kind, for rows of 12 values."""

import numpy as np
import tensorflow.compat.v1 as tf

import autoencoder_models as am
from autoencoder_models.tasks.detect.network import MultiNoiseAutoencoder
from autoencoder_models.tasks.impute.format_2.network import ImputingAutoencoder
from autoencoder_models.tasks.reduce.network import MixedAutoencoder

QUIET = {
    "agn": lambda **more: am.AdditiveGaussianNoiseAutoencoder(12, 5, scale=0, **more),
    "tied": lambda **more: am.TiedAutoencoder(12, 5, 0.001, **more),
    "plain": lambda **more: am.Autoencoder(12, 5, **more),
    "stacked": lambda **more: am.StackedAutoencoder(12, [8, 5], shortcut=True, **more),
    "stacked_tied": lambda **more: am.StackedAutoencoder(
        12, [8, 5], tf.tanh, tied=True, output="sigmoid", sparsity=0.3, **more
    ),
}
NOISY = {
    "noisy_agn": lambda **more: am.AdditiveGaussianNoiseAutoencoder(12, 5, scale=0.3, **more),
    "noisy_tied": lambda **more: am.TiedAutoencoder((None, 12), 5, 0.001, scale=0.3, **more),
    "masking": lambda **more: am.MaskingNoiseAutoencoder(12, 5, dropout_probability=0.8, **more),
    "variational": lambda **more: am.VariationalAutoencoder(12, 5, **more),
    "deep_variational": lambda **more: am.VariationalAutoencoder(12, 5, None, [8], "sigmoid", **more),
    "noisy_stacked": lambda **more: am.StackedAutoencoder(
        12, [8, 5], noise=[0.2] * 12, masking=0.1, warmup_steps=4, decay_steps=500, **more
    ),
}
ALL = QUIET | NOISY
TAKE_MISSING = {
    "mixed": lambda **more: MixedAutoencoder(12, [8, 5], has_missing=True, noisy=True, noise=0.05, **more),
    "multinoise": lambda **more: MultiNoiseAutoencoder(
        12, [8, 5], [0.5, 2], True, has_missing=True, noise=0.5, **more
    ),
    "imputing": lambda **more: ImputingAutoencoder(12, [], [[0, 0.5, 1]] * 12, 5, 1, 2, **more),
}
OF_IMAGES = {"convolutional": lambda **more: am.ConvolutionalAutoencoder(1, [4], crop=4, **more)}


def weights(model):
    return {name: value.astype(np.float64) for name, value in model.sess.run(model.weights).items()}


def same_weights(one, other):
    return all(np.array_equal(one[name], other[name]) for name in one)


def randomise(model):
    """Zero weights would hide mistakes."""
    rng = np.random.default_rng(1)
    model.set_weights({name: rng.normal(0, 0.4, w.shape) for name, w in model.weights.items()})
    return weights(model)
