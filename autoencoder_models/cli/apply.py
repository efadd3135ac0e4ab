"""`autoencoder encode`, `denoise` and `impute`: a model, applied to data."""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from ..io import inputs, outputs
from ..runtime.predictor import FittedModel
from ..runtime.tiles import FittedPhotos
from ..schema.fixed_images import FixedImageSchema
from ..schema.table import TableSchema, is_named
from . import images as photos
from . import opening, reading, training, writing
from .reading import Source
from .terminal import say

TASK_OF = {"encode": "reduce", "denoise": "denoise", "impute": "impute", "score": "detect"}


@dataclass
class Job:
    """A model, its input, and where the results go."""

    model: FittedModel
    source: Source
    output: Path
    keep: list[Path]  # the model file, which no result may replace

    def __post_init__(self) -> None:
        self.source.as_typed = outputs.holds_text_alone(self.output)

    def compute(self, output: str, part: slice) -> np.ndarray:
        """One of the model's outputs for these rows."""
        with inputs.errors_about(self.source.path):
            return self.model.compute(output, self.source.rows[part], part.start)

    def parts(self, output: str) -> Iterator[np.ndarray]:
        """The same for all the rows, a part at a time."""
        return (self.compute(output, part) for part in writing.row_parts(self.source, self.model.widest))


def opened(options: Namespace) -> FittedModel | FittedPhotos | None:
    """The command's model. If it has none, the options are made those of a fit on its data."""
    path = Path(options.data)
    path.stat()
    outputs.refuse_to_overwrite([path, *_model_files(options)], [Path(options.output)])
    if options.model:
        return opening.open_model(options.model, options.command)
    options.task, options.noisy = TASK_OF[options.command], options.command == "denoise"
    training.check_options(options)
    return None


def _model_files(options: Namespace) -> list[Path]:
    return [Path(options.model)] if options.model else []


def start(options: Namespace, model: FittedModel | FittedPhotos | None) -> Job:
    """Read the data for the model; or without a model, fit one on the data."""
    if isinstance(model, FittedModel):
        source = opening.read_with(model, options)
    else:
        source, schema = reading.read_new(Path(options.data), options)
        reading.describe(source, schema)
        estimator = training.planned(options, source, schema, validates=False)
        training.watch(estimator.run_, partial(estimator.train, source.rows), estimator.save, checkpoint=None)
        model = estimator.fitted_
    return Job(model, source, Path(options.output), _model_files(options))


def encode(options: Namespace) -> None:
    """Rows to codes. A table of them has the input's other columns too."""
    kind = outputs.kind_of(options.output, ["array", "table"])
    job = start(options, opened(options))
    names = code_names(job.model)
    if kind == "array":
        outputs.write_array(job.output, len(job.source.rows), job.parts("codes"))
    else:
        parts = (
            writing.joined(pd.DataFrame(job.compute("codes", part), columns=names), carried, ours_first=False)
            for part, carried in writing.carried_parts(job.source, job.model.widest)
        )
        outputs.write_table(job.output, parts)
    say(f"Wrote {len(job.source.rows):,} codes of {len(names)} numbers to {job.output}")


def denoise(options: Namespace) -> None:
    """Clean copies, in the form of the input."""
    kind = outputs.kind_of(options.output, ["array", "table", "folder"])
    model = opened(options)
    if isinstance(model, FittedModel) or (model is None and not photos.suit_convolutions(options)):
        _write_like_the_input(start(options, model), "reconstruction", kind)
    else:
        photos.denoise(options, model)


def impute(options: Namespace) -> None:
    """The input as it came, with a value in each gap."""
    kind = outputs.kind_of(options.output, ["array", "table"])
    job = start(options, opened(options))
    source, schema = job.source, job.model.schema
    n_filled = 0

    def tables(schema: TableSchema) -> Iterator[pd.DataFrame]:
        nonlocal n_filled
        for part, typed in writing.table_parts(source, list(range(source.data.shape[1])), job.model.widest):
            gaps, filled = np.isnan(source.rows[part]), job.compute("filled", part)
            n_filled += gaps.sum()
            yield writing.with_filled_cells(typed, source, schema, filled, gaps)

    if kind == "table" and isinstance(schema, TableSchema) and source.input.table:
        outputs.write_table(job.output, tables(schema), is_named(source.data))
        say(f"Filled {n_filled:,} gaps, and wrote {len(source.rows):,} rows to {job.output}")
    else:
        _write_like_the_input(job, "filled", kind)


def _write_like_the_input(job: Job, output: str, kind: str) -> None:
    source, schema = job.source, job.model.schema
    n_rows, data = len(source.rows), source.data
    if kind == "folder":
        schema = picture_schema(job)
        shape = schema.shape if schema.has_layout else data.shape[1:]
        own = (data.dtype, source.white)
        dtype, white = own if source.input.pages else writing.picture_type(schema, data.dtype)
        parts = (
            writing.as_pixels(rows, schema, dtype, white).reshape(-1, *shape) for rows in job.parts(output)
        )
        pages = source.input.pages or writing.numbered_pages(n_rows, dtype)
        writing.write_images(job.output, parts, pages, source, job.keep)
    elif kind == "array":
        outputs.write_array(job.output, n_rows, _arrays(job, output))
    else:
        outputs.write_table(job.output, _tables(job, output), writing.has_header(source))
    say(f"Wrote {n_rows:,} {'pictures' if kind == 'folder' else 'rows'} to {job.output}")


def _in_input_units(job: Job, output: str, part: slice) -> np.ndarray:
    rows, data, schema = job.compute(output, part), job.source.data, job.model.schema
    if isinstance(schema, FixedImageSchema):
        is_bare = data.ndim == 2 and not schema.has_layout and data.dtype != np.uint8
        dtype = np.result_type(data.dtype, np.float32) if is_bare else data.dtype
        return writing.as_pixels(rows, schema, dtype, job.source.white)
    return rows.astype(np.result_type(job.source.rows.dtype, np.float32))


def _arrays(job: Job, output: str) -> Iterator[np.ndarray]:
    source, schema = job.source, job.model.schema
    given = source.input.data
    for part in writing.row_parts(source, job.model.widest):
        rows = _in_input_units(job, output, part)
        if given.ndim > 2:
            yield rows.reshape(-1, *given.shape[1:])
        elif not isinstance(schema, TableSchema):
            yield rows
        elif source.input.table:  # its learned columns, in its own order
            frame = writing.learned_frame(rows, schema, source.places).sort_index(axis=1)
            yield frame.to_numpy()
        else:
            back = schema.filled if output == "filled" else schema.restored
            yield np.asarray(back(rows, given[part]))


def _tables(job: Job, output: str) -> Iterator[pd.DataFrame]:
    source, schema = job.source, job.model.schema
    names = writing.column_names(source, schema)
    others = writing.carried_places(source)
    if source.input.data.ndim > 2:
        for part, files in writing.carried_parts(source, job.model.widest):
            yield writing.joined(
                pd.DataFrame(_in_input_units(job, output, part), columns=names), files, False
            )
        return
    for part, carried in writing.table_parts(source, others, job.model.widest):
        learned = writing.learned_frame(_in_input_units(job, output, part), schema, names)
        for index in range(source.n_numbers, len(names)):  # a denoiser lets a rare label through
            labels = learned.iloc[:, index].to_numpy(object)
            own = pd.DataFrame(source.data).iloc[part, source.places[index]].to_numpy(object)
            learned.isetitem(index, np.where(pd.isna(labels), own, labels))
        yield pd.concat([learned, carried], axis=1).iloc[:, np.argsort(source.places + others)]


def picture_schema(job: Job) -> FixedImageSchema:
    """The model's schema, if its rows can be written as pictures."""
    schema = job.model.schema
    if isinstance(schema, FixedImageSchema) and (schema.has_layout or job.source.data.ndim > 2):
        return schema
    raise ValueError(f"{job.output}: these rows are not pictures, so the output must be .npy or .csv")


def code_names(model: FittedModel) -> list[str]:
    """The columns of a table of codes."""
    return [f"code_{index}" for index in range(model.n_codes)]
