"""Outliers found."""

from ..task import Task

TASK = Task(
    name="detect",
    verb="score",
    estimator=f"{__name__}.estimator:AutoencoderDetector",
    networks=(f"{__name__}.network:MultiNoiseAutoencoder", f"{__name__}.table_network:AuditedAutoencoder"),
    outputs=f"{__name__}.outputs:DetectorOutputs",
    other_outputs={"AuditedAutoencoder": f"{__name__}.audit:AuditOutputs"},
    report=f"{__name__}.report:report",
    options=("code_size", "noise", "contamination", "novelty"),
)
