"""Less noise in images of any size."""

from typing import TYPE_CHECKING, cast

from ...support.records import Json
from ..task import Task

if TYPE_CHECKING:
    from ...schema.base import Schema
    from ...schema.images import ImageSchema


def _adapt(parameters: Json, schema: "Schema") -> Json:
    parameters.pop("precision", None)  # bfloat16 is for matrix products, and this network has none
    if parameters.get("noise", 0) >= 1:  # --noise is a share of white, but the estimator's only below 1
        parameters["noise"] *= cast("ImageSchema", schema).training_white
    return parameters


TASK = Task(
    name="denoise",
    verb="denoise",
    estimator=f"{__name__}.estimator:PictureDenoiser",
    networks=(f"{__name__}.network:ConvolutionalAutoencoder",),
    outputs=f"{__name__}.outputs:DenoiserOutputs",
    report=f"{__name__}.report:report",
    plots=("before_after",),
    options=("noise", "noisy"),
    adapt=_adapt,
    any_size=True,
)
