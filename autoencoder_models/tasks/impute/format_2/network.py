"""An autoencoder that is shown some cells of a row, and must predict the others."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import tensorflow.compat.v1 as tf

from ....runtime.row_outputs import RowOutputs
from ....support import checks
from ....training import batches, columns
from ....training.activations import silu
from ....training.dense import DenseNetwork
from ....training.layers import uniform, variables
from ....training.muon import MuonOptimizer
from ....training.network import Equations, Weights
from ....training.noise import LEVEL, Noise
from ....training.optimizers import Schedule

MASKED_SHARES = (0.05, 0.4)  # each training row has a share of its cells masked, from this range
MIN_VARIANCE = 0.01  # of a column's errors, when weighing it
CATEGORY_WEIGHT = 0.5


class ImputingAutoencoder(DenseNetwork):
    """Several small residual networks, its members, which train side by side and whose answers are averaged.

    n_input: the columns of a row, which holds standardised numbers and then categories.
    category_sizes: how many labels each of the last columns has.
    edges: for each column of numbers, where its range is cut into pieces. A ramp over each is an input too.
    n_hidden, n_blocks, n_members: the size of the layers, how many pairs of them, and how many networks.
    """

    batch_order = staticmethod(batches.shuffled)
    takes_missing = has_missing = True
    has_noise = True
    schedule: Schedule
    cost_sums_over_rows = False  # each column is weighed by its error in the whole batch

    def __init__(
        self,
        n_input: int,
        category_sizes: Sequence[int],
        edges: Sequence[Sequence[float]],
        n_hidden: int,
        n_blocks: int,
        n_members: int,
        *,
        learning_rate: float = 0.01,
        warmup_steps: int = 0,
        decay_steps: int = 0,
        seed: int | None = None,
        precision: str = "float32",
    ) -> None:
        super().__init__(n_input, n_hidden, seed, precision)
        self.layout = columns.ColumnLayout(n_input, category_sizes)
        self.edges = [list(own) for own in edges]
        self.n_blocks = checks.whole("n_blocks", n_blocks)
        self.n_members = checks.whole("n_members", n_members)
        self._pieces = [(column, *piece) for column, own in enumerate(self.edges) for piece in pairwise(own)]

        with self.building():
            self.weights = self.initialize_weights()
            self.x = tf.placeholder(tf.float32, [None, self.n_input], name="x")
            self.schedule = Schedule(learning_rate, warmup_steps, decay_steps)
            inner = [self.weights[f"w{layer}"] for layer in range(1, 2 * self.n_blocks + 2)]
            self.update_rule = MuonOptimizer(self.schedule, inner)

    def initialize_weights(self) -> dict[str, tf.Variable]:
        """Each weight has a first axis for the members. The last matrix is zero, so it starts at the mean."""
        n_features = self.layout.width + len(self._pieces) + self.n_input
        sizes = [n_features, *[self.n_hidden] * (2 * self.n_blocks + 1)]
        starts = {}
        for layer, (fan_in, fan_out) in enumerate(pairwise(sizes), start=1):
            starts[f"w{layer}"] = uniform([self.n_members, fan_in, fan_out], fan_in**-0.5, self.next_key())
            starts[f"b{layer}"] = tf.zeros([self.n_members, 1, fan_out])
        starts["w_out"] = tf.zeros([self.n_members, self.n_hidden, self.layout.width])
        starts["b_out"] = tf.zeros([self.n_members, 1, self.layout.width])
        return variables(starts)

    def _features(self, one_hot: tf.Tensor, shown: tf.Tensor) -> tf.Tensor:
        """The shown cells, a flag for each cell that is not shown, and the shown numbers' ramps."""
        features = [one_hot * self.layout.expand(shown), 1 - shown]
        if self._pieces:
            column, low, high = np.array(self._pieces).T
            pick = np.eye(self.n_input, dtype=np.float32)[:, column.astype(int)]
            numbers, _ = self.layout.split(one_hot)
            numbers = tf.matmul(numbers, pick[: self.layout.n_numbers])
            # Each ramp rises from −1 to 1 across its piece, and is flat outside.
            ramps = (numbers - (low + high) / 2) * (2 / (high - low))
            features.append(tf.clip_by_value(ramps, -1.0, 1.0) * tf.matmul(shown, pick))
        return tf.concat(features, axis=1)

    def _forward(self, features: tf.Tensor, weights: Weights) -> tuple[tf.Tensor, tf.Tensor]:
        """The last hidden layer, and the numbers and logits. Members' rows are one below the other."""

        def dense(x: tf.Tensor, layer: int | str) -> tf.Tensor:
            return tf.matmul(x, weights[f"w{layer}"]) + weights[f"b{layer}"]

        def rms_norm(x: tf.Tensor) -> tf.Tensor:
            return x * tf.rsqrt(tf.reduce_mean(tf.square(x), axis=2, keepdims=True) + 1e-6)

        hidden = dense(tf.reshape(features, [self.n_members, -1, features.shape[1]]), 1)
        for block in range(1, self.n_blocks + 1):
            inner = silu(dense(rms_norm(hidden), 2 * block))
            hidden += dense(inner, 2 * block + 1)
        out = dense(rms_norm(hidden), "_out")
        return hidden, tf.reshape(out, [-1, self.layout.width])

    def _for_each_member(self, rows: tf.Tensor) -> tf.Tensor:
        return tf.tile(rows, [self.n_members, 1])

    def _ensemble_mean(self, out: tf.Tensor) -> tf.Tensor:
        by_member = tf.reshape(self.layout.softmax(out), [self.n_members, -1, self.layout.width])
        return tf.reduce_mean(by_member, axis=0)

    def predict(self, one_hot: tf.Tensor, known: tf.Tensor, weights: Weights) -> tf.Tensor:
        """The members' mean prediction for each cell. It means something for the missing ones alone."""
        _, out = self._forward(self._for_each_member(self._features(one_hot, known)), weights)
        return self._ensemble_mean(out)

    def equations(self, x: tf.Tensor, weights: Weights, noise: Noise | None) -> Equations:
        """In training each member has other cells of each row masked, and the cost counts those alone."""
        one_hot = self._for_each_member(self.layout.one_hot(x))
        known = self._for_each_member(columns.known(x))
        masked = tf.zeros_like(known)
        if noise:
            lowest, highest = MASKED_SHARES
            share = lowest + (highest - lowest) * noise.uniform(known[:, :1], LEVEL)
            masked = known * tf.cast(noise.uniform(known) < share, tf.float32)
        hidden, out = self._forward(self._features(one_hot, known - masked), weights)
        return hidden[0], self._ensemble_mean(out), self._cost(out, one_hot, masked) / self.n_members

    def _cost(self, out: tf.Tensor, target: tf.Tensor, masked: tf.Tensor) -> tf.Tensor:
        half_squares, cross_entropies = self.layout.split(self.layout.costs(out, target) * masked)
        squares = 2 * half_squares
        # Over a column's usual error, a tenth less counts the same in an easy column as in a hard one.
        masked_numbers, _ = self.layout.split(masked)
        variance = (tf.reduce_sum(squares, axis=0) + 1) / (tf.reduce_sum(masked_numbers, axis=0) + 1)
        column_weights = tf.stop_gradient(tf.rsqrt(variance + MIN_VARIANCE))
        # The pseudo-Huber loss: like the square for small errors, and twice the distance for large ones.
        losses = 2 * (tf.sqrt(squares + 1) - 1)
        number_cost = tf.reduce_sum(tf.reduce_sum(losses, axis=0) * column_weights)
        return number_cost + CATEGORY_WEIGHT * tf.reduce_sum(cross_entropies)

    @property
    def widest(self) -> int:
        """The members' largest layers together."""
        return self.n_members * max(*self.weights["w1"].shape)

    def arguments(self) -> dict[str, object]:
        """What a model file needs to make this model again."""
        same_name = ["n_input", "edges", "n_hidden", "n_blocks", "n_members"]
        own = {name: getattr(self, name) for name in same_name}
        return {**own, "category_sizes": self.layout.sizes, **self.schedule.arguments()}


class PointOutputs(RowOutputs):
    """The rows, filled."""

    names = ("filled",)
    network: ImputingAutoencoder

    def predict_cells(self, one_hot: tf.Tensor, known: tf.Tensor) -> tf.Tensor:
        """The ensemble's mean."""
        return self.network.predict(one_hot, known, self.weights)
