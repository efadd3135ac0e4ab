"""A fitted model's outputs as ops, in the user's units. Sessions and exports share them."""

from functools import cached_property

import numpy as np
import tensorflow.compat.v1 as tf

from ..preprocessing import Scaler
from ..schema.base import Schema
from ..schema.fixed_images import FixedImageSchema
from ..tasks.detect.network import MultiNoiseAutoencoder
from ..tasks.impute.network import ImputingAutoencoder
from ..training.columns import ColumnLayout, known
from ..training.dense import DenseNetwork
from ..training.network import Weights
from .predictor import Calibration

Rebuilt = tuple[tf.Tensor, tf.Tensor]
FAR = 1e12  # scaled values past this could overflow float32 on their way through the layers
MARGIN = 3.0  # how far out of range a limited input may lie, in scaled units
LARGEST_MOVE = 4.0  # deviations of the noise, which is next to never larger


class OutputGraph:
    """Each output is a property, whose ops are made in the default graph when it is first asked for."""

    def __init__(
        self,
        rows: tf.Tensor,
        gaps: bool,
        network: DenseNetwork,
        weights: Weights,
        scaler: Scaler,
        schema: Schema,
        calibration: Calibration,
    ) -> None:
        self.rows = rows
        self.network = network
        self.weights = weights
        self.scaler = scaler
        self.schema = schema
        self.calibration = calibration
        self.cells = ColumnLayout(schema.width, schema.category_sizes)
        self.known = known(rows) if gaps else None

    # The way in

    @cached_property
    def _scaled(self) -> tf.Tensor:
        scaled = (self.rows - self._constant(self.scaler.offset)) / self._constant(self.scaler.scale)
        return scaled if self.known is None else self._in_the_gaps(self._constant(0), scaled)

    @cached_property
    def _limited(self) -> tf.Tensor:
        """The scaled rows as the network gets them."""
        low, high = np.full(self.schema.width, -FAR), np.full(self.schema.width, FAR)
        numbers = slice(0, self.schema.n_numbers)
        if self.network.bounded:
            low[numbers], high[numbers] = 0, 1
        elif self.calibration.limits_inputs and (ranges := self.schema.ranges):
            low[numbers] = ((ranges.low - self.scaler.offset) / self.scaler.scale - MARGIN)[numbers]
            high[numbers] = ((ranges.high - self.scaler.offset) / self.scaler.scale + MARGIN)[numbers]
        return tf.minimum(tf.maximum(self._scaled, self._constant(low)), self._constant(high))

    @cached_property
    def _wide(self) -> tf.Tensor:
        wide = self.cells.one_hot(tf.cast(self._limited, tf.float32), has_missing=False)
        return wide if self.known is None else wide * self.cells.expand(self.known)

    def _restore(self, wide: tf.Tensor, known: tf.Tensor | None, level: float = 1.0) -> Rebuilt:
        if isinstance(self.network, MultiNoiseAutoencoder):
            code, out, _ = self.network.denoise(wide, known, tf.constant([[level]]), self.weights)
            return code, self.cells.softmax(out)
        if isinstance(self.network, ImputingAutoencoder):
            return None, self.network.predict(wide, known, self.weights)
        if known is not None:
            shown = self.cells.expand(known)
            n_rounds = 5 * tf.cast(tf.reduce_min(shown) < 1, tf.int32)

            def refill(done: tf.Tensor, rows: tf.Tensor) -> Rebuilt:
                return done + 1, shown * rows + (1 - shown) * self.network.autoencode(rows, self.weights)[1]

            _, wide = tf.while_loop(lambda done, _: done < n_rounds, refill, (0, wide))
        return self.network.autoencode(wide, self.weights)

    @cached_property
    def _restored(self) -> Rebuilt:
        return self._restore(self._wide, self.known)

    # The way out

    def _unscaled(self, wide: tf.Tensor) -> tf.Tensor:
        scaled = tf.cast(self.cells.from_one_hot(wide), self.rows.dtype)
        return scaled * self._constant(self.scaler.scale) + self._constant(self.scaler.offset)

    def _never_negative(self, rows: tf.Tensor) -> tf.Tensor:
        ranges = self.schema.ranges
        if ranges is None or self.network.bounded or not ranges.never_negative.any():
            return rows
        return tf.maximum(rows, self._constant(np.where(ranges.never_negative, 0, -np.inf)))

    def _in_the_gaps(self, values: tf.Tensor, elsewhere: tf.Tensor) -> tf.Tensor:
        # With any other condition, tf2onnx would turn the choice into products, which keep a NaN.
        return tf.where_v2(tf.is_nan(self.rows), values, elsewhere)

    def _constant(self, values: np.ndarray | float) -> tf.Tensor:
        values = np.asarray(values, np.float64)
        return tf.constant(values.flat[0] if (values == values.flat[0]).all() else values, self.rows.dtype)

    @cached_property
    def codes(self) -> tf.Tensor:
        """Each row's code."""
        return self._restored[0]

    @cached_property
    def decoded(self) -> tf.Tensor:
        """The rows that `codes` stand for."""
        return self._never_negative(self._unscaled(self._restored[1]))

    @cached_property
    def reconstruction(self) -> tf.Tensor:
        """The rows, rebuilt. A denoiser moves each value towards the network's answer, as it trusts it."""
        if self.calibration.trust is None:
            return self.decoded
        scale = self._constant(self.scaler.scale)
        answer = tf.cast(self.cells.from_one_hot(self._restored[1]), self.rows.dtype)
        move = self._constant(np.array(self.calibration.trust)) * (answer - self._limited)
        if self.network.bounded:
            moved = (self._limited + move) * scale + self._constant(self.scaler.offset)
        else:
            largest = self._constant(LARGEST_MOVE * np.asarray(self.network.training_scale))
            moved = self._never_negative(self.rows + scale * tf.minimum(tf.maximum(move, -largest), largest))
        return moved if self.known is None else self._in_the_gaps(self.decoded, moved)

    def _imputed(self, known: tf.Tensor) -> tf.Tensor:
        """A possible value for each cell, from the known ones: in its column's range, whole if that is."""
        wide = self._wide * self.cells.expand(known)
        if isinstance(self.network, MultiNoiseAutoencoder):
            values = self._unscaled(self._restore(wide, known, max(self.network.levels[0], 0.5))[1])
        else:
            values = self._unscaled(self._restore(wide, known)[1])
        if (ranges := self.schema.ranges) is None:
            return values
        values = tf.minimum(tf.maximum(values, self._constant(ranges.low)), self._constant(ranges.high))
        return tf.where_v2(ranges.whole, tf.round(values), values)

    @cached_property
    def filled(self) -> tf.Tensor:
        """The rows as they came, with a value in each gap."""
        if self.known is None:
            return tf.identity(self.rows)
        return self._in_the_gaps(self._imputed(self.known), self.rows)

    # Errors, in scaled units

    @cached_property
    def column_errors(self) -> tf.Tensor:
        """Each cell's squared error, or 0 for a gap. A value out of range counts in full."""
        beyond = tf.cast(self._scaled - self._limited, tf.float64)
        if isinstance(self.network, MultiNoiseAutoencoder):
            within = tf.cast(self.network.errors(self._wide, self.known, self.weights), tf.float64)
            errors = tf.square(tf.sqrt(tf.maximum(within, 0)) + tf.abs(beyond))
        elif self.cells.sizes:
            within = self.cells.sum_by_column(tf.square(self._restored[1] - self._wide))
            errors = tf.cast(within, tf.float64) + tf.square(beyond)
        else:
            errors = tf.square(tf.cast(self._restored[1] - self._wide, tf.float64) - beyond)
        return errors if self.known is None else errors * tf.cast(self.known, tf.float64)

    @cached_property
    def error(self) -> tf.Tensor:
        """Each row's error."""
        if self.calibration.probes is None:
            return tf.reduce_sum(self.column_errors, axis=1)
        probes, width = np.array(self.calibration.probes, np.float32), self.schema.width
        scaled = tf.cast(tf.clip_by_value(self._scaled, -FAR, FAR), tf.float32)[:, tf.newaxis]
        if self.known is not None:
            scaled += ((1 - self.known) * self._restored[1])[:, tf.newaxis]
        probed = tf.reshape(scaled + probes, [-1, width])
        _, out = self._restore(tf.clip_by_value(probed, 0.0, 1.0) if self.network.bounded else probed, None)
        missed = tf.cast(tf.reshape(out, [-1, len(probes), width]) - scaled, tf.float64)
        errors = tf.reduce_mean(tf.square(missed), axis=1)
        return tf.reduce_sum(
            errors if self.known is None else errors * tf.cast(self.known, tf.float64), axis=1
        )

    @cached_property
    def worst_column(self) -> tf.Tensor:
        """The place of the column with the largest error."""
        return tf.argmax(self.column_errors, axis=1)

    @cached_property
    def expected(self) -> tf.Tensor:
        """What the row's other cells suggest for its worst column."""
        is_worst = tf.equal(self.worst_column[:, tf.newaxis], np.arange(self.schema.width, dtype=np.int64))
        if isinstance(
            self.schema, FixedImageSchema
        ):  # one pixel has next to no say in its own reconstruction
            values = self.decoded
        else:
            others = 1 - tf.cast(is_worst, tf.float32)
            values = self._imputed(others if self.known is None else others * self.known)
        return tf.reduce_sum(values * tf.cast(is_worst, values.dtype), axis=1)
