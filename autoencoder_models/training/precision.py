"""Matrix products in bfloat16, while the equations go on saying `tf.matmul`."""

import os
import warnings
from pathlib import Path

import tensorflow.compat.v1 as tf


class Bfloat16Weight(tf.experimental.ExtensionType):
    """A float32 weight that `tf.matmul` multiplies in bfloat16. To any other op it is a plain tensor."""

    values: tf.Tensor

    def __tf_tensor__(self, dtype: tf.DType | None = None, name: str | None = None) -> tf.Tensor:
        return self.values


@tf.experimental.dispatch_for_api(tf.matmul, {"b": Bfloat16Weight})
def _bfloat16_product(*arguments: tf.Tensor, **options: bool) -> tf.Tensor:
    x, matrix, *others = arguments
    product = tf.matmul(tf.cast(x, tf.bfloat16), tf.cast(matrix.values, tf.bfloat16), *others, **options)
    return tf.cast(product, tf.float32)


def mark_for_bfloat16(weights: dict[str, tf.Variable]) -> dict[str, tf.Tensor]:
    """The weights, with each matrix marked for bfloat16."""
    return {
        name: Bfloat16Weight(tf.convert_to_tensor(weight)) if weight.shape.rank == 2 else weight
        for name, weight in weights.items()
    }


def has_bfloat16() -> bool:
    """Whether TensorFlow has bfloat16 instructions to use. On a processor, it does so through oneDNN."""
    cpuinfo = Path("/proc/cpuinfo")
    flags = cpuinfo.read_text().split() if cpuinfo.exists() else []
    onednn = os.environ.get("TF_ENABLE_ONEDNN_OPTS", "1").lower() not in ("0", "false")
    return onednn and ("avx512_bf16" in flags or "amx_bf16" in flags)


def uses_bfloat16(precision: str) -> bool:
    """Whether it was asked for and can be had."""
    if precision == "bfloat16" and not has_bfloat16():
        warnings.warn(
            "found no bfloat16 instructions to use on this processor: training in float32, which is faster",
            RuntimeWarning,
            stacklevel=2,
        )
        return False
    return precision == "bfloat16"
