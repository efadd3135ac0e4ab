"""Any model file, as a fitted model."""

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from ..io import inputs, model_file
from ..io.inputs import Input
from ..runtime.onnx_backend import open_onnx
from ..runtime.onnx_file import is_onnx
from ..runtime.predictor import FittedModel
from ..runtime.tiles import FittedPhotos
from ..tasks.loading import network_in
from . import reading
from .reading import Source
from .terminal import import_tensorflow_quietly

if TYPE_CHECKING:
    from ..runtime.tensorflow_backend import FittedNetwork
    from ..tasks.denoise.outputs import PhotoNetwork
    from ..training.network import Network

OUTPUTS_FOR = {  # a model can do a command if it has one of these
    "encode": ["codes"],
    "decode": ["decoded"],
    "denoise": ["reconstruction", "cleaned"],
    "impute": ["filled"],
    "score": ["error"],
}


def open_model(path: str, verb: str) -> FittedModel | FittedPhotos:
    """A model file or an export, if it can do this command."""
    model = open_onnx(path) if is_onnx(path) else fitted(open_network(path), path)
    verbs = [name for name, outputs in OUTPUTS_FOR.items() if set(outputs) & set(model.outputs)]
    if verb not in verbs:
        raise ValueError(f"{path}: this model cannot {verb}, only {', '.join(verbs)}")
    return model


def open_network(path: str | Path, purpose: str = "") -> "Network":
    """The file's network. A bad file need not wait for TensorFlow."""
    refuse_export(path, purpose)
    contents = model_file.read(path)
    import_tensorflow_quietly()
    return network_in(contents, path)


def refuse_export(path: str | Path, purpose: str) -> None:
    """An .onnx file can only be applied."""
    if is_onnx(path):
        raise ValueError(
            f"{path}: an .onnx file is an export, which cannot {purpose}; use the .npz model file"
        )


def fitted(network: "Network", path: str | Path) -> "FittedNetwork | PhotoNetwork":
    """The network, with the schema and the calibration of its file."""
    from ..runtime.tensorflow_backend import FittedNetwork
    from ..tasks.denoise.network import ConvolutionalAutoencoder
    from ..tasks.denoise.outputs import PhotoNetwork
    from ..training.dense import DenseNetwork

    with model_file.report_damage(path):
        if isinstance(network, ConvolutionalAutoencoder):
            return PhotoNetwork.described(network)
        assert isinstance(network, DenseNetwork)
        return FittedNetwork.described(network)


def read_with(model: FittedModel, options: Namespace) -> Source:
    """The command's data, as the model takes it."""
    given = reading.read_for(Path(options.data), options, model.schema if model.has_own_schema else None)
    return taken_by(model, given)


def taken_by(model: FittedModel, given: Input) -> Source:
    """An input, as the model takes it. A network that was saved by itself takes on the input's schema."""
    if not model.has_own_schema:
        with inputs.errors_about(given.path):
            model.take_schema_of(given.data, may_guess=given.table is None)
    return reading.seen_by(model.schema, given)
