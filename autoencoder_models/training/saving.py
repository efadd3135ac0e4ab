"""A network's arguments as JSON, and its variables by name: what a model file or a pickle holds of it."""

from numbers import Real

import tensorflow.compat.v1 as tf

from ..io.contents import Json
from . import activations, private
from .graph import NetworkGraph

OTHER_WAY = "`save_weights` keeps the weights of any network"


def describe(network: NetworkGraph, arguments: dict[str, object]) -> Json:
    """The network's class and its constructor's arguments."""
    kind = type(network).__name__
    if not type(network).__module__.startswith("autoencoder_models."):
        raise ValueError(f"cannot save a {kind}: a model file holds this package's own models. {OTHER_WAY}")
    saved: Json = {**arguments, "seed": network.seed, "precision": network.precision}
    if "transfer_function" in saved:
        saved["transfer_function"] = _activation_name(saved["transfer_function"])
    if saved.get("optimizer"):
        saved["optimizer"] = _adam_settings(saved["optimizer"])
    return {"kind": kind, "arguments": saved}


def constructor_arguments(description: Json) -> Json:
    """The way back from `describe`."""
    arguments = dict(description["arguments"])
    if "transfer_function" in arguments:
        arguments["transfer_function"] = activations.named(arguments["transfer_function"])
    if arguments.get("optimizer"):
        arguments["optimizer"] = tf.train.AdamOptimizer(**arguments["optimizer"])
    return arguments


def variables(network: NetworkGraph) -> dict[str, tf.Variable]:
    """The weights, the step and Adam's state, by their names in a model file."""
    adam = network.update_rule
    beta1_power, beta2_power = private.adam_powers(adam, network.graph)
    found = {"step": network.step, "adam/beta1_power": beta1_power, "adam/beta2_power": beta2_power}
    for name, weight in network.weights.items():
        found[f"weights/{name}"] = weight
        found[f"adam/m/{name}"] = adam.get_slot(weight, "m")
        found[f"adam/v/{name}"] = adam.get_slot(weight, "v")
    return found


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
