"""Outliers."""

import copy
import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

import numpy as np
import pandas as pd
from sklearn.base import OutlierMixin, clone
from sklearn.utils.metaestimators import available_if

from ...runtime.predictor import Calibration
from ...runtime.tensorflow_backend import TensorFlowBackend
from ...runtime.thresholds import check_contamination, threshold_for
from ...schema.base import Data
from ...schema.rows import RowSchema
from ...schema.scaling import ALIKE, CENTRED, scaler_for, scaling_and_output
from ...schema.statistics import Statistics
from ...support.rows import LazyRows, Rows, sample
from ...training.run import TrainingRun
from ...training.trainer import Trainer
from ..estimator import OnEpoch
from ..frames import Input, in_library_of
from ..row_estimator import WIDE_ROW, RowEstimator, Settings
from .network import MultiNoiseAutoencoder
from .outputs import DetectorOutputs

NOISE = 0.6  # deviations, at the middle level
LEVELS, WIDE_LEVELS = (0.25, 0.5, 1, 2, 4), (0.7, 1, 1.4)  # as multiples of that
PIXELS_PER_NOISE, MAX_PIXEL_FACTOR = 200, 2  # neighbouring pixels average noise away, so they get more
CODE, LAYER, WIDE_LAYER = 64, 128, 256
BASE_RATE, NARROW_ROW = 0.006, 64
STEPS, MAX_EPOCHS = 1000, 150
NOVELTY_STEPS, NOVELTY_EPOCHS = 2500, 600  # clean rows may be learned more closely
BATCH_SIZES, BATCHES_PER_EPOCH = (128, 1024), 400
TRIMMED_SHARE = 0.2  # of the rows, the worst, unless they are known to be clean
ROUNDS = 10  # times that those are chosen anew
FOLDS = 5
ROWS_ABOVE_THRESHOLD = 10  # for a sound one
AUTO_SHARE = 0.05  # to reckon with where the share of outliers is not given


@dataclass(repr=False, eq=False)
class AutoencoderDetector(OutlierMixin, RowEstimator):
    """Stands where IsolationForest stands. The anomaly score is the denoising error at several levels.

    X is an array, a DataFrame or a sparse matrix of shape (n_rows, n_columns), or a stack of small images.
    It may have missing values and categories. A parameter left at None is chosen from the data.

    Parameters
    ----------
    contamination : "auto" or float, default="auto"
        The share of the training rows to flag. "auto" flags those whose error stands far above the rest.
    novelty : bool, default=False
        Whether the training rows are known to be clean. If not, the worst are left out of training.
    noise : "auto", float or sequence of float, default="auto"
        The middle one of the levels of noise that it trains on, in the data's units.
    n_components, hidden_sizes, scaling, output, epochs, batch_size, learning_rate : optional
        As for `AutoencoderTransformer`.
    ignore, numbers, categories : sequence of str or int, optional
        Columns to pass through, to learn as numbers, and to learn as categories, whatever they look like.
    missing_values : sequence of str or float, optional
        The marks or numbers that mean missing, in place of the usual ones. NaN and None always do.
    precision : {"float32", "bfloat16"}, default="float32"
    verbose : bool, default=False
    random_state : int or RandomState, optional

    Attributes
    ----------
    offset_ : float
        Minus the threshold. It can be set.
    n_components_, noise_, hidden_sizes_, scaling_, output_, epochs_, batch_size_, learning_rate_
        The values in use.
    costs_, schema_, model_, scaler_
        As for `AutoencoderTransformer`.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from autoencoder_models import AutoencoderDetector
    >>> X = load_wine().data
    >>> X[7, 0] = 99
    >>> int(AutoencoderDetector().fit(X).score_samples(X).argmin())
    7
    """

    contamination: float | str = "auto"
    _: KW_ONLY
    novelty: bool = False
    n_components: int | None = None
    noise: float | Sequence[float] | str = "auto"
    hidden_sizes: Sequence[int] | None = None
    scaling: str | None = None
    output: str | None = None

    @property
    def offset_(self) -> float:
        """Minus the threshold: `decision_function` is `score_samples` minus this."""
        threshold = self.backend_.calibration.threshold
        if threshold is None:
            raise ValueError("this detector's training has not finished, so it has no threshold yet")
        return -threshold

    @offset_.setter
    def offset_(self, offset: float) -> None:
        self.backend_.calibration.threshold = -float(offset)

    def score_samples(self, X: Input) -> np.ndarray:
        """Minus each row's error: higher is more normal. A missing value adds nothing to it."""
        return -self._compute("error", X)

    def decision_function(self, X: Input) -> np.ndarray:
        """The scores, shifted so that an outlier's is below 0."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: Input) -> np.ndarray:
        """−1 for each row that is an outlier, and 1 for the rest."""
        return np.where(self.decision_function(X) < 0, -1, 1)

    @available_if(lambda self: not self.novelty)
    def fit_predict(self, X: Input, y: object = None) -> np.ndarray:
        """`fit`, then `predict`, on the same rows. Not with `novelty=True`, whose rows have no outliers."""
        return self.fit(X).predict(X)

    def reconstruct(self, X: Input) -> Data:
        """The rows, moved towards what is normal, in the form of X."""
        return self._reconstruct(X)

    def column_shares(self, X: Input) -> np.ndarray | pd.DataFrame:
        """Each column's share of a row's error, in the form of X. A passthrough column's is 0."""
        encoded = self._encode(X)
        errors = self.predictor_.compute("column_errors", encoded.values) + np.finfo(float).tiny
        shares = self.schema_.by_column(errors / errors.sum(axis=1, keepdims=True), like=encoded)
        return in_library_of(X, encoded.data, shares)

    # The untrained model

    def _build_model(
        self, schema: RowSchema, rows: Rows, statistics: Statistics, seed: int, hold_out: bool
    ) -> None:
        contamination = check_contamination(self.contamination)
        like_pixels = schema.is_images or self.scaling in ALIKE
        scaling, output = scaling_and_output(
            self.scaling, self.output, statistics, like_pixels, bounded=False
        )
        # A floor from the range keeps a long-tailed column from drowning the others.
        low, high = np.quantile(statistics.filled_sample, [0.01, 0.99], axis=0)
        scaler = scaler_for(scaling, statistics, schema.n_numbers, least=(high - low) / 4)
        deviation = scaler.scale if scaling in CENTRED else np.maximum(statistics.deviation, scaler.scale / 4)
        factor = (
            np.clip(math.sqrt(schema.width / PIXELS_PER_NOISE), 1, MAX_PIXEL_FACTOR) if like_pixels else 1
        )

        width = schema.one_hot_width
        is_wide = width > WIDE_ROW
        self.settings_ = Settings(
            n_components=self._n_components(CODE),
            hidden_sizes=self._hidden_sizes([WIDE_LAYER if is_wide else LAYER]),
            scaling=scaling,
            output=output,
            noise=self._noise(schema, auto=(NOISE * deviation * factor).tolist()),
            learning_rate=self._learning_rate(BASE_RATE * math.sqrt(min(NARROW_ROW / width, 1))),
            dtype="float32" if rows.dtype == np.float32 else "float64",
        )
        n_rows = self._n_kept(len(rows))
        batch_size = min(int(np.clip(n_rows // BATCHES_PER_EPOCH, *BATCH_SIZES)), max(1, n_rows // 2))
        steps, max_epochs = (NOVELTY_STEPS, NOVELTY_EPOCHS) if self.novelty else (STEPS, MAX_EPOCHS)
        self.run_ = TrainingRun(seed, *self._epochs_and_batch_size(n_rows, batch_size, steps, max_epochs))

        network = MultiNoiseAutoencoder(
            schema.width,
            [*self.hidden_sizes_, self.n_components_],
            # Narrow layers cannot correct each of very many columns, nor follow them down to faint noise.
            levels=WIDE_LEVELS if is_wide else LEVELS,
            skip=not is_wide and output == "linear",
            category_sizes=schema.category_sizes,
            has_missing=statistics.has_missing,
            output=output,
            noise=self._scaled_noise(schema, scaler),
            **self._network_options(n_rows),
        )
        network.scaler = scaler
        # With a last layer of zeros, the first rows left out are those far from the mean.
        network.set_weights({f"w{2 * network.layers.depth}": 0})
        calibration = Calibration(contamination=contamination, limits_inputs=True)
        self.backend_ = TensorFlowBackend(DetectorOutputs, network, schema, calibration)

    def _n_kept(self, n_rows: int) -> int:
        if self.novelty:
            return n_rows
        # Leaving out more rows than are flagged keeps the threshold among rows that were not learned.
        flagged = 0.0 if isinstance(self.contamination, str) else self.contamination
        return n_rows - int(np.clip(1.25 * flagged, TRIMMED_SHARE, 0.5) * n_rows)

    # The training

    def _train(self, values: Rows, on_epoch: OnEpoch) -> None:
        self._train_in_rounds(values, on_epoch)
        some = sample(values, self.run_.seed)
        errors = self._unseen_errors(some) if self.novelty else self.predictor_.compute("error", some)
        self.offset_ = -threshold_for(errors, self.contamination)

    def _train_in_rounds(self, rows: Rows, on_epoch: OnEpoch) -> None:
        run, scaled = self.run_, self.scale_for_training(rows)
        n_kept = self._n_kept(len(rows))
        if n_kept == len(rows):
            Trainer(self.model_).follow(run, scaled, on_epoch)
        while run.epochs_left > 0:
            kept = np.sort(np.argsort(self.predictor_.compute("error", rows), kind="stable")[:n_kept])
            Trainer(self.model_).follow(
                run, LazyRows(scaled, chosen=kept), on_epoch, math.ceil(run.epochs / ROUNDS)
            )

    def _unseen_errors(self, rows: np.ndarray) -> np.ndarray:
        """Cross-validated errors, as the error of a row that was trained on is too low."""
        if len(rows) < 2:
            raise ValueError("novelty=True needs at least 2 rows to set a threshold, but got 1 sample")
        share = AUTO_SHARE if isinstance(self.contamination, str) else self.contamination
        errors: list[float] = []
        order = np.random.default_rng(self.run_.seed).permutation(len(rows))
        for unseen in np.array_split(order, min(FOLDS, len(rows))):
            refit, others = clone(self), np.delete(rows, unseen, axis=0)
            refit._build(copy.copy(self.schema_), others, refit._draw_seed(), hold_out=False)
            with refit.model_:
                refit._train_in_rounds(others, lambda: None)
                errors.extend(refit.predictor_.compute("error", rows[unseen]))
            if len(errors) * share >= ROWS_ABOVE_THRESHOLD:
                break
        return np.array(errors)
