"""The activations that a model file can name."""

from collections.abc import Callable

import tensorflow as tf2
import tensorflow.compat.v1 as tf

Transfer = Callable[[tf.Tensor], tf.Tensor]


def silu(z: tf.Tensor) -> tf.Tensor:
    """z · sigmoid(z). `tf.nn.silu` registers a global gradient at each use, which keeps its graph alive."""
    return z * tf.sigmoid(z)


# The first of each is the one in use. TensorFlow 2's are other objects, for the same function.
SPELLINGS: dict[str, list[Transfer]] = {
    "softplus": [tf.nn.softplus, tf2.nn.softplus],
    "sigmoid": [tf.nn.sigmoid, tf2.nn.sigmoid],
    "tanh": [tf.nn.tanh, tf2.nn.tanh],
    "relu": [tf.nn.relu, tf2.nn.relu],
    "elu": [tf.nn.elu, tf2.nn.elu],
    "silu": [silu, tf.nn.silu, tf2.nn.silu],
    "identity": [tf.identity, tf2.identity],
}


def name_of(function: Transfer) -> str | None:
    """The function's name in a model file, if it has one."""
    return next((name for name, spellings in SPELLINGS.items() if function in spellings), None)


def named(name: str) -> Transfer:
    """The function of this name."""
    return SPELLINGS[name][0]


def check_activation(function: Transfer) -> Transfer:
    """The function to build a graph with, for one that the caller gave."""
    if not callable(function):
        raise TypeError(f"transfer_function must be a function, such as tf.nn.softplus, not {function!r}")
    return silu if name_of(function) == "silu" else function
