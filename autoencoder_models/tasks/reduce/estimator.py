"""Fewer dimensions, or less noise."""

from collections.abc import Sequence
from numbers import Integral, Real

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import logit
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted

from ...preprocessing import Scaler
from ...runtime.predictor import Calibration
from ...runtime.tensorflow_backend import FittedNetwork
from ...runtime.thresholds import threshold_for
from ...schema.base import Data, Schema
from ...schema.scaling import scaler_for
from ...schema.statistics import Statistics
from ...schema.table import TableSchema
from ...support import checks
from ...support.rows import Rows, chunks, sample
from ...training.activations import silu
from ...training.columns import ColumnLayout
from ...training.early_stopping import BestWeights
from ...training.run import OnEpoch
from ...training.stacked import StackedAutoencoder
from ...training.trainer import Trainer
from ..row_estimator import AutoencoderEstimator, Columns, Input, RandomState
from . import defaults, linear
from .defaults import Recipe, Settings
from .network import MixedAutoencoder
from .validation import Validation

MAX_VALIDATION_ROWS = 2000
MIN_THRESHOLD_ROWS = 50
FOLDS = 10
SCORED_VALUES = 2**22
SLOPE = 4  # undoes that of a sigmoid at its middle, and roughly that of a softmax
MIN_CHANCE = 0.002


class AutoencoderTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, AutoencoderEstimator):
    """Stands where PCA stands. It starts as PCA, and its layers learn what a linear map misses.

    With `noise` it is a denoiser, which starts as the best linear filter: `reconstruct` cleans rows.
    A parameter left at None is chosen from the data.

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
        Columns to carry, to learn as numbers, and to learn as categories, whatever they look like.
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

    def __init__(
        self,
        n_components: int | float | None = None,
        *,
        noise: float | Sequence[float] | str = 0.0,
        noisy: bool = False,
        hidden_sizes: Sequence[int] | None = None,
        scaling: str | None = None,
        output: str | None = None,
        epochs: int | None = None,
        batch_size: int | None = None,
        learning_rate: float | None = None,
        early_stopping: bool | None = None,
        validation_fraction: float = 0.15,
        ignore: Columns = None,
        numbers: Columns = None,
        categories: Columns = None,
        precision: str = "float32",
        verbose: bool = False,
        random_state: RandomState = None,
    ) -> None:
        self.n_components = n_components
        self.noise = noise
        self.noisy = noisy
        self.hidden_sizes = hidden_sizes
        self.scaling = scaling
        self.output = output
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.ignore = ignore
        self.numbers = numbers
        self.categories = categories
        self.precision = precision
        self.verbose = verbose
        self.random_state = random_state

    def transform(self, X: Input) -> np.ndarray:
        """Rows to codes.

        Parameters
        ----------
        X : array, DataFrame or sparse matrix of shape (n_rows, n_columns)

        Returns
        -------
        codes : float32 array of shape (n_rows, n_components_)
        """
        _, rows = self._read(X)
        return self.fitted_.compute("codes", rows)

    def inverse_transform(self, X: ArrayLike | pd.DataFrame) -> np.ndarray | pd.DataFrame:
        """Codes to rows.

        Parameters
        ----------
        X : array or DataFrame of shape (n_rows, n_components_)

        Returns
        -------
        rows : array or DataFrame
            A DataFrame of the learned columns if X is one, or if there are categories. A code holds
            nothing of the carried columns: an array has NaN for them.
        """
        check_is_fitted(self)
        rows = self.fitted_.decode(check_array(X)).astype(self.settings_.dtype, copy=False)
        schema = self.schema_
        if not isinstance(schema, TableSchema):
            return rows
        if isinstance(X, pd.DataFrame) and schema.named:
            return schema.frame(rows).set_axis(X.index)
        if schema.category_sizes:
            return schema.frame(rows)
        return (
            rows if schema.named else schema.restored(rows, np.full((len(rows), self.n_features_in_), np.nan))
        )

    def reconstruct(self, X: Input) -> Data:
        """Rows to codes and back; or, for a denoiser, clean copies. Gaps get values.

        Parameters
        ----------
        X : array, DataFrame or sparse matrix of shape (n_rows, n_columns)

        Returns
        -------
        rows : array or DataFrame, like X
        """
        return self._rebuilt(X)

    def score(self, X: Input, y: object = None) -> float:
        """Minus a row's mean squared error, in the data's units. A denoiser first adds its noise to X.

        Parameters
        ----------
        X : array, DataFrame or sparse matrix of shape (n_rows, n_columns)
        y : ignored

        Returns
        -------
        score : float
            A wrong category counts 1, and a gap 0.
        """
        _, rows = self._read(X)
        n_numbers = self.schema_.n_numbers
        noise = self.scaler_.scale * self.model_.training_scale
        rng, total = np.random.default_rng(0), 0.0
        for chunk in chunks(len(rows), rows.shape[1], SCORED_VALUES):
            clean = rows[chunk].astype(np.float64)
            given = clean + noise * rng.standard_normal(clean.shape) if noise.any() else clean
            missed = self.fitted_.compute("reconstruction", given, chunk.start) - clean
            total += np.nansum(missed[:, :n_numbers] ** 2) + np.sum(np.abs(missed[:, n_numbers:]) > 0)
        return -float(total) / len(rows)

    # The plan

    def _plan(self, schema: Schema, rows: Rows, statistics: Statistics, seed: int, validates: bool) -> None:
        like_pixels = self._like_pixels(schema)
        noise = self._noise(schema, auto=defaults.auto_noise(statistics, like_pixels))
        denoises = bool(np.any(np.broadcast_to(noise, schema.width)[: schema.n_numbers]))
        if self.noisy and (isinstance(self.noise, str) or not denoises):
            raise ValueError("to learn from noisy rows, state their noise's deviation, with noise or --noise")
        bounded = like_pixels and not self.noisy and defaults.suits_a_sigmoid(statistics, np.max(noise))
        scaling, output = self._scaling_and_output(schema, statistics, bounded)
        scaler = scaler_for(scaling, statistics, schema.n_numbers, least=np.asarray(noise))
        recipe, width = defaults.RECIPES[output, denoises], schema.one_hot_width

        stops_early = self.epochs is None if self.early_stopping is None else bool(self.early_stopping)
        n_validation = self._validation_rows(len(rows), stops_early, always=denoises or validates)
        n_rows = len(rows) - n_validation
        batch_size, max_epochs = defaults.batch_size(recipe, n_rows), defaults.max_epochs(width, denoises)
        self.run_ = self._planned_run(seed, n_rows, batch_size, recipe.steps, max_epochs)
        self.run_.n_validation = n_validation
        self.run_.early_stopping = stops_early and n_validation > 0

        n_codes = self._code_size(schema, statistics, scaler, denoises)
        self.settings_ = Settings(
            n_components=n_codes,
            hidden_sizes=self._hidden_sizes(defaults.hidden_sizes(width, n_codes)),
            scaling=scaling,
            output=output,
            noise=noise,
            learning_rate=self._learning_rate(defaults.learning_rate(recipe, self.batch_size_, width)),
            dtype="float32" if rows.dtype == np.float32 else "float64",
        )
        network = self._network(schema, scaler, statistics.has_missing, recipe, n_rows)
        trust = [0.0] * schema.width if denoises else None
        self.fitted_ = FittedNetwork(network, schema, Calibration(trust=trust, limits_inputs=denoises))
        self._start_the_layers(recipe)
        self._start_linear(self.run_.split(rows)[0])

    def _validation_rows(self, n_rows: int, stops_early: bool, always: bool) -> int:
        share = checks.positive("validation_fraction", self.validation_fraction, most=0.5)
        count = min(int(share * n_rows), MAX_VALIDATION_ROWS)
        if always:
            return min(max(count, 1), n_rows // 2)
        return count if stops_early else 0

    def _code_size(self, schema: Schema, statistics: Statistics, scaler: Scaler, denoises: bool) -> int:
        given = self.n_components
        if isinstance(given, Real) and not isinstance(given, Integral) and 0 < float(given) < 1:
            wide = ColumnLayout(schema.width, schema.category_sizes).one_hot_array(
                scaler.transform(statistics.sample)
            )
            return linear.pca_size(wide, float(given))
        n_columns = schema.one_hot_width if denoises else schema.width
        return self._n_components(defaults.code_size(n_columns, denoises))

    def _network(
        self, schema: Schema, scaler: Scaler, gaps: bool, recipe: Recipe, n_rows: int
    ) -> StackedAutoencoder:
        sizes = [*self.hidden_sizes_, self.n_components_]
        options = self._network_options(n_rows, recipe.warmup_share)
        options |= {
            "transfer_function": silu,
            "shortcut": True,
            "beta2": recipe.beta2,
            "output": self.output_,
        }
        options["noise"] = self._scaled_noise(schema, scaler)
        network = (
            MixedAutoencoder(schema.width, sizes, schema.category_sizes, gaps, self.noisy, **options)
            if gaps or schema.category_sizes or self.noisy
            else StackedAutoencoder(schema.width, sizes, **options)
        )
        network.scaler = scaler
        return network

    def _wide_sample(self, rows: Rows) -> np.ndarray:
        scaled = self.fitted_.training_rows(sample(rows, self.run_.seed))[:]
        return ColumnLayout(self.schema_.width, self.schema_.category_sizes).one_hot_array(scaled)

    def linear_map(self, rows: Rows, count: int | None = None) -> linear.LinearMap:
        """In scaled units: these rows' PCA or best linear filter, at the code's size or `count`."""
        wide, count = self._wide_sample(rows), count or self.n_components_
        noise = np.broadcast_to(self.model_.training_scale, self.schema_.width)
        if not noise.any():
            return linear.pca(wide, count)
        n_numbers = self.schema_.n_numbers
        wide_noise = np.pad(noise[:n_numbers], (0, wide.shape[1] - n_numbers))
        return linear.wiener(wide, wide_noise, count, self.noisy)

    def _start_linear(self, rows: Rows) -> None:
        """Put the linear map in the shortcut, and silence the layers at the code and at the output."""
        start = self.linear_map(rows)
        is_number = np.arange(len(start.mean)) < self.schema_.n_numbers
        chance = start.mean.clip(MIN_CHANCE, 1 - MIN_CHANCE)
        bias = np.where(is_number, logit(chance) if self.model_.bounded else start.mean, np.log(chance))
        slope = np.where(is_number & (not self.model_.bounded), 1, SLOPE)
        depth = len(self.hidden_sizes_) + 1
        starts = {}
        if not self.run_.costs:  # as if the input were centred
            starts["b1"] = self.model_.getBiases() - start.mean @ self.model_.getWeights()
        starts |= {"shortcut_in": start.encoder, f"w{depth}": 0, f"b{depth}": -start.mean @ start.encoder}
        starts |= {"shortcut_out": slope * start.decoder, f"w{2 * depth}": 0, f"b{2 * depth}": bias}
        self.model_.set_weights(starts)

    def _start_the_layers(self, recipe: Recipe) -> None:
        rng, starts = np.random.default_rng(self.run_.seed), {}
        for name, value in self.model_.weight_values().items():
            is_bias = name.startswith("b")
            starts[name] = (
                rng.normal(0, recipe.start_bias, value.shape) if is_bias else recipe.start_gain * value
            )
        self.model_.set_weights(starts)

    # The training

    def _train(self, rows: Rows, on_epoch: OnEpoch) -> None:
        run, network = self.run_, self.model_
        training, held_out = run.split(rows)
        if len(held_out) == 0:
            Trainer(network).follow(run, self.fitted_.training_rows(training), on_epoch)
            return
        validation = Validation(self.fitted_, held_out)
        best = BestWeights(network, validation.model_errors(), run.epochs)
        starts_linear = not run.costs

        def after_epoch() -> bool:
            errors = validation.model_errors()
            run.validation_errors.append(float(errors.mean()))
            has_waited = run.early_stopping and best.should_stop(errors)
            on_epoch()
            return has_waited

        try:
            Trainer(network).follow(run, self.fitted_.training_rows(training), after_epoch)
        finally:  # an interrupted run keeps its best weights too
            if run.early_stopping:
                network.set_weights(best.weights)
            if validation.denoises and not network.diverged:
                self.fitted_.calibration.trust = validation.trust(validation.answer()).tolist()
                self.fitted_.forget_graphs()

        self.fitted_.calibration.threshold = threshold_for(self._unseen_errors(rows, validation), "auto")
        is_exactly_pca = not (validation.denoises or network.bounded or isinstance(network, MixedAutoencoder))
        unbeaten = run.early_stopping and not best.beat_the_start
        run.stayed_linear = unbeaten and (starts_linear and is_exactly_pca or run.stayed_linear)
        if run.stayed_linear:
            self._start_linear(rows)  # nothing beat PCA, so give it every row

    def _unseen_errors(self, rows: Rows, validation: Validation) -> np.ndarray:
        """Errors like those of new rows. If few were held out, PCA's by cross-validation stand in."""
        errors = self.fitted_.compute("error", self.run_.split(rows)[1])
        if len(errors) >= MIN_THRESHOLD_ROWS:
            return errors
        wide = self._wide_sample(rows)
        folds = np.arange(len(wide)) % FOLDS
        n_axes = min(self.n_components_, wide.shape[1] - 1)  # with all of them, PCA has no error to go by
        linear_errors = np.empty(len(wide))
        for fold in np.unique(folds):
            unseen = wide[folds == fold]
            rebuilt = linear.pca(wide[folds != fold], n_axes)(unseen)
            linear_errors[folds == fold] = np.nansum(np.square(rebuilt - unseen), axis=1)
        # The network's own errors give the size, if they are the larger or are many enough to tell.
        ratio = np.median(errors) / (np.median(linear_errors) or 1)
        return linear_errors * (ratio if len(errors) >= FOLDS else max(ratio, 1))

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags
