"""A model's session, and a quick way to run it."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf
from tensorflow.core.protobuf.config_pb2 import CallableOptions

from . import hardware

FEW_PRODUCTS = 2_000_000  # multiplications that take less time than waking another thread


class Runner:
    def __init__(self, graph: tf.Graph, n_weights: int) -> None:
        self._graph, self._n_weights = graph, n_weights
        self._session: tf.Session | None = None
        self._calls: dict[tuple[Any, ...], Callable[..., list[np.ndarray]]] = {}
        self._closed = False
        self._lock = threading.RLock()

    @property
    def session(self) -> tf.Session:
        """Opened on first use, so that a model file is checked before any memory is spent on it."""
        with self._lock:
            if self._closed:
                raise RuntimeError("this model is closed")
            if self._session is None:
                session = tf.Session(graph=self._graph, config=hardware.session_config(self._n_weights))
                session.run([variable.initializer for variable in self._graph.get_collection("variables")])
                self._session = session
            return self._session

    def run(self, wanted: tf.Tensor, feed: dict[tf.Tensor, Any], n_rows: int | None = None) -> np.ndarray:
        """`session.run` for float32 feeds of the right shapes. Its own bookkeeping adds a sixth to a step.

        A pass over a few rows, where `n_rows` says so, stays in the caller's thread.
        """
        inline = n_rows is not None and n_rows * self._n_weights < FEW_PRODUCTS
        key = (inline, id(wanted), *map(id, feed))
        with self._lock:
            if key not in self._calls:
                options = CallableOptions(feed=[tensor.name for tensor in feed], fetch=[wanted.name])
                options.run_options.inter_op_thread_pool = -1 if inline else 0
                self._calls[key] = self.session._make_callable_from_options(options)
            call = self._calls[key]
        return call(*(np.asarray(value, np.float32) for value in feed.values()))[0]

    def close(self) -> None:
        with self._lock:
            self._calls.clear()
            if self._session is not None:
                self._session.close()
            self._session, self._closed = None, True
