"""Opening a model file as what was saved in it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .. import MODULE_OF
from ..io import model_file
from ..io.contents import Contents
from ..support.files import PathLike

if TYPE_CHECKING:
    from ..training.network import Network
    from .denoise.estimator import PictureDenoiser
    from .row_estimator import AutoencoderEstimator

INNER_NETWORKS = {
    "MixedAutoencoder": "tasks.reduce.network",
    "MultiNoiseAutoencoder": "tasks.detect.network",
    "ImputingAutoencoder": "tasks.impute.network",
}
NETWORKS = {
    kind: module for kind, module in MODULE_OF.items() if kind.endswith("Autoencoder")
} | INNER_NETWORKS
ESTIMATORS = {kind: module for kind, module in MODULE_OF.items() if module.endswith(".estimator")}


def load_model(path: PathLike) -> "Network | AutoencoderEstimator | PictureDenoiser":
    """Open a model file.

    A network's file gives the network. An estimator's, or one from `autoencoder fit`, gives the estimator.
    Either gives the outputs, and trains on, as the saved one would have.
    """
    contents = model_file.read(path)
    network = network_in(contents, path)
    if "estimator" not in contents.header:
        return network
    with model_file.report_damage(path):
        saved = contents.header["estimator"]
        return estimator_class(saved["kind"]).from_header(saved, network)


def network_in(contents: Contents, path: PathLike) -> "Network":
    """The network of a file, whatever else that holds."""
    if not contents.header:
        raise ValueError(f"{path} holds weights alone: build their network, and call its load_weights")
    with model_file.report_damage(path):
        return _class(NETWORKS, contents.header["network"]["kind"]).from_contents(contents)


def estimator_class(kind: str) -> Any:
    """The estimator of this name, imported only now."""
    return _class(ESTIMATORS, kind)


def _class(modules: dict[str, str], kind: str) -> Any:
    if kind not in modules:
        raise ValueError(f"unknown kind of model {kind!r}")
    return getattr(import_module(f"..{modules[kind]}", __package__), kind)
