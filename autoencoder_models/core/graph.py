"""The graph that a model's equations go into: its weights, its placeholders and its training steps."""

import secrets
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf

from ..support import checks
from . import hardware
from .noise import Noise, Pool, step_key
from .runner import Runner

Transfer = Callable[[tf.Tensor], tf.Tensor]
Equations = tuple[tf.Tensor, tf.Tensor, tf.Tensor]  # hidden, reconstruction, cost
Training = tuple[tf.Tensor, tf.Tensor]  # batches, cost
MOST_WEIGHTS = 2**28  # 4 GB, with their gradients and Adam's state
POOL_BATCHES = 3  # the size of a pool of noise


class ModelGraph(ABC):
    """A model makes its weights in `self.graph`, calls `build`, and states its `equations`."""

    def __init__(self, n_input: int, n_hidden: int, scale: Any, seed: int | None, precision: str) -> None:
        self.n_input = checks.whole("n_input", n_input)
        self.n_hidden = checks.whole("n_hidden", n_hidden)
        self.seed = secrets.randbits(62) if seed is None else checks.whole("seed", seed, least=0)
        self.precision = checks.one_of("precision", precision, ["float32", "bfloat16"])
        self.training_scale = scale
        self._training_type = hardware.product_type(precision)
        self._product_type = tf.float32
        self._matrices = 0
        self.graph = tf.Graph()
        with self.graph.as_default():
            self.x = tf.placeholder(tf.float32, [None, self.n_input], "x")
            self.scale = tf.placeholder_with_default(tf.zeros(np.shape(scale)), np.shape(scale), "scale")
            self.keep_prob = tf.placeholder_with_default(1.0, [], "keep_prob")
            self.step = tf.Variable(0, dtype=tf.int64, trainable=False, use_resource=True, name="step")

    @abstractmethod
    def equations(self, x: tf.Tensor, noise: Noise | None) -> Equations:
        """Code, reconstruction and cost of a batch. The cost is a sum over rows. Only training has noise."""

    @abstractmethod
    def default_optimizer(self) -> tf.train.Optimizer:
        """A fresh optimizer, for a model that was given none."""

    def noise_levels(self) -> dict[tf.Tensor, Any]:
        """What training feeds to turn the noise on; nothing if there is none."""
        return {self.scale: self.training_scale} if np.any(self.training_scale) else {}

    def xavier(self, fan_in: int, fan_out: int) -> tf.Tensor:
        """Uniform in ±√(6 / (fan_in + fan_out))."""
        self._matrices += 1
        limit = np.sqrt(6 / (fan_in + fan_out))
        key = tf.constant([self.seed, -self._matrices], tf.int64)
        return tf.random.stateless_uniform([fan_in, fan_out], key, -limit, limit)

    @staticmethod
    def variables(**starts: tf.Tensor) -> dict[str, tf.Variable]:
        return {name: tf.Variable(start, name=name, use_resource=True) for name, start in starts.items()}

    def product(self, x: tf.Tensor, w: tf.Tensor, transpose: bool = False) -> tf.Tensor:
        """x · w, or x · wᵀ, in the model's precision while it trains."""
        x, w = (tf.cast(tf.convert_to_tensor(factor), self._product_type) for factor in (x, w))
        return tf.cast(tf.matmul(x, w, transpose_b=transpose), tf.float32)

    def affine(self, x: tf.Tensor, w: tf.Tensor, b: tf.Tensor, transpose: bool = False) -> tf.Tensor:
        """x · w + b"""
        return tf.nn.bias_add(self.product(x, w, transpose), b)

    def build(self, weights: dict[str, tf.Variable], optimizer: tf.train.Optimizer | None = None) -> None:
        """Make the post's tensors for use with `sess.run`, and their twins without any noise op."""
        optimizer = self.default_optimizer() if optimizer is None else optimizer
        if not isinstance(optimizer, tf.train.Optimizer):
            raise TypeError(
                "optimizer must be a tf.compat.v1.train optimizer, such as tf.train.AdamOptimizer(0.001); "
                f"a Keras optimizer cannot train a TensorFlow 1 graph. Got {optimizer!r}"
            )
        rate = getattr(optimizer, "_lr", getattr(optimizer, "_learning_rate", None))
        if isinstance(rate, int | float | np.number):
            checks.positive("the optimizer's learning rate", rate)
        self.weights, self.update_rule = weights, optimizer
        self.n_weights = sum(weight.shape.num_elements() for weight in weights.values())
        if self.n_weights > MOST_WEIGHTS:
            raise ValueError(
                f"these sizes make {self.n_weights:,} weights, past the limit of {MOST_WEIGHTS:,}"
            )
        self.widest = max(max(weight.shape) for weight in weights.values())
        self._runner = Runner(self.graph, self.n_weights)
        fresh_key = tf.random_uniform([2], 0, 2**62, tf.int64, seed=self.seed)
        self.hidden, self.reconstruction, self.cost = self.equations(self.x, Noise(fresh_key))
        self.optimizer = optimizer.minimize(self.cost, self.step)
        self.clean_hidden, self.clean_reconstruction, self.clean_cost = self.equations(self.x, None)

    def training_steps(self, n_lanes: int, noisy: bool, many: bool) -> Training:
        """A placeholder for batches, and their summed cost, with a step taken on each in turn."""
        with self.graph.as_default():
            self._product_type = self._training_type
            try:
                batches = tf.placeholder(tf.float32, [None, None, self.n_input])
                if not many:
                    return batches, self._take_step(batches[0], n_lanes, noisy, None)
                pool = Pool(step_key(self.seed, self.step), POOL_BATCHES * tf.shape(batches)[1])

                def body(index: tf.Tensor, total: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
                    with tf.control_dependencies([index]):  # read the weights only after the last update
                        cost = self._take_step(batches[index], n_lanes, noisy, pool)
                    with tf.control_dependencies([cost]):
                        return index + 1, total + tf.cast(cost, tf.float64)

                with tf.control_dependencies([pool.key]):
                    start = (tf.constant(0), tf.constant(0, tf.float64))
                n_steps = tf.shape(batches)[0]
                return batches, tf.while_loop(lambda i, _: i < n_steps, body, start, parallel_iterations=1)[1]
            finally:
                self._product_type = tf.float32

    def _take_step(self, x: tf.Tensor, n_lanes: int, noisy: bool, pool: Pool | None) -> tf.Tensor:
        """The cost of x, given out once the weights have been updated."""
        key, n_rows = step_key(self.seed, self.step), tf.shape(x)[0]
        # A cost is a sum over rows, so each core can take its own rows forward and back: its lane.
        lanes = tf.split(x, [(n_rows + lane) // n_lanes for lane in range(n_lanes)])
        noises = [Noise(key, lane, pool) if noisy else None for lane in range(n_lanes)]
        costs = [self.equations(*lane)[2] for lane in zip(lanes, noises, strict=True)]
        weights = list(self.weights.values())
        by_lane = [tf.gradients(cost, weights) for cost in costs]
        # Updates wait for every lane, and then run side by side. An early one would leave a core idle later.
        with tf.control_dependencies([gradient for lane in by_lane for gradient in lane]):
            gradients = [tf.add_n(parts) for parts in zip(*by_lane, strict=True)]
        update = self.update_rule.apply_gradients(zip(gradients, weights, strict=True), self.step)
        with tf.control_dependencies([update]):
            return tf.identity(tf.add_n(costs))
