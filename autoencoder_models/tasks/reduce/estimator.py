"""Fewer dimensions, or less noise."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from numbers import Integral, Real

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import logit
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_array

from ...preprocessing import Scaler
from ...runtime.tensorflow_backend import TensorFlowBackend
from ...runtime.thresholds import threshold_for
from ...schema.base import Data
from ...schema.rows import RowSchema
from ...schema.scaling import ALIKE, scaler_for, scaling_and_output
from ...schema.statistics import Statistics
from ...support import checks
from ...support.rows import Rows, chunks, sample
from ...training.activations import silu
from ...training.columns import ColumnLayout
from ...training.early_stopping import BestWeights
from ...training.run import TrainingRun
from ...training.stacked import StackedAutoencoder
from ...training.trainer import Trainer
from ..estimator import OnEpoch, delegated
from ..frames import Input
from ..row_estimator import RowEstimator, Settings
from . import defaults, linear
from .defaults import Recipe
from .network import MixedAutoencoder
from .outputs import ReducerCalibration, ReducerOutputs
from .validation import Validation

MAX_VALIDATION_ROWS = 2000
MIN_THRESHOLD_ROWS = 50
FOLDS = 10
SCORED_VALUES = 2**22
SLOPE = 4  # undoes that of a sigmoid at its middle, and roughly that of a softmax
MIN_CHANCE = 0.002


@dataclass
class ReducerRun(TrainingRun):
    """A transformer's run."""

    stayed_linear: bool = False  # whether no epoch beat the linear start


@dataclass(repr=False, eq=False)
class AutoencoderTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, RowEstimator):
    """Stands where PCA stands. It starts as PCA, and its layers learn what a linear map misses.

    With `noise` it is a denoiser, which starts as the best linear filter: `reconstruct` cleans rows.

    X is an array, a DataFrame or a sparse matrix of shape (n_rows, n_columns), or a stack of small images.
    It may have missing values and categories. A parameter left at None is chosen from the data.

    Parameters
    ----------
    n_components : int or float, optional
        The numbers in a code. A share such as 0.95 takes the size at which PCA keeps that much variance.
    noise : float, sequence of float or "auto", default=0
        The deviation of the Gaussian noise to remove, in the data's units: one, or one for each column.
    noisy : bool, default=False
        Whether the training rows have that noise themselves. By default they are clean examples.
    hidden_sizes : sequence of int, optional
        The layers before the code. The decoder mirrors them.
    scaling : {"standard", "minmax", "shared", "range", "none"}, optional
        The first two scale each column by itself, and the next two all columns alike, as for pixels.
    output : {"linear", "sigmoid"}, optional
    epochs, batch_size : int, optional
    learning_rate : float, optional
    early_stopping : bool, optional
        Keep the weights that do best on the validation rows. On unless `epochs` is given.
    validation_fraction : float, default=0.15
        The share of rows to hold out for that, 2,000 at most. A denoiser always holds them out.
    ignore, numbers, categories : sequence of str or int, optional
        Columns to pass through, to learn as numbers, and to learn as categories, whatever they look like.
    missing_values : sequence of str or float, optional
        The marks or numbers that mean missing, in place of the usual ones. NaN and None always do.
    precision : {"float32", "bfloat16"}, default="float32"
    verbose : bool, default=False
    random_state : int or RandomState, optional

    Attributes
    ----------
    n_components_, noise_, hidden_sizes_, scaling_, output_, epochs_, batch_size_, learning_rate_
        The values in use.
    costs_ : list of float
        A row's mean cost in each epoch.
    schema_ : Schema
        What each column was taken for.
    model_, scaler_
        The network, and the scaler that takes rows to its units.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from autoencoder_models import AutoencoderTransformer
    >>> AutoencoderTransformer(3, epochs=5).fit_transform(load_wine().data).shape
    (178, 3)
    """

    run_class = ReducerRun
    run_: ReducerRun = field(init=False)
    calibration_ = delegated[ReducerCalibration]("backend_")

    n_components: int | float | None = None
    _: KW_ONLY
    noise: float | Sequence[float] | str = 0.0
    noisy: bool = False
    hidden_sizes: Sequence[int] | None = None
    scaling: str | None = None
    output: str | None = None
    early_stopping: bool | None = None
    validation_fraction: float = 0.15

    def transform(self, X: Input) -> np.ndarray:
        """Rows to codes: a float32 array of shape (n_rows, n_components_)."""
        return self._compute("codes", X)

    def inverse_transform(self, X: ArrayLike | pd.DataFrame) -> np.ndarray | pd.DataFrame:
        """Codes to rows: a DataFrame of the learned columns if X is one, or if there are categories.

        A code holds nothing of the passthrough columns: an array has NaN for them.
        """
        rows = self.predictor_.decode(check_array(X)).astype(self.settings_.dtype, copy=False)
        return self.schema_.from_decoded(rows, X.index if isinstance(X, pd.DataFrame) else None)

    def reconstruct(self, X: Input) -> Data:
        """Rows to codes and back, in the form of X and without missing values. A denoiser cleans them."""
        return self._reconstruct(X)

    def score(self, X: Input, y: object = None) -> float:
        """Minus a row's mean squared error, in the data's units. A denoiser first adds its noise to X.

        A wrong category counts 1, and a missing value 0.
        """
        rows = self._encode(X).values
        n_numbers = self.schema_.n_numbers
        noise = self.scaler_.scale * self.model_.training_scale
        rng, total = np.random.default_rng(0), 0.0
        for chunk in chunks(len(rows), rows.shape[1], SCORED_VALUES):
            clean = rows[chunk].astype(np.float64)
            given = clean + noise * rng.standard_normal(clean.shape) if noise.any() else clean
            missed = self.predictor_.compute("reconstruction", given, chunk.start) - clean
            total += np.nansum(missed[:, :n_numbers] ** 2) + np.sum(np.abs(missed[:, n_numbers:]) > 0)
        return -float(total) / len(rows)

    # The untrained model

    def _build_model(
        self, schema: RowSchema, rows: Rows, statistics: Statistics, seed: int, hold_out: bool
    ) -> None:
        like_pixels = schema.is_images or self.scaling in ALIKE
        noise = self._noise(schema, auto=defaults.auto_noise(statistics, like_pixels))
        denoises = bool(np.any(np.broadcast_to(noise, schema.width)[: schema.n_numbers]))
        if isinstance(self.noise, str) and not schema.n_numbers:
            raise ValueError("it has no column of numbers to denoise")
        if self.noisy and (isinstance(self.noise, str) or not denoises):
            raise ValueError("to learn from noisy rows, state their noise's deviation, with noise or --noise")
        bounded = like_pixels and not self.noisy and defaults.suits_a_sigmoid(statistics, np.max(noise))
        scaling, output = scaling_and_output(self.scaling, self.output, statistics, like_pixels, bounded)
        scaler = scaler_for(scaling, statistics, schema.n_numbers, least=np.asarray(noise))
        recipe, width = defaults.RECIPES[output, denoises], schema.one_hot_width

        stops_early = self.epochs is None if self.early_stopping is None else bool(self.early_stopping)
        n_validation = self._n_validation(len(rows), stops_early, always=denoises or hold_out)
        n_rows = len(rows) - n_validation
        epochs, batch_size = self._epochs_and_batch_size(
            n_rows, defaults.batch_size(recipe, n_rows), recipe.steps, defaults.max_epochs(width, denoises)
        )
        self.run_ = ReducerRun(seed, epochs, batch_size, n_validation, stops_early and n_validation > 0)

        n_codes = self._code_size(schema, statistics, scaler, denoises)
        self.settings_ = Settings(
            n_components=n_codes,
            hidden_sizes=self._hidden_sizes(defaults.hidden_sizes(width, n_codes)),
            scaling=scaling,
            output=output,
            noise=noise,
            learning_rate=self._learning_rate(defaults.learning_rate(recipe, batch_size, width)),
            dtype="float32" if rows.dtype == np.float32 else "float64",
        )
        network = self._build_network(schema, scaler, statistics.has_missing, recipe, n_rows)
        blend_weights = [0.0] * schema.width if denoises else None
        calibration = ReducerCalibration(limits_inputs=denoises, blend_weights=blend_weights)
        self.backend_ = TensorFlowBackend(ReducerOutputs, network, schema, calibration)
        self._initialize_layers(recipe)
        self._initialize_as_linear(self.run_.split(rows)[0])

    def _n_validation(self, n_rows: int, stops_early: bool, always: bool) -> int:
        share = checks.positive("validation_fraction", self.validation_fraction, most=0.5)
        count = min(int(share * n_rows), MAX_VALIDATION_ROWS)
        if always:
            return min(max(count, 1), n_rows // 2)
        return count if stops_early else 0

    def _code_size(self, schema: RowSchema, statistics: Statistics, scaler: Scaler, denoises: bool) -> int:
        given = self.n_components
        if isinstance(given, Real) and not isinstance(given, Integral) and 0 < float(given) < 1:
            layout = ColumnLayout(schema.width, schema.category_sizes)
            return linear.pca_size(layout.one_hot_array(scaler.transform(statistics.sample)), float(given))
        n_columns = schema.one_hot_width if denoises else schema.width
        return self._n_components(defaults.code_size(n_columns, denoises))

    def _build_network(
        self, schema: RowSchema, scaler: Scaler, has_missing: bool, recipe: Recipe, n_rows: int
    ) -> StackedAutoencoder:
        sizes = [*self.hidden_sizes_, self.n_components_]
        options = self._network_options(n_rows, recipe.warmup_share)
        options |= {
            "transfer_function": silu,
            "shortcut": True,
            "beta2": recipe.beta2,
            "output": self.output_,
            "noise": self._scaled_noise(schema, scaler),
        }
        network = (
            MixedAutoencoder(schema.width, sizes, schema.category_sizes, has_missing, self.noisy, **options)
            if has_missing or schema.labels or self.noisy
            else StackedAutoencoder(schema.width, sizes, **options)
        )
        network.scaler = scaler
        return network

    def _one_hot_sample(self, rows: Rows) -> np.ndarray:
        return self.layout_.one_hot_array(self.scale_for_training(sample(rows, self.run_.seed))[:])

    def linear_map(self, rows: Rows, count: int | None = None) -> linear.LinearMap:
        """In scaled units: these rows' PCA or best linear filter, at the code's size or `count`."""
        one_hot, count = self._one_hot_sample(rows), count or self.n_components_
        noise = np.broadcast_to(self.model_.training_scale, self.schema_.width)
        if not noise.any():
            return linear.pca(one_hot, count)
        return linear.wiener(one_hot, noise[self.layout_.source_column], count, self.noisy)

    def _initialize_layers(self, recipe: Recipe) -> None:
        rng, starts = np.random.default_rng(self.run_.seed), {}
        for name, value in self.model_.weight_values().items():
            if name.startswith("b"):
                starts[name] = rng.normal(0, recipe.start_bias, value.shape)
            else:
                starts[name] = recipe.start_gain * value
        self.model_.set_weights(starts)

    def _initialize_as_linear(self, rows: Rows) -> None:
        """Put the linear map in the shortcut, and zero the layers that lead into the code and the output."""
        network, start = self.model_, self.linear_map(rows)
        is_number = self.layout_.is_number
        chance = start.mean.clip(MIN_CHANCE, 1 - MIN_CHANCE)
        number_bias = logit(chance) if network.bounded else start.mean
        is_linear = is_number & (not network.bounded)
        code_layer = len(self.hidden_sizes_) + 1
        starts = {}
        if not self.run_.costs:  # as if the input were centred
            starts["b1"] = network.getBiases() - start.mean @ network.getWeights()
        starts |= {
            "shortcut_in": start.encoder,
            f"w{code_layer}": 0,
            f"b{code_layer}": -start.mean @ start.encoder,
            "shortcut_out": np.where(is_linear, 1, SLOPE) * start.decoder,
            f"w{2 * code_layer}": 0,
            f"b{2 * code_layer}": np.where(is_number, number_bias, np.log(chance)),
        }
        network.set_weights(starts)

    # The training

    def _summary(self, values: Rows) -> list[str]:
        if self.schema_.is_images and np.any(self.noise_):
            return ["Network: dense, for small images that are aligned alike", *super()._summary(values)]
        return super()._summary(values)

    def _train(self, values: Rows, on_epoch: OnEpoch) -> None:
        run, network = self.run_, self.model_
        training, held_out = run.split(values)
        if len(held_out) == 0:
            Trainer(network).follow(run, self.scale_for_training(training), on_epoch)
            return
        validation = Validation(self, held_out)
        best = BestWeights(network, validation.model_errors(), run.epochs)
        # A new, plain reducer starts as exactly PCA.
        is_plain = not (validation.denoises or network.bounded or network.takes_missing)
        starts_as_pca = run.stayed_linear or (is_plain and not run.costs)

        def validate() -> bool:
            errors = validation.model_errors()
            run.validation_errors.append(float(errors.mean()))
            should_stop = run.early_stopping and best.should_stop(errors)
            on_epoch()
            return should_stop

        try:
            Trainer(network).follow(run, self.scale_for_training(training), validate)
        finally:  # an interrupted run keeps its best weights too
            if run.early_stopping:
                network.set_weights(best.weights)
            if validation.denoises and not network.diverged:
                self.calibration_.blend_weights = validation.blend_weights(validation.answer()).tolist()
                self.backend_.rebuild()

        self.calibration_.threshold = threshold_for(self._unseen_errors(values, held_out), "auto")
        run.stayed_linear = starts_as_pca and run.early_stopping and not best.beat_the_start
        if run.stayed_linear:
            self._initialize_as_linear(values)  # nothing beat PCA, so give it every row

    def _unseen_errors(self, rows: Rows, held_out: Rows) -> np.ndarray:
        """Errors like those of new rows, to set a threshold by."""
        errors = self.predictor_.compute("error", held_out)
        if len(errors) >= MIN_THRESHOLD_ROWS:
            return errors
        # So few errors cannot show the shape of their tail. PCA's on all the rows stand in for that.
        pca_errors = linear.cross_validated_errors(self._one_hot_sample(rows), self.n_components_, FOLDS)
        ratio = np.median(errors) / (np.median(pca_errors) or 1)
        if len(errors) < FOLDS:  # too few to lower the threshold by
            ratio = max(ratio, 1)
        return ratio * pca_errors

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags
