"""What the estimators of rows share: scikit-learn's door, the schema, the record of the run, and saving."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, Generic, TypeAlias, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from ..io import model_file
from ..preprocessing import Scaler
from ..runtime.tensorflow_backend import FittedNetwork
from ..schema import deciding
from ..schema.base import Data, Overrides, Schema
from ..schema.fixed_images import FixedImageSchema
from ..schema.scaling import ALIKE
from ..schema.statistics import Statistics
from ..schema.table import TableSchema, is_named, names_of
from ..support import checks
from ..support.files import PathLike
from ..support.records import Json
from ..support.rows import LazyRows, Rows
from ..training.dense import DenseNetwork
from ..training.run import OnEpoch, TrainingRun
from .reduce import defaults
from .reduce.defaults import Settings

Input: TypeAlias = ArrayLike | pd.DataFrame | sparse.sparray | sparse.spmatrix
Columns: TypeAlias = Sequence[str | int] | None
RandomState: TypeAlias = int | np.random.RandomState | None
Estimator = TypeVar("Estimator", bound="AutoencoderEstimator")
Value = TypeVar("Value")

MAX_COMPONENTS = 2**16


class kept_in(Generic[Value]):
    """An attribute such as `epochs_`, which reads `epochs` from one of the estimator's records."""

    def __init__(self, record: str) -> None:
        self.record = record

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name.removesuffix("_")

    def __get__(self, estimator: object, owner: type | None = None) -> Value:
        return getattr(getattr(estimator, self.record), self.name)


class AutoencoderEstimator(BaseEstimator):
    """A setting left at None is chosen from the data. After `fit`, `name_` holds the value of each."""

    fitted_: FittedNetwork
    settings_: Settings
    run_: TrainingRun

    n_components_ = kept_in[int]("settings_")
    hidden_sizes_ = kept_in[list[int]]("settings_")
    scaling_ = kept_in[str]("settings_")
    output_ = kept_in[str]("settings_")
    noise_ = kept_in[float | list[float]]("settings_")
    learning_rate_ = kept_in[float]("settings_")
    epochs_ = kept_in[int]("run_")
    batch_size_ = kept_in[int]("run_")
    early_stopping_ = kept_in[bool]("run_")
    costs_ = kept_in[list[float]]("run_")
    schema_ = kept_in[Schema]("fitted_")
    scaler_ = kept_in[Scaler]("fitted_")

    @property
    def model_(self) -> DenseNetwork:
        """The network, which computes in scaled units."""
        return self.fitted_.network

    # Fitting

    def fit(self: Estimator, X: Input, y: object = None) -> Estimator:
        """Learn from the rows of X.

        Parameters
        ----------
        X : array, DataFrame or sparse matrix of shape (n_rows, n_columns), or a stack of pictures
            It may have gaps, and columns of categories.
        y : ignored

        Returns
        -------
        self
        """
        data = as_data(X)
        overrides = Overrides(_listed(self.ignore), _listed(self.numbers), _listed(self.categories))
        schema = deciding.decide(data, overrides, may_guess=self._may_be_pictures)
        rows = schema.rows(data)
        self.plan(schema, rows)
        self.train(rows)
        return self

    _may_be_pictures = True

    def plan(self, schema: Schema, rows: Rows, validates: bool = False) -> None:
        """The first half of `fit`: choose the settings, and build the network.

        `validates` holds rows out even if the fit has no need of them, for a report.
        """
        statistics = Statistics.of(rows, schema.n_numbers, isinstance(schema, FixedImageSchema))
        schema.ranges = statistics.ranges
        seed = int(check_random_state(self.random_state).randint(2**31))
        self._plan(schema, rows, statistics, seed, validates)
        self._name_the_features()

    def _plan(self, schema: Schema, rows: Rows, statistics: Statistics, seed: int, validates: bool) -> None:
        raise NotImplementedError

    def plan_more(self, rows: Rows, more_epochs: int | None = None) -> None:
        """Plan to finish the run on these rows; or to train as long again, or exactly `more_epochs` more."""
        schema = self.schema_
        found = Statistics.of(rows, schema.n_numbers, isinstance(schema, FixedImageSchema))
        if found.has_missing and not self.model_.has_missing:
            raise ValueError("it has gaps, and the model was not fitted on any: fit a new one")
        schema.ranges = found.ranges.joined(schema.ranges)
        self.fitted_.forget_graphs()
        self.run_.extend(more_epochs)

    def train(self, rows: Rows, on_epoch: OnEpoch | None = None) -> None:
        """The second half of `fit`: train as planned. `on_epoch()` is called as each epoch ends."""

        def after_epoch() -> None:
            if self.verbose:
                print(f"epoch {len(self.costs_)} of {self.epochs_}: cost {self.costs_[-1]:.6g} a row")
            if on_epoch:
                on_epoch()

        self._train(rows, after_epoch)
        self.run_.finished = True

    def _train(self, rows: Rows, on_epoch: OnEpoch) -> None:
        raise NotImplementedError

    def _like_pixels(self, schema: Schema) -> bool:
        return isinstance(schema, FixedImageSchema) or self.scaling in ALIKE

    def _scaling_and_output(self, schema: Schema, statistics: Statistics, bounded: bool) -> tuple[str, str]:
        like_pixels = self._like_pixels(schema)
        return defaults.scaling_and_output(self.scaling, self.output, statistics, like_pixels, bounded)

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

    def _noise(self, schema: Schema, auto: float | list[float]) -> float | list[float]:
        is_auto = isinstance(self.noise, str) and self.noise == "auto"
        return auto if is_auto else checks.levels("noise", self.noise, schema.width)

    def _planned_run(
        self, seed: int, n_rows: int, batch_size: int, steps: int, max_epochs: int
    ) -> TrainingRun:
        batch_size = min(self._whole("batch_size", batch_size), n_rows)
        epochs = self._whole("epochs", defaults.epochs(steps, n_rows // batch_size, max_epochs))
        return TrainingRun(seed, epochs, batch_size)

    def _network_options(self, n_rows: int, warmup_share: float = defaults.WARMUP_SHARE) -> dict[str, Any]:
        steps = self.epochs_ * (n_rows // self.batch_size_)
        return {
            "learning_rate": self.learning_rate_,
            "warmup_steps": int(warmup_share * steps),
            "decay_steps": steps,
            "seed": self.run_.seed,
            "precision": self.precision,
        }

    def _scaled_noise(self, schema: Schema, scaler: Scaler) -> float | list[float]:
        """The noise in the network's units. A category has none."""
        noise = np.where(np.arange(schema.width) < schema.n_numbers, self.noise_ / scaler.scale, 0)
        return noise.tolist() if noise.any() else 0.0

    def _name_the_features(self) -> None:
        schema = self.schema_
        names = [column.name for column in schema.columns] if isinstance(schema, TableSchema) else []
        self.n_features_in_ = len(names) or schema.width
        self.__dict__.pop("feature_names_in_", None)
        if isinstance(schema, TableSchema) and schema.named:
            self.feature_names_in_ = np.array(names, object)

    # Using the model

    def _read(self, X: Input) -> tuple[Data, Rows]:
        """X, checked; and its learned columns."""
        if "fitted_" not in vars(self):
            check_is_fitted(self)
        data = as_data(X)
        if not self._has_the_columns(data):
            validate_data(self, data if is_named(data) else data[:1], reset=False, skip_check_array=True)
        return data, self.schema_.rows(data)

    def _has_the_columns(self, data: Data) -> bool:
        """Whether it has the learned columns, in their order. The carried ones may come and go."""
        schema = self.schema_
        if isinstance(schema, TableSchema) and schema.named and is_named(data):
            learned = [column.name for column in schema.columns if column.kind != "carried"]
            wanted = set(learned)
            return [name for name in names_of(data) if name in wanted] == learned
        return data.ndim > 2 or data.shape[1] in (self.n_features_in_, schema.width)

    def _rebuilt(self, X: Input) -> Data:
        data, rows = self._read(X)
        rebuilt = self.fitted_.compute("reconstruction", rows)
        return self.schema_.restored(rebuilt.astype(self.settings_.dtype, copy=False), data)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        return tags

    # Keeping it

    def save(self, path: PathLike) -> None:
        """Write a model file, for `load_model` and the `autoencoder` command.

        Parameters
        ----------
        path : str or path-like
        """
        check_is_fitted(self)
        contents = self.fitted_.contents()
        contents.header["estimator"] = {
            "kind": type(self).__name__,
            "parameters": savable_parameters(self),
            "settings": asdict(self.settings_),
            "run": asdict(self.run_),
        }
        model_file.write(path, contents)

    @classmethod
    def from_header(cls: type[Estimator], header: Json, network: DenseNetwork) -> Estimator:
        """The estimator that wrote this part of a model file's header."""
        estimator = cls(**header["parameters"])
        estimator.settings_ = Settings(**header["settings"])
        estimator.run_ = TrainingRun(**header["run"])
        estimator.fitted_ = FittedNetwork.described(network)
        estimator._name_the_features()
        return estimator


def savable_parameters(estimator: BaseEstimator) -> Json:
    """The constructor's arguments, as a model file can hold them."""
    if not type(estimator).__module__.startswith("autoencoder_models."):
        raise ValueError(
            f"cannot save a {type(estimator).__name__}: a model file holds our own classes; pickle it"
        )
    parameters = estimator.get_params()
    if isinstance(parameters["random_state"], np.random.RandomState):
        parameters["random_state"] = None
    return parameters


def as_data(X: Input) -> Data:
    """X as a DataFrame, an array, or sparse rows that are made dense a chunk at a time."""
    if isinstance(X, pd.DataFrame) and X.size:
        if any(dtype.kind == "c" for dtype in X.dtypes):
            raise ValueError("Complex data not supported")
        return X
    if type(X) is np.ndarray and X.ndim >= 2 and X.size and X.dtype.kind in "biuf":
        return X  # for a few rows, scikit-learn's checks take longer than the model
    if isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(float), np.nan)
    if hasattr(X, "to_dict") and hasattr(X, "columns") and not isinstance(X, pd.DataFrame):  # as from Polars
        return pd.DataFrame({name: cells.to_numpy() for name, cells in X.to_dict().items()})
    dtype = object if isinstance(X, list | tuple) else None
    checked = check_array(X, accept_sparse="csr", dtype=dtype, ensure_all_finite=False, allow_nd=True)
    if sparse.issparse(checked):
        return LazyRows(checked, lambda part: part.toarray())  # type: ignore[attr-defined]
    if checked.dtype.kind in "biuf":
        return checked
    cells = np.where(pd.isna(checked), np.nan, checked.astype(object))
    return cells if any(isinstance(cell, str) for cell in cells.flat) else cells.astype(float)


def _listed(columns: Columns) -> list[str | int]:
    return [] if columns is None else [columns] if isinstance(columns, str | int) else list(columns)
