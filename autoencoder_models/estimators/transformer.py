"""Fewer dimensions, or less noise."""

from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf
from scipy.special import logit
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted

from ..scaled import ScaledModel
from ..support import checks
from ..support.rows import Rows, chunks, sample
from .base import AutoencoderEstimator, OnEpoch
from .linear import hold_out, principal_axes

MOST_HELD_OUT = 2000


class AutoencoderTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, AutoencoderEstimator):
    """Stands where PCA stands. It starts as PCA, and its layers learn what a linear map misses.

    With `noise`, the deviation of Gaussian noise in the data's own units, it is a denoiser: fit it on clean
    rows, and `reconstruct` noisy ones. docs/models.md lists each setting and how its default is chosen.
    """

    def __init__(
        self,
        n_components: int | None = None,
        *,
        noise: float | str = 0.0,
        hidden_sizes: tuple[int, ...] | None = None,
        scaling: str | None = None,
        output: str | None = None,
        epochs: int | None = None,
        batch_size: int | None = None,
        learning_rate: float | None = None,
        early_stopping: bool | None = None,
        validation_fraction: float = 0.15,
        precision: str = "float32",
        verbose: bool = False,
        random_state: Any = None,
    ) -> None:
        self.n_components = n_components
        self.noise = noise
        self.hidden_sizes = hidden_sizes
        self.scaling = scaling
        self.output = output
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.precision = precision
        self.verbose = verbose
        self.random_state = random_state

    def transform(self, X: Any) -> np.ndarray:
        """Rows to codes."""
        model, X = self._checked(X)
        return model.encode(X)

    def inverse_transform(self, X: Any) -> np.ndarray:
        """Codes to rows."""
        check_is_fitted(self, "model_")
        return ScaledModel(self.model_).decode(check_array(X), self.dtype_)

    def reconstruct(self, X: Any) -> np.ndarray:
        """Rows to codes and back: for a denoiser, clean copies."""
        model, X = self._checked(X)
        return model.reconstruct(X, self.dtype_)

    def score(self, X: Any, y: Any = None) -> float:
        """Minus a row's mean squared error, in the data's units. A denoiser first adds its noise to X."""
        model, X = self._checked(X)
        rng, total = np.random.default_rng(0), 0.0
        for chunk in chunks(len(X), X.shape[1], values=2**22):
            rebuilt = self.model_.reconstruct(model.noisy_inputs(X[chunk], rng))
            total += np.square(model.scaler.inverse_transform(rebuilt) - X[chunk]).sum()
        return -float(total) / len(X)

    def start(self, X: Rows, pictures: bool | None = None) -> None:
        columns, seed = self._look_at(X, pictures)
        width = X.shape[1]
        self.dtype_ = "float32" if columns.sample.dtype == np.float32 else "float64"
        spread = columns.high.max() - columns.low.min() if columns.like_pixels else columns.deviation
        self._choose_noise(auto=0.3 * spread)
        denoises = bool(np.any(self.noise_))
        pictures_to_clean = denoises and columns.low.min() >= 0
        self._choose_scaling(columns, columns.like_pixels and (columns.saturated or pictures_to_clean))

        self._choose("n_components", min(width, 128 if denoises else int(np.clip(width // 4, 2, 32))))
        first = int(np.clip(2 ** np.ceil(np.log2(4 * width)), 64, 512))
        self._choose("hidden_sizes", [first, first // 2] if self.n_components_ <= first // 8 else [first])

        stops = self.epochs is None if self.early_stopping is None else bool(self.early_stopping)
        share = checks.positive("validation_fraction", self.validation_fraction, most=0.5)
        self.n_held_out_ = min(int(share * len(X)), MOST_HELD_OUT) if stops else 0
        self.early_stopping_ = self.n_held_out_ > 0
        self.held_out_errors_: list[float] = []
        n_rows = len(X) - self.n_held_out_
        most_epochs = 40 if width >= 256 and not denoises else 200  # wide layers soon learn rows by heart
        self._choose_length(n_rows, int(np.clip(n_rows // 16, 16, 256)), 3200, most_epochs)
        # Small batches and wide rows both call for smaller steps.
        rate, wide = (0.004, 784) if self.output_ == "sigmoid" else (0.003, 64)
        self._choose("learning_rate", rate * (min(self.batch_size_ / 256, 1) * min(wide / width, 1)) ** 0.5)

        scaler = columns.scaler(self.scaling_, least=np.asarray(self.noise_))
        self._build(n_rows, scaler, seed, transfer_function=tf.nn.silu, shortcut=True)
        # PCA that has seen the held-out rows is harder to beat on them: a safe bias where they are few.
        self._start_as_pca(hold_out(X, self.n_held_out_, seed)[0] if self.n_held_out_ >= 100 else X)

    def _start_as_pca(self, X: Rows) -> None:
        """Put the principal axes in the shortcut, and silence the layers at the code and the output."""
        rows = self.scaler_.transform(sample(X, self.model_.seed))
        mean, axes = principal_axes(rows, self.n_components_)  # axes: (n_components, width)
        depth, bounded = len(self.model_.layer_sizes), self.model_.bounded
        starts = {
            "b1": -mean @ self.model_.getWeights(),  # as if the input were centred
            "shortcut_in": axes.T,
            "shortcut_out": 4 * axes if bounded else axes,  # the sigmoid's slope is 1/4
        }
        starts |= {f"w{depth}": 0, f"b{depth}": -mean @ axes.T, f"w{2 * depth}": 0}
        starts[f"b{2 * depth}"] = logit(mean.clip(0.002, 0.998)) if bounded else mean
        self._set_weights(**starts)

    def train(self, X: Rows, more_epochs: int | None = None, on_epoch: OnEpoch | None = None) -> None:
        model, train, is_new = ScaledModel(self.model_), X, not self.costs_
        self.early_stopping_ = self.early_stopping_ and more_epochs is None
        if self.early_stopping_:
            train, held_out = hold_out(X, min(self.n_held_out_, len(X) // 2), self.model_.seed)
            watcher = BestWeights(self, held_out[:])

        def after_epoch(_: int, cost: float) -> bool:
            stop = self.early_stopping_ and watcher.has_waited(max(10, self.epochs_ // 2))
            self._record(cost, on_epoch)
            return stop

        try:
            if left := self._plan(len(train), more_epochs):
                self.model_.fit(model.inputs(train), left, self.batch_size_, on_epoch=after_epoch)
        finally:  # an interrupted run keeps its best weights too
            if self.early_stopping_:
                self._set_weights(**watcher.weights)
        if self.early_stopping_ and is_new and watcher.least == watcher.at_start.mean():
            self._start_as_pca(X)  # nothing beat PCA, so give it every row
        self.finished_ = True

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


class BestWeights:
    """Remembers the weights with the least error on held-out rows. Those at the start count too."""

    def __init__(self, owner: AutoencoderTransformer, held_out: np.ndarray) -> None:
        self.model, self.errors = owner.model_, owner.held_out_errors_
        self.clean = owner.scaler_.transform(held_out)
        self.given = ScaledModel(self.model).noisy_inputs(held_out, np.random.default_rng(0))
        self.at_start = self._row_errors()
        self._remember(self.at_start.mean())

    def has_waited(self, patience: int) -> bool:
        """Call after each epoch. True once that many have passed without a better one."""
        errors = self._row_errors()
        self.errors.append(float(errors.mean()))
        self.waited += 1
        # Among many epochs, one will beat the start on a few rows by luck: ask for more than luck gives.
        gains = self.at_start - errors
        if errors.mean() < self.least and gains.mean() > 1.5 * gains.std() / np.sqrt(len(gains)):
            self._remember(errors.mean())
        return self.waited >= patience

    def _remember(self, error: float) -> None:
        self.least, self.weights = error, self.model.sess.run(self.model.weights)
        self.waited: int = 0

    def _row_errors(self) -> np.ndarray:
        return np.square(self.model.reconstruct(self.given) - self.clean, dtype=np.float64).sum(axis=1)
