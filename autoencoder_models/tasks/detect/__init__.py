"""Outliers found."""

from ..task import Task

TASK = Task(
    name="detect",
    verb="score",
    estimator=f"{__name__}.estimator:AutoencoderDetector",
    networks=(f"{__name__}.network:MultiNoiseAutoencoder",),
    outputs=f"{__name__}.outputs:DetectorOutputs",
    report=f"{__name__}.report:report",
    options=("code_size", "noise", "contamination", "novelty"),
)
