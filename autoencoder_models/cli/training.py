"""A new estimator from the command's options, and its training, with progress and checkpoints."""

import math
import time
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from ..io import inputs
from ..schema.base import Schema
from ..schema.fixed_images import FixedImageSchema
from ..tasks.loading import estimator_class
from .reading import Source
from .terminal import import_tensorflow_quietly, progress, say

if TYPE_CHECKING:
    from ..tasks.row_estimator import AutoencoderEstimator

CHECKPOINT_SECONDS = 20
MIN_ROWS = 5
LOG_LINES = 10
LARGEST_PICTURE_NOISE = 2
ESTIMATOR_OF = {
    "reduce": "AutoencoderTransformer",
    "denoise": "AutoencoderTransformer",
    "detect": "AutoencoderDetector",
    "impute": "AutoencoderImputer",
}
PARAMETER_OF = {  # by option
    "code_size": "n_components",
    "noise": "noise",
    "noisy": "noisy",
    "contamination": "contamination",
    "novelty": "novelty",
    "epochs": "epochs",
    "precision": "precision",
    "seed": "random_state",
}
TASKS_OF = {  # by option, for those that not every task has
    "code_size": ["reduce", "denoise", "detect"],
    "noise": ["reduce", "denoise", "detect"],
    "noisy": ["denoise"],
    "contamination": ["detect"],
    "novelty": ["detect"],
}


class Run(Protocol):
    """What is shown of a training run."""

    epochs: int
    costs: list[float]


def flag(option: str) -> str:
    """The option as it is typed."""
    return f"--{option.replace('_', '-')}"


def is_given(value: object) -> bool:
    """Whether an option has other than its default."""
    return value is not None and value is not False


def check_options(options: Namespace) -> None:
    """Refuse an option that the task would ignore."""
    for option, tasks in TASKS_OF.items():
        if is_given(getattr(options, option)) and options.task not in tasks:
            raise ValueError(f"{flag(option)} is for --task {' or '.join(tasks)}")


def parameters_of(options: Namespace) -> dict[str, object]:
    """The options that were given, as an estimator's parameters."""
    given = {PARAMETER_OF[name]: value for name in PARAMETER_OF if is_given(value := getattr(options, name))}
    if "random_state" in given:
        given["random_state"] %= 2**32
    return given


def check_picture_noise(noise: float | None) -> None:
    """Catch a deviation that was meant in grey levels."""
    if (noise or 0) > LARGEST_PICTURE_NOISE:
        raise ValueError(f"--noise is for pixels from 0 to 1: did you mean {(noise or 0) / 255:.2g}?")


def planned(options: Namespace, source: Source, schema: Schema, validates: bool) -> "AutoencoderEstimator":
    """The task's estimator, ready to train."""
    if len(source.rows) < MIN_ROWS:
        raise ValueError(
            f"{source.path}: it has {len(source.rows)} rows, and fitting needs at least {MIN_ROWS}"
        )
    if isinstance(schema, FixedImageSchema) and schema.float_white == 1:
        check_picture_noise(options.noise)
    parameters = parameters_of(options)
    if options.task == "denoise":
        if options.noisy and not options.noise:
            raise ValueError("these rows are the noisy ones: state their noise's deviation with --noise")
        if not schema.n_numbers:
            raise ValueError(f"{source.path}: it has no column of numbers to denoise")
        parameters.setdefault("noise", "auto")
        if isinstance(schema, FixedImageSchema):
            say("Network: dense, for small pictures that are aligned alike")
    import_tensorflow_quietly()
    estimator = estimator_class(ESTIMATOR_OF[options.task])(**parameters)
    with inputs.errors_about(source.path):
        estimator.plan(schema, source.rows, validates)
    return estimator


def announce(n_rows: int, n_held_out: int) -> None:
    """Say which rows the run trains on."""
    held_out = f", with {n_held_out:,} more held out" if n_held_out else ""
    say(f"Training on {n_rows - n_held_out:,} rows{held_out}")


def watch(
    run: Run,
    train: Callable[[Callable[[], None]], None],
    save: Callable[[Path], None],
    checkpoint: Path | None,
) -> None:
    """Call `train(on_epoch)` and show its progress. With a `checkpoint`, save now and then, and on Ctrl-C."""
    done = len(run.costs)
    log_every = max(1, math.ceil((run.epochs - done) / LOG_LINES))
    saved_at = time.monotonic()

    def after_epoch() -> None:
        nonlocal saved_at
        epoch = len(run.costs)
        bar.update()
        if bar.disable and checkpoint and (epoch - done) % log_every == 0:  # a log gets lines, not a bar
            say(f"Epoch {epoch} of {run.epochs}: cost {run.costs[-1]:.5g}")
        if checkpoint and time.monotonic() - saved_at >= CHECKPOINT_SECONDS:
            save(checkpoint)
            saved_at = time.monotonic()

    try:
        with progress(run.epochs - done, "epochs") as bar:
            train(after_epoch)
    except KeyboardInterrupt:
        if checkpoint is None:
            raise
        save(checkpoint)
        raise KeyboardInterrupt(f"interrupted; saved {checkpoint}. Add --resume to go on") from None
    early = ", and stopped early" if len(run.costs) < run.epochs else ""
    say(f"Trained {len(run.costs) - done} epochs{early}")
