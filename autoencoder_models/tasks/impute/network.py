"""The imputer's network: an autoencoder that is shown some cells of a row, and must tell the others."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import tensorflow.compat.v1 as tf

from ...support import checks
from ...training import batches
from ...training.activations import silu
from ...training.columns import CellModel, ColumnLayout, Rebuilt
from ...training.graph import Equations, Weights
from ...training.layers import Scheduled, variables
from ...training.muon import MuonOptimizer
from ...training.noise import LEVEL, Noise

HIDDEN_SHARES = (0.05, 0.4)  # each training row hides a share of its cells from this range
MIN_VARIANCE = 0.01  # of a column's errors, when weighing it
CATEGORY_WEIGHT = 0.5


class ImputingAutoencoder(CellModel, Scheduled):
    """Several small residual networks, its members, which train side by side and whose answers are averaged.

    n_input: the columns of a row, which holds standardised numbers and then categories.
    category_sizes: how many labels each of the last columns has.
    edges: for each column of numbers, where its range is cut into pieces. A ramp over each is an input too.
    n_hidden, n_blocks, n_members: the size of the layers, how many pairs of them, and how many networks.
    """

    epoch_batches = staticmethod(batches.shuffled)
    gaps = True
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
        self.cells = ColumnLayout(n_input, category_sizes)
        self.edges = [list(own) for own in edges]
        self.n_blocks = checks.whole("n_blocks", n_blocks)
        self.n_members = checks.whole("n_members", n_members)
        self.training_scale = 1.0
        self._pieces = [(column, *piece) for column, own in enumerate(self.edges) for piece in pairwise(own)]

        with self.building():
            self.scale = tf.placeholder_with_default(0.0, [], name="scale")  # only says that it trains
            self.weights = self.initialize_weights()
            self.x = tf.placeholder(tf.float32, [None, self.n_input], name="x")
            rate = self.schedule(learning_rate, warmup_steps, decay_steps)
            inner = [self.weights[f"w{layer}"] for layer in range(1, 2 * self.n_blocks + 2)]
            self.update_rule = MuonOptimizer(rate, inner)
            self.prepare_update_rule()

    def initialize_weights(self) -> dict[str, tf.Variable]:
        """Each weight has a first axis for the members. The last matrix is zero, so it starts at the mean."""
        n_features = self.cells.width + len(self._pieces) + self.n_input
        sizes = [n_features, *[self.n_hidden] * (2 * self.n_blocks + 1)]
        starts = {}
        for layer, (fan_in, fan_out) in enumerate(pairwise(sizes), start=1):
            shape, limit = [self.n_members, fan_in, fan_out], fan_in**-0.5
            starts[f"w{layer}"] = tf.random.stateless_uniform(shape, self.next_key(), -limit, limit)
            starts[f"b{layer}"] = tf.zeros([self.n_members, 1, fan_out])
        starts["w_out"] = tf.zeros([self.n_members, self.n_hidden, self.cells.width])
        starts["b_out"] = tf.zeros([self.n_members, 1, self.cells.width])
        return variables(starts)

    def _features(self, wide: tf.Tensor, shown: tf.Tensor) -> tf.Tensor:
        """The shown cells, their ramps, and a flag for each cell that is not shown."""
        features = [wide * self.cells.spread(shown), 1 - shown]
        if self._pieces:
            columns, low, high = np.array(self._pieces).T
            pick = np.eye(self.n_input, dtype=np.float32)[:, columns.astype(int)]
            numbers = tf.matmul(self.cells.split(wide)[0], pick[: self.cells.n_numbers])
            # Each ramp rises from −1 to 1 across its piece, and is flat outside.
            ramps = (numbers - (low + high) / 2) * (2 / (high - low))
            features.append(tf.clip_by_value(ramps, -1.0, 1.0) * tf.matmul(shown, pick))
        return tf.concat(features, axis=1)

    def _members(self, features: tf.Tensor, weights: Weights) -> Rebuilt:
        """The last hidden layer, and the numbers and logits. Members' rows are one below the other."""

        def dense(x: tf.Tensor, layer: int | str) -> tf.Tensor:
            return tf.matmul(x, weights[f"w{layer}"]) + weights[f"b{layer}"]

        def normalised(x: tf.Tensor) -> tf.Tensor:
            return x * tf.rsqrt(tf.reduce_mean(tf.square(x), axis=2, keepdims=True) + 1e-6)

        hidden = dense(tf.reshape(features, [self.n_members, -1, features.shape[1]]), 1)
        for block in range(1, self.n_blocks + 1):
            hidden += dense(silu(dense(normalised(hidden), 2 * block)), 2 * block + 1)
        out = dense(normalised(hidden), "_out")
        return hidden, tf.reshape(out, [-1, self.cells.width])

    def _for_each_member(self, rows: tf.Tensor) -> tf.Tensor:
        return tf.tile(rows, [self.n_members, 1])

    def _mean_answer(self, out: tf.Tensor) -> tf.Tensor:
        by_member = tf.reshape(self.cells.activated(out), [self.n_members, -1, self.cells.width])
        return tf.reduce_mean(by_member, axis=0)

    def restore(self, wide: tf.Tensor, known: tf.Tensor | None, weights: Weights) -> Rebuilt:
        """The members' mean answer for each cell. It means something for the gaps alone."""
        assert known is not None
        hidden, out = self._members(self._for_each_member(self._features(wide, known)), weights)
        return hidden[0], self._mean_answer(out)

    def equations(self, x: tf.Tensor, weights: Weights, noise: Noise | None) -> Equations:
        """In training each member hides other cells of each row, and the cost counts those alone."""
        wide, known = self._for_each_member(self.cells.wide(x)), self._for_each_member(self.cells.known(x))
        is_hidden = tf.zeros_like(known)
        if noise:
            least, most = HIDDEN_SHARES
            share = least + (most - least) * noise.uniform(known[:, :1], LEVEL)
            is_hidden = known * tf.cast(noise.uniform(known) < share, tf.float32)
        hidden, out = self._members(self._features(wide, known - is_hidden), weights)
        return hidden[0], self._mean_answer(out), self._cost(out, wide, is_hidden) / self.n_members

    def _cost(self, out: tf.Tensor, wide: tf.Tensor, is_hidden: tf.Tensor) -> tf.Tensor:
        numbers, categories = self.cells.split(self.cells.costs(out, wide) * is_hidden)
        squares = 2 * numbers
        # Over a column's usual error, a tenth less counts the same in an easy column as in a hard one.
        n_hidden = tf.reduce_sum(self.cells.split(is_hidden)[0], axis=0)
        variance = (tf.reduce_sum(squares, axis=0) + 1) / (n_hidden + 1) + MIN_VARIANCE
        # Like the square for small errors, but like twice the distance for large ones.
        robust = 2 * (tf.sqrt(squares + 1) - 1)
        weighed = tf.reduce_sum(robust, axis=0) * tf.stop_gradient(tf.rsqrt(variance))
        return tf.reduce_sum(weighed) + CATEGORY_WEIGHT * tf.reduce_sum(categories)

    @property
    def widest(self) -> int:
        """The members' largest layers together."""
        return self.n_members * max(*self.weights["w1"].shape)

    def arguments(self) -> dict[str, object]:
        """What a model file needs to make this model again."""
        same_name = ["n_input", "edges", "n_hidden", "n_blocks", "n_members"]
        own = {name: getattr(self, name) for name in same_name}
        return {**own, "category_sizes": self.cells.sizes, **self.schedule_arguments()}
