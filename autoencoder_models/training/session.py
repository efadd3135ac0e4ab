"""A `tf.Session` with our thread settings, whose `run` skips the bookkeeping of a call that it has seen."""

import functools
import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf
from numpy.typing import ArrayLike

from ..support.quiet import muted_stderr
from . import hardware, private

FEW_PRODUCTS = 2_000_000  # multiplications that take less time than waking another thread

Feed = Mapping[tf.Tensor, ArrayLike]


class Session(tf.Session):
    """`run` gives what `tf.Session.run` gives, 0.1 ms sooner: a tenth of a step, or most of a row's pass."""

    _first_process: int | None = None  # where TensorFlow started its threads

    def __init__(self, graph: tf.Graph, n_weights: int) -> None:
        super().__init__(graph=graph, config=hardware.session_config(n_weights))
        Session._first_process = os.getpid()
        self._n_weights = n_weights
        self._calls: dict[tuple[int, ...], private.Call] = {}

    def run(
        self,
        fetches: Any,
        feed_dict: Feed | None = None,
        options: tf.RunOptions | None = None,
        run_metadata: tf.RunMetadata | None = None,
    ) -> Any:
        """Compute `fetches`. Anything unusual, and any mistake, is left to `tf.Session.run`."""
        refuse_after_fork()
        is_sequence = type(fetches) in (list, tuple)
        wanted = fetches if is_sequence else [fetches]
        is_plain = options is None and run_metadata is None
        if not (is_plain and feed_dict and private.can_call(wanted, feed_dict)):
            return super().run(fetches, feed_dict, options, run_metadata)

        values = [np.asarray(value, tensor.dtype.as_numpy_dtype) for tensor, value in feed_dict.items()]
        n_rows = max(value.size // value.shape[-1] if value.size > 1 else 1 for value in values)
        in_this_thread = n_rows * self._n_weights < FEW_PRODUCTS
        key = (in_this_thread, len(wanted), *map(id, wanted), *map(id, feed_dict))
        if key not in self._calls:
            self._calls[key] = private.Call(self, wanted, list(feed_dict), in_this_thread)
        if not self._calls[key].takes(values):
            return super().run(fetches, feed_dict)
        results = self._calls[key](values)
        return type(fetches)(results) if is_sequence else results[0]

    def close(self) -> None:
        """Free the session for good."""
        self._calls.clear()
        super().close()


@functools.cache
def start_tensorflow() -> None:
    """A process's first run logs what hardware it lacks."""
    with muted_stderr(), Session(tf.Graph(), n_weights=0) as session:
        session.run(tf.no_op())


def refuse_after_fork() -> None:
    """A fork copies TensorFlow's thread pools without their threads, so a run would wait for ever."""
    if Session._first_process not in (None, os.getpid()):
        raise RuntimeError(
            "TensorFlow cannot run in a process that was forked after it had run: "
            'start workers with multiprocessing.get_context("spawn")'
        )
