"""The imputer's outputs."""

from functools import cached_property

import tensorflow.compat.v1 as tf

from ...cells.answers import DEFAULT_LEVEL, Answers
from ...cells.network import CellAutoencoder
from ...runtime.row_outputs import RowOutputs
from ...training import columns


class ImputerOutputs(RowOutputs):
    """The rows, with each missing value filled, or set to an end of its interval."""

    names = ("filled", "low", "high")
    defaults = {"level": DEFAULT_LEVEL}
    network: CellAutoencoder

    @cached_property
    def answers(self) -> Answers:
        """For the missing cells, from all members."""
        scaled = self.network.scale(self.rows)
        out = self.network.predict(scaled, columns.known(scaled), self.weights)
        return Answers(
            self.network.distributions, out, tf.is_nan(self.rows), self.schema.measured_ranges.whole
        )

    @cached_property
    def filled(self) -> tf.Tensor:
        """The rows as they came, with each missing value filled."""
        return self._beside_known(self.answers.likely())

    @cached_property
    def interval(self) -> tuple[tf.Tensor, tf.Tensor]:
        """At the level that is given."""
        return self.answers.interval(self.settings["level"])

    @cached_property
    def low(self) -> tf.Tensor:
        """The rows, with the lower end of each missing number's interval."""
        return self._beside_known(self.interval[0])

    @cached_property
    def high(self) -> tf.Tensor:
        """The same, with the upper end."""
        return self._beside_known(self.interval[1])

    def _beside_known(self, values: tf.Tensor) -> tf.Tensor:
        return tf.identity(self.where_missing(tf.cast(values, self.rows.dtype), self.rows))
