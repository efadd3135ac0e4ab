"""The record of an imputer's training."""

from dataclasses import dataclass, field

from ...support.records import STORED_AS
from ...training.run import TrainingRun


@dataclass
class ImputerRun(TrainingRun):
    """With what the training rows showed."""

    incomplete_columns: list[int] = field(default_factory=list)  # the learned ones that had missing values
    # Of format 2's network: for each column, the share that is kept of a prediction's distance from the mean.
    shrinkage: list[float] = field(default_factory=list, metadata={STORED_AS: "trust"})
    column_errors: list[list[float]] = field(
        default_factory=list
    )  # its own and the mean's, on held-out rows,
    validated_at: int = 0  # after this epoch
