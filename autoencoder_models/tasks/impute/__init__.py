"""Missing values filled."""

from ..task import Task

TASK = Task(
    name="impute",
    verb="impute",
    estimator=f"{__name__}.estimator:AutoencoderImputer",
    networks=(
        "autoencoder_models.cells.network:CellAutoencoder",
        f"{__name__}.format_2.network:ImputingAutoencoder",
    ),
    outputs=f"{__name__}.outputs:ImputerOutputs",
    other_outputs={"ImputingAutoencoder": f"{__name__}.format_2.network:PointOutputs"},
    report=f"{__name__}.report:report",
    draw=f"{__name__}.draws:draw_rows",
    guesses_pixels=False,
)
