"""`autoencoder fit`: read, train with checkpoints, and compare with PCA."""

import time
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import autoencoder_models

from ..data import folders, inputs, outputs
from ..data.inputs import Data, Form
from ..estimators.linear import hold_out
from ..scaled import ScaledModel
from ..support.files import check_writable
from ..support.rows import Rows, chunks, finite_float32
from .terminal import import_tensorflow_quietly, open_model, progress

CHECKPOINT_SECONDS = 20
LEAST_ROWS = 5
MOST_HELD_OUT = 2000
SETTINGS = ["task", "code_size", "noise", "seed", "ignore", "size", "as_digit", "precision"]


def fit(options: Namespace) -> None:
    path, output = Path(options.data), Path(options.output)
    spare, *plots = (
        output.with_name(output.stem + end) for end in [".checkpoint.npz", "_cost.png", "_before_after.png"]
    )
    for target in [output, spare, *plots]:
        check_writable(target)
    outputs.refuse_to_overwrite([path], [output, spare, *plots])

    if options.resume:
        newest = spare if spare.exists() and (not output.exists() or _is_newer(spare, output)) else output
        trainee = _resumed(newest, options)
        data = _read(path, Form.of(trainee.model_), [])
    else:
        data = _read(path, Form(size=options.size, as_digit=options.as_digit), options.ignore or [])
    outputs.refuse_to_overwrite(data.sources, plots)
    train, held_out = hold_out(data.rows, int(np.clip(len(data.rows) // 10, 1, MOST_HELD_OUT)), seed=0)

    if options.resume:
        print(f"Resuming {newest}")
        if trainee.finished_:
            trainee.epochs_ += len(trainee.costs_)  # as many again
    else:
        trainee = _started(options, train, data.form)
    # Until this run has finished, a file that was there before stays as it is.
    is_ours = not output.exists() or (options.resume and newest == output and not trainee.finished_)
    _train(
        trainee, train, options.epochs if options.resume else None, checkpoint=output if is_ours else spare
    )

    scaled = ScaledModel(trainee.model_)
    if not hasattr(trainee, "offset_"):  # a detector has set its own
        scaled.keep_threshold(held_out)
    trainee.save(output)
    spare.unlink(missing_ok=True)
    print(f"Wrote {output}")
    from .report import report  # matplotlib is slow to import

    report(trainee, train, held_out[:], *plots)


def _is_newer(one: Path, other: Path) -> bool:
    return one.stat().st_mtime_ns >= other.stat().st_mtime_ns


def _read(path: Path, wanted: Form, ignore: list[str]) -> Data:
    data = inputs.read(path, wanted, ignore)
    (n_rows, width), form = data.rows.shape, data.form
    with inputs.blamed_on(path):
        if n_rows < LEAST_ROWS:
            raise ValueError(f"it has {n_rows} rows, and fitting needs at least {LEAST_ROWS}")
        asks_to_prepare = wanted.width is None and (wanted.size or wanted.as_digit)
        if asks_to_prepare and not (form.picture_shape and form.is_bytes):
            raise ValueError("--size and --as-digit are for picture files, and stacks of pictures in bytes")
        for chunk in chunks(n_rows, width):
            finite_float32(data.rows, chunk)
    if form.picture_shape:
        mode = "colour" if len(form.picture_shape) == 3 else "grey"
        print(
            f"Read {n_rows:,} {mode} pictures of {folders.size_text(tuple(form.picture_shape))} from {path}"
        )
    else:
        print(f"Read {n_rows:,} rows of {width:,} numbers from {path}")
    if form.columns and data.carried is not None:
        more = f" and {width - 40} more" if width > 40 else ""
        print(f"Columns used: {', '.join(form.columns[:40])}{more}")
        print(f"Columns left out: {', '.join(name or '(the index)' for name in data.carried) or 'none'}")
        return replace(data, rows=np.ascontiguousarray(data.rows[:]))  # training picks whole rows
    return data


def _started(options: Namespace, train: Rows, form: Form) -> Any:
    if form.is_bytes and (options.noise or 0) > 2:
        raise ValueError(f"--noise is for pixels from 0 to 1: did you mean {options.noise / 255:.2g}?")
    import_tensorflow_quietly()
    task = options.task or "reduce"
    settings = {
        "n_components": options.code_size,
        "noise": options.noise or ("auto" if task == "denoise" else None),
        "epochs": options.epochs,
        "precision": options.precision,
        "random_state": None if options.seed is None else options.seed % 2**32,
    }
    estimator = _estimator_class(detects=task == "detect")(
        **{name: value for name, value in settings.items() if value is not None}
    )
    estimator.start(train, pictures=bool(form.picture_shape) or form.is_bytes or None)
    given = {name: getattr(options, name) for name in SETTINGS}
    defaults = {"task": task, "code_size": estimator.n_components_, "precision": estimator.precision}
    estimator.model_.metadata |= form.metadata() | {"command": given | defaults}
    return estimator


def _resumed(path: Path, options: Namespace) -> Any:
    model = open_model(path)
    for name in SETTINGS:
        given = getattr(options, name)
        if given is not None and given is not False and given != model.metadata.get("command", {}).get(name):
            raise ValueError(f"--resume takes its settings from {path}: leave out --{name.replace('_', '-')}")
    if "estimator" not in model.metadata:
        return PlainModel(model)
    with inputs.blamed_on(path):
        return _estimator_class(detects="probe_strength" in model.metadata).from_model(model)


def _estimator_class(detects: bool) -> Any:
    return autoencoder_models.AutoencoderDetector if detects else autoencoder_models.AutoencoderTransformer


def _train(trainee: Any, train: Rows, more_epochs: int | None, checkpoint: Path) -> None:
    model, done = trainee.model_, len(trainee.costs_)
    last = done + more_epochs if more_epochs else trainee.epochs_
    print(f"Training on {len(train):,} rows, with a code of {model.n_hidden} numbers", flush=True)
    saved_at = time.monotonic()

    def after_epoch() -> None:
        nonlocal saved_at
        epoch = len(trainee.costs_)
        bar.update()
        if bar.disable and (epoch - done) % -(-(last - done) // 10) == 0:  # a log gets ten lines, not a bar
            print(f"Epoch {epoch} of {last}: cost {trainee.costs_[-1]:.5g} a row", flush=True)
        if time.monotonic() - saved_at >= CHECKPOINT_SECONDS:
            trainee.save(checkpoint)
            saved_at = time.monotonic()

    try:
        with progress(last - done, "epochs") as bar:
            trainee.train(train, more_epochs, after_epoch)
    except KeyboardInterrupt:
        trainee.save(checkpoint)
        raise KeyboardInterrupt(f"interrupted; saved {checkpoint}. Add --resume to go on") from None
    early = ", and stopped early" if len(trainee.costs_) < last else ""
    print(f"Trained {len(trainee.costs_) - done} epochs{early}")


class PlainModel:
    """A model that no estimator made, such as train_agn's, with the part of an estimator that `fit` uses."""

    def __init__(self, model: Any) -> None:
        self.model_, self.save = model, model.save
        self.costs_: list[float] = []
        self.epochs_, self.finished_ = model.default_epochs, True

    def train(self, X: Rows, more_epochs: int | None, on_epoch: Any) -> None:
        batch_size = min(128, len(X))

        def record(_: int, cost: float) -> None:
            self.costs_.append(cost / batch_size)
            on_epoch()

        self.model_.fit(ScaledModel(self.model_).inputs(X), more_epochs, batch_size, on_epoch=record)
