"""The outputs of a table's detector: a score that both its networks give, and the cells that are wrong."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import tensorflow.compat.v1 as tf

from ...cells.answers import DEFAULT_LEVEL, Answers
from ...cells.subset import Subset
from ...runtime.predictor import Calibration
from ...runtime.suspects import default_min_surprise
from .outputs import DetectorOutputs
from .surprise import Surprise
from .table_network import AuditedAutoencoder

QUICK_PASSES = 4  # for every row, each with a quarter of the columns hidden
MAX_PASSES, MAX_PASS_VALUES = 32, 2**16  # for a row that is examined; fewer if they are very wide
MIN_QUICK_SURPRISE = 3.0  # a row without so much, in any cell, is not examined
ROUNDS = 3  # of hiding a row's worst cell, and judging the others again
FAR_REACH = 4.0  # a value so far out is never taken as a witness for another
USUAL_SURPRISE = 3.0  # this much of a cell's surprise, or of its reach, adds nothing to the row's error
MARGIN = 0.01  # of surprise, which rounding does not cross
MAX_EXPONENT = 50.0
LOWEST = -1e30


@dataclass
class AuditCalibration(Calibration):
    """A row's error is multiplied by exp(rarity_weight · its rarity)."""

    rarity_weight: float = 0.0
    usual_rarity: list[float] = field(default_factory=list)  # of a cell in each column, which counts as 0


class Audit(NamedTuple):
    """For each cell."""

    surprise: tf.Tensor
    expected: tf.Tensor
    low: tf.Tensor
    high: tf.Tensor


class AuditOutputs(DetectorOutputs):
    """A cell's exact surprise costs a pass for each column, so only doubtful rows get it."""

    names = (*DetectorOutputs.names, "surprise", "cell_expected", "cell_low", "cell_high")
    defaults = {"every_row": 0.0, "min_surprise": math.nan}  # the last stands for the table's default
    calibration_class = AuditCalibration
    calibration: AuditCalibration
    network: AuditedAutoencoder

    @cached_property
    def _cell_weights(self) -> dict[str, tf.Tensor]:
        return {name: tf.constant(value) for name, value in self.network.cells.weight_values().items()}

    def _surprise_of(self, rows: tf.Tensor) -> Surprise:
        return Surprise(self.network.cells, self._cell_weights, self.schema.measured_ranges, rows)

    @cached_property
    def _all(self) -> Surprise:
        return self._surprise_of(self.rows)

    @cached_property
    def _quick_log_chances(self) -> tf.Tensor:
        return self._all.quick_log_chances(QUICK_PASSES)

    @cached_property
    def one_hot(self) -> tf.Tensor:
        """The rows as the denoiser's layers get them."""
        one_hot = self.layout.one_hot(
            self.network.to_logs(tf.cast(self.limited, tf.float32)), has_missing=False
        )
        return one_hot if self.known is None else one_hot * self.layout.expand(self.known)

    def unscale(self, one_hot: tf.Tensor) -> tf.Tensor:
        """Their answer, as rows in the user's units."""
        return super().unscale(self.network.from_logs(one_hot))

    # The score

    @cached_property
    def denoising_errors(self) -> tf.Tensor:
        """The denoiser's. A rare label would always have a large one, which is scaled back."""
        errors = self.known_cell_errors()
        if not self.layout.sizes:
            return errors
        log_shares = np.log(self.network.cells.marginals.label_share)
        numbers, categories = self.layout.split(errors)
        _, is_label = self.layout.split(self.one_hot)
        label_weights = self.layout.sum_by_category(is_label / np.maximum(log_shares**2, 1))
        return tf.concat([numbers, categories * tf.cast(label_weights, tf.float64)], axis=1)

    @cached_property
    def denoising_error(self) -> tf.Tensor:
        """Their sum."""
        return tf.reduce_sum(self.denoising_errors, axis=1)

    @cached_property
    def surprise_errors(self) -> tf.Tensor:
        """For each cell, the squares of what is not usual in its surprise and its reach."""
        parts = [self._all.log_shares - self._quick_log_chances, self._all.reach]
        excess = [tf.cast(tf.nn.relu(part - USUAL_SURPRISE) * self._all.known, tf.float64) for part in parts]
        return tf.square(excess[0]) + tf.square(excess[1])

    @cached_property
    def cell_rarity(self) -> tf.Tensor:
        """Minus a number's log chance, half given its row and half not; or half of a label's surprise."""
        sign = np.where(np.arange(self.schema.width) < self.schema.n_numbers, 1, -1).astype(np.float32)
        return -(self._quick_log_chances + self._all.log_shares * sign) / 2

    @cached_property
    def rarity_factor(self) -> tf.Tensor:
        """What each row's errors are multiplied by."""
        usual = np.array(self.calibration.usual_rarity or 0, np.float32)
        rarity = tf.reduce_sum((self.cell_rarity - usual) * self._all.known, axis=1, keepdims=True)
        exponent = tf.clip_by_value(self.calibration.rarity_weight * rarity, -MAX_EXPONENT, MAX_EXPONENT)
        return tf.cast(tf.exp(exponent), tf.float64)

    @cached_property
    def column_errors(self) -> tf.Tensor:
        """Each cell's part of the row's error, or 0 if it is missing."""
        return (self.denoising_errors + self.surprise_errors) * self.rarity_factor

    # The cells that are wrong

    @cached_property
    def surprise(self) -> tf.Tensor:
        """Of each cell that reaches `min_surprise`; NaN for the others, in these four outputs."""
        return self._audit.surprise

    @cached_property
    def cell_expected(self) -> tf.Tensor:
        """Its likely value, by the cells of its row that are not suspect."""
        return self._audit.expected

    @cached_property
    def cell_low(self) -> tf.Tensor:
        """The lower end of its 90% interval."""
        return self._audit.low

    @cached_property
    def cell_high(self) -> tf.Tensor:
        """The upper end."""
        return self._audit.high

    @cached_property
    def _worst(self) -> tf.Tensor:
        return tf.argmax(tf.where_v2(tf.is_nan(self.surprise), np.float64(LOWEST), self.surprise), axis=1)

    def _of_worst(self, by_cell: tf.Tensor) -> tf.Tensor:
        starts = tf.range(tf.size(self._worst)) * self.schema.width
        return tf.gather(tf.reshape(by_cell, [-1]), starts + tf.cast(self._worst, tf.int32))

    @cached_property
    def worst_column(self) -> tf.Tensor:
        """The index of the row's most suspect cell, or −1 if it has none."""
        has_none = tf.cast(tf.is_nan(self._of_worst(self.surprise)), tf.int64)
        return self._worst - has_none * (self._worst + 1)

    @cached_property
    def expected(self) -> tf.Tensor:
        """That cell's likely value, or NaN."""
        return self._of_worst(self.cell_expected)

    @cached_property
    def _audit(self) -> Audit:
        quick = self._all.total(self._quick_log_chances) * self._all.known
        has_far_value = (
            tf.reduce_max(self._all.reach, axis=1) >= FAR_REACH
        )  # several may vouch for each other
        is_doubtful = has_far_value | (tf.reduce_max(quick, axis=1) > MIN_QUICK_SURPRISE)
        examined = Subset(is_doubtful | (self.settings["every_row"] > 0))
        rows = examined.take(self.rows)
        surprise, out = self._judge(rows)

        given = self.settings["min_surprise"]
        least = tf.where_v2(tf.is_nan(given), np.float64(default_min_surprise(self.schema.width)), given)
        surprise = tf.cast(surprise, tf.float64)
        is_listed = (surprise >= least) & ~tf.is_nan(rows)
        whole = self.schema.measured_ranges.whole
        answers = Answers(self.network.cells.distributions, out[tf.newaxis], is_listed, whole)
        results = [surprise, answers.likely(), *answers.interval(tf.constant(DEFAULT_LEVEL, tf.float64))]
        nan_if_unlisted = tf.gather(np.array([np.nan, 0]), tf.cast(is_listed, tf.int32))
        blank = tf.zeros_like(self.rows, tf.float64) + np.nan
        return Audit(*(examined.put(result + nan_if_unlisted, blank) for result in results))

    def _judge(self, rows: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Each cell's surprise, and the held-out member's outputs, once the suspects are hidden."""
        cells = self.network.cells
        n_passes = int(np.clip(MAX_PASS_VALUES // cells.widest_of_a_member, QUICK_PASSES, MAX_PASSES))
        least = default_min_surprise(self.schema.width)
        first = self._surprise_of(rows)
        shown = first.known * tf.cast(first.reach < FAR_REACH, tf.float32)
        out = first.outputs(shown, n_passes)
        surprise = first.total(first.log_chances(out))
        for _ in range(ROUNDS):
            among_shown = surprise * shown
            has_suspect = tf.reduce_max(among_shown, axis=1) >= least
            is_worst = tf.equal(tf.argmax(among_shown, axis=1)[:, tf.newaxis], np.arange(self.schema.width))
            shown *= 1 - tf.cast(is_worst & has_suspect[:, tf.newaxis], tf.float32)
            again = Subset(has_suspect)
            out = again.put(self._surprise_of(again.take(rows)).outputs(again.take(shown), n_passes), out)
            surprise = first.total(first.log_chances(out))
        # A cell that is still shown has been a witness for the others, so it cannot be a suspect.
        excess = tf.nn.relu(surprise - (least - MARGIN))
        return surprise - shown * excess, first.held_out(out)
