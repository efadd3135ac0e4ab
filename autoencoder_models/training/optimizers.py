"""A learning rate with a schedule, and the check of an optimizer that the caller brings."""

import functools
import math
from numbers import Real

import tensorflow.compat.v1 as tf

from ..support import checks
from . import private

MIN_RATE_SHARE = 0.01  # of the learning rate, which is left when its decay ends


class Schedule:
    """A rate that rises over `warmup_steps`, and falls in a line until `decay_steps`, or never if that is 0.

    Make it inside `building`, and give it to an optimizer in place of a number.
    """

    def __init__(self, learning_rate: float, warmup_steps: int, decay_steps: int) -> None:
        self.learning_rate = checks.positive("learning_rate", learning_rate)
        self.warmup_steps = checks.whole("warmup_steps", warmup_steps, least=0)
        self.decay_steps = checks.whole("decay_steps", decay_steps, least=0)
        self.decay_end = tf.Variable(float(decay_steps or math.inf), trainable=False, name="decay_end")

    def __call__(self) -> tf.Tensor:
        """The rate at the global step."""
        step = tf.cast(tf.train.get_global_step(), tf.float32)
        rise = tf.minimum((step + 1) / max(self.warmup_steps, 1), 1.0)
        fall = tf.maximum(1 - step / self.decay_end, MIN_RATE_SHARE)
        return self.learning_rate * rise * fall

    def arguments(self) -> dict[str, object]:
        """The constructor's arguments."""
        return {name: getattr(self, name) for name in ["learning_rate", "warmup_steps", "decay_steps"]}


def check_optimizer(optimizer: tf.train.Optimizer) -> tf.train.Optimizer:
    """The caller's optimizer, for use inside `building`. A decaying rate follows this graph's step."""
    if not isinstance(optimizer, tf.train.Optimizer):
        raise TypeError(
            "optimizer must be a tf.compat.v1.train optimizer, such as tf.train.AdamOptimizer(0.001); "
            f"a Keras optimizer cannot train a TensorFlow 1 graph. Got {optimizer!r}"
        )
    rate = private.learning_rate(optimizer)
    if isinstance(rate, Real):
        checks.positive("the optimizer's learning rate", rate)
    if tf.is_symbolic_tensor(rate):
        raise ValueError("the learning rate is a tensor of another graph: put `lambda:` in front of it")
    # In eager mode, tf.train's decays return their schedule bound to the step that they were given.
    if isinstance(rate, functools.partial) and len(rate.args) == 1 and tf.is_tensor(rate.args[0]):
        own_rate = functools.partial(rate.func, tf.train.get_global_step())
        return private.with_learning_rate(optimizer, own_rate)
    return optimizer
