"""A model's session, and a quick way to run it."""

import os
import threading
from collections.abc import Mapping

import numpy as np
import tensorflow.compat.v1 as tf
from numpy.typing import ArrayLike

from . import hardware, private

FEW_PRODUCTS = 2_000_000  # multiplications that take less time than waking another thread

Feed = Mapping[tf.Tensor, ArrayLike]


class Runner:
    """Opens the session on first use, so that a model file is checked before memory is spent on it."""

    _first_process: int | None = None  # where TensorFlow started its threads

    def __init__(self, graph: tf.Graph, n_weights: int) -> None:
        self._graph = graph
        self._n_weights = n_weights
        self._session: tf.Session | None = None
        self._starts: dict[tf.Tensor, np.ndarray] = {}
        self._calls: dict[tuple[int, ...], private.Call] = {}
        self._closed = False
        self.lock = threading.RLock()

    @property
    def session(self) -> tf.Session:
        """The open session."""
        self._refuse_after_fork()
        with self.lock:
            if self._closed:
                raise RuntimeError("this model is closed")
            if self._session is None:
                Runner._first_process = os.getpid()
                session = tf.Session(graph=self._graph, config=hardware.session_config(self._n_weights))
                variables = self._graph.get_collection(tf.GraphKeys.GLOBAL_VARIABLES)
                session.run([variable.initializer for variable in variables], self._starts)
                self._session, self._starts = session, {}
            return self._session

    def run(self, wanted: list[tf.Tensor], feed: Feed, n_rows: int | None = None) -> list[np.ndarray]:
        """`session.run` for feeds of the right shapes. A pass over few `n_rows` stays in this thread."""
        self._refuse_after_fork()
        inline = n_rows is not None and n_rows * self._n_weights < FEW_PRODUCTS
        key = (inline, *map(id, wanted), *map(id, feed))
        with self.lock:
            if key not in self._calls:
                self._calls[key] = private.make_call(self.session, list(feed), wanted, inline)
            call = self._calls[key]
        return call(*(np.asarray(value, tensor.dtype.as_numpy_dtype) for tensor, value in feed.items()))

    def assign(self, values: list[tuple[tf.Variable, ArrayLike]]) -> None:
        """Set variables by feeding their initializers, which adds nothing to the graph."""
        # Copies: a variable adopts a fed array's memory, and training would then write to it.
        feed = {variable.initializer.inputs[1]: np.array(value) for variable, value in values}
        with self.lock:
            if self._session is None and not self._closed:
                self._starts |= feed
            else:
                self.session.run([variable.initializer for variable, _ in values], feed)

    def close(self) -> None:
        """Free the session for good."""
        with self.lock:
            self._calls.clear()
            if self._session is not None:
                self._session.close()
            self._session, self._closed = None, True

    @classmethod
    def _refuse_after_fork(cls) -> None:
        # A fork copies TensorFlow's thread pools without their threads, so a run would wait for ever.
        if cls._first_process not in (None, os.getpid()):
            raise RuntimeError(
                "TensorFlow cannot run in a process that was forked after it had run: "
                'start workers with multiprocessing.get_context("spawn")'
            )
