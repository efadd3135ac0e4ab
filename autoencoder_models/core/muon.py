"""Muon (Jordan and others, 2024): momentum whose every direction gets a step of the same size."""

import math

import tensorflow.compat.v1 as tf

from . import private

MOMENTUM = 0.9
ROUNDS = 3
QUINTIC = (3.4445, -4.7750, 2.0315)  # applied to singular values again and again, it takes all to about 1
ADAMS_STEP = 0.2  # the usual size of Adam's step, over its rate


def orthogonalised(matrix: tf.Tensor) -> tf.Tensor:
    """A tall matrix with its singular values brought to about 1, by Newton and Schulz's iteration."""
    a, b, c = QUINTIC
    x = matrix * tf.rsqrt(2 * tf.nn.l2_loss(matrix) + 1e-20)
    for _ in range(ROUNDS):
        gram = tf.matmul(x, x, transpose_a=True)
        x = a * x + tf.matmul(x, b * gram + c * tf.matmul(gram, gram))
    return x


class MuonOptimizer(private.AdamExceptKernels):
    """Muon for convolutions' kernels, and Adam for the other weights."""

    def update_kernel(self, gradient: tf.Tensor, kernel: tf.Variable, rate: tf.Tensor) -> tf.Operation:
        """Nesterov's momentum, which is kept in Adam's slot `m`, orthogonalised."""
        slot = self.get_slot(kernel, "m")
        momentum = MOMENTUM * slot + gradient
        matrix = tf.reshape(MOMENTUM * momentum + gradient, [-1, kernel.shape[-1]])
        size = rate * ADAMS_STEP * math.sqrt(max(matrix.shape))
        step = size * tf.reshape(orthogonalised(matrix), kernel.shape)
        return tf.group(slot.assign(momentum, read_value=False), kernel.assign_sub(step, read_value=False))
