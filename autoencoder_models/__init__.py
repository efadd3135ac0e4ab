"""Autoencoders as `tf.compat.v1` graphs. Names load on first use, as TensorFlow takes seconds to import."""

from importlib import import_module
from typing import Any

MODULE_OF = {
    "AdditiveGaussianNoiseAutoencoder": "agn",
    "TiedAutoencoder": "tied",
    "Autoencoder": "plain",
    "MaskingNoiseAutoencoder": "masking",
    "VariationalAutoencoder": "variational",
    "StackedAutoencoder": "training.stacked",
    "ConvolutionalAutoencoder": "tasks.denoise.network",
    "AutoencoderTransformer": "tasks.reduce.estimator",
    "AutoencoderDetector": "tasks.detect.estimator",
    "AutoencoderImputer": "tasks.impute.estimator",
    "PictureDenoiser": "tasks.denoise.estimator",
    "load_model": "tasks.loading",
    "read_data_sets": "io.mnist",
    "standard_scale": "preprocessing",
    "get_random_block_from_data": "preprocessing",
}
__all__ = list(MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
