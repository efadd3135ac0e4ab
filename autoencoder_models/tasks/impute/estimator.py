"""Gaps filled."""

import math

import numpy as np
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags

from ...runtime.predictor import Calibration
from ...runtime.tensorflow_backend import FittedNetwork
from ...schema.base import Data, Schema
from ...schema.scaling import scaler_for
from ...schema.statistics import Statistics
from ...support.rows import Rows, sample
from ...training.columns import ColumnLayout
from ...training.run import OnEpoch
from ...training.trainer import Trainer
from ..reduce.defaults import Settings
from ..row_estimator import AutoencoderEstimator, Columns, Input, RandomState
from .network import ImputingAutoencoder

MEMBERS, BLOCKS, LAYERS = 4, 1, (64, 256)
UNITS_PER_COLUMN = 2
PIECES, MAX_PIECES = 8, 1000  # of a column's range, and of all columns' together
BASE_RATE = 0.01
STEPS, MAX_EPOCHS = 3000, 400
BATCH_SIZES, BATCHES_PER_EPOCH = (128, 512), 500
VALIDATION_SHARE, MAX_VALIDATION_ROWS = 0.15, 2000
HELD_OUT_FOR = 0.6  # of the epochs. In the rest it trains on the validation rows too
FOLDS = 5  # a fifth of the validation rows' cells is hidden at a time
PRIOR_ROWS = 10.0  # a column's trust is drawn to that of all columns as if by so many rows
LATER_OVERFIT = 1.25  # the rest of the training learns more rows by heart
MIN_CHANCE = 1e-4


class AutoencoderImputer(OneToOneFeatureMixin, TransformerMixin, AutoencoderEstimator):
    """Stands where IterativeImputer stands. It learns to tell hidden cells from the rest of their row.

    Known cells come out as they went in. A filled value is a possible one: a known label, or a number in its
    column's range, which is whole if the others are. Carried columns keep their gaps.

    Parameters
    ----------
    epochs, batch_size : int, optional
    learning_rate : float, optional
        Left at None, each is chosen from the data.
    ignore, numbers, categories : sequence of str or int, optional
        Columns to carry, to learn as numbers, and to learn as categories, whatever they look like.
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

    _may_be_pictures = False

    def __init__(
        self,
        *,
        epochs: int | None = None,
        batch_size: int | None = None,
        learning_rate: float | None = None,
        ignore: Columns = None,
        numbers: Columns = None,
        categories: Columns = None,
        precision: str = "float32",
        verbose: bool = False,
        random_state: RandomState = None,
    ) -> None:
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.ignore = ignore
        self.numbers = numbers
        self.categories = categories
        self.precision = precision
        self.verbose = verbose
        self.random_state = random_state

    def transform(self, X: Input) -> Data:
        """Fill the gaps.

        Parameters
        ----------
        X : array, DataFrame or sparse matrix of shape (n_rows, n_columns)

        Returns
        -------
        filled : array or DataFrame, like X
        """
        data, rows = self._read(X)
        return self.schema_.filled(self.fitted_.compute("filled", rows), data)

    def _plan(self, schema: Schema, rows: Rows, statistics: Statistics, seed: int, validates: bool) -> None:
        scaler = scaler_for("standard", statistics, schema.n_numbers)
        scaled = scaler.transform(statistics.sample)
        n_validation = min(int(VALIDATION_SHARE * len(rows)), MAX_VALIDATION_ROWS)
        n_rows = len(rows) - n_validation
        batch_size = int(np.clip(n_rows // BATCHES_PER_EPOCH, *BATCH_SIZES))
        self.run_ = self._planned_run(seed, n_rows, batch_size, STEPS, MAX_EPOCHS)
        self.run_.n_validation = n_validation

        layer = int(np.clip(UNITS_PER_COLUMN * schema.width, *LAYERS))
        rate = self._learning_rate(BASE_RATE * math.sqrt(LAYERS[0] / layer))
        self.settings_ = Settings(layer, [layer] * 2 * BLOCKS, "standard", "linear", 0.0, rate, "float64")
        edges = piece_edges(scaled[:, : schema.n_numbers])
        options = self._network_options(n_rows)
        network = ImputingAutoencoder(
            schema.width, schema.category_sizes, edges, layer, BLOCKS, MEMBERS, **options
        )
        network.scaler = scaler
        self.fitted_ = FittedNetwork(network, schema, Calibration(limits_inputs=True))
        network.set_weights({"b_out": self._as_logits(self._plain_answer(rows))})

    @property
    def _owners(self) -> np.ndarray:
        return ColumnLayout(self.schema_.width, self.schema_.category_sizes).source_column

    def _plain_answer(self, rows: Rows) -> np.ndarray:
        """As a wide row: each column's mean, or its labels' shares."""
        wide = ColumnLayout(self.schema_.width, self.schema_.category_sizes).one_hot_array(
            self.fitted_.training_rows(sample(rows, 0))[:]
        )
        return np.nansum(wide, axis=0) / np.maximum(np.sum(~np.isnan(wide), axis=0), 1)

    def _as_logits(self, wide: np.ndarray) -> np.ndarray:
        is_number = np.arange(len(wide)) < self.schema_.n_numbers
        return np.where(is_number, wide, np.log(wide.clip(MIN_CHANCE)))

    def _train(self, rows: Rows, on_epoch: OnEpoch) -> None:
        run, network = self.run_, self.model_
        training, held_out = run.split(rows)
        n_first = math.ceil(HELD_OUT_FOR * run.epochs) - len(run.costs)
        if n_first > 0 and len(held_out):
            Trainer(network).follow(run, self.fitted_.training_rows(training), on_epoch, n_first)
            self._validate(self.fitted_.training_rows(held_out)[:], self._plain_answer(training))
        Trainer(network).follow(run, self.fitted_.training_rows(rows), on_epoch)
        if run.trust:
            self._draw_towards(self._plain_answer(rows), np.array(run.trust))

    def _validate(self, rows: np.ndarray, plain: np.ndarray) -> None:
        """Hide each cell of these unseen rows in turn, and note how the network does on them."""
        schema, owners = self.schema_, self._owners
        truth = ColumnLayout(schema.width, schema.category_sizes).one_hot_array(rows)
        folds = np.random.default_rng(0).integers(FOLDS, size=rows.shape)
        answer = np.empty_like(truth)
        for fold in range(FOLDS):
            is_hidden = (folds == fold)[:, owners]
            answer[is_hidden] = self.model_.reconstruct(np.where(folds == fold, np.nan, rows))[is_hidden]

        # The share of the way from the plain answer to the network's that leaves least error.
        move, needed = np.where(np.isnan(truth), 0, answer - plain), np.nan_to_num(truth - plain)
        agreement = np.bincount(owners, np.sum(move * needed, axis=0))
        size = np.bincount(owners, np.sum(move * move, axis=0))
        overall = agreement.sum() / (size.sum() or 1)
        distrust = 1 - (agreement + PRIOR_ROWS * overall) / (size + PRIOR_ROWS)
        trust = (1 - LATER_OVERFIT * distrust).clip(0, 1)
        self.run_.trust = trust.tolist()
        answers = [plain + trust[owners] * (answer - plain), np.broadcast_to(plain, truth.shape)]
        self.run_.column_errors = np.transpose([self._column_errors(each, rows) for each in answers]).tolist()

    def _column_errors(self, answer: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """For numbers the root mean square, in the data's units; for a category, the share that is wrong."""
        n_numbers, owners = self.schema_.n_numbers, self._owners
        missed = np.square(answer[:, :n_numbers] - rows[:, :n_numbers])
        wrong = [
            answer[:, owners == place][:, :-1].argmax(axis=1) != rows[:, place]
            for place in range(n_numbers, rows.shape[1])
        ]
        known = ~np.isnan(rows)
        means = np.sum(np.column_stack([missed, *wrong]), axis=0, where=known) / known.sum(axis=0).clip(1)
        return np.sqrt(means, out=means, where=np.arange(len(means)) < n_numbers) * self.scaler_.scale

    def _draw_towards(self, plain: np.ndarray, trust: np.ndarray) -> None:
        """Shrink the last layer, so that a column that the others tell nothing of gets its mean."""
        weights, trust, start = (
            self.model_.weight_values(),
            trust[self._owners],
            self._as_logits(plain),
        )
        self.model_.set_weights(
            {"w_out": trust * weights["w_out"], "b_out": start + trust * (weights["b_out"] - start)}
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def piece_edges(numbers: np.ndarray) -> list[list[float]]:
    """For each column, quantiles that cut its range into pieces. A very wide table gets none."""
    n_pieces = min(PIECES, MAX_PIECES // max(numbers.shape[1], 1))
    columns = [column[~np.isnan(column)] for column in numbers.T]
    shares = np.linspace(0, 1, n_pieces + 1)
    return [
        np.unique(np.quantile(column, shares).round(4)).tolist() if n_pieces > 2 and len(column) else []
        for column in columns
    ]
