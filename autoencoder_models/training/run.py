"""The record of a training run: its plan, its validation split, and how far it has come."""

from dataclasses import dataclass, field

import numpy as np

from ..support.rows import LazyRows, Rows


@dataclass
class TrainingRun:
    """It is saved with the model, so that an interrupted run can go on. A task may add to it."""

    seed: int
    epochs: int  # planned, in all
    batch_size: int
    n_validation: int = 0
    early_stopping: bool = False
    costs: list[float] = field(default_factory=list)  # a row's mean cost in each epoch
    validation_errors: list[float] = field(default_factory=list)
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


class Monitor:
    """Is told how a run goes. This one does nothing about it."""

    def on_start(self, run: TrainingRun, summary: list[str]) -> None:
        """The run is planned, and the model can be saved from here on."""

    def on_epoch(self) -> None:
        """An epoch has ended."""
