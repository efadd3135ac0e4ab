"""Numbered dense layers, for the networks that go beyond the posts."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import tensorflow.compat.v1 as tf

from .activations import Transfer
from .network import Weights


def uniform(shape: list[int], limit: float, key: tf.Tensor) -> tf.Tensor:
    """Start values from −limit to limit."""
    return tf.random.stateless_uniform(shape, key, -limit, limit)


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


@dataclass
class LayerStack:
    """n_in → sizes, whose last is a linear code, and back in mirror order to n_out.

    tied: the decoder uses the encoder's matrices, transposed.
    shortcut: a linear path leads into the code, and another out of it.
    """

    n_in: int
    sizes: list[int]
    n_out: int
    transfer: Transfer
    tied: bool = False
    shortcut: bool = False

    @property
    def depth(self) -> int:
        """Layers 1 … depth encode, and as many more decode."""
        return len(self.sizes)

    def initialize_weights(self, next_key: Callable[[], tf.Tensor]) -> dict[str, tf.Variable]:
        """Xavier matrices w1, w2, …, zero biases b1, b2, …, and the shortcut's matrices."""

        def xavier(fan_in: int, fan_out: int) -> tf.Tensor:
            return uniform([fan_in, fan_out], math.sqrt(6 / (fan_in + fan_out)), next_key())

        *hidden_sizes, n_code = self.sizes
        all_sizes = [self.n_in, *hidden_sizes, n_code, *reversed(hidden_sizes), self.n_out]
        starts = {}
        for layer, (fan_in, fan_out) in enumerate(pairwise(all_sizes), start=1):
            if layer <= self.depth or not self.tied:
                starts[f"w{layer}"] = xavier(fan_in, fan_out)
            starts[f"b{layer}"] = tf.zeros([fan_out])
        if self.shortcut:
            starts["shortcut_in"] = xavier(self.n_in, n_code)
        if self.shortcut and not self.tied:
            starts["shortcut_out"] = xavier(n_code, self.n_out)
        return variables(starts)

    def encode(self, x: tf.Tensor, weights: Weights) -> tf.Tensor:
        """Rows to codes."""
        code = dense(x, weights, 1)
        for layer in range(2, self.depth + 1):
            code = dense(self.transfer(code), weights, layer)
        if self.shortcut:
            code += tf.matmul(x, weights["shortcut_in"])
        return code

    def decode(self, code: tf.Tensor, weights: Weights) -> tf.Tensor:
        """Codes to rows, before any sigmoid."""
        first, last = self.depth + 1, 2 * self.depth
        out = code
        for layer in range(first, last + 1):
            mirror = last + 1 - layer
            matrix = weights[f"w{mirror}" if self.tied else f"w{layer}"]
            if layer > first:
                out = self.transfer(out)
            out = tf.nn.bias_add(tf.matmul(out, matrix, transpose_b=self.tied), weights[f"b{layer}"])
        if self.shortcut:
            matrix = weights["shortcut_in" if self.tied else "shortcut_out"]
            out += tf.matmul(code, matrix, transpose_b=self.tied)
        return out
