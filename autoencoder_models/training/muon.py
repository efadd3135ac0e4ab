"""Muon (Jordan and others, 2024): momentum whose every direction gets a step of the same size."""

import math
from collections.abc import Callable

import tensorflow.compat.v1 as tf

from . import private

MOMENTUM = 0.9
ADAM_BETA2 = 0.99
ROUNDS = 3
QUINTIC = (3.4445, -4.7750, 2.0315)  # applied to singular values again and again, it takes all to about 1
ADAMS_STEP = 0.2  # the usual size of Adam's step, over its rate


def orthogonalise(matrix: tf.Tensor) -> tf.Tensor:
    """A tall matrix, or a stack of them, with singular values near 1: Newton and Schulz's iteration."""
    a, b, c = QUINTIC
    x = matrix * tf.rsqrt(tf.reduce_sum(tf.square(matrix), axis=[-2, -1], keepdims=True) + 1e-20)
    for _ in range(ROUNDS):
        gram = tf.matmul(x, x, transpose_a=True)
        x = a * x + tf.matmul(x, b * gram + c * tf.matmul(gram, gram))
    return x


class MuonOptimizer(private.AdamExceptSome):
    """Muon for these matrices, stacks of them or convolutions' kernels, and Adam for the other weights."""

    def __init__(self, rate: Callable[[], tf.Tensor], matrices: list[tf.Variable]) -> None:
        super().__init__(rate, matrices, beta2=ADAM_BETA2)

    def update_exception(self, gradient: tf.Tensor, weight: tf.Variable, rate: tf.Tensor) -> tf.Operation:
        """Nesterov's momentum, which is kept in Adam's slot `m`, orthogonalise."""
        slot = self.get_slot(weight, "m")
        momentum = MOMENTUM * slot + gradient
        matrix = MOMENTUM * momentum + gradient
        if weight.shape.rank == 4:
            matrix = tf.reshape(matrix, [-1, weight.shape[-1]])
        size = rate * ADAMS_STEP * math.sqrt(max(matrix.shape))
        step = size * tf.reshape(orthogonalise(matrix), weight.shape)
        return tf.group(slot.assign(momentum, read_value=False), weight.assign_sub(step, read_value=False))
