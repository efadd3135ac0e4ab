"""How the work is laid on the processor. docs/performance.md has the reasons and the figures."""

import os

import tensorflow.compat.v1 as tf

from ..support.rows import cores

LARGE_MODEL = 1_500_000  # weights: from here on, one product is long enough to share among threads
MIN_SHARD_ROWS = 16  # a shard needs this many rows,
MIN_SHARD_PRODUCTS = 2_500_000  # and this many products, to pay for waking its thread
MAX_SHARDS = 4  # each shard adds a whole set of gradients to sum


def threads_across_ops() -> int:
    """How many ops may run side by side: as the user has told TensorFlow, or else one to a core."""
    in_code = tf.config.threading.get_inter_op_parallelism_threads()
    return _users_choice(in_code, "TF_NUM_INTEROP_THREADS") or cores()


def threads_within_op(n_weights: int) -> int:
    """How many threads may share one op: as the user has told TensorFlow, or else by the model's size."""
    in_code = tf.config.threading.get_intra_op_parallelism_threads()
    ours = cores() if n_weights >= LARGE_MODEL else 1
    return _users_choice(in_code, "TF_NUM_INTRAOP_THREADS") or ours


def _users_choice(in_code: int, variable: str) -> int:
    in_environment = os.environ.get(variable, "")
    return max(in_code, 0) or (int(in_environment) if in_environment.isdecimal() else 0)


def shards(n_rows: int, n_weights: int) -> int:
    """Into how many parts, one to a core, a small model's batch is split."""
    if n_weights >= LARGE_MODEL:
        return 1
    worthwhile = min(n_rows // MIN_SHARD_ROWS, n_rows * n_weights // MIN_SHARD_PRODUCTS)
    return max(1, min(worthwhile, threads_across_ops(), MAX_SHARDS))


def session_config(n_weights: int) -> tf.ConfigProto:
    """The settings of a model's session."""
    # Without this, our first session would fix the threads of all the user's later TensorFlow code.
    os.environ.setdefault("TF_OVERRIDE_GLOBAL_THREADPOOL", "1")
    config = tf.ConfigProto(
        intra_op_parallelism_threads=threads_within_op(n_weights),
        inter_op_parallelism_threads=threads_across_ops(),
        use_per_session_threads=True,
        allow_soft_placement=True,
    )
    config.gpu_options.allow_growth = True
    return config
