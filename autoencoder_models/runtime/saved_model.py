"""A fitted model as a TensorFlow SavedModel."""

import numpy as np
import tensorflow.compat.v1 as tf

from ..support.files import PathLike, replacing
from .frozen import Tensors, freeze
from .suspects import OUTPUTS as CELLS
from .tensorflow_backend import TensorFlowBackend

MAX_STEP = 1e-3  # of a column's spread, between two neighbouring numbers of the type
SCORES = ["error", "outlier", "worst_column", "expected"]
SIGNATURES = {  # each one's input and outputs, as the names that it has for the graph's
    "encode": ({"rows": "rows"}, {"codes": "codes"}),
    "decode": ({"codes": "given_codes"}, {"rows": "decoded"}),
    "reconstruct": ({"rows": "rows"}, {"rows": "reconstruction"}),
    "impute": ({"rows": "rows"}, {"rows": "filled"}),
    "interval": ({"rows": "rows"}, {"low": "low", "high": "high"}),
    "audit": ({"rows": "rows"}, dict(zip(CELLS, CELLS, strict=True))),
    "score": ({"rows": "rows"}, dict(zip(SCORES, SCORES, strict=True))),
    "denoise": ({"pictures": "pictures"}, {"pictures": "cleaned"}),
}


def export_saved_model(model: TensorFlowBackend, folder: PathLike) -> list[str]:
    """Write it, and return its signatures' names. Their numbers are in the user's units."""
    dtype = tf.float64 if _needs_float64(model) else tf.float32
    exported = freeze(model, dtype)
    with exported.graph.as_default(), tf.Session() as session, replacing(folder, folder=True) as draft:
        outputs = {
            name: tf.cast(output, dtype) if output.dtype.is_floating and name != "codes" else output
            for name, output in exported.outputs.items()
        }
        signatures = {}
        for name, (given, wanted) in SIGNATURES.items():
            if results := _pick(outputs, wanted):
                signatures[name] = tf.saved_model.predict_signature_def(
                    _pick(exported.inputs, given), results
                )
        outputs.pop("decoded", None)
        exported.inputs.pop("given_codes", None)
        signatures["serving_default"] = tf.saved_model.predict_signature_def(exported.inputs, outputs)

        builder = tf.saved_model.Builder(str(draft))
        builder.add_meta_graph_and_variables(session, [tf.saved_model.SERVING], signatures)
        try:
            builder.save()
        except tf.errors.OpError as error:  # such as a full disk
            raise OSError(error.message) from error
    return list(signatures)


def _needs_float64(model: TensorFlowBackend) -> bool:
    """As for a time in seconds since 1970, whose float32 has steps of two minutes."""
    scaler = model.network.scaler
    if scaler is None or model.schema.is_images:
        return False
    return bool(np.any(np.spacing(np.abs(scaler.offset, dtype=np.float32)) > MAX_STEP * scaler.scale))


def _pick(tensors: Tensors, names: dict[str, str]) -> Tensors:
    return {key: tensors[name] for key, name in names.items() if name in tensors}
