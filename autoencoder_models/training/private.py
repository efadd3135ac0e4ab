"""Every use of a name that TensorFlow keeps private. If a release of it moves one, the mend is here."""

import copy
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import tensorflow.compat.v1 as tf
from tensorflow.core.protobuf.config_pb2 import CallableOptions

ADAM_SETTINGS = {"learning_rate": "_lr", "beta1": "_beta1", "beta2": "_beta2", "epsilon": "_epsilon"}
CALLERS_THREAD = -1
FED_TYPES = (tf.float32, tf.float64, tf.bool)
FED_VALUES = (np.ndarray, float, bool)


def can_call(wanted: Sequence[object], feed: Mapping[object, object]) -> bool:
    """Whether a `Call` can stand in for `sess.run`: tensors and ops, from arrays that are not fetched."""
    fetches_nodes = all(isinstance(node, tf.Tensor | tf.Operation) for node in wanted)
    feeds_arrays = all(
        isinstance(tensor, tf.Tensor) and tensor.dtype in FED_TYPES and isinstance(value, FED_VALUES)
        for tensor, value in feed.items()
    )
    return bool(wanted) and fetches_nodes and feeds_arrays and set(map(id, wanted)).isdisjoint(map(id, feed))


class Call:
    """One `sess.run`, prepared to be made again and again."""

    def __init__(
        self,
        session: tf.Session,
        wanted: Sequence[tf.Tensor | tf.Operation],
        fed: Sequence[tf.Tensor],
        in_this_thread: bool,
    ) -> None:
        # The nodes are held, so that their ids stay theirs. One of another graph is an error here.
        self._nodes = [session.graph.as_graph_element(node) for node in [*wanted, *fed]]
        self._has_value = [isinstance(node, tf.Tensor) for node in wanted]
        self._shapes = [tensor.shape for tensor in fed]
        self._checked_shapes: list[tuple[int, ...]] = []
        options = CallableOptions(
            feed=[tensor.name for tensor in fed],
            fetch=[node.name for node in wanted if isinstance(node, tf.Tensor)],
            target=[node.name for node in wanted if isinstance(node, tf.Operation)],
        )
        if in_this_thread:
            options.run_options.inter_op_thread_pool = CALLERS_THREAD
        self._call = session._make_callable_from_options(options)

    def takes(self, values: Sequence[np.ndarray]) -> bool:
        """Whether the values have the fed tensors' shapes."""
        shapes = [value.shape for value in values]
        if shapes != self._checked_shapes:
            if not all(map(tf.TensorShape.is_compatible_with, self._shapes, shapes)):
                return False
            self._checked_shapes = shapes
        return True

    def __call__(self, values: Sequence[np.ndarray]) -> list[np.ndarray | None]:
        """Each tensor's value, and None for each op."""
        results = iter(self._call(*values))
        return [next(results) if has_value else None for has_value in self._has_value]


def create_slots(optimizer: tf.train.Optimizer, weights: list[tf.Variable]) -> None:
    """Make the variables in which the optimizer keeps its state."""
    optimizer._create_slots(weights)


def _rate_attribute(optimizer: tf.train.Optimizer) -> str:
    return "_lr" if hasattr(optimizer, "_lr") else "_learning_rate"


def learning_rate(optimizer: tf.train.Optimizer) -> object:
    """The rate as it was given: a number, a function or a tensor."""
    return getattr(optimizer, _rate_attribute(optimizer), None)


def with_learning_rate(optimizer: tf.train.Optimizer, rate: Callable[[], tf.Tensor]) -> tf.train.Optimizer:
    """A copy of the optimizer that has this rate."""
    changed = copy.copy(optimizer)
    setattr(changed, _rate_attribute(optimizer), rate)
    return changed


def adam_settings(adam: tf.train.AdamOptimizer) -> dict[str, object]:
    """Its constructor's arguments."""
    return {name: getattr(adam, attribute) for name, attribute in ADAM_SETTINGS.items()}


def adam_powers(adam: tf.train.AdamOptimizer, graph: tf.Graph) -> tuple[tf.Variable, tf.Variable]:
    """The variables that hold β₁ᵗ and β₂ᵗ."""
    with graph.as_default():
        return adam._get_beta_accumulators()


class AdamExceptSome(tf.train.AdamOptimizer):
    """Leaves some of the weights to a subclass."""

    def __init__(self, rate: Callable[[], tf.Tensor], exceptions: list[tf.Variable], beta2: float) -> None:
        super().__init__(rate, beta2=beta2)
        self._exceptions = {weight.name for weight in exceptions}

    def update_exception(self, gradient: tf.Tensor, weight: tf.Variable, rate: tf.Tensor) -> tf.Operation:
        """The op that takes a step on one of them."""
        raise NotImplementedError

    def _resource_apply_dense(self, gradient: tf.Tensor, weight: tf.Variable) -> tf.Operation:
        if weight.name in self._exceptions:
            return self.update_exception(gradient, weight, self._lr_t)
        return super()._resource_apply_dense(gradient, weight)
