"""The one exported graph: a fitted model's own ops, with constants for its weights."""

from dataclasses import dataclass

import tensorflow.compat.v1 as tf

from ..tasks.denoise.outputs import PhotoNetwork
from .tensorflow_backend import FittedNetwork

Tensors = dict[str, tf.Tensor]


@dataclass
class Frozen:
    """A graph, and its inputs and outputs by name."""

    graph: tf.Graph
    inputs: Tensors
    outputs: Tensors


def frozen(model: FittedNetwork | PhotoNetwork, dtype: tf.DType | None = None) -> Frozen:
    """Every output that the model has, from rows of this type or of the one that the model computes in."""
    values = model.network.weight_values()
    with tf.Graph().as_default() as graph:
        weights = {name: tf.constant(value) for name, value in values.items()}
        if isinstance(model, PhotoNetwork):
            pictures = tf.placeholder(tf.float32, [None, None, None, model.schema.n_channels], "pictures")
            return Frozen(graph, {"pictures": pictures}, {"cleaned": model.cleaned(pictures, weights)})

        rows = tf.placeholder(dtype or model.dtype, [None, model.schema.width], "rows")
        ops = model.output_graph(tf.cast(rows, model.dtype), True, weights)
        inputs, outputs = {"rows": rows}, {name: getattr(ops, name) for name in model.outputs}
        if "error" in outputs and model.calibration.threshold is not None:
            outputs["outlier"] = ops.error > model.calibration.threshold
        if "decoded" in outputs:  # a copy of the decoder, which starts from codes of the caller's
            inputs["given_codes"] = tf.placeholder(tf.float32, [None, model.n_codes], "given_codes")
            [outputs["decoded"]] = tf.import_graph_def(
                graph.as_graph_def(), {ops.codes.name: inputs["given_codes"]}, [ops.decoded.name]
            )
        return Frozen(graph, inputs, outputs)
