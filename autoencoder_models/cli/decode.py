"""`autoencoder decode`: codes to rows or images."""

import re
from collections.abc import Iterator
from typing import cast

import numpy as np
import pandas as pd

from ..io import outputs
from ..io.images.folders import Page
from ..schema.column import Column
from ..schema.names import column_names, fold_case
from ..schema.rows import RowSchema
from ..schema.table import TableSchema
from ..support.files import errors_about
from ..support.rows import finite_float32
from . import opening, reading
from .apply import code_names
from .job import Job, beside, check_paths
from .options import Options
from .reading import RowSource
from .terminal import say

CODE_NAME = re.compile(r"code_\d+")


def decode(options: Options) -> None:
    """Codes to rows, in the form of the data that the model was fitted on."""
    kind = outputs.kind_of(options.output, ["array", "table", "folder"])
    check_paths(options)
    predictor = opening.open_model(str(options.model), "decode")
    schema = cast(RowSchema, predictor.schema)
    job = Job(options, predictor, _read_codes(options, predictor.sizes.n_codes))

    def rows(part: slice) -> np.ndarray:
        with errors_about(options.data):
            return predictor.decode(finite_float32(job.source.data.values, part))

    def tables() -> Iterator[pd.DataFrame]:
        for part, identifiers in job.parts_with_identifiers():
            yield _in_training_order(schema.to_frame(rows(part)), identifiers, schema)

    if kind == "array":
        outputs.write_array(
            job.output, len(job.source), (schema.to_array(rows(part)) for part in job.parts())
        )
    elif kind == "table":
        job.write_table(tables(), header=schema.is_images or schema.matches_by_name)
    else:
        image_schema, _ = job.image_schema()
        dtype, white = image_schema.file_type(np.dtype(image_schema.dtype))
        job.write_images(map(rows, job.parts()), dtype, white, _pages_named_by(job, dtype))
    say(f"Wrote {len(job.source):,} {'images' if kind == 'folder' else 'rows'} to {job.output}")


def _read_codes(options: Options, n_codes: int) -> RowSource:
    schema = TableSchema([Column(name, "number") for name in code_names(n_codes)], named=True)
    given = reading.read_like(options, schema)
    n_given = sum(bool(CODE_NAME.fullmatch(fold_case(name))) for name in column_names(given.data))
    if n_given > n_codes:
        raise ValueError(f"{given.path}: its codes have {n_given} numbers, but the model's have {n_codes}")
    return RowSource.encode(given, schema)


def _pages_named_by(codes: Job, dtype: np.dtype) -> list[Page] | None:
    """From the columns `file` and `page` that `encode` wrote."""
    names = column_names(codes.source.input.data)
    if "file" not in names:
        return None
    wanted = [names.index(name) for name in ("file", "page") if name in names]
    cells = pd.concat(part for _, part in codes.parts_with(wanted)).fillna("")
    numbers = cells["page"].astype(int) if "page" in cells else [0] * len(cells)
    return [Page(str(file), number, dtype) for file, number in zip(cells["file"], numbers, strict=True)]


def _in_training_order(learned: pd.DataFrame, identifiers: pd.DataFrame, schema: RowSchema) -> pd.DataFrame:
    """A category that travelled beside its code gives way to the one that the code holds."""
    identifiers = identifiers.drop(columns=list(schema.labels), errors="ignore")
    if not isinstance(schema, TableSchema):
        return beside(learned, identifiers, ours_first=False)
    table = beside(learned, identifiers, ours_first=True)
    # An index comes first, and a column that the training table lacked comes last.
    index_of = {"": -1} | {column.name: index for index, column in enumerate(schema.columns)}
    order = np.argsort([index_of.get(name, len(index_of)) for name in table], kind="stable")
    return table.iloc[:, order]
