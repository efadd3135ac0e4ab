"""The fast loop: a network's equations and optimizer, stated again inside a `tf.while_loop`."""

from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf

from ..support import checks
from .batches import Batches
from .network import Network
from .noise import Noise, Pool, step_key
from .precision import mark_for_bfloat16
from .run import TrainingRun

OnEpoch = Callable[[int, float], object]
POOL_BATCHES = 3  # the size of a pool of noise


class Trainer:
    """Trains the network that it is given, many steps to a `sess.run`."""

    def __init__(self, network: Network) -> None:
        self.network = network

    def fit(self, batches: Batches, epochs: int, on_epoch: OnEpoch | None = None) -> list[float]:
        """Return each epoch's cost. `on_epoch(epoch, cost)` may return True to stop the run."""
        network = self.network
        first_step = network.steps_taken
        costs = []
        for epoch in range(checks.whole("epochs", epochs)):
            rng = np.random.default_rng([network.seed, first_step + epoch * batches.n_steps])
            total = sum(self.train_on(stack) for stack in batches.epoch(rng))
            costs.append(network.epoch_cost(total, batches))
            answer = on_epoch(epoch, costs[-1]) if on_epoch else None
            # Only a truth value stops the run: `file.write`, for one, returns a count.
            if isinstance(answer, bool | np.bool_) and answer:
                break
        return costs

    def follow(
        self, run: TrainingRun, data: Any, on_epoch: Callable[[], object], max_epochs: int | None = None
    ) -> None:
        """Train for the run's remaining epochs, or for `max_epochs` of them, and record their costs in it."""
        if run.epochs_left > 0:
            self.follow_batches(run, self.network.batches(data, run.batch_size), on_epoch, max_epochs)

    def follow_batches(
        self,
        run: TrainingRun,
        batches: Batches,
        on_epoch: Callable[[], object],
        max_epochs: int | None = None,
    ) -> None:
        """`follow`, for batches that the caller makes."""
        if run.epochs_left <= 0:
            return
        network = self.network
        run.batch_size = batches.batch_size
        if network.schedule and network.schedule.decay_steps:  # the rate falls until the run ends
            network.decay_until(network.steps_taken + run.epochs_left * batches.n_steps)

        def record(_: int, cost: float) -> object:
            run.costs.append(cost / batches.n_terms)
            return on_epoch()

        self.fit(batches, min(max_epochs or run.epochs_left, run.epochs_left), record)

    def train_on(self, stack: np.ndarray) -> float:
        """Take a step on each batch of a stack, and return the sum of their costs."""
        network = self.network
        n_shards = network.shards(stack.shape[1]) if network.cost_sums_over_rows else 1
        build = self._build_loop if len(stack) > 1 else self._build_single_step
        name = (build.__name__, n_shards, network.has_noise)
        placeholder, total = network.build_once(name, lambda: build(n_shards))
        return network.check_cost(network.sess.run(total, {placeholder: stack, **network.noise_levels()}))

    def _build_single_step(self, n_shards: int) -> tuple[tf.Tensor, tf.Tensor]:
        stack = tf.placeholder(tf.float32, [1, *self.network.batch_shape])
        return stack, self._build_step(stack[0], n_shards, pool=None)

    def _build_loop(self, n_shards: int) -> tuple[tf.Tensor, tf.Tensor]:
        """A placeholder for a stack of batches, and their summed cost."""
        network = self.network
        stack = tf.placeholder(tf.float32, [None, *network.batch_shape])
        n_steps, batch_size = tf.unstack(tf.shape(stack))[:2]
        pool = Pool(step_key(network.seed, network.step), POOL_BATCHES * network.n_members * batch_size)

        def unfinished(index: tf.Tensor, total: tf.Tensor) -> tf.Tensor:
            return index < n_steps

        def step(index: tf.Tensor, total: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            with tf.control_dependencies([index]):  # read the weights only after the last update
                cost = self._build_step(stack[index], n_shards, pool)
            with tf.control_dependencies([cost]):
                return index + 1, total + tf.cast(cost, tf.float64)

        with tf.control_dependencies([pool.key]):
            start = (tf.constant(0), tf.constant(0, tf.float64))
        _, total = tf.while_loop(unfinished, step, start, parallel_iterations=1)
        return stack, total

    def _build_step(self, x: tf.Tensor, n_shards: int, pool: Pool | None) -> tf.Tensor:
        """The cost of x, given out once the weights have been updated."""
        network = self.network
        key = step_key(network.seed, network.step)
        weights = mark_for_bfloat16(network.weights) if network.uses_bfloat16 else network.weights
        variables = list(network.weights.values())

        # A cost is a sum over rows, so each core can take its own shard of them forward and back.
        sizes = [(tf.shape(x)[0] + shard) // n_shards for shard in range(n_shards)]
        costs, shard_gradients = [], []
        for shard, rows in enumerate(tf.split(x, sizes) if n_shards > 1 else [x]):
            noise = Noise(key, shard, pool) if network.has_noise else None
            _, _, cost = network.equations(rows, weights, noise)
            costs.append(cost)
            shard_gradients.append(tf.gradients(cost, variables))

        # Updates wait for every shard, and then run side by side. An early one would leave a core idle later.
        with tf.control_dependencies([gradient for own in shard_gradients for gradient in own]):
            gradients = [tf.add_n(parts) for parts in zip(*shard_gradients, strict=True)]
        update = network.update_rule.apply_gradients(zip(gradients, variables, strict=True), network.step)
        with tf.control_dependencies([update]):
            return tf.identity(tf.add_n(costs))
