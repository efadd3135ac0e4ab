"""The graph that a network's equations go into, and the training steps that are made from them."""

import functools
import secrets
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from numbers import Real

import numpy as np
import tensorflow.compat.v1 as tf

from ..support import checks
from . import precision, private
from .noise import Noise, Pool, step_key
from .session import Feed, Runner

Weights = Mapping[str, tf.Tensor]
Equations = tuple[tf.Tensor, tf.Tensor, tf.Tensor]  # hidden, reconstruction, cost
Training = tuple[tf.Tensor, tf.Tensor]  # batches, cost

MAX_WEIGHTS = 2**28  # 4 GB, with their gradients and Adam's state
POOL_BATCHES = 3  # the size of a pool of noise
SEED_BITS = 62
FROM_EQUATIONS = "override the method `equations`, which returns hidden, reconstruction and cost"
SET_ONCE = {
    "hidden": FROM_EQUATIONS,
    "reconstruction": FROM_EQUATIONS,
    "cost": FROM_EQUATIONS,
    "optimizer": f"pass `optimizer` to the constructor; for another cost, {FROM_EQUATIONS}",
}


class NetworkGraph(ABC):
    """A network sets these attributes inside `with self.building()`, and states its `equations`."""

    n_members = 1  # how many networks side by side it is, each of which sees every row
    x: tf.Tensor
    scale: tf.Tensor  # a placeholder for the level of the noise
    training_scale: float | list[float]  # what training feeds to it
    weights: dict[str, tf.Variable]
    hidden: tf.Tensor
    reconstruction: tf.Tensor
    cost: tf.Tensor
    update_rule: tf.train.Optimizer
    optimizer: tf.Operation  # the post's name for the op that takes a step

    def __init__(self, seed: int | None, precision_name: str) -> None:
        self.seed = secrets.randbits(SEED_BITS) if seed is None else checks.whole("seed", seed, least=0)
        self.precision = checks.one_of("precision", precision_name, ["float32", "bfloat16"])
        self._uses_bfloat16 = precision.uses_bfloat16(precision_name)
        self._keys_drawn = 0
        self.graph = tf.Graph()

    def __setattr__(self, name: str, value: object) -> None:
        if name in SET_ONCE and name in vars(self):
            raise AttributeError(f"training would ignore a new `{name}`: {SET_ONCE[name]}")
        super().__setattr__(name, value)

    @abstractmethod
    def equations(self, x: tf.Tensor, weights: Weights, noise: Noise | None) -> Equations:
        """Code, reconstruction and cost of a batch. Only training has `noise`."""

    @contextmanager
    def building(self) -> Iterator[None]:
        """Ops made in here go to this network's own graph, where `self.step` is the global step."""
        with self.graph.as_default(), tf.variable_scope("", use_resource=True):
            self.step = tf.train.create_global_step()
            yield
        self.n_weights = sum(weight.shape.num_elements() for weight in self.weights.values())
        if self.n_weights > MAX_WEIGHTS:
            raise ValueError(
                f"these sizes make {self.n_weights:,} weights, past the limit of {MAX_WEIGHTS:,}"
            )
        self.runner = Runner(self.graph, self.n_weights)

    def next_key(self) -> tf.Tensor:
        """A new key for a random op, which follows from the seed."""
        self._keys_drawn += 1
        return tf.constant([self.seed, -self._keys_drawn], tf.int64)

    def fresh_noise(self) -> Noise:
        """Noise that differs at each `sess.run`."""
        return Noise(tf.random_uniform([2], 0, 2**SEED_BITS, tf.int64, seed=self.seed))

    def noise_levels(self) -> Feed:
        """What training feeds to turn the noise on; nothing if there is none."""
        return {self.scale: self.training_scale} if np.any(self.training_scale) else {}

    def adopted(self, optimizer: tf.train.Optimizer) -> tf.train.Optimizer:
        """The caller's optimizer, checked. If its rate has a schedule, that follows this network's step."""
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
        if isinstance(rate, functools.partial) and [*map(tf.is_tensor, rate.args)] == [True]:
            return private.with_learning_rate(optimizer, functools.partial(rate.func, self.step))
        return optimizer

    def prepare_update_rule(self) -> None:
        """Make the optimizer's variables, for a network that has no `minimize` op to make them."""
        private.create_slots(self.update_rule, list(self.weights.values()))

    @property
    def cost_sums_over_rows(self) -> bool:
        """Whether a batch may be split. A subclass may add a penalty, which each part would count again."""
        return str(type(self).equations.__module__).startswith("autoencoder_models.")

    def one_step(self, n_shards: int, noisy: bool) -> Training:
        """A placeholder for a stack of one batch, and its cost, with a step taken on it."""
        with self.graph.as_default():
            batches = tf.placeholder(self.x.dtype, [1, *self.x.shape])
            return batches, self._take_step(batches[0], n_shards, noisy, None)

    def many_steps(self, n_shards: int, noisy: bool) -> Training:
        """A placeholder for a stack of batches, and their summed cost, with a step taken on each in turn."""
        with self.graph.as_default():
            batches = tf.placeholder(self.x.dtype, [None, *self.x.shape])
            n_steps, n_rows = tf.unstack(tf.shape(batches))[:2]
            pool = Pool(step_key(self.seed, self.step), POOL_BATCHES * self.n_members * n_rows)

            def unfinished(index: tf.Tensor, total: tf.Tensor) -> tf.Tensor:
                return index < n_steps

            def step(index: tf.Tensor, total: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
                with tf.control_dependencies([index]):  # read the weights only after the last update
                    cost = self._take_step(batches[index], n_shards, noisy, pool)
                with tf.control_dependencies([cost]):
                    return index + 1, total + tf.cast(cost, tf.float64)

            with tf.control_dependencies([pool.key]):
                start = (tf.constant(0), tf.constant(0, tf.float64))
            _, total = tf.while_loop(unfinished, step, start, parallel_iterations=1)
            return batches, total

    def _take_step(self, x: tf.Tensor, n_shards: int, noisy: bool, pool: Pool | None) -> tf.Tensor:
        """The cost of x, given out once the weights have been updated."""
        key = step_key(self.seed, self.step)
        weights = precision.mark_for_bfloat16(self.weights) if self._uses_bfloat16 else self.weights
        variables = list(self.weights.values())

        # A cost is a sum over rows, so each core can take its own rows forward and back: its shard.
        n_rows = tf.shape(x)[0]
        shards = (
            tf.split(x, [(n_rows + shard) // n_shards for shard in range(n_shards)]) if n_shards > 1 else [x]
        )
        costs, gradients_by_lane = [], []
        for shard, rows in enumerate(shards):
            _, _, cost = self.equations(rows, weights, Noise(key, shard, pool) if noisy else None)
            costs.append(cost)
            gradients_by_lane.append(tf.gradients(cost, variables))

        # Updates wait for every shard, and then run side by side. An early one would leave a core idle later.
        with tf.control_dependencies([gradient for shard in gradients_by_lane for gradient in shard]):
            gradients = [tf.add_n(parts) for parts in zip(*gradients_by_lane, strict=True)]
        update = self.update_rule.apply_gradients(zip(gradients, variables, strict=True), self.step)
        with tf.control_dependencies([update]):
            return tf.identity(tf.add_n(costs))
