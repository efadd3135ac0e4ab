"""A new estimator from the command's options, and its training, with progress and checkpoints."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from ..io import inputs
from ..io.arrays import read_array
from ..io.images import folders
from ..io.images.collection import ImageCollection
from ..support.files import errors_about
from ..support.quiet import import_tensorflow_quietly
from ..tasks import TASKS
from ..tasks.task import Task
from ..training.run import Monitor, TrainingRun
from . import reading
from .options import PARAMETER_OF, SCHEMA_OPTIONS, Options, flag
from .reading import ImageSource, RowSource
from .terminal import progress, say

if TYPE_CHECKING:
    from tqdm import tqdm

    from ..tasks.estimator import Estimator

CHECKPOINT_SECONDS = 20
LOG_LINES = 10
MIN_ROWS = 5
MAX_PIXEL_NOISE = 2
MAX_DENSE_PIXELS = 40 * 40  # clean images of one size up to this, such as digits, suit a dense network
DENSE_OPTIONS = ["code_size", "as_digit", *SCHEMA_OPTIONS]


def choose_task(name: str, options: Options) -> Task:
    """The task of this name that suits the input. An option that it would ignore is refused."""
    for option in options.given(PARAMETER_OF):
        takers = dict.fromkeys(task.name for task in TASKS if option in task.options)
        if takers and name not in takers:
            raise ValueError(f"{flag(option)} is for --task {' or '.join(takers)}")
    by_size = {task.any_size: task for task in TASKS if task.name == name}
    if options.clean:
        if True not in by_size:
            raise ValueError("--clean is for --task denoise")
        if options.given(DENSE_OPTIONS) or inputs.holds_a_table(Path(options.data)):
            raise ValueError(
                "--clean is for images and the convolutional network, not for tables or --code-size"
            )
        return by_size[True]
    return by_size[_needs_any_size(options)] if len(by_size) > 1 else by_size.popitem()[1]


def _needs_any_size(options: Options) -> bool:
    path = Path(options.data)
    if options.given(DENSE_OPTIONS) or inputs.holds_a_table(path):
        return False
    if not folders.holds_images(path) and read_array(path).ndim < 3:
        return False
    if options.noisy:
        return True
    sizes = set()
    for image in ImageCollection(path, options.size, Path(options.output)):
        sizes.add(image.shape[:2])
        if len(sizes) > 1 or image.shape[0] * image.shape[1] > MAX_DENSE_PIXELS:
            return True
    return False


def read_new(task: Task, options: Options) -> RowSource | ImageSource:
    """The input, with a schema of its own, as this task takes it."""
    if task.any_size:
        return reading.read_new_images(options)
    source = reading.read_new_rows(options, task.guesses_pixels)
    if len(source) < MIN_ROWS:
        raise ValueError(f"{options.data}: it has {len(source)} rows, and fitting needs at least {MIN_ROWS}")
    return source


def new_estimator(task: Task, options: Options, source: RowSource | ImageSource) -> "Estimator":
    """The task's estimator, with the options that were given as its parameters."""
    if source.schema.white_is_one and options.noise and options.noise > MAX_PIXEL_NOISE:
        raise ValueError(f"--noise is for pixels from 0 to 1: did you mean {options.noise / 255:.2g}?")
    parameters = dict(task.defaults)
    for option, value in options.given(PARAMETER_OF).items():
        parameters[PARAMETER_OF[option]] = value
    if options.seed is not None:
        parameters["random_state"] = options.seed % 2**32
    if task.adapt:
        parameters = task.adapt(parameters, source.schema)
    import_tensorflow_quietly()
    return resolve_name(task.estimator)(**parameters)


def fit_once(task: Task, options: Options, source: RowSource | ImageSource) -> "Estimator":
    """For a command that was given no model."""
    estimator = new_estimator(task, options, source)
    with watch(options, estimator.save, checkpoint=None) as monitor:
        return estimator.fit_schema(source.schema, source.data, monitor)


@contextmanager
def watch(options: Options, save: Callable[[Path], None], checkpoint: Path | None) -> Iterator[Monitor]:
    """A monitor that shows a run's progress. With a `checkpoint`, it saves now and then, and on Ctrl-C."""
    monitor = _Progress(save, checkpoint)
    try:
        with errors_about(options.data):
            yield monitor
    except KeyboardInterrupt:
        if checkpoint is None or monitor.bar is None:
            raise
        save(checkpoint)
        raise KeyboardInterrupt(f"interrupted; saved {checkpoint}. Add --resume to go on") from None
    finally:
        if monitor.bar is not None:
            monitor.bar.close()
    early = ", and stopped early" if monitor.run.epochs_left > 0 else ""
    if monitor.run.epochs:
        say(f"Trained {monitor.n_epochs} epochs{early}")


class _Progress(Monitor):
    def __init__(self, save: Callable[[Path], None], checkpoint: Path | None) -> None:
        self.save = save
        self.checkpoint = checkpoint
        self.bar: tqdm | None = None
        self.n_epochs = 0

    def on_start(self, run: TrainingRun, summary: list[str]) -> None:
        for line in summary:
            say(line)
        self.run = run
        self.log_every = max(1, math.ceil(run.epochs_left / LOG_LINES))
        self.saved_at = time.monotonic()
        self.bar = progress(run.epochs_left, "epochs")

    def on_epoch(self) -> None:
        assert self.bar is not None
        self.n_epochs += 1
        self.bar.update()
        if self.checkpoint is None:
            return
        if self.bar.disable and self.n_epochs % self.log_every == 0:  # a log gets lines, not a bar
            say(f"Epoch {len(self.run.costs)} of {self.run.epochs}: cost {self.run.costs[-1]:.5g}")
        if time.monotonic() - self.saved_at >= CHECKPOINT_SECONDS:
            self.save(self.checkpoint)
            self.saved_at = time.monotonic()
