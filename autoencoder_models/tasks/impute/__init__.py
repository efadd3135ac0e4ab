"""Missing values filled."""

from ..task import Task

TASK = Task(
    name="impute",
    verb="impute",
    estimator=f"{__name__}.estimator:AutoencoderImputer",
    networks=(f"{__name__}.network:ImputingAutoencoder",),
    outputs=f"{__name__}.outputs:ImputerOutputs",
    report=f"{__name__}.report:report",
    guesses_pixels=False,
)
