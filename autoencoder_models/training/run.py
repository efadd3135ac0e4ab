"""One record of a training run: its plan, its one hold-out, and how far it has come."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from ..support.rows import LazyRows, Rows
from .dense import Model
from .layers import Scheduled

OnEpoch = Callable[[], object]
MIN_Z_SCORE = 1.5  # standard errors. Among many epochs, one will beat the start on a few rows by luck
MIN_PATIENCE = 10  # epochs


@dataclass
class TrainingRun:
    """It is saved with the model, so that an interrupted run can go on."""

    seed: int
    epochs: int  # planned, in all
    batch_size: int
    n_validation: int = 0
    early_stopping: bool = False
    costs: list[float] = field(default_factory=list)  # a row's mean cost in each epoch
    validation_errors: list[float] = field(default_factory=list)
    column_errors: list[list[float]] = field(default_factory=list)  # an imputer's, and the mean's
    trust: list[float] = field(default_factory=list)  # how far an imputer's columns may leave the mean
    stayed_linear: bool = False  # whether no epoch beat the linear start
    finished: bool = False

    def split(self, rows: Rows) -> tuple[Rows, Rows]:
        """The rows to train on, and those held out for validation."""
        n_held = min(self.n_validation, len(rows) // 2)
        order = np.random.default_rng([self.seed, len(rows)]).permutation(len(rows))
        training = LazyRows(rows, chosen=np.sort(order[n_held:])) if n_held else rows
        return training, LazyRows(rows, chosen=np.sort(order[:n_held]))

    @property
    def epochs_left(self) -> int:
        """Of those that are planned."""
        return self.epochs - len(self.costs)

    def extend(self, more_epochs: int | None) -> None:
        """Plan exactly so many more epochs. Given none, a finished run is planned as long again."""
        if more_epochs is not None:
            self.epochs = len(self.costs) + more_epochs
            self.early_stopping = False
        elif self.finished:
            self.epochs += len(self.costs)
        self.finished = False

    def train(self, network: Model, rows: Rows, on_epoch: OnEpoch, epochs: int | None = None) -> None:
        """Train for the epochs that are left, or so many of them, or until `on_epoch` returns True."""
        self.batch_size = min(self.batch_size, len(rows))
        if self.epochs_left <= 0:
            return
        if isinstance(network, Scheduled) and network.decay_steps:  # the rate falls until the plan ends
            network.decay_until(network.steps_taken + self.epochs_left * (len(rows) // self.batch_size))

        def record(_: int, cost: float) -> object:
            self.costs.append(cost / self.batch_size)
            return on_epoch()

        network.fit(rows, min(epochs or self.epochs_left, self.epochs_left), self.batch_size, on_epoch=record)


class BestWeights:
    """Remembers the weights with the least error on the validation rows. Those at the start count too."""

    def __init__(self, network: Model, row_errors: np.ndarray, epochs: int) -> None:
        self.network = network
        self.patience = max(MIN_PATIENCE, epochs // 2)
        self.at_start = row_errors
        self.least = row_errors.mean()
        self.weights = network.weight_values()
        self.beat_the_start = False
        self.epochs_waited = 0

    def has_waited_enough(self, row_errors: np.ndarray) -> bool:
        """Call after each epoch. True once half the planned epochs have passed without a better one."""
        gains = self.at_start - row_errors
        standard_error = gains.std() / np.sqrt(len(gains))
        self.epochs_waited += 1
        if row_errors.mean() < self.least and gains.mean() > MIN_Z_SCORE * standard_error:
            self.least = row_errors.mean()
            self.weights = self.network.weight_values()
            self.beat_the_start = True
            self.epochs_waited = 0
        return self.epochs_waited >= self.patience
