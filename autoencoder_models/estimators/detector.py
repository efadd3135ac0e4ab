"""Odd rows."""

from typing import Any

import numpy as np
from sklearn.base import OutlierMixin, clone
from sklearn.utils.metaestimators import available_if

from ..scaled import ScaledModel
from ..support import checks
from ..support.rows import LazyRows, Rows, chunks, map_rows, sample
from .base import AutoencoderEstimator, OnEpoch
from .scaling import CENTRED

ROUNDS = 10  # times that the rows to train on are chosen anew
FOLDS = 5
THRESHOLD_ROWS = 10_000


class AutoencoderDetector(OutlierMixin, AutoencoderEstimator):
    """Stands where IsolationForest stands. A row is odd if, with noise added, it cannot be restored.

    By default the training rows may hold outliers, so the worst are left out of training. `novelty=True` is
    for rows known to be clean. docs/models.md explains each setting.
    """

    def __init__(
        self,
        contamination: float = 0.1,
        *,
        novelty: bool = False,
        n_components: int | None = None,
        noise: float | str = "auto",
        hidden_sizes: tuple[int, ...] | None = None,
        scaling: str | None = None,
        output: str | None = None,
        epochs: int | None = None,
        batch_size: int | None = None,
        learning_rate: float | None = None,
        precision: str = "float32",
        verbose: bool = False,
        random_state: Any = None,
    ) -> None:
        self.contamination = contamination
        self.novelty = novelty
        self.n_components = n_components
        self.noise = noise
        self.hidden_sizes = hidden_sizes
        self.scaling = scaling
        self.output = output
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.precision = precision
        self.verbose = verbose
        self.random_state = random_state

    def score_samples(self, X: Any) -> np.ndarray:
        """Minus each row's error: higher is more normal."""
        model, X = self._checked(X)
        return -model.errors(X)

    def decision_function(self, X: Any) -> np.ndarray:
        """Below 0 for outliers."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: Any) -> np.ndarray:
        """−1 for outliers, 1 for the rest."""
        return np.where(self.decision_function(X) < 0, -1, 1)

    @available_if(lambda self: not self.novelty)
    def fit_predict(self, X: Any, y: Any = None) -> np.ndarray:
        return self.fit(X).predict(X)

    def column_shares(self, X: Any) -> np.ndarray:
        """Each column's share of a row's error, without noise. A row of shares sums to 1."""
        model, X = self._checked(X)

        def shares(chunk: slice) -> np.ndarray:
            errors = model.column_errors(X[chunk]) + np.finfo(float).tiny
            return errors / errors.sum(axis=1, keepdims=True)

        return map_rows(shares, chunks(*X.shape), 1)

    def start(self, X: Rows, pictures: bool | None = None) -> None:
        contamination = checks.positive("contamination", self.contamination, most=0.5)
        # Leaving out more rows than are flagged keeps the threshold among rows that were not learned.
        self.left_out_ = 0.0 if self.novelty else float(np.clip(1.25 * contamination, 0.2, 0.5))
        columns, seed = self._look_at(X, pictures)
        self._choose_scaling(columns, bounded=False)
        self._choose("n_components", 64)
        self._choose("hidden_sizes", [128 if X.shape[1] <= 256 else 256])
        self._choose("learning_rate", float(0.003 * np.sqrt(min(256 / X.shape[1], 1))))
        n_rows = self._n_kept(len(X))
        steps = 2000 if self.novelty else 1000
        self._choose_length(n_rows, max(1, min(128, n_rows // 2)), steps, most_epochs=steps // 2)

        # A floor from the range keeps a long-tailed column from drowning the others.
        low, high = np.quantile(columns.sample.astype(float), [0.01, 0.99], axis=0)
        scaler = columns.scaler(self.scaling_, least=(high - low) / 4)
        deviation = (
            scaler.scale if self.scaling_ in CENTRED else np.maximum(columns.deviation, scaler.scale / 4)
        )
        if columns.like_pixels:  # neighbouring pixels average noise away
            deviation = deviation * np.clip(np.sqrt(X.shape[1] / 200), 1, 2)
        self._choose_noise(auto=(0.6 if self.novelty else 0.8) * deviation)
        self._build(n_rows, scaler, seed)
        # From a silent output, the first rows left out are those far from the mean.
        self._set_weights(**{f"w{2 * len(self.model_.layer_sizes)}": 0})
        # Probes stronger than the training noise carry a row out of any small cluster that was learned.
        self.model_.metadata["probe_strength"] = 1 if self.novelty else 2

    def train(self, X: Rows, more_epochs: int | None = None, on_epoch: OnEpoch | None = None) -> None:
        self._train_in_rounds(X, more_epochs, on_epoch)
        rows = sample(X, self.model_.seed)
        errors = self._unseen_errors(rows) if self.novelty else ScaledModel(self.model_).errors(rows)
        self.offset_ = -float(np.quantile(errors, 1 - self.contamination))
        self.model_.metadata["threshold"] = -self.offset_
        self.finished_ = True

    def _train_in_rounds(self, X: Rows, more_epochs: int | None, on_epoch: OnEpoch | None) -> None:
        model, n_kept = ScaledModel(self.model_), self._n_kept(len(X))
        self._plan(n_kept, more_epochs)
        while left := self.epochs_ - len(self.costs_):
            kept = X
            if n_kept < len(X):
                errors = [model.column_errors(X[chunk]).sum(axis=1) for chunk in chunks(*X.shape)]
                kept = LazyRows(X, chosen=np.sort(np.argsort(np.concatenate(errors))[:n_kept]))
            epochs = min(left, -(-self.epochs_ // ROUNDS))
            self.model_.fit(
                model.inputs(kept), epochs, self.batch_size_, on_epoch=lambda _, c: self._record(c, on_epoch)
            )

    def _n_kept(self, n_rows: int) -> int:
        return n_rows - int(self.left_out_ * n_rows)

    def _unseen_errors(self, X: np.ndarray) -> np.ndarray:
        """Errors of rows under twins that did not train on them, as a learned row's own is far too low."""
        if len(X) < 2:
            raise ValueError("novelty=True needs at least 2 rows to set a threshold, but got 1 sample")
        errors: list[float] = []
        order = np.random.default_rng(self.model_.seed).permutation(len(X))
        for unseen in np.array_split(order, min(FOLDS, len(X))):
            twin, others = clone(self).set_params(verbose=False), np.delete(X, unseen, axis=0)
            twin.start(others)
            with twin.model_:
                twin._train_in_rounds(others, None, None)
                errors.extend(ScaledModel(twin.model_).errors(X[unseen]))
            if len(errors) * self.contamination >= 10:
                break
        return np.array(errors)
