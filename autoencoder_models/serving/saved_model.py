"""A fitted model as a TensorFlow SavedModel."""

import tensorflow.compat.v1 as tf

from ..fitted.network import FittedNetwork
from ..support.files import PathLike, replacing


def export_saved_model(model: FittedNetwork, folder: PathLike) -> list[str]:
    """Write it, and return its signatures' names. They take and give float32 in the user's units."""
    values = model.network.weight_values()
    with tf.Graph().as_default(), tf.Session() as session, replacing(folder, folder=True) as draft:
        weights = {name: tf.constant(value) for name, value in values.items()}
        rows = tf.placeholder(tf.float32, [None, model.schema.width], "rows")
        graph = model.output_graph(tf.cast(rows, model.dtype), False, weights)

        def signature(given: dict[str, tf.Tensor], **results: tf.Tensor) -> object:
            results = {name: tf.cast(result, tf.float32) for name, result in results.items()}
            return tf.saved_model.predict_signature_def(given, results)

        signatures = {
            "encode": signature({"rows": rows}, codes=graph.codes),
            "decode": signature({"codes": graph.codes}, rows=graph.decoded),
            "reconstruct": signature({"rows": rows}, rows=graph.reconstruction),
        }
        builder = tf.saved_model.Builder(str(draft))
        builder.add_meta_graph_and_variables(session, [tf.saved_model.SERVING], signatures)
        try:
            builder.save()
        except tf.errors.OpError as error:  # such as a full disk
            raise OSError(error.message) from error
    return list(signatures)
