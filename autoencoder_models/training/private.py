"""Every use of a name that TensorFlow keeps private. If a release of it moves one, the mend is here."""

import copy
from collections.abc import Callable

import numpy as np
import tensorflow.compat.v1 as tf
from tensorflow.core.protobuf.config_pb2 import CallableOptions

Call = Callable[..., list[np.ndarray]]
ADAM_SETTINGS = {"learning_rate": "_lr", "beta1": "_beta1", "beta2": "_beta2", "epsilon": "_epsilon"}
CALLERS_THREAD = -1


def make_call(session: tf.Session, fed: list[tf.Tensor], wanted: list[tf.Tensor], inline: bool) -> Call:
    """`session.run` without its bookkeeping, which adds a sixth to a step of the tutorial."""
    options = CallableOptions(feed=[each.name for each in fed], fetch=[each.name for each in wanted])
    if inline:
        options.run_options.inter_op_thread_pool = CALLERS_THREAD
    return session._make_callable_from_options(options)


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
