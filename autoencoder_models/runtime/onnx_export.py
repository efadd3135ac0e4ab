"""A fitted model as one .onnx file, converted from its TensorFlow graph."""

import logging
from dataclasses import asdict

import numpy as np
import onnx
import tensorflow.compat.v1 as tf
import tf2onnx
from onnx import helper

from ..io.model_file import FORMAT_VERSION, to_json
from ..schema.rows import RowSchema
from ..support.files import PathLike, replacing
from ..support.records import Json, from_json_dict
from . import onnx_file
from .frozen import Frozen, freeze
from .predictor import Calibration
from .tensorflow_backend import TensorFlowBackend

OPSET = 17


def export_onnx(model: TensorFlowBackend, path: PathLike) -> list[str]:
    """Write it whole or not at all, and return its outputs' names."""
    exported = freeze(model)
    converted = _convert(exported)
    if "given_codes" in exported.inputs:
        _make_optional(converted.graph, "given_codes", np.zeros((1, model.sizes.n_codes), np.float32))
    for name, default in model.outputs_class.defaults.items():
        _make_optional(converted.graph, name, np.array(default, np.float64))
    metadata = {key: to_json(value) for key, value in _metadata(model).items()}
    helper.set_model_props(converted, metadata | {onnx_file.DIGEST_KEY: "0" * onnx_file.DIGEST_LETTERS})
    with replacing(path) as draft:
        draft.write_bytes(onnx_file.add_digest(converted.SerializeToString()))
    return list(exported.outputs)


def _convert(exported: Frozen) -> onnx.ModelProto:
    with exported.graph.as_default():
        outputs = {name: tf.identity(output, f"{name}_output") for name, output in exported.outputs.items()}
    inputs = exported.inputs | exported.settings
    graph_def = exported.graph.as_graph_def()
    for node in graph_def.node:
        if node.name in exported.settings:  # ONNX has a form of its own for a default
            node.op = "Placeholder"
            node.ClearField("input")
    logging.getLogger("tf2onnx").setLevel(logging.ERROR)
    converted, _ = tf2onnx.convert.from_graph_def(
        graph_def,
        name="autoencoder",
        input_names=[tensor.name for tensor in inputs.values()],
        output_names=[tensor.name for tensor in outputs.values()],
        tensors_to_rename={tensor.name: name for name, tensor in (inputs | outputs).items()},
        opset=OPSET,
    )
    return converted


def _make_optional(graph: onnx.GraphProto, name: str, stand_in: np.ndarray) -> None:
    """ONNX Runtime wants every input for any output, unless the input says that it may be left out."""
    [given] = [each for each in graph.input if each.name == name]

    def branch(node: onnx.NodeProto) -> onnx.GraphProto:
        return helper.make_graph(
            [node], node.output[0], [], [helper.make_value_info(node.output[0], given.type)]
        )

    taken = branch(helper.make_node("OptionalGetElement", [name], [f"{name}_taken"]))
    absent = branch(
        helper.make_node("Constant", [], [f"{name}_absent"], value=onnx.numpy_helper.from_array(stand_in))
    )
    for node in graph.node:
        node.input[:] = [f"{name}_in_use" if each == name else each for each in node.input]
    graph.node.insert(0, helper.make_node("OptionalHasElement", [name], [f"has_{name}"]))
    graph.node.insert(
        1, helper.make_node("If", [f"has_{name}"], [f"{name}_in_use"], then_branch=taken, else_branch=absent)
    )
    given.type.CopyFrom(helper.make_optional_type_proto(given.type))


def _metadata(model: TensorFlowBackend) -> Json:
    """For our commands, a header; and for anyone, the columns, their labels and the threshold."""
    schema = model.schema
    calibration = from_json_dict(Calibration, asdict(model.calibration))  # a task's own part is in the graph
    header = {
        "format_version": FORMAT_VERSION,
        "schema": schema.to_header(),
        "calibration": asdict(calibration),
    }
    metadata: Json = {onnx_file.HEADER_KEY: header | asdict(model.sizes)}
    if isinstance(schema, RowSchema):
        metadata["missing"] = schema.missing_numbers
        metadata |= {"columns": schema.names, "categories": schema.labels, "threshold": calibration.threshold}
    return metadata
