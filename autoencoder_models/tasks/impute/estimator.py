"""Missing values filled."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from sklearn import get_config
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags, check_random_state

from ...cells import plan
from ...cells.answers import DEFAULT_LEVEL
from ...runtime.predictor import Calibration
from ...runtime.tensorflow_backend import TensorFlowBackend
from ...schema.base import Data, Encoded
from ...schema.indicators import PREFIX, indicators
from ...schema.names import column_names, find_columns, is_named, list_names
from ...schema.never_known import find_never_known
from ...schema.rows import RowSchema
from ...schema.statistics import Statistics
from ...schema.table import TableSchema
from ...support import checks
from ...support.rows import Rows, columns_with_missing
from ...training.trainer import Trainer
from ..estimator import OnEpoch, RandomState
from ..frames import Input, in_library_of
from ..row_estimator import RowEstimator, Settings
from .draws import draw_rows, require_cell_network
from .format_2.network import ImputingAutoencoder
from .format_2.training import PointTraining
from .outputs import ImputerOutputs
from .run import ImputerRun


@dataclass(repr=False, eq=False, kw_only=True)
class AutoencoderImputer(OneToOneFeatureMixin, TransformerMixin, RowEstimator):
    """Stands where IterativeImputer stands. It learns each cell's distribution, given the rest of its row.

    Known cells come out as they went in. A filled value is a possible one: a known label, or a number among
    its column's values, which is whole if they are. A numeric column that `fit` saw no value of gets 0;
    other passthrough columns, such as identifiers, keep their missing values.

    One filled table suits prediction. For inference, pool the results on several from `sample`.

    Parameters
    ----------
    add_indicator : bool, default=False
        Whether `transform` adds a column of 0 and 1 for each column that had missing values at `fit`.
    epochs, batch_size : int, optional
    learning_rate : float, optional
        Left at None, each is chosen from the data.
    ignore, numbers, categories : sequence of str or int, optional
        Columns to pass through, to learn as numbers, and to learn as categories, whatever they look like.
    missing_values : sequence of str or float, optional
        The marks or numbers that mean missing, in place of the usual ones. NaN and None always do.
    precision : {"float32", "bfloat16"}, default="float32"
        This network trains in float32 either way.
    verbose : bool, default=False
    random_state : int or RandomState, optional

    Attributes
    ----------
    epochs_, batch_size_, learning_rate_
        The values in use.
    costs_, schema_, model_, scaler_
        As for `AutoencoderTransformer`.

    Examples
    --------
    >>> import pandas as pd
    >>> from autoencoder_models import AutoencoderImputer
    >>> pets = pd.DataFrame({"kind": ["cat", "dog"] * 20 + [None], "kg": [4, 30] * 20 + [4]})
    >>> AutoencoderImputer().fit_transform(pets)["kind"].iloc[-1]
    'cat'
    """

    add_indicator: bool = False

    run_class = ImputerRun
    run_: ImputerRun = field(init=False)
    guesses_pixels = False

    def transform(self, X: Input) -> Data:
        """X, which is an array, a DataFrame or a sparse matrix, with its missing values filled."""
        encoded = self._encode_and_warn(X)
        filled = self._fill(self.predictor_.compute("filled", encoded.values), encoded)
        if isinstance(filled, pd.DataFrame) and self._names_its_output():
            filled = filled.iloc[:, find_columns(list(self.feature_names_in_), column_names(filled))]
        if self.add_indicator:
            filled = self._with_indicators(filled, encoded)
        return in_library_of(X, encoded.data, filled)

    def sample(self, X: Input, n_draws: int, random_state: RandomState = None) -> list[Data]:
        """So many copies of X, each with its own random values in the missing cells.

        The cells of a row are drawn jointly, and the draws take turns among the network's members, so they
        carry its own uncertainty too. Without a `random_state`, they follow from the estimator's.
        """
        encoded = self._encode_and_warn(X)
        checks.draws(n_draws, encoded.data.shape)
        state = check_random_state(self.random_state if random_state is None else random_state)
        rng, rows = np.random.default_rng(state.randint(2**31)), encoded.values[:]
        draws = (draw_rows(self.backend_, rows, draw, rng) for draw in range(n_draws))
        return [in_library_of(X, encoded.data, self._fill(drawn, encoded)) for drawn in draws]

    def interval(self, X: Input, level: float = DEFAULT_LEVEL) -> tuple[Data, Data]:
        """Two copies of X, between which each missing number lies with this chance. Labels stay missing."""
        if checks.positive("level", level, most=1) == 1:
            raise ValueError("level must be below 1")
        encoded = self._encode_and_warn(X)
        require_cell_network(self.model_)
        ends = self.predictor_.compute_all(["low", "high"], encoded.values, level=level)
        low, high = (in_library_of(X, encoded.data, self._fill(end, encoded)) for end in ends)
        return low, high

    def get_feature_names_out(self, input_features: Sequence[str] | None = None) -> np.ndarray:
        """The input's names, and then those of any indicators."""
        names = super().get_feature_names_out(input_features)
        if not self.add_indicator:
            return names
        places = sorted(self.schema_.learned_indices[index] for index in self.run_.incomplete_columns)
        return np.array([*names, *(PREFIX + names[place] for place in places)], object)

    def _encode_and_warn(self, X: Input) -> Encoded:
        encoded = self._encode(X)
        if self.schema_.never_known and (groups := self.schema_.describe_never_known(encoded.values[:])):
            mend = "those cells are filled without an example: if they do not apply, mask them again"
            warnings.warn(f"{list_names(groups)}; {mend}", stacklevel=3)
        return encoded

    def _fill(self, rows: np.ndarray, like: Encoded) -> Data:
        filled = self.schema_.fill(rows, like)
        return _zero_empty_columns(filled, self.schema_) if isinstance(self.schema_, TableSchema) else filled

    def _with_indicators(self, filled: Data, like: Encoded) -> Data:
        is_filled = np.isnan(like.values[:])
        marks = indicators(is_filled, self.run_.incomplete_columns, self.schema_.names_in(like), like)
        if isinstance(filled, pd.DataFrame):
            return pd.concat([filled, marks.set_axis(filled.index)], axis=1)
        return np.column_stack([np.reshape(filled[:], (len(filled), -1)), marks.to_numpy(filled.dtype)])

    def _names_its_output(self) -> bool:
        """After `set_output`, scikit-learn puts the training table's names on the columns, by position."""
        container = getattr(self, "_sklearn_output_config", {}).get(
            "transform", get_config()["transform_output"]
        )
        return container != "default" and hasattr(self, "feature_names_in_")

    def _build_model(
        self, schema: RowSchema, rows: Rows, statistics: Statistics, seed: int, hold_out: bool
    ) -> None:
        checks.one_of("precision", self.precision, ["float32", "bfloat16"])
        training = plan.training_rows(rows, schema, seed)
        batch_size = None if self.batch_size is None else checks.whole("batch_size", self.batch_size)
        chosen = plan.Plan.default(training, for_audit=False, batch_size=batch_size)
        chosen.epochs = self._whole("epochs", chosen.epochs)
        chosen.learning_rate = self._learning_rate(chosen.learning_rate)
        network = plan.new_network(training, schema, chosen, seed, for_audit=False)

        self.run_ = ImputerRun(seed, chosen.epochs, chosen.batch_size)
        layers = [network.n_hidden] * 2 * network.n_blocks
        self.settings_ = Settings(
            network.n_hidden, layers, "standard", "linear", 0.0, chosen.learning_rate, "float64"
        )
        self.backend_ = TensorFlowBackend(ImputerOutputs, network, schema, Calibration())
        self.run_.incomplete_columns = columns_with_missing(rows)
        if not schema.is_images:
            schema.never_known = find_never_known(rows, schema.n_numbers)

    def _adapt_to(self, values: Rows) -> None:
        if isinstance(self.model_, ImputingAutoencoder):
            super()._adapt_to(values)
            PointTraining(self.model_, self.run_, self.scale_for_training(values)).undo_shrinkage()
        else:
            self.schema_.never_known = [
                group for group in self.schema_.never_known if group.holds_for(values)
            ]

    def _train(self, values: Rows, on_epoch: OnEpoch) -> None:
        if isinstance(self.model_, ImputingAutoencoder):
            PointTraining(self.model_, self.run_, self.scale_for_training(values)).train(on_epoch)
        else:
            rows = plan.training_rows(values, self.schema_, self.run_.seed)
            Trainer(self.model_).follow(self.run_, self.scaler_.transform(rows), on_epoch)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _zero_empty_columns(data: Data, schema: TableSchema) -> Data:
    """A pipeline's next step needs every number, and one of its folds may have had none of a column."""
    empty = [index for index, column in enumerate(schema.columns) if column.why_carried == "no values"]
    names = column_names(data)
    if schema.named and is_named(data):
        empty = [names.index(name) for index in empty if (name := schema.columns[index].name) in names]
    elif len(names) != schema.n_features:
        return data
    for index in empty:
        if isinstance(data, pd.DataFrame) and data.dtypes.iloc[index].kind in "iuf":
            data.isetitem(index, data.iloc[:, index].fillna(0))
        elif isinstance(data, np.ndarray) and data.dtype.kind == "f":
            data[:, index] = np.nan_to_num(data[:, index])
    return data
