"""A detector's cell network: its plan, its training, and its say in the score."""

import math
from dataclasses import dataclass
from typing import cast

import numpy as np

from ...cells import plan
from ...cells.network import CellAutoencoder
from ...runtime.predictor import Predictor
from ...runtime.row_outputs import scaler_of
from ...runtime.tensorflow_backend import TensorFlowBackend
from ...schema.rows import RowSchema
from ...schema.statistics import known_mean
from ...support.rows import Rows
from ...training.run import TrainingRun
from ...training.trainer import Trainer
from .audit import AuditCalibration

RARITY_WEIGHT = 0.5  # the spread of the rarity's part in a row's log error, over that of the rest
MIN_RARITY_SPREAD = 1.0
SPREAD_QUANTILES = (0.1, 0.9)


@dataclass
class DetectorRun(TrainingRun):
    """A table's cell network trains after the denoiser, in step with that one's epochs."""

    cell_epochs_per_epoch: float = 0.0
    cell_batch_size: int = 0
    cells_trained_at: int = 0  # the denoiser's epochs, when it last did


def new_cell_network(
    schema: RowSchema, values: Rows, run: DetectorRun, max_epochs: int | None
) -> CellAutoencoder:
    """An untrained one, whose plan is noted in the run."""
    rows = plan.training_rows(values, schema, run.seed)
    chosen = plan.Plan.default(rows, for_audit=True)
    chosen.epochs = min(chosen.epochs, max_epochs or chosen.epochs)
    run.cell_epochs_per_epoch = chosen.epochs / run.epochs
    run.cell_batch_size = chosen.batch_size
    return plan.new_network(rows, schema, chosen, run.seed, for_audit=True)


def train_cells(network: CellAutoencoder, schema: RowSchema, values: Rows, run: DetectorRun) -> None:
    """Until it has caught up with the denoiser. No row is left out for being rare."""
    epochs = math.ceil(round(run.cell_epochs_per_epoch * (run.epochs - run.cells_trained_at), 6))
    rows = scaler_of(network).transform(plan.training_rows(values, schema, run.seed))
    Trainer(network).follow(TrainingRun(run.seed, epochs, run.cell_batch_size), rows, lambda: None)
    run.cells_trained_at = run.epochs


def weigh_rarity(model: TensorFlowBackend, rows: np.ndarray) -> None:
    """Calibrate a row's rarity on these rows, so that it has the same say in every table."""
    model.rebuild()
    wanted = ["denoising_error", "surprise_errors", "cell_rarity"]
    denoising_errors, surprise_errors, rarity = Predictor(model).compute_all(wanted, rows)
    errors = denoising_errors + surprise_errors.sum(axis=1)
    rarity[np.isnan(rows)] = np.nan
    usual = known_mean(rarity)
    error_spread = _spread(np.log(errors[errors > 0]))
    rarity_spread = max(_spread(np.nansum(rarity - usual, axis=1)), MIN_RARITY_SPREAD)

    calibration = cast(AuditCalibration, model.calibration)
    calibration.usual_rarity = usual.tolist()
    calibration.rarity_weight = RARITY_WEIGHT * error_spread / rarity_spread
    model.rebuild()


def _spread(values: np.ndarray) -> float:
    return float(np.ptp(np.quantile(values, SPREAD_QUANTILES))) if len(values) else 0.0
