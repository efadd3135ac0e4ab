"""`autoencoder decode`: codes to rows or pictures."""

import re
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from ..io import inputs, outputs
from ..io.images.folders import Page
from ..runtime.predictor import FittedModel
from ..schema.column import Column, fold_case
from ..schema.fixed_images import FixedImageSchema
from ..schema.table import TableSchema, is_named, names_of
from ..support.rows import finite_float32
from . import reading, writing
from .apply import Job, code_names, opened, picture_schema
from .reading import Source
from .terminal import say

CODE_NAME = re.compile(r"code_\d+")


def decode(options: Namespace) -> None:
    """Codes to rows, in the form of the data that the model was fitted on."""
    kind = outputs.kind_of(options.output, ["array", "table", "folder"])
    model = opened(options)
    assert isinstance(model, FittedModel)
    codes = _read_codes(Path(options.data), options, model)
    job = Job(model, codes, Path(options.output), [Path(options.model)])
    {"array": _write_array, "table": _write_table, "folder": _write_pictures}[kind](job)
    say(f"Wrote {len(codes.rows):,} {'pictures' if kind == 'folder' else 'rows'} to {job.output}")


def _decoded(job: Job, part: slice) -> np.ndarray:
    with inputs.errors_about(job.source.path):
        return job.model.decode(finite_float32(job.source.rows, part))


def _in_training_units(job: Job, part: slice) -> np.ndarray:
    rows, schema = _decoded(job, part), job.model.schema
    if (
        isinstance(schema, FixedImageSchema)
        and np.dtype(schema.dtype).kind in "iu"
        and schema.float_white == 1
    ):
        return writing.as_pixels(rows, schema, np.dtype(schema.dtype), schema.whole_white)
    return rows


def _write_array(job: Job) -> None:
    schema = job.model.schema

    def shaped(rows: np.ndarray) -> np.ndarray:
        if isinstance(schema, TableSchema):
            return schema.frame(rows).to_numpy()
        return rows.reshape(-1, *schema.shape) if isinstance(schema, FixedImageSchema) else rows

    parts = writing.row_parts(job.source, job.model.widest)
    outputs.write_array(job.output, len(job.source.rows), (shaped(_in_training_units(job, p)) for p in parts))


def _write_table(job: Job) -> None:
    schema = job.model.schema

    def tables() -> Iterator[pd.DataFrame]:
        for part, carried in writing.carried_parts(job.source, job.model.widest):
            learned = writing.learned_frame(_in_training_units(job, part), schema, schema.names)
            if isinstance(schema, TableSchema):
                yield _in_table_order(learned, carried, schema)
            else:
                yield writing.joined(learned, carried, ours_first=False)

    outputs.write_table(job.output, tables(), header=not isinstance(schema, TableSchema) or schema.named)


def _write_pictures(job: Job) -> None:
    schema = picture_schema(job)
    dtype, white = writing.picture_type(schema, np.dtype(schema.dtype))
    stacks = (
        writing.as_pixels(_decoded(job, part), schema, dtype, white).reshape(-1, *schema.shape)
        for part in writing.row_parts(job.source, job.model.widest)
    )
    writing.write_images(job.output, stacks, _pages_named_in(job.source, dtype), job.source, job.keep)


def _read_codes(path: Path, options: Namespace, model: FittedModel) -> Source:
    codes = TableSchema([Column(name, "number") for name in code_names(model)], named=True)
    given = reading.read_for(path, options, codes)
    if is_named(given.data):
        n_given = sum(bool(CODE_NAME.fullmatch(fold_case(name))) for name in names_of(given.data))
        if n_given > model.n_codes:
            raise ValueError(
                f"{path}: its codes have {n_given} numbers, but the model's have {model.n_codes}"
            )
    return reading.seen_by(codes, given)


def _pages_named_in(codes: Source, dtype: np.dtype) -> list[Page]:
    names = names_of(codes.data)
    wanted = [names.index(name) for name in ("file", "page") if name in names]
    if "file" not in names:
        return writing.numbered_pages(len(codes.rows), dtype)
    typed = pd.concat(part for _, part in writing.table_parts(codes, wanted, 1)).fillna("")
    numbers = typed["page"].astype(int) if "page" in typed else [0] * len(typed)
    return [Page(str(file), number, dtype) for file, number in zip(typed["file"], numbers, strict=True)]


def _in_table_order(learned: pd.DataFrame, carried: pd.DataFrame, schema: TableSchema) -> pd.DataFrame:
    """A category that travelled beside its code gives way to the one that the code holds."""
    carried = carried.drop(columns=schema.names[schema.n_numbers :], errors="ignore")
    frame = writing.joined(learned, carried, ours_first=True)
    place_of = {"": -1} | {column.name: place for place, column in enumerate(schema.columns)}
    places = [place_of.get(name, len(place_of)) for name in frame]
    return frame.iloc[:, np.argsort(places, kind="stable")]
