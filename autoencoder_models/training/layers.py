"""Numbered dense layers, and a learning rate with a schedule, for the networks that go beyond the posts."""

import math
from collections.abc import Callable

import tensorflow.compat.v1 as tf

from ..support import checks
from .graph import Weights
from .network import Network

MIN_RATE = 0.01  # the share of the learning rate that is left when its decay ends


def dense(x: tf.Tensor, weights: Weights, layer: int | str) -> tf.Tensor:
    """x · w + b, with the weights that are named for this layer, such as w2 and b2."""
    return tf.nn.bias_add(tf.matmul(x, weights[f"w{layer}"]), weights[f"b{layer}"])


def output_and_cost(out: tf.Tensor, x: tf.Tensor, bounded: bool) -> tuple[tf.Tensor, tf.Tensor]:
    """The reconstruction from a last layer, and its cost: with a sigmoid if `bounded`, or else as it is."""
    if not bounded:
        return out, tf.nn.l2_loss(out - x)  # 0.5 · Σ (out − x)²
    # −Σ x · log(p) + (1 − x) · log(1 − p), with p = sigmoid(out), in a form that cannot overflow
    cost = tf.reduce_sum(tf.nn.softplus(out)) - tf.reduce_sum(tf.clip_by_value(x, 0.0, 1.0) * out)
    return tf.sigmoid(out), cost


def variables(starts: dict[str, tf.Tensor]) -> dict[str, tf.Variable]:
    """A variable for each named start value."""
    return {name: tf.Variable(start, name=name) for name, start in starts.items()}


class Scheduled(Network):
    """A network whose learning rate rises over `warmup_steps`, and falls in a line until `decay_steps`."""

    def schedule(self, learning_rate: float, warmup_steps: int, decay_steps: int) -> Callable[[], tf.Tensor]:
        """The rate, as a function for an optimizer. With `decay_steps` of 0 it never falls."""
        self.learning_rate = checks.positive("learning_rate", learning_rate)
        self.warmup_steps = checks.whole("warmup_steps", warmup_steps, least=0)
        self.decay_steps = checks.whole("decay_steps", decay_steps, least=0)
        self._decay_end = tf.Variable(float(decay_steps or math.inf), trainable=False, name="decay_end")

        def rate() -> tf.Tensor:
            step = tf.cast(self.step, tf.float32)
            rise = tf.minimum((step + 1) / max(self.warmup_steps, 1), 1.0)
            fall = tf.maximum(1 - step / self._decay_end, MIN_RATE)
            return self.learning_rate * rise * fall

        return rate

    def decay_until(self, step: int) -> None:
        """Move the end of the decay, to train for longer than was planned."""
        self.decay_steps = checks.whole("step", step)
        self.runner.assign([(self._decay_end, float(step))])

    def schedule_arguments(self) -> dict[str, object]:
        """The schedule, as arguments of the constructor."""
        return {name: getattr(self, name) for name in ["learning_rate", "warmup_steps", "decay_steps"]}
