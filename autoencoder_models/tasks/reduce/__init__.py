"""Fewer dimensions; and less noise in rows, which is the same estimator given `noise`."""

from typing import TYPE_CHECKING

from ...support.records import Json
from ..task import Task

if TYPE_CHECKING:
    from ...schema.base import Schema


def _check_denoising(parameters: Json, schema: "Schema") -> Json:
    if parameters.get("noisy") and parameters["noise"] == "auto":
        raise ValueError("these rows are the noisy ones: state their noise's deviation with --noise")
    return parameters


TASK = Task(
    name="reduce",
    verb="encode",
    estimator=f"{__name__}.estimator:AutoencoderTransformer",
    networks=(
        f"{__name__}.network:MixedAutoencoder",
        "autoencoder_models.training.stacked:StackedAutoencoder",
        "autoencoder_models.agn:AdditiveGaussianNoiseAutoencoder",
        "autoencoder_models.tied:TiedAutoencoder",
        "autoencoder_models.plain:Autoencoder",
        "autoencoder_models.masking:MaskingNoiseAutoencoder",
        "autoencoder_models.variational:VariationalAutoencoder",
    ),
    outputs=f"{__name__}.outputs:ReducerOutputs",
    report=f"{__name__}.report:report",
    options=("code_size", "noise"),
)
DENOISING_TASK = Task(
    name="denoise",
    verb="denoise",
    estimator=TASK.estimator,
    report=TASK.report,
    options=("code_size", "noise", "noisy"),
    defaults={"noise": "auto"},
    adapt=_check_denoising,
)
