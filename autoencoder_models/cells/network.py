"""The cell network: an autoencoder that is shown some cells of a row, and gives the others' distributions."""

from collections.abc import Sequence
from dataclasses import fields

import numpy as np
import tensorflow.compat.v1 as tf

from ..io.contents import Contents
from ..support import checks
from ..support.rows import Rows
from ..training import batches, columns
from ..training.activations import silu
from ..training.batches import RowBatches
from ..training.dense import DenseNetwork
from ..training.layers import uniform, variables
from ..training.muon import MuonOptimizer
from ..training.network import Equations, Weights
from ..training.noise import LEVEL, Noise
from ..training.optimizers import Schedule
from .distributions import SCALES, Distributions, Target, fold_of
from .features import Features
from .marginals import Marginals

MASKED_SHARES = (0.05, 0.35)  # most training rows have a share of their cells masked from this range,
RARELY = 20  # and one in about so many has far more


class CellAutoencoder(DenseNetwork):
    """Several small residual networks, its members, which train side by side.

    The rows fall into `n_folds` folds, and member m never learns from fold m. What it makes of those rows
    trains the calibration: for each column, how far the outputs are to be shrunk, and the scales widened.

    n_hidden, n_blocks: the size of the layers, and how many pairs of them follow the first.
    n_components, n_ramps: of each number's mixture, and among its features.
    """

    batch_order = staticmethod(batches.shuffled)
    takes_missing = has_missing = True
    has_noise = True
    schedule: Schedule

    def __init__(
        self,
        marginals: Marginals,
        category_sizes: Sequence[int],
        *,
        n_hidden: int,
        n_blocks: int,
        n_members: int,
        n_folds: int,
        n_components: int,
        n_ramps: int,
        learning_rate: float = 0.01,
        warmup_steps: int = 0,
        decay_steps: int = 0,
        seed: int | None = None,
        precision: str = "float32",
    ) -> None:
        super().__init__(len(marginals.low) + len(category_sizes), n_hidden, seed, precision)
        self.n_blocks = checks.whole("n_blocks", n_blocks)
        self.n_members = checks.whole("n_members", n_members)
        self.n_folds = checks.whole("n_folds", n_folds)
        self.marginals = marginals
        self.scaler = marginals.scaler(len(category_sizes))
        self.layout = columns.ColumnLayout(self.n_input, category_sizes)
        self.features = Features(marginals, self.layout, n_ramps)
        self.distributions = Distributions(marginals, self.layout, n_components)

        with self.building():
            self.weights = self.initialize_weights()
            self.x = tf.placeholder(tf.float32, [None, self.n_input], name="x")
            self.schedule = Schedule(learning_rate, warmup_steps, decay_steps)
            self.update_rule = MuonOptimizer(self.schedule, [self.weights["w1"], self.weights["w_blocks"]])

    def initialize_weights(self) -> dict[str, tf.Variable]:
        """The last layer is zero, so each cell starts with its column's own distribution."""
        n_members, n_hidden, n_layers = self.n_members, self.n_hidden, 2 * self.n_blocks
        n_in, n_out = self.features.width, self.distributions.width
        return variables(
            {
                "w1": uniform([n_members, n_in, n_hidden], n_in**-0.5, self.next_key()),
                "b1": tf.zeros([n_members, 1, n_hidden]),
                # The blocks' layers are one weight, which the optimizer updates in few ops.
                "w_blocks": uniform(
                    [n_layers * n_members, n_hidden, n_hidden], n_hidden**-0.5, self.next_key()
                ),
                "b_blocks": tf.zeros([n_layers * n_members, 1, n_hidden]),
                "w_out": tf.zeros([n_members, n_hidden, n_out]),
                "b_out": tf.zeros([n_members, 1, n_out]),
                "gain": tf.ones([len(self.distributions.sizes), self.n_input]),
                "widening": tf.zeros([1, self.n_input]),
            }
        )

    def scale(self, rows: tf.Tensor) -> tf.Tensor:
        """Rows in the user's units, as float32 in the network's. Missing values stay."""
        scaler = self.marginals.scaler(len(self.layout.sizes))
        scaled = (tf.cast(rows, tf.float64) - scaler.offset) / scaler.scale
        return tf.cast(scaled, tf.float32)

    def forward(self, features: tf.Tensor, weights: Weights) -> tuple[tf.Tensor, tf.Tensor]:
        """The last hidden layer and the outputs. All three have a first axis for the members."""

        def rms_norm(x: tf.Tensor) -> tf.Tensor:
            return x * tf.rsqrt(tf.reduce_mean(tf.square(x), axis=2, keepdims=True) + 1e-6)

        w = tf.split(weights["w_blocks"], 2 * self.n_blocks)
        b = tf.split(weights["b_blocks"], 2 * self.n_blocks)
        hidden = features @ weights["w1"] + weights["b1"]
        for first in range(0, 2 * self.n_blocks, 2):
            inner = silu(rms_norm(hidden) @ w[first] + b[first])
            hidden += inner @ w[first + 1] + b[first + 1]
        return hidden, rms_norm(hidden) @ weights["w_out"] + weights["b_out"]

    def calibrate(self, out: tf.Tensor, weights: Weights) -> tf.Tensor:
        """The outputs, with each column's gain, and with an offset on its components' scales."""
        part, column = self.distributions.part, self.distributions.column
        gain = tf.gather(tf.reshape(weights["gain"], [-1]), part * self.n_input + column)
        widening = tf.gather(tf.reshape(weights["widening"], [-1]), column)
        return out * gain + widening * (part == SCALES).astype(np.float32)

    def predict(self, rows: tf.Tensor, shown: tf.Tensor, weights: Weights) -> tf.Tensor:
        """Each member's calibrated outputs, from the shown cells. They are about the other cells."""
        features = self.features.of_shown(self.features.of_values(rows), shown)
        _, out = self.forward(tf.tile(features[tf.newaxis], [weights["w1"].shape[0], 1, 1]), weights)
        return self.calibrate(out, weights)

    def weights_of(self, member: tf.Tensor) -> Weights:
        """The weights of an ensemble that has this member alone."""
        own = {
            name: tf.gather(weight, member + np.arange(0, weight.shape[0], self.n_members, dtype=np.int32))
            for name, weight in self.weights.items()
            if weight.shape.rank == 3
        }
        return self.weights | own

    def equations(self, x: tf.Tensor, weights: Weights, noise: Noise | None) -> Equations:
        """The cost is minus the log likelihood of the masked cells. A batch has each row's fold beside it."""
        if noise is None:
            raise TypeError(
                "this network gives distributions, not codes or rows: use its estimator's methods"
            )
        rows, fold = x[:, :-1], x[:, -1:]
        known = self.for_each_member(columns.known(rows))
        masked = known * _draw_mask(known, noise)
        values = self.for_each_member(self.features.of_values(rows))
        features = self.features.of_shown(values, known - masked)
        hidden, out = self.forward(tf.reshape(features, [self.n_members, -1, self.features.width]), weights)

        # A member's own fold teaches the calibration, and the other folds teach the member.
        members = np.arange(self.n_members, dtype=np.float32).reshape(-1, 1, 1)
        held_out = tf.cast(tf.equal(fold, members), tf.float32)
        out = (1 - held_out) * out + held_out * self.calibrate(tf.stop_gradient(out), weights)

        target = Target(*map(self.for_each_member, self.distributions.target(rows)))
        log_chances = self.distributions.log_chances(tf.reshape(out, [-1, self.distributions.width]), target)
        return hidden, out, -tf.reduce_sum(log_chances * masked) / self.n_members

    def for_each_member(self, rows: tf.Tensor) -> tf.Tensor:
        """The rows once for each, one below the other."""
        return tf.concat([rows] * self.n_members, axis=0)

    @property
    def batch_shape(self) -> list[int | None]:
        """A row and its fold."""
        return [None, self.n_input + 1]

    def batches(self, data: Rows, batch_size: int) -> RowBatches:
        """A row's fold follows from its key, so it can be found again. But its repeats get random folds."""
        key = self.build_once("key", lambda: self.distributions.key(self.x))
        keys = self.for_rows(lambda rows: self.sess.run(key, {self.x: rows}), data)
        _, firsts = np.unique(keys, return_index=True)
        # If all were in one fold, a member would find a common row new.
        folds = np.random.default_rng(self.seed).integers(self.n_folds, size=len(keys))
        folds[firsts] = fold_of(keys[firsts], self.n_folds)
        with_folds = np.concatenate([data[:], folds[:, np.newaxis]], axis=1, dtype=np.float32)
        return RowBatches(with_folds, min(batch_size, len(data)), self.batch_order)

    @property
    def widest(self) -> int:
        """The members' largest layers together."""
        return self.n_members * self.widest_of_a_member

    @property
    def widest_of_a_member(self) -> int:
        """The size of its largest layer."""
        return max(self.features.width, self.distributions.width, self.n_hidden)

    def arguments(self) -> dict[str, object]:
        """What a model file needs to make this model again, beside the marginals' arrays."""
        same_name = ["n_hidden", "n_blocks", "n_members", "n_folds"]
        return {
            **{name: getattr(self, name) for name in same_name},
            **self.schedule.arguments(),
            "category_sizes": self.layout.sizes,
            "n_components": self.distributions.n_components,
            "n_ramps": self.features.n_ramps,
        }

    def contents(self) -> Contents:
        """All that a model file holds of the network."""
        contents = super().contents()
        contents.arrays |= {f"marginals/{name}": array for name, array in vars(self.marginals).items()}
        return contents

    @classmethod
    def stored_arguments(cls, contents: Contents) -> dict[str, object]:
        """With the marginals."""
        names = [f"marginals/{field.name}" for field in fields(Marginals)]
        arrays = [contents.array(name, contents.arrays[name].shape) for name in names]
        return super().stored_arguments(contents) | {"marginals": Marginals(*arrays)}


def _draw_mask(like: tf.Tensor, noise: Noise) -> tf.Tensor:
    lowest, usual = MASKED_SHARES
    level = noise.uniform(like[:, :1], LEVEL)
    share = lowest + (usual - lowest) * level + (1 - usual) * level**RARELY
    return tf.cast(noise.uniform(like) < share, tf.float32)
