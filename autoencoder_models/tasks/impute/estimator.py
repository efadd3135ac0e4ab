"""Missing values filled."""

import math
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from sklearn import get_config
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags

from ...runtime.predictor import Calibration
from ...runtime.tensorflow_backend import TensorFlowBackend
from ...schema.base import Data
from ...schema.names import column_names, find_columns, is_named
from ...schema.rows import RowSchema
from ...schema.scaling import scaler_for
from ...schema.statistics import Statistics, known_mean
from ...schema.table import TableSchema
from ...support.records import STORED_AS
from ...support.rows import Rows, sample
from ...training.run import TrainingRun
from ...training.trainer import Trainer
from ..estimator import OnEpoch
from ..frames import Input, in_library_of
from ..row_estimator import RowEstimator, Settings
from .network import ImputingAutoencoder
from .outputs import ImputerOutputs

MEMBERS, BLOCKS, LAYERS = 4, 1, (64, 256)
UNITS_PER_COLUMN = 2
PIECES, MAX_PIECES = 8, 1000  # of a column's range, and of all columns' together
BASE_RATE = 0.01
STEPS, MAX_EPOCHS = 3000, 400
BATCH_SIZES, BATCHES_PER_EPOCH = (128, 512), 500
VALIDATION_SHARE, MAX_VALIDATION_ROWS = 0.15, 2000
HELD_OUT_FOR = 0.6  # of the epochs. In the rest it trains on the validation rows too
FOLDS = 5  # a fifth of the validation rows' cells is masked at a time
PRIOR_ROWS = 10.0  # a column's shrinkage is drawn to that of all columns as if by so many rows
LATER_OVERFIT = 1.25  # the rest of the training learns more rows by heart
MIN_CHANCE = 1e-4


@dataclass
class ImputerRun(TrainingRun):
    """What the validation rows showed, for each column."""

    column_errors: list[list[float]] = field(default_factory=list)  # the network's, and the baseline's
    # The share that is kept of a prediction's distance from the baseline.
    shrinkage: list[float] = field(default_factory=list, metadata={STORED_AS: "trust"})
    validated_at: int = 0  # the epoch after which those rows were trained on too


class AutoencoderImputer(OneToOneFeatureMixin, TransformerMixin, RowEstimator):
    """Stands where IterativeImputer stands. It learns to predict masked cells from the rest of their row.

    Known cells come out as they went in. A filled value is a possible one: a known label, or a number in its
    column's range, which is whole if the others are. A numeric column that `fit` saw no value of gets 0;
    other passthrough columns, such as identifiers, keep their missing values.

    Parameters
    ----------
    epochs, batch_size : int, optional
    learning_rate : float, optional
        Left at None, each is chosen from the data.
    ignore, numbers, categories : sequence of str or int, optional
        Columns to pass through, to learn as numbers, and to learn as categories, whatever they look like.
    missing_values : sequence of str or float, optional
        The marks or numbers that mean missing, in place of the usual ones. NaN and None always do.
    precision : {"float32", "bfloat16"}, default="float32"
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

    run_class = ImputerRun
    run_: ImputerRun
    guesses_pixels = False

    def transform(self, X: Input) -> Data:
        """X, which is an array, a DataFrame or a sparse matrix, with its missing values filled."""
        encoded = self._encode(X)
        filled = self.schema_.fill(self.predictor_.compute("filled", encoded.values), like=encoded)
        if isinstance(self.schema_, TableSchema):
            filled = _zero_empty_columns(filled, self.schema_)
        if isinstance(filled, pd.DataFrame) and self._names_its_output():
            filled = filled.iloc[:, find_columns(list(self.feature_names_in_), column_names(filled))]
        return in_library_of(X, encoded.data, filled)

    def _names_its_output(self) -> bool:
        """After `set_output`, scikit-learn puts the training table's names on the columns, by position."""
        container = getattr(self, "_sklearn_output_config", {}).get(
            "transform", get_config()["transform_output"]
        )
        return container != "default" and hasattr(self, "feature_names_in_")

    def _build_model(
        self, schema: RowSchema, rows: Rows, statistics: Statistics, seed: int, hold_out: bool
    ) -> None:
        n_validation = min(int(VALIDATION_SHARE * len(rows)), MAX_VALIDATION_ROWS)
        n_rows = len(rows) - n_validation
        batch_size = int(np.clip(n_rows // BATCHES_PER_EPOCH, *BATCH_SIZES))
        epochs, batch_size = self._epochs_and_batch_size(n_rows, batch_size, STEPS, MAX_EPOCHS)
        self.run_ = ImputerRun(seed, epochs, batch_size, n_validation)

        layer = int(np.clip(UNITS_PER_COLUMN * schema.width, *LAYERS))
        rate = self._learning_rate(BASE_RATE * math.sqrt(LAYERS[0] / layer))
        self.settings_ = Settings(layer, [layer] * 2 * BLOCKS, "standard", "linear", 0.0, rate, "float64")
        scaler = scaler_for("standard", statistics, schema.n_numbers)
        edges = piece_edges(scaler.transform(statistics.sample)[:, : schema.n_numbers])
        options = self._network_options(n_rows)
        network = ImputingAutoencoder(
            schema.width, schema.category_sizes, edges, layer, BLOCKS, MEMBERS, **options
        )
        network.scaler = scaler
        self.backend_ = TensorFlowBackend(ImputerOutputs, network, schema, Calibration(limits_inputs=True))
        network.set_weights({"b_out": self._as_bias(self._baseline(rows))})

    def _baseline(self, rows: Rows) -> np.ndarray:
        """In one-hot form: each column's mean, or its labels' shares."""
        return known_mean(self.layout_.one_hot_array(self.scale_for_training(sample(rows, 0))[:]))

    def _as_bias(self, baseline: np.ndarray) -> np.ndarray:
        return np.where(self.layout_.is_number, baseline, np.log(baseline.clip(MIN_CHANCE)))

    def _adapt_to(self, values: Rows) -> None:
        super()._adapt_to(values)
        if self.run_.finished and self.run_.shrinkage:  # undo it, as the end of the run applies it again
            shrinkage = np.array(self.run_.shrinkage)
            self._shrink_towards(self._baseline(values), 1 / np.where(shrinkage > 0, shrinkage, 1))

    def _summary(self, values: Rows) -> list[str]:
        return [f"Training on {len(values):,} rows"] if self.run_.shrinkage else super()._summary(values)

    def _train(self, values: Rows, on_epoch: OnEpoch) -> None:
        run, trainer = self.run_, Trainer(self.model_)
        training, held_out = run.split(values)
        n_first = math.ceil(HELD_OUT_FOR * run.epochs) - len(run.costs)
        if n_first > 0 and len(held_out) and not run.shrinkage:  # afterwards it has trained on them too
            trainer.follow(run, self.scale_for_training(training), on_epoch, n_first)
            self._validate(self.scale_for_training(held_out)[:], self._baseline(training))
        trainer.follow(run, self.scale_for_training(values), on_epoch)
        if run.shrinkage:
            self._shrink_towards(self._baseline(values), np.array(run.shrinkage))

    def _validate(self, rows: np.ndarray, baseline: np.ndarray) -> None:
        """Mask each cell of these unseen rows in turn, and note how the network does on them."""
        source_column = self.layout_.source_column
        truth = self.layout_.one_hot_array(rows)
        folds = np.random.default_rng(0).integers(FOLDS, size=rows.shape)
        predicted = np.empty_like(truth)
        for fold in range(FOLDS):
            is_masked = (folds == fold)[:, source_column]
            predicted[is_masked] = self.model_.reconstruct(np.where(folds == fold, np.nan, rows))[is_masked]

        # By least squares, the best share of the way from the baseline to the prediction is agreement / size.
        move = np.where(np.isnan(truth), 0, predicted - baseline)
        needed = np.nan_to_num(truth - baseline)
        agreement = np.bincount(source_column, np.sum(move * needed, axis=0))
        size = np.bincount(source_column, np.sum(move * move, axis=0))
        pooled_share = agreement.sum() / (size.sum() or 1)
        share = (agreement + PRIOR_ROWS * pooled_share) / (size + PRIOR_ROWS)
        shrinkage = (1 - LATER_OVERFIT * (1 - share)).clip(0, 1)

        shrunk = baseline + shrinkage[source_column] * (predicted - baseline)
        errors = [
            self._column_errors(each, rows) for each in (shrunk, np.broadcast_to(baseline, truth.shape))
        ]
        self.run_.shrinkage = shrinkage.tolist()
        self.run_.validated_at = len(self.run_.costs)
        self.run_.column_errors = np.transpose(errors).tolist()

    def _column_errors(self, predicted: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """For numbers the root mean square, in the data's units; for a category, the share that is wrong."""
        n_numbers, source_column = self.schema_.n_numbers, self.layout_.source_column
        squares = np.square(predicted[:, :n_numbers] - rows[:, :n_numbers])
        is_wrong = [
            predicted[:, source_column == index][:, :-1].argmax(axis=1) != rows[:, index]
            for index in range(n_numbers, rows.shape[1])
        ]
        errors = known_mean(np.where(np.isnan(rows), np.nan, np.column_stack([squares, *is_wrong])))
        errors[:n_numbers] = np.sqrt(errors[:n_numbers])
        return errors * self.scaler_.scale

    def _shrink_towards(self, baseline: np.ndarray, by_column: np.ndarray) -> None:
        """Shrink the last layer, so that a column that the others tell nothing of gets its mean."""
        weights = self.model_.weight_values()
        shrinkage = by_column[self.layout_.source_column]
        start = self._as_bias(baseline)
        bias = start + shrinkage * (weights["b_out"] - start)
        self.model_.set_weights({"w_out": shrinkage * weights["w_out"], "b_out": bias})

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


def piece_edges(numbers: np.ndarray) -> list[list[float]]:
    """For each column, quantiles that cut its range into pieces. A very wide table gets none."""
    n_pieces = min(PIECES, MAX_PIECES // max(numbers.shape[1], 1))
    columns = [column[~np.isnan(column)] for column in numbers.T]
    shares = np.linspace(0, 1, n_pieces + 1)
    return [
        np.unique(np.quantile(column, shares).round(4)).tolist() if n_pieces > 2 and len(column) else []
        for column in columns
    ]
