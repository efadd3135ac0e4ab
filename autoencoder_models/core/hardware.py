"""How the work is laid on the processor. docs/performance.md has the reasons and the figures."""

import os
import warnings
from pathlib import Path

import tensorflow.compat.v1 as tf

from ..support.rows import cores

LARGE_MODEL = 750_000  # weights: from here on, one product is long enough to share among threads
LANE_ROWS = 16  # a lane needs this many rows,
LANE_WORK = 1_000_000  # and this many rows × weights, to pay for waking its thread
MOST_LANES = 4  # each lane adds a whole set of gradients to sum


def lanes(n_rows: int, n_weights: int) -> int:
    """Into how many parts, one to a core, a small model's batch is split."""
    if n_weights >= LARGE_MODEL:
        return 1
    return max(1, min(cores(), MOST_LANES, n_rows // LANE_ROWS, n_rows * n_weights // LANE_WORK))


def session_config(n_weights: int) -> tf.ConfigProto:
    # Without this, our first session would fix the threads of all the user's later TensorFlow code.
    os.environ.setdefault("TF_OVERRIDE_GLOBAL_THREADPOOL", "1")
    config = tf.ConfigProto(
        intra_op_parallelism_threads=cores() if n_weights >= LARGE_MODEL else 1,
        inter_op_parallelism_threads=cores(),
        use_per_session_threads=True,
        allow_soft_placement=True,
    )
    config.gpu_options.allow_growth = True
    return config


def has_bfloat16() -> bool:
    """Whether TensorFlow has bfloat16 instructions to use. On a processor, it does so through oneDNN."""
    cpuinfo = Path("/proc/cpuinfo")
    flags = cpuinfo.read_text().split() if cpuinfo.exists() else []
    onednn = os.environ.get("TF_ENABLE_ONEDNN_OPTS", "1").lower() not in ("0", "false")
    return onednn and ("avx512_bf16" in flags or "amx_bf16" in flags)


def product_type(precision: str) -> tf.DType:
    if precision == "bfloat16" and not has_bfloat16():
        warnings.warn(
            "found no bfloat16 instructions to use on this processor: training in float32, which is faster",
            RuntimeWarning,
            stacklevel=2,
        )
        return tf.float32
    return tf.as_dtype(precision)
