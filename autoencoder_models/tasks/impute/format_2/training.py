"""How it trains on: rows that are held out at first show how far to shrink each column towards its mean."""

import math
from dataclasses import dataclass

import numpy as np

from ....schema.statistics import known_mean
from ....support.rows import Rows, sample
from ....training.trainer import Trainer
from ...estimator import OnEpoch
from ..run import ImputerRun
from .network import ImputingAutoencoder

HELD_OUT_FOR = 0.6  # of the epochs. In the rest it trains on the validation rows too
FOLDS = 5  # a fifth of the validation rows' cells is masked at a time
PRIOR_ROWS = 10.0  # a column's shrinkage is drawn to that of all columns as if by so many rows
LATER_OVERFIT = 1.25  # the rest of the training learns more rows by heart
MIN_CHANCE = 1e-4


@dataclass
class PointTraining:
    """Of a network, on rows in its own units."""

    network: ImputingAutoencoder
    run: ImputerRun
    rows: Rows

    def undo_shrinkage(self) -> None:
        """That of a finished run, as the end of the next applies it again."""
        if self.run.finished and self.run.shrinkage:
            shrinkage = np.array(self.run.shrinkage)
            self._shrink(1 / np.where(shrinkage > 0, shrinkage, 1))

    def train(self, on_epoch: OnEpoch) -> None:
        """For the run's remaining epochs."""
        run, trainer = self.run, Trainer(self.network)
        training, held_out = run.split(self.rows)
        n_first = math.ceil(HELD_OUT_FOR * run.epochs) - len(run.costs)
        if n_first > 0 and len(held_out) and not run.shrinkage:  # afterwards it has trained on them too
            trainer.follow(run, training, on_epoch, n_first)
            run.shrinkage = self._best_shrinkage(held_out[:], self._baseline(training)).tolist()
        trainer.follow(run, self.rows, on_epoch)
        if run.shrinkage:
            self._shrink(np.array(run.shrinkage))

    def _baseline(self, rows: Rows) -> np.ndarray:
        """In one-hot form: each column's mean, or its labels' shares."""
        return known_mean(self.network.layout.one_hot_array(sample(rows, 0)))

    def _best_shrinkage(self, rows: np.ndarray, baseline: np.ndarray) -> np.ndarray:
        """Mask each cell of these unseen rows in turn."""
        source_column = self.network.layout.source_column
        truth = self.network.layout.one_hot_array(rows)
        folds = np.random.default_rng(0).integers(FOLDS, size=rows.shape)
        predicted = np.empty_like(truth)
        for fold in range(FOLDS):
            is_masked = (folds == fold)[:, source_column]
            predicted[is_masked] = self.network.reconstruct(np.where(folds == fold, np.nan, rows))[is_masked]

        # By least squares, the best share of the way from the baseline to the prediction is agreement / size.
        move = np.where(np.isnan(truth), 0, predicted - baseline)
        needed = np.nan_to_num(truth - baseline)
        agreement = np.bincount(source_column, np.sum(move * needed, axis=0))
        size = np.bincount(source_column, np.sum(move * move, axis=0))
        pooled_share = agreement.sum() / (size.sum() or 1)
        share = (agreement + PRIOR_ROWS * pooled_share) / (size + PRIOR_ROWS)
        return (1 - LATER_OVERFIT * (1 - share)).clip(0, 1)

    def _shrink(self, by_column: np.ndarray) -> None:
        """Shrink the last layer, so that a column that the others tell nothing of gets its mean."""
        layout, weights = self.network.layout, self.network.weight_values()
        shrinkage, baseline = by_column[layout.source_column], self._baseline(self.rows)
        start = np.where(layout.is_number, baseline, np.log(baseline.clip(MIN_CHANCE)))
        bias = start + shrinkage * (weights["b_out"] - start)
        self.network.set_weights({"w_out": shrinkage * weights["w_out"], "b_out": bias})
