"""Autoencoders as `tf.compat.v1` graphs. Names load on first use, as TensorFlow takes seconds to import."""

from pkgutil import resolve_name
from typing import Any

from .support.quiet import import_tensorflow_quietly
from .tasks import TASKS
from .tasks.task import class_name

_PATHS = [
    f"{__name__}.agn:AdditiveGaussianNoiseAutoencoder",
    f"{__name__}.tied:TiedAutoencoder",
    f"{__name__}.plain:Autoencoder",
    f"{__name__}.masking:MaskingNoiseAutoencoder",
    f"{__name__}.variational:VariationalAutoencoder",
    f"{__name__}.preprocessing:standard_scale",
    f"{__name__}.preprocessing:get_random_block_from_data",
    f"{__name__}.io.mnist:read_data_sets",
    f"{__name__}.training.stacked:StackedAutoencoder",
    f"{__name__}.tasks.denoise.network:ConvolutionalAutoencoder",
    f"{__name__}.tasks.loading:load_model",
    *(task.estimator for task in TASKS),
]
_PATH_OF = {class_name(path): path for path in _PATHS}
__all__ = list(_PATH_OF)


def __getattr__(name: str) -> Any:
    if name not in _PATH_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if name[0].isupper():  # a class, and so a model
        import_tensorflow_quietly()
    return resolve_name(_PATH_OF[name])


def __dir__() -> list[str]:
    return __all__
