"""A model as a JSON header and named arrays, and back: what the model file and a pickle hold."""

from typing import TYPE_CHECKING, Any

import numpy as np
import tensorflow.compat.v1 as tf

import autoencoder_models

from ..preprocessing import Scaler

if TYPE_CHECKING:
    from .model import Model

KINDS = [name for name in autoencoder_models.__all__ if name.endswith("Autoencoder")]
ACTIVATIONS = {
    "softplus": tf.nn.softplus,
    "sigmoid": tf.nn.sigmoid,
    "tanh": tf.nn.tanh,
    "relu": tf.nn.relu,
    "elu": tf.nn.elu,
    "silu": tf.nn.silu,
    "identity": tf.identity,
}
ADAM_ATTRIBUTES = {"learning_rate": "_lr", "beta1": "_beta1", "beta2": "_beta2", "epsilon": "_epsilon"}


def of(model: "Model") -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    kind = type(model).__name__
    if kind not in KINDS or type(model) is not getattr(autoencoder_models, kind):
        raise ValueError(f"cannot save a {kind}: a model file holds this package's own models only")
    arguments = {**model.arguments(), "seed": model.seed, "precision": model.precision}
    if "transfer_function" in arguments:
        arguments["transfer_function"] = _activation_name(arguments["transfer_function"])
    if arguments.get("optimizer"):
        arguments["optimizer"] = _adam_settings(arguments["optimizer"])

    arrays = model.sess.run(_variables(model))
    if model.diverged or not all(np.isfinite(array).all() for array in arrays.values()):
        raise ValueError("cannot save this model: its training diverged, to a cost that is not finite")
    if model.scaler is not None:
        if not isinstance(model.scaler, Scaler) or len(model.scaler.offset) != model.n_input:
            raise ValueError(f"cannot save this model: its scaler is no Scaler of {model.n_input} columns")
        arrays |= {"scaler/offset": model.scaler.offset, "scaler/scale": model.scaler.scale}
    return {"kind": kind, "arguments": arguments, "metadata": model.metadata}, arrays


def to_model(header: dict[str, Any], arrays: dict[str, np.ndarray]) -> "Model":
    if header["kind"] not in KINDS:
        raise ValueError(f"unknown kind of model {header['kind']!r}")
    arguments = dict(header["arguments"])
    if "transfer_function" in arguments:
        arguments["transfer_function"] = ACTIVATIONS[arguments["transfer_function"]]
    if arguments.get("optimizer"):
        arguments["optimizer"] = tf.train.AdamOptimizer(**arguments["optimizer"])
    model = getattr(autoencoder_models, header["kind"])(**arguments)
    model.metadata = dict(header["metadata"])

    shapes = {name: tuple(variable.shape) for name, variable in _variables(model).items()}
    if "scaler/offset" in arrays:
        shapes |= {"scaler/offset": (model.n_input,), "scaler/scale": (model.n_input,)}
        model.scaler = Scaler(arrays["scaler/offset"], arrays["scaler/scale"])
    for name, shape in shapes.items():
        if np.shape(arrays[name]) != shape or not np.isfinite(arrays[name]).all():
            raise ValueError(f"{name} is not an array of finite numbers of shape {shape}")
    assign(model, [(variable, arrays[name]) for name, variable in _variables(model).items()])
    return model


def assign(model: "Model", values: list[tuple[tf.Variable, Any]]) -> None:
    """Set variables by feeding their initializers, which adds nothing to the graph."""
    # Copies: a variable adopts a fed array's memory, and training would then write to it.
    feed = {variable.initializer.inputs[1]: np.array(value) for variable, value in values}
    model.sess.run([variable.initializer for variable, _ in values], feed)


def _variables(model: "Model") -> dict[str, tf.Variable]:
    adam = model.update_rule
    with model.graph.as_default():
        beta1_power, beta2_power = adam._get_beta_accumulators()
    variables = {"step": model.step, "adam/beta1_power": beta1_power, "adam/beta2_power": beta2_power}
    for name, weight in model.weights.items():
        variables[f"weights/{name}"] = weight
        variables |= {f"adam/{slot}/{name}": adam.get_slot(weight, slot) for slot in ("m", "v")}
    return variables


def _activation_name(function: Any) -> str:
    for name, known in ACTIVATIONS.items():
        if function is known:
            return name
    raise ValueError(f"cannot save the activation {function!r}: only TensorFlow's {', '.join(ACTIVATIONS)}")


def _adam_settings(optimizer: tf.train.Optimizer) -> dict[str, float]:
    settings = {name: getattr(optimizer, attribute, None) for name, attribute in ADAM_ATTRIBUTES.items()}
    if type(optimizer) is not tf.train.AdamOptimizer or not all(map(np.isscalar, settings.values())):
        raise ValueError(
            f"cannot save this {type(optimizer).__name__}: only AdamOptimizer, with numbers as its settings"
        )
    return {name: float(value) for name, value in settings.items()}  # type: ignore[arg-type]
