"""What the estimators of rows share: scikit-learn's conventions, the schema, and settings with defaults."""

import math
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias, TypeVar

import numpy as np
import pandas as pd
from sklearn.utils import Tags

from ..preprocessing import Scaler
from ..runtime.row_outputs import scale_for_training, scaler_of
from ..schema import deciding
from ..schema.base import Data, Encoded, Overrides
from ..schema.names import is_named, list_names
from ..schema.rows import RowSchema
from ..schema.statistics import Statistics
from ..schema.table import TableSchema
from ..support import checks
from ..support.rows import Rows
from ..training.columns import ColumnLayout
from ..training.dense import DenseNetwork
from .estimator import Estimator, delegated
from .frames import Input, as_data, in_library_of

Columns: TypeAlias = Sequence[str | int] | None
AnyRowEstimator = TypeVar("AnyRowEstimator", bound="RowEstimator")

MAX_COMPONENTS = 2**16
MIN_EPOCHS = 3
WARMUP_SHARE = 0.05  # of the steps
WIDE_ROW = 256  # columns. Past this, a network gets other defaults


@dataclass
class Settings:
    """What was given for a fit, or chosen. The length of the run is in its `TrainingRun`."""

    n_components: int
    hidden_sizes: list[int]
    scaling: str
    output: str
    noise: float | list[float]
    learning_rate: float
    dtype: str  # of the rows that come back


@dataclass(repr=False, eq=False, kw_only=True)
class RowEstimator(Estimator):
    """A parameter left at None is chosen from the data. After `fit`, `name_` holds the value of each."""

    ignore: Columns = None
    numbers: Columns = None
    categories: Columns = None
    missing_values: Sequence[str | float] | str | float | None = None
    precision: str = "float32"

    settings_class = Settings
    settings_: Settings = field(init=False)
    guesses_pixels = True

    n_components_ = delegated[int]("settings_")
    hidden_sizes_ = delegated[list[int]]("settings_")
    scaling_ = delegated[str]("settings_")
    output_ = delegated[str]("settings_")
    noise_ = delegated[float | list[float]]("settings_")
    learning_rate_ = delegated[float]("settings_")
    early_stopping_ = delegated[bool]("run_")
    schema_ = delegated[RowSchema]("backend_")
    model_ = delegated[DenseNetwork]("backend_", "network")
    n_features_in_ = delegated[int]("schema_", "n_features")

    @property
    def feature_names_in_(self) -> np.ndarray:
        """The training table's column names, if it had any."""
        if self.schema_.feature_names is None:
            raise AttributeError("the training data had no column names")
        return np.array(self.schema_.feature_names, object)

    @property
    def scaler_(self) -> Scaler:
        """From the data's units to the network's."""
        return scaler_of(self.model_)

    @property
    def layout_(self) -> ColumnLayout:
        """The one-hot form of the learned columns."""
        return ColumnLayout(self.schema_.width, self.schema_.category_sizes)

    # Fitting

    def fit(self: AnyRowEstimator, X: Input, y: object = None) -> AnyRowEstimator:
        """Learn from the rows of X, and return self. `y` is ignored."""
        data = as_data(X)
        ignore, numbers, categories = map(_as_list, [self.ignore, self.numbers, self.categories])
        marks = None if self.missing_values is None else _as_list(self.missing_values)
        overrides = Overrides(ignore, numbers, categories, marks, may_be_pixels=self.guesses_pixels)
        schema = deciding.decide(data, overrides)
        _warn_of_unlearned_numbers(schema, data)
        return self.fit_schema(schema, schema.encode(data))

    def _training_values(self, schema: RowSchema, data: Encoded, seed: int) -> Rows:
        return data.values

    def _build(self, schema: RowSchema, values: Rows, seed: int, hold_out: bool) -> None:
        statistics = Statistics.of(values, schema.n_numbers, schema.is_images)
        schema.ranges = statistics.ranges
        self._build_model(schema, values, statistics, seed, hold_out)

    def _build_model(
        self, schema: RowSchema, rows: Rows, statistics: Statistics, seed: int, hold_out: bool
    ) -> None:
        raise NotImplementedError

    def _adapt_to(self, values: Rows) -> None:
        schema = self.schema_
        statistics = Statistics.of(values, schema.n_numbers, schema.is_images)
        if statistics.has_missing and not self.model_.has_missing:
            raise ValueError("it has missing values, and the model was not fitted on any: fit a new one")
        schema.ranges = statistics.ranges.union(schema.ranges)
        self.backend_.rebuild()

    def _summary(self, values: Rows) -> list[str]:
        training, validation = self.run_.split(values)
        held_out = f", with {len(validation):,} more held out" if len(validation) else ""
        return [f"Training on {len(training):,} rows{held_out}"]

    def scale_for_training(self, rows: Rows) -> Rows:
        """Encoded rows as the network trains on them: in its units, with extreme values clipped."""
        return scale_for_training(self.model_, self.schema_, rows)

    # Each parameter, checked; or else its default.

    def _whole(self, name: str, default: int) -> int:
        given = getattr(self, name)
        return default if given is None else checks.whole(name, given)

    def _n_components(self, default: int) -> int:
        count = self._whole("n_components", default)
        if count > MAX_COMPONENTS:
            raise ValueError(f"a code of {count:,} numbers is past the limit of {MAX_COMPONENTS:,}")
        return count

    def _hidden_sizes(self, default: list[int]) -> list[int]:
        given = self.hidden_sizes
        return default if given is None else checks.sizes("hidden_sizes", given, or_none=True)

    def _learning_rate(self, default: float) -> float:
        return default if self.learning_rate is None else checks.positive("learning_rate", self.learning_rate)

    def _noise(self, schema: RowSchema, auto: float | list[float]) -> float | list[float]:
        is_auto = isinstance(self.noise, str) and self.noise == "auto"
        return auto if is_auto else checks.levels("noise", self.noise, schema.width)

    def _epochs_and_batch_size(
        self, n_rows: int, batch_size: int, steps: int, max_epochs: int
    ) -> tuple[int, int]:
        """By default, epochs enough for about so many steps."""
        batch_size = min(self._whole("batch_size", batch_size), n_rows)
        epochs = int(np.clip(math.ceil(steps / (n_rows // batch_size)), MIN_EPOCHS, max_epochs))
        return self._whole("epochs", epochs), batch_size

    def _network_options(self, n_rows: int, warmup_share: float = WARMUP_SHARE) -> dict[str, Any]:
        steps = self.epochs_ * (n_rows // self.batch_size_)
        return {
            "learning_rate": self.learning_rate_,
            "warmup_steps": int(warmup_share * steps),
            "decay_steps": steps,
            "seed": self.run_.seed,
            "precision": self.precision,
        }

    def _scaled_noise(self, schema: RowSchema, scaler: Scaler) -> float | list[float]:
        """The noise in the network's units. A category has none."""
        noise = np.where(np.arange(schema.width) < schema.n_numbers, self.noise_ / scaler.scale, 0)
        return noise.tolist() if noise.any() else 0.0

    # Using the model

    def _encode(self, X: Input) -> Encoded:
        """X, with its learned columns."""
        self._check_fitted()
        data, schema = as_data(X), self.schema_
        by_position = data.ndim == 2 and not (is_named(data) and schema.matches_by_name)
        if by_position and data.shape[1] not in (schema.n_features, schema.width):
            expecting = f"{type(self).__name__} is expecting {schema.n_features} features as input"
            raise ValueError(f"X has {data.shape[1]} features, but {expecting}")
        return schema.encode(data)

    def _compute(self, output: str, X: Input) -> np.ndarray:
        return self.predictor_.compute(output, self._encode(X).values)

    def _reconstruct(self, X: Input) -> Data:
        encoded = self._encode(X)
        rebuilt = self.predictor_.compute("reconstruction", encoded.values)
        restored = self.schema_.restore(rebuilt.astype(self.settings_.dtype, copy=False), like=encoded)
        return in_library_of(X, encoded.data, restored)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        return tags


def _as_list(values: object) -> list[Any]:
    if values is None:
        return []
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]


def _warn_of_unlearned_numbers(schema: RowSchema, data: Data) -> None:
    if not isinstance(schema, TableSchema):
        return
    dtypes = list(data.dtypes) if isinstance(data, pd.DataFrame) else [data.dtype] * data.shape[1]
    left_out = [
        f"{column.name!r} ({column.why_carried})"
        for column, dtype in zip(schema.columns, dtypes, strict=True)
        if column.why_carried not in ("", "ignored") and dtype.kind in "iuf"
    ]
    if left_out:
        mend = "name a column in `numbers` to learn it, or in `ignore` to say that this is right"
        warnings.warn(f"these numeric columns are not learned: {list_names(left_out)}; {mend}", stacklevel=3)
