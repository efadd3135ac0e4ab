"""A network's arguments as JSON, and its variables by name: what a model file or a pickle holds of it."""

from collections.abc import Mapping
from numbers import Real

import numpy as np
import tensorflow.compat.v1 as tf

from ..io import model_file
from ..io.contents import Contents
from ..preprocessing import Scaler
from ..support.files import PathLike
from ..support.records import Json
from . import activations, private

Arrays = dict[str, np.ndarray]
OTHER_WAY = "`save_weights` keeps the weights of any network"


def describe(kind: type, arguments: Json) -> Json:
    """A network's class and its constructor's arguments."""
    if "arguments" not in vars(kind):  # a subclass, which a file could not tell from its parent
        raise ValueError(
            f"cannot save a {kind.__name__}: a model file holds this package's own models. {OTHER_WAY}"
        )
    saved = dict(arguments)
    if "transfer_function" in saved:
        saved["transfer_function"] = _activation_name(saved["transfer_function"])
    if saved.get("optimizer"):
        saved["optimizer"] = _adam_settings(saved["optimizer"])
    if "has_missing" in saved:
        saved["gaps"] = saved.pop("has_missing")
    return {"kind": kind.__name__, "arguments": saved}


def constructor_arguments(description: Json) -> Json:
    """The way back from `describe`."""
    arguments = dict(description["arguments"])
    if "transfer_function" in arguments:
        arguments["transfer_function"] = activations.named(arguments["transfer_function"])
    if arguments.get("optimizer"):
        arguments["optimizer"] = tf.train.AdamOptimizer(**arguments["optimizer"])
    if "gaps" in arguments:
        arguments["has_missing"] = arguments.pop("gaps")
    return arguments


def variables(
    weights: Mapping[str, tf.Variable], step: tf.Variable, adam: tf.train.AdamOptimizer
) -> dict[str, tf.Variable]:
    """The weights, the step and Adam's state, by their names in a model file."""
    beta1_power, beta2_power = private.adam_powers(adam, step.graph)
    found = {"step": step, "adam/beta1_power": beta1_power, "adam/beta2_power": beta2_power}
    for name, weight in weights.items():
        found[f"weights/{name}"] = weight
        found[f"adam/m/{name}"] = adam.get_slot(weight, "m")
        found[f"adam/v/{name}"] = adam.get_slot(weight, "v")
    return found


def read_weights(path: PathLike, weights: Mapping[str, tf.Variable]) -> Arrays:
    """A file's values for these weights."""
    contents = model_file.read(path)
    saved = [name.removeprefix("weights/") for name in contents.arrays if name.startswith("weights/")]
    try:
        if set(saved) != set(weights):
            raise ValueError(f"it holds {', '.join(saved)}, not {', '.join(weights)}")
        return {name: contents.array(f"weights/{name}", weights[name].shape) for name in saved}
    except ValueError as error:
        raise ValueError(f"{path}: its weights do not fit this network: {error}") from None


def scaler_arrays(scaler: Scaler | None, width: int) -> Arrays:
    """A scaler's arrays, by their names in a model file."""
    if scaler is None:
        return {}
    if not isinstance(scaler, Scaler) or np.shape(scaler.offset) != (width,):
        raise ValueError(f"cannot save this model: its scaler is no Scaler of {width} columns")
    return {"scaler/offset": scaler.offset, "scaler/scale": scaler.scale}


def read_scaler(contents: Contents, width: int) -> Scaler | None:
    """The way back from `scaler_arrays`."""
    if "scaler/offset" not in contents.arrays:
        return None
    return Scaler(contents.array("scaler/offset", [width]), contents.array("scaler/scale", [width]))


def refuse_diverged(arrays: Arrays, diverged: bool) -> None:
    """Such a model must not replace a good one."""
    if diverged:
        raise ValueError("cannot save this model: its training diverged, to a cost that is not finite")
    for name, array in arrays.items():
        if not np.isfinite(array).all():
            raise ValueError(f"cannot save this model: {name} is not finite, as if it had diverged")


def _activation_name(function: activations.Transfer) -> str:
    name = activations.name_of(function)
    if name is None:
        known = ", ".join(activations.SPELLINGS)
        raise ValueError(f"cannot save the activation {function!r}: only TensorFlow's {known}. {OTHER_WAY}")
    return name


def _adam_settings(optimizer: tf.train.Optimizer) -> dict[str, object]:
    if type(optimizer) is tf.train.AdamOptimizer:
        settings = private.adam_settings(optimizer)
        if all(isinstance(value, Real) for value in settings.values()):
            return settings
    raise ValueError(
        f"cannot save this {type(optimizer).__name__}: only AdamOptimizer, with numbers as its settings. "
        + OTHER_WAY
    )
