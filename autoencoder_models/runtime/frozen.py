"""The one exported graph: a fitted model's own ops, with constants for its weights."""

from dataclasses import dataclass

import tensorflow.compat.v1 as tf

from .tensorflow_backend import TensorFlowBackend

Tensors = dict[str, tf.Tensor]


@dataclass
class Frozen:
    """A graph, and its inputs and outputs by name."""

    graph: tf.Graph
    inputs: Tensors
    outputs: Tensors
    settings: Tensors  # inputs that have a default


def freeze(model: TensorFlowBackend, input_type: tf.DType | None = None) -> Frozen:
    """Every output that the model has, from an input of this type or of the one that suits the model."""
    values = model.network.weight_values()
    with tf.Graph().as_default() as graph:
        weights = {name: tf.constant(value) for name, value in values.items()}
        ops = model.outputs_class(model, weights, True, input_type)
        inputs = {ops.input_name: ops.input}
        outputs = {name: getattr(ops, name) for name in model.outputs}
        if "error" in outputs and model.calibration.threshold is not None:
            outputs["outlier"] = outputs["error"] > model.calibration.threshold
        if "decoded" in outputs:  # a copy of the decoder, which starts from codes of the caller's
            given = inputs["given_codes"] = tf.placeholder(tf.float32, outputs["codes"].shape, "given_codes")
            [outputs["decoded"]] = tf.import_graph_def(
                graph.as_graph_def(), {outputs["codes"].name: given}, [outputs["decoded"].name]
            )
        return Frozen(graph, inputs, outputs, ops.settings)
