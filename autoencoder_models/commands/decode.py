"""`autoencoder decode`: codes to rows or pictures."""

import re
from argparse import Namespace
from pathlib import Path

import numpy as np
import pandas as pd

from ..data import inputs, outputs
from ..data.folders import Page
from ..fitted.model import FittedModel
from ..schema.column import Column, folded
from ..schema.pictures import PictureSchema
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
    path, output = Path(options.data), Path(options.output)
    model = opened(options)
    assert isinstance(model, FittedModel)
    job = Job(model, _read_codes(path, options, model), output, [Path(options.model)])
    source, schema = job.source, model.schema

    def rows_of(part: slice) -> np.ndarray:
        with inputs.blamed_on(path):
            rows = model.decode(finite_float32(source.rows, part))
        if (
            isinstance(schema, PictureSchema)
            and kind != "folder"
            and schema.dtype[0] in "iu"
            and schema.float_white == 1
        ):
            return writing.as_pixels(rows, schema, np.dtype(schema.dtype), schema.whole_white)
        return rows

    parts = map(rows_of, writing.row_parts(source, model.widest))
    if kind == "folder":
        pictures = picture_schema(job)
        dtype, white = writing.picture_type(pictures, np.dtype(pictures.dtype))
        stacks = (
            writing.as_pixels(rows, pictures, dtype, white).reshape(-1, *pictures.shape) for rows in parts
        )
        writing.write_pictures(output, stacks, _pages_named_in(source, dtype), source, job.keep)
    elif kind == "array":
        if isinstance(schema, TableSchema):
            arrays = (schema.frame(rows).to_numpy() for rows in parts)
        else:
            arrays = (rows.reshape(-1, *schema.shape) for rows in parts)  # type: ignore[attr-defined]
        outputs.write_array(output, len(source.rows), arrays)
    else:
        tables = (
            _in_table_order(writing.learned_frame(rows_of(part), schema, schema.names), carried, model)
            for part, carried in writing.carried_parts(source, model.widest)
        )
        outputs.write_table(output, tables, header=not isinstance(schema, TableSchema) or schema.named)
    say(f"Wrote {len(source.rows):,} {'pictures' if kind == 'folder' else 'rows'} to {output}")


def _read_codes(path: Path, options: Namespace, model: FittedModel) -> Source:
    codes = TableSchema([Column(name, "number") for name in code_names(model)], named=True)
    given = reading.read_for(path, options, codes)
    if is_named(given.data):
        n_given = sum(bool(CODE_NAME.fullmatch(folded(name))) for name in names_of(given.data))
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


def _in_table_order(learned: pd.DataFrame, carried: pd.DataFrame, model: FittedModel) -> pd.DataFrame:
    """A category that travelled beside its code gives way to the one that the code holds."""
    schema = model.schema
    if not isinstance(schema, TableSchema):
        return writing.joined(learned, carried, ours_first=False)
    frame = writing.joined(
        learned, carried.drop(columns=schema.names[schema.n_numbers :], errors="ignore"), True
    )
    place = {column.name: index for index, column in enumerate(schema.columns)}
    return frame.iloc[
        :, np.argsort([place.get(name, len(place) if name else -1) for name in frame], kind="stable")
    ]
