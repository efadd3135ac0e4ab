"""Opening a model file as what was saved in it."""

import warnings
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from ..io import model_file
from ..io.contents import Contents
from ..support.files import PathLike
from ..support.quiet import import_tensorflow_quietly
from ..support.records import Json, from_json_dict
from . import TASKS
from .task import Task, class_name

if TYPE_CHECKING:
    from ..runtime.tensorflow_backend import TensorFlowBackend
    from ..training.network import Network
    from .estimator import Estimator

FORMAT_1_DETECTOR = f"{__package__}.reduce.format_1:ProbedOutputs"


def load_model(path: PathLike) -> "Network | Estimator":
    """Open a model file.

    A network's file gives the network. An estimator's, or one from `autoencoder fit`, gives the estimator.
    Either gives the outputs, and trains on, as the saved one would have.
    """
    contents = model_file.read(path)
    if notice := unfinished_notice(contents, path):
        warnings.warn(notice, stacklevel=2)
    return (
        build_estimator(contents, path) if "estimator" in contents.header else build_network(contents, path)
    )


def unfinished_notice(contents: Contents, path: PathLike) -> str:
    """What to say of the checkpoint of an interrupted fit, or nothing of another file."""
    with model_file.report_damage(path):
        run = contents.header.get("estimator", {}).get("run")
        if run is None or run["finished"]:
            return ""
        done = f"{len(run['costs'])} of {run['epochs']} epochs"
    return f"{path} is unfinished: its training stopped after {done}. `autoencoder fit --resume` finishes it"


def build_estimator(contents: Contents, path: PathLike) -> "Estimator":
    """The estimator of a file that has one."""
    backend = build_backend(contents, path)
    with model_file.report_damage(path):
        saved = contents.header["estimator"]
        return resolve_name(task_of_estimator(saved).estimator).from_header(saved, backend)


def build_network(contents: Contents, path: PathLike) -> "Network":
    """The network of a file, whatever else that holds."""
    if not contents.header:
        raise ValueError(f"{path} holds weights alone: build their network, and call its load_weights")
    import_tensorflow_quietly()
    with model_file.report_damage(path):
        _, network_path = _find_network(contents.header["network"]["kind"])
        return resolve_name(network_path).from_contents(contents)


def build_backend(contents: Contents, path: PathLike) -> "TensorFlowBackend":
    """The network of a file, with its task's outputs and the file's schema and calibration."""
    network = build_network(contents, path)  # imports TensorFlow, quietly
    from ..runtime.tensorflow_backend import TensorFlowBackend
    from ..schema import deciding

    with model_file.report_damage(path):
        header = contents.header
        task, _ = _find_network(kind := header["network"]["kind"])
        calibration = header.get("calibration", {})
        path_of_outputs = task.other_outputs.get(kind, task.outputs)
        outputs = resolve_name(FORMAT_1_DETECTOR if calibration.get("probes") else path_of_outputs)
        schema = deciding.from_header(header["schema"]) if "schema" in header else None
        return TensorFlowBackend(
            outputs, network, schema, from_json_dict(outputs.calibration_class, calibration)
        )


def task_of_estimator(saved: Json) -> Task:
    """The task of a header's `estimator`. Of two with its class, the later is told by its `defaults`."""
    for task in reversed(TASKS):
        if class_name(task.estimator) == saved["kind"] and all(map(saved["parameters"].get, task.defaults)):
            return task
    raise ValueError(f"unknown kind of model {saved['kind']!r}")


def _find_network(kind: str) -> tuple[Task, str]:
    for task in TASKS:
        for path in task.networks:
            if class_name(path) == kind:
                return task, path
    raise ValueError(f"unknown kind of model {kind!r}")
