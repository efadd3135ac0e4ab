"""`autoencoder fit`: read, train with checkpoints, save, and report."""

from argparse import Namespace
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..io import inputs, model_file, outputs
from ..support.files import check_writable
from ..support.records import Json
from ..tasks.loading import load_model
from . import images as photos
from . import opening, reading, training
from .reading import Source
from .terminal import import_tensorflow_quietly, say
from .training import Run, flag, is_given

if TYPE_CHECKING:
    from ..tasks.denoise.estimator import PictureDenoiser
    from ..tasks.row_estimator import AutoencoderEstimator

PLOTS = ["cost", "before_after", "errors", "map"]
NETWORK_BATCH = 128


@dataclass
class Files:
    """The model file, and those that go beside it."""

    model: Path
    is_unfinished: bool = False  # whether the model file holds the very run that goes on now

    @property
    def spare(self) -> Path:
        """The checkpoint, while the model file holds another model."""
        return self.model.with_name(f"{self.model.stem}.checkpoint.npz")

    @property
    def plots(self) -> dict[str, Path]:
        """Each that a report may draw."""
        return {name: self.model.with_name(f"{self.model.stem}_{name}.png") for name in PLOTS}

    def newest(self) -> Path:
        """The one to resume."""
        existing = [path for path in (self.spare, self.model) if path.exists()]
        return max(existing, key=lambda path: path.stat().st_mtime_ns, default=self.model)

    def check(self, sources: list[Path]) -> None:
        """Fail before the work if one cannot be written, or holds something of the user's."""
        targets = [self.model, self.spare, *self.plots.values()]
        for target in targets:
            check_writable(target)
        outputs.refuse_to_overwrite(sources, targets)
        for target in (self.model, self.spare):
            model_file.refuse_to_replace_other(target)

    def train(
        self, run: Run, train: Callable[[Callable[[], None]], None], save: Callable[[Path], None]
    ) -> None:
        """Train and save. Until the run has finished, a model that was there before stays as it is."""
        checkpoint = self.spare if self.model.exists() and not self.is_unfinished else self.model
        training.watch(run, train, save, checkpoint)
        save(self.model)
        self.spare.unlink(missing_ok=True)
        say(f"Wrote {self.model}")


def fit(options: Namespace) -> None:
    """Fit a new model, or resume one."""
    path, files = Path(options.data), Files(Path(options.output))
    path.stat()
    opening.refuse_export(files.model, "be resumed" if options.resume else "come from `fit`")
    files.check([path])
    if options.resume:
        _resume(options, files)
        return
    options.task = options.task or "reduce"
    training.check_options(options)
    if photos.suit_convolutions(options):
        pictures, photo_schema = photos.read_new(options)
        files.check(pictures.files)
        _finish_photos(*photos.planned(options, pictures, photo_schema), pictures, files)
        return
    source, schema = reading.read_new(path, options)
    files.check(source.input.files)
    reading.describe(source, schema)
    _finish(training.planned(options, source, schema, validates=True), source, files)


def _finish(estimator: "AutoencoderEstimator", source: Source, files: Files) -> None:
    run = estimator.run_
    training.announce(len(source.rows), len(run.split(source.rows)[1]))
    files.train(run, partial(estimator.train, source.rows), estimator.save)
    from .report import report  # matplotlib is slow to import

    report(estimator, source, files.plots)


def _finish_photos(
    denoiser: "PictureDenoiser", patches: list[np.ndarray], pictures: photos.Photos, files: Files
) -> None:
    files.train(denoiser.run_, partial(denoiser.train, patches), denoiser.save)
    from .report import report_costs

    report_costs(denoiser.run_, files.plots["cost"])
    photos.report(denoiser, pictures, files.plots["before_after"])


def _resume(options: Namespace, files: Files) -> None:
    newest = files.newest()
    header = model_file.read(newest).header
    _refuse_other_settings(options, header, newest)
    say(f"Resuming {newest}")
    if "estimator" not in header:
        _resume_network(options, newest, files)
        return
    import_tensorflow_quietly()
    from ..tasks.denoise.estimator import PictureDenoiser, patches_of
    from ..tasks.row_estimator import AutoencoderEstimator

    estimator = load_model(newest)
    assert isinstance(estimator, AutoencoderEstimator | PictureDenoiser)
    files.is_unfinished = newest == files.model and not estimator.run_.finished
    if isinstance(estimator, PictureDenoiser):
        pictures = photos.read_for(options, estimator.schema_)
        files.check(pictures.files)
        estimator.run_.extend(options.epochs)
        patches = patches_of(estimator.schema_, pictures, len(pictures.pages), estimator.run_.seed)
        _finish_photos(estimator, patches, pictures, files)
        return
    given = reading.read_for(Path(options.data), options, estimator.schema_)
    source = reading.seen_by(estimator.schema_, given)
    files.check(given.files)
    with inputs.errors_about(source.path):
        estimator.plan_more(source.rows, options.epochs)
    _finish(estimator, source, files)


def _resume_network(options: Namespace, path: Path, files: Files) -> None:
    """A network that no estimator made, such as train_agn's, trains on as it did."""
    model = opening.fitted(opening.open_network(path), path)
    from ..runtime.tensorflow_backend import FittedNetwork
    from ..runtime.thresholds import threshold_for
    from ..support.rows import sample
    from ..training.run import TrainingRun
    from ..training.trainer import Trainer
    from .report import report_costs

    if not isinstance(model, FittedNetwork):
        raise ValueError(f"{path} holds a convolutional network alone: train it on in Python")
    source = opening.read_with(model, options)
    files.check(source.input.files)
    network = model.network
    run = TrainingRun(network.seed, options.epochs or network.default_epochs, NETWORK_BATCH)

    def train(on_epoch: Callable[[], None]) -> None:
        with inputs.errors_about(source.path):
            Trainer(network).follow(run, model.training_rows(source.rows), on_epoch)
        model.calibration.threshold = threshold_for(model.compute("error", sample(source.rows, 0)), "auto")

    training.announce(len(source.rows), 0)
    files.train(run, train, model.save)
    report_costs(run, files.plots["cost"])


def _refuse_other_settings(options: Namespace, header: Json, path: Path) -> None:
    saved = _saved_options(header)
    for option in {"task", *training.PARAMETER_OF, *reading.SAVED_OPTIONS} - {"epochs", "header", "decimal"}:
        given = getattr(options, option)
        given = list(given) if isinstance(given, tuple) else given  # as JSON has it
        if is_given(given) and given != saved.get(option):
            raise ValueError(f"--resume takes its settings from {path}: leave out {flag(option)}")


def _saved_options(header: Json) -> Json:
    saved = dict(header.get("schema", {}).get("reading", {}))
    if estimator := header.get("estimator"):
        parameters = estimator["parameters"]
        saved |= {option: parameters.get(name) for option, name in training.PARAMETER_OF.items()}
        saved["code_size"] = parameters.get("n_components") or estimator["settings"].get("n_components")
        task_of = {kind: task for task, kind in training.ESTIMATOR_OF.items()}
        is_reducer = estimator["kind"] == training.ESTIMATOR_OF["reduce"] and not parameters["noise"]
        saved["task"] = "reduce" if is_reducer else task_of.get(estimator["kind"], "denoise")
    return saved
