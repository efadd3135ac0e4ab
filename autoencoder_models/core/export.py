"""A model as a TensorFlow SavedModel, which runs without this package."""

from typing import TYPE_CHECKING

import tensorflow.compat.v1 as tf

from ..scaled import ScaledModel
from ..support.files import PathLike, replacing

if TYPE_CHECKING:
    from .model import Model


def export_saved_model(model: "Model", folder: PathLike) -> None:
    """Signatures `encode`, `decode` and `reconstruct` take and give float32 `rows` or `codes`, unscaled."""
    scaler, values = ScaledModel(model).scaler, model.sess.run(model.weights)
    with tf.Graph().as_default(), tf.Session() as session, replacing(folder, folder=True) as draft:
        # The model's own equations, on constants in place of its variables.
        weights = {name: tf.constant(value) for name, value in values.items()}
        offset, scale = tf.constant(scaler.offset, tf.float64), tf.constant(scaler.scale, tf.float64)

        rows = tf.placeholder(tf.float32, [None, model.n_input], "rows")
        scaled = tf.cast((tf.cast(rows, tf.float64) - offset) / scale, tf.float32)
        codes, out, _ = model.equations(
            tf.clip_by_value(scaled, 0.0, 1.0) if model.bounded else scaled, weights, None
        )
        rebuilt = tf.cast(tf.cast(out, tf.float64) * scale + offset, tf.float32)

        signatures = {
            "encode": tf.saved_model.predict_signature_def({"rows": rows}, {"codes": codes}),
            "decode": tf.saved_model.predict_signature_def({"codes": codes}, {"rows": rebuilt}),
            "reconstruct": tf.saved_model.predict_signature_def({"rows": rows}, {"rows": rebuilt}),
        }
        builder = tf.saved_model.Builder(str(draft))
        builder.add_meta_graph_and_variables(session, [tf.saved_model.SERVING], signatures)
        try:
            builder.save()
        except tf.errors.OpError as error:  # such as a full disk
            raise OSError(error.message) from error
