"""Opening a model file."""

import autoencoder_models

from .core.network import Network
from .storage import model_file
from .support.files import PathLike


def load_model(path: PathLike) -> Network:
    """Open a model file. The model gives the outputs, and trains on, as the saved one would have."""
    contents = model_file.read(path)
    with model_file.damage_reported(path):
        kind = contents.header["network"]["kind"]
        if not kind.endswith("Autoencoder"):
            raise ValueError(f"unknown kind of model {kind!r}")
        return getattr(autoencoder_models, kind).from_contents(contents)
