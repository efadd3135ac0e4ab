"""What the commands and `load_model` know of a task. Quick to import."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ..support.records import Json

if TYPE_CHECKING:
    from ..schema.base import Schema


@dataclass(frozen=True)
class Task:
    """Classes and functions go by path, "module:name", so that TensorFlow is imported only to use one."""

    name: str  # for `autoencoder fit --task`
    verb: str  # the command that fits it, when given no model
    estimator: str
    networks: tuple[str, ...] = ()  # whose model files this task opens,
    outputs: str = ""  # with this subclass of `Outputs`
    other_outputs: Mapping[str, str] = field(default_factory=dict)  # or this one, by the network's class
    report: str = ""  # a function of the fitted estimator and its data, which yields lines and `Plot`s
    options: tuple[str, ...] = ()  # the command's options that only some tasks take
    defaults: Mapping[str, object] = field(default_factory=dict)  # parameters that the command sets otherwise
    adapt: "Callable[[Json, Schema], Json] | None" = None  # from the command's parameters to the estimator's
    any_size: bool = False  # whether it takes images of any size, and not rows
    apply_to_image: str = ""  # if so: a function of a predictor, an image and a strength
    draw: str = ""  # if it has random completions: a function of a back end, rows, a number and a generator
    guesses_pixels: bool = True  # whether it may take a bare array of rows for images


def class_name(path: str) -> str:
    """The name that a path ends with."""
    return path.partition(":")[2]
