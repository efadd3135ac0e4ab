"""Less noise in images of any size."""

from typing import TYPE_CHECKING, cast

from ...support.records import Json
from ..task import Task

if TYPE_CHECKING:
    from ...schema.base import Schema
    from ...schema.images import ImageSchema


def _adapt(parameters: Json, schema: "Schema") -> Json:
    parameters.pop("precision", None)  # bfloat16 is for matrix products, and this network has none
    images = cast("ImageSchema", schema)
    # --noise is a share of white. The estimator's is one only below 1, and for whole numbers.
    if "noise" in parameters and (parameters["noise"] >= 1 or images.dtype.startswith("float")):
        parameters["noise"] *= images.training_white
    return parameters


TASK = Task(
    name="denoise",
    verb="denoise",
    estimator=f"{__name__}.estimator:PictureDenoiser",
    networks=(f"{__name__}.network:ConvolutionalAutoencoder",),
    outputs=f"{__name__}.outputs:DenoiserOutputs",
    report=f"{__name__}.report:report",
    options=("noise", "noisy"),
    adapt=_adapt,
    any_size=True,
    apply_to_image=f"{__name__}.cleaning:clean_image",
)
