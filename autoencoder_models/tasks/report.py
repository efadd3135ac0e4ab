"""What a task's report is made of."""

from collections.abc import Iterator
from typing import NamedTuple

from matplotlib.figure import Figure
from PIL.Image import Image


class Plot(NamedTuple):
    """`autoencoder fit` writes it beside the model, as MODEL_name.png."""

    name: str
    picture: Figure | Image


Report = Iterator[str | Plot]
