"""Outliers."""

import copy
import math
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import partial
from numbers import Real

import numpy as np
import pandas as pd
from sklearn.base import OutlierMixin, clone
from sklearn.utils.metaestimators import available_if

from ...runtime import suspects
from ...runtime.tensorflow_backend import TensorFlowBackend
from ...runtime.thresholds import check_contamination, log_threshold_for, threshold_for, with_one_above
from ...schema.base import Data
from ...schema.names import is_named
from ...schema.rows import RowSchema
from ...schema.scaling import ALIKE, CENTRED, scaler_for, scaling_and_output
from ...schema.statistics import Statistics
from ...support.rows import LazyRows, Rows, chunks, sample
from ...training.trainer import Trainer
from ..estimator import OnEpoch
from ..frames import Input, in_library_of
from ..row_estimator import WIDE_ROW, RowEstimator, Settings
from .audit import AuditOutputs
from .cell_training import DetectorRun, new_cell_network, train_cells, weigh_rarity
from .network import MultiNoiseAutoencoder
from .outputs import DetectorOutputs
from .table_network import AuditedAutoencoder

NOISE = 0.6  # deviations, at the middle level
LEVELS, WIDE_LEVELS = (0.25, 1, 4), (0.7, 1, 1.4)  # as multiples of that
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
CHECKED_ROWS = 300  # scikit-learn's checks want an outlier in a bare array of so many rows that has none
AUDITED_VALUES = 2**20  # at a time


@dataclass(repr=False, eq=False)
class AutoencoderDetector(OutlierMixin, RowEstimator):
    """Stands where IsolationForest stands. The anomaly score is the denoising error at several levels.

    For a table, a second network gives each cell's distribution. It raises the score of an unlikely row, and
    names the cells that are wrong: see `suspect_cells`.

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

    run_class = DetectorRun
    run_: DetectorRun = field(init=False)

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

    def suspect_cells(self, X: Input, min_surprise: float | None = None) -> pd.DataFrame:
        """The cells that the rest of their row speaks against, worst first. A row may have several.

        Each has its `row`, by X's index; its `column` and `value`; what was `expected` from the cells that
        are not suspect, with a 90% interval from `low` to `high`; and its `surprise`, in nats.
        `min_surprise=None` keeps those that are worth a look, and `-inf` keeps every known cell.
        """
        encoded = self._encode(X)
        if not isinstance(self.model_, AuditedAutoencoder):
            cause = (
                "was fitted on images"
                if self.schema_.is_images
                else "is from an earlier release: fit a new one"
            )
            raise ValueError(f"suspect cells need a table's cell network, and this detector {cause}")
        if min_surprise is not None and (not isinstance(min_surprise, Real) or math.isnan(min_surprise)):
            raise ValueError(f"min_surprise must be a number or None, not {min_surprise!r}")
        parts = chunks(len(encoded.values), self.schema_.width, AUDITED_VALUES)
        cells = suspects.worst_first(
            [suspects.audit(self.predictor_, self.schema_, encoded, part, min_surprise)[1] for part in parts]
        )
        if isinstance(encoded.data, pd.DataFrame):
            cells["row"] = encoded.data.index.to_flat_index()[cells["row"]]
        if not is_named(encoded.data):
            places = dict(zip(self.schema_.names, encoded.columns, strict=True))
            cells["column"] = cells["column"].map(places)
        return cells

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
        self.run_ = DetectorRun(seed, *self._epochs_and_batch_size(n_rows, batch_size, steps, max_epochs))

        make_network: Callable[..., MultiNoiseAutoencoder] = MultiNoiseAutoencoder
        if not schema.is_images:
            # A scaling or a noise of the user's is meant in the data's own units.
            takes_logs = self.scaling is None and output == "linear" and isinstance(self.noise, str)
            cells = new_cell_network(schema, rows, self.run_, self.epochs)
            make_network = partial(AuditedAutoencoder, cells=cells, takes_logs=takes_logs)
        network = make_network(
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
        outputs = DetectorOutputs if schema.is_images else AuditOutputs
        calibration = outputs.calibration_class(contamination=contamination, limits_inputs=True)
        self.backend_ = TensorFlowBackend(outputs, network, schema, calibration)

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
        is_audited = isinstance(self.model_, AuditedAutoencoder)
        if isinstance(self.model_, AuditedAutoencoder):
            train_cells(self.model_.cells, self.schema_, values, self.run_)
            weigh_rarity(self.backend_, some)
        errors = self._unseen_errors(some) if self.novelty else self.predictor_.compute("error", some)
        threshold = (log_threshold_for if is_audited else threshold_for)(errors, self.contamination)
        if is_audited and not (self.novelty or self.schema_.matches_by_name) and len(errors) >= CHECKED_ROWS:
            threshold = with_one_above(threshold, errors)
        self.offset_ = -threshold

    def _denoising_error(self, rows: Rows) -> np.ndarray:
        is_audited = isinstance(self.model_, AuditedAutoencoder)
        return self.predictor_.compute("denoising_error" if is_audited else "error", rows)

    def _train_in_rounds(self, rows: Rows, on_epoch: OnEpoch) -> None:
        run, scaled = self.run_, self.scale_for_training(rows)
        n_kept = self._n_kept(len(rows))
        if n_kept == len(rows):
            Trainer(self.model_).follow(run, scaled, on_epoch)
        while run.epochs_left > 0:
            kept = np.sort(np.argsort(self._denoising_error(rows), kind="stable")[:n_kept])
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
                errors.extend(self._whole_error(refit._denoising_error(rows[unseen]), rows[unseen]))
            if len(errors) * share >= ROWS_ABOVE_THRESHOLD:
                break
        return np.array(errors)

    def _whole_error(self, denoising_error: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The cell network needs no refit: it judges each row by a member that has not seen it."""
        if not isinstance(self.model_, AuditedAutoencoder):
            return denoising_error
        more_errors, factor = self.predictor_.compute_all(["surprise_errors", "rarity_factor"], rows)
        return (denoising_error + more_errors.sum(axis=1)) * factor[:, 0]
