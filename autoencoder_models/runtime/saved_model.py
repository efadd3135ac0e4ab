"""A fitted model as a TensorFlow SavedModel."""

import tensorflow.compat.v1 as tf

from ..support.files import PathLike, replacing
from ..tasks.denoise.outputs import PhotoNetwork
from .frozen import frozen
from .tensorflow_backend import FittedNetwork

SCORES = ["error", "outlier", "worst_column", "expected"]
SIGNATURES = {  # each one's input and outputs, as the names that it has for the graph's
    "encode": ({"rows": "rows"}, {"codes": "codes"}),
    "decode": ({"codes": "given_codes"}, {"rows": "decoded"}),
    "reconstruct": ({"rows": "rows"}, {"rows": "reconstruction"}),
    "impute": ({"rows": "rows"}, {"rows": "filled"}),
    "score": ({"rows": "rows"}, dict(zip(SCORES, SCORES, strict=True))),
    "denoise": ({"pictures": "pictures"}, {"pictures": "cleaned"}),
}


def export_saved_model(model: FittedNetwork | PhotoNetwork, folder: PathLike) -> list[str]:
    """Write it, and return its signatures' names. Their numbers are float32, in the user's units."""
    exported = frozen(model, tf.float32)
    with exported.graph.as_default(), tf.Session() as session, replacing(folder, folder=True) as draft:
        tensors = exported.inputs | {
            name: tf.cast(output, tf.float32) if output.dtype.is_floating else output
            for name, output in exported.outputs.items()
        }
        everything = {name: name for name in exported.outputs if name != "decoded"}
        first_input = next(iter(exported.inputs))
        signatures = {}
        for name, sides in {
            **SIGNATURES,
            "serving_default": ({first_input: first_input}, everything),
        }.items():
            given, wanted = (
                {key: tensors[own] for key, own in side.items() if own in tensors} for side in sides
            )
            if wanted:
                signatures[name] = tf.saved_model.predict_signature_def(given, wanted)
        builder = tf.saved_model.Builder(str(draft))
        builder.add_meta_graph_and_variables(session, [tf.saved_model.SERVING], signatures)
        try:
            builder.save()
        except tf.errors.OpError as error:  # such as a full disk
            raise OSError(error.message) from error
    return list(signatures)
