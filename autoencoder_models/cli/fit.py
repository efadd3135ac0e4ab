"""`autoencoder fit`: read, train with checkpoints, save, and report."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from ..io import model_file, outputs
from ..support.files import check_writable
from ..support.records import Json
from ..support.rows import sample
from ..tasks import loading
from ..tasks.task import Task
from ..training.run import Monitor, TrainingRun
from . import fitting, opening
from .options import PARAMETER_OF, SAVED_OPTIONS, Options, flag
from .reading import ImageSource, RowSource, refuse_unused_options
from .terminal import save_chart, say

if TYPE_CHECKING:
    from ..tasks.estimator import Estimator

DEFAULT_TASK = "reduce"
NETWORK_BATCH_SIZE = 128
FREE_ON_RESUME = {"epochs", "header", "decimal", "encoding", "sheet"}


class Files:
    """The model file, and those that go beside it."""

    def __init__(self, model: Path) -> None:
        self.model = model
        self.spare = model.with_name(f"{model.stem}.checkpoint.npz")  # while `model` holds a finished one

    def plot(self, name: str) -> Path:
        """Where a plot of the report goes."""
        return self.model.with_name(f"{self.model.stem}_{name}.png")

    def newest(self) -> Path:
        """The one to resume."""
        existing = [path for path in (self.spare, self.model) if path.exists()]
        return max(existing, key=lambda path: path.stat().st_mtime_ns, default=self.model)

    def check(self, sources: list[Path]) -> None:
        """Fail before the work if one cannot be written, or holds something of the user's."""
        targets = [self.model, self.spare]
        for target in targets:
            check_writable(target)
        outputs.refuse_to_overwrite(sources, targets)
        for target in targets:
            model_file.refuse_to_replace_other(target)

    @contextmanager
    def training(
        self, options: Options, save: Callable[[Path], None], is_this_run: bool = False
    ) -> Iterator[Monitor]:
        """Watch a run, and save it. Until it has finished, a model of another run stays as it is."""
        checkpoint = self.spare if self.model.exists() and not is_this_run else self.model
        with fitting.watch(options, save, checkpoint) as monitor:
            yield monitor
        save(self.model)
        self.spare.unlink(missing_ok=True)
        say(f"Wrote {self.model}")


def fit(options: Options) -> None:
    """Fit a new model, or resume one."""
    files = Files(Path(options.output))
    Path(options.data).stat()
    refuse_unused_options(options)
    opening.refuse_export(files.model, "be resumed" if options.resume else "come from `fit`")
    if options.clean:
        Path(options.clean).stat()
    files.check([Path(options.data)])
    if options.resume:
        _resume(options, files)
        return
    task = fitting.choose_task(options.task or DEFAULT_TASK, options)
    source = fitting.read_new(task, options)
    files.check(source.files)
    estimator = fitting.new_estimator(task, options, source)
    with files.training(options, estimator.save) as monitor:
        estimator.fit_schema(source.schema, source.training_data, monitor, hold_out=True)
    _report(task, estimator, source, files)


def _resume(options: Options, files: Files) -> None:
    newest = files.newest()
    if not newest.exists():
        raise ValueError(
            f"there is no {newest} to resume, nor its checkpoint: leave out --resume to start a fit"
        )
    contents = model_file.read(newest)
    header = contents.header
    _refuse_other_settings(options, header, newest)
    say(f"Resuming {newest}")
    if "estimator" not in header:
        _resume_network(options, newest, files)
        return
    task = loading.task_of_estimator(header["estimator"])
    estimator = loading.build_estimator(contents, newest)
    if options.clean and not task.any_size:
        raise ValueError(f"--resume takes its settings from {newest}: leave out --clean")
    source = opening.read_for(estimator.predictor_, options)
    files.check(source.files)
    is_this_run = newest == files.model and not estimator.run_.finished
    with files.training(options, estimator.save, is_this_run) as monitor:
        estimator.resume(source.training_data, options.epochs, monitor)
    _report(task, estimator, source, files)


def _resume_network(options: Options, path: Path, files: Files) -> None:
    """A network that no estimator made, such as train_agn's, trains on as it did."""
    backend = opening.open_backend(path)
    from ..runtime.predictor import Predictor
    from ..runtime.row_outputs import network_and_schema, scale_for_training
    from ..runtime.thresholds import threshold_for
    from ..training.trainer import Trainer

    predictor = Predictor(backend)
    source = opening.read_for(predictor, options)
    if isinstance(source, ImageSource):
        raise ValueError(f"{path} holds a convolutional network alone: train it on in Python")
    files.check(source.files)
    network, schema = network_and_schema(backend)
    run = TrainingRun(network.seed, options.epochs or network.default_epochs, NETWORK_BATCH_SIZE)
    with files.training(options, backend.save) as monitor:
        monitor.on_start(run, [f"Training on {len(source):,} rows"])
        Trainer(network).follow(
            run, scale_for_training(network, schema, source.data.values), monitor.on_epoch
        )
        errors = predictor.compute("error", sample(source.data.values, seed=0))
        backend.calibration.threshold = threshold_for(errors, "auto")
    _draw_costs(run, files)


def _refuse_other_settings(options: Options, header: Json, path: Path) -> None:
    saved = dict(header.get("schema", {}).get("reading", {}))
    if estimator := header.get("estimator"):
        saved |= {option: estimator["parameters"].get(name) for option, name in PARAMETER_OF.items()}
        saved["code_size"] = saved["code_size"] or estimator["settings"].get("n_components")
        saved["task"] = loading.task_of_estimator(estimator).name
    for option, value in options.given(["task", *PARAMETER_OF, *SAVED_OPTIONS]).items():
        as_saved = list(value) if isinstance(value, tuple) else value
        if option not in FREE_ON_RESUME and as_saved != saved.get(option):
            raise ValueError(f"--resume takes its settings from {path}: leave out {flag(option)}")


def _report(task: Task, estimator: "Estimator", source: RowSource | ImageSource, files: Files) -> None:
    _draw_costs(estimator.run_, files)
    for item in resolve_name(task.report)(estimator, source.training_data) if task.report else ():
        if isinstance(item, str):
            say(item)
        else:
            save_chart(item.picture, files.plot(item.name))


def _draw_costs(run: TrainingRun, files: Files) -> None:
    from ..plots import charts  # matplotlib is slow to import

    curves = {"training cost": run.costs}
    if len(run.validation_errors) == len(run.costs):
        curves["validation error"] = run.validation_errors
    save_chart(charts.cost_curve(curves), files.plot("cost"))
