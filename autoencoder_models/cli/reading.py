"""From a file and the command's options to rows: for a new model, or for one that has its schema."""

from argparse import Namespace
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from ..io import inputs
from ..io.images import folders
from ..io.inputs import Input, Reading
from ..io.tables.numerals import Ambiguous
from ..schema import deciding
from ..schema.base import Data, Overrides, Schema
from ..schema.fixed_images import FixedImageSchema
from ..schema.table import TableSchema, find, names_of
from ..support.rows import Rows
from .terminal import say

SAVED_OPTIONS = ["header", "decimal", "size", "as_digit", "shape", "ignore", "numbers", "categories", "label"]
MAX_NAMES_SHOWN = 40


@dataclass
class Source:
    """An input, as a schema sees it."""

    input: Input
    data: Data  # all of a table; or of pictures, their pixels
    rows: Rows
    places: list[int]  # of the learned columns in a table
    n_numbers: int  # how many of those hold numbers
    white: float = 1  # of pictures, in their own type
    as_typed: bool = True  # whether cells are copied to the output as their text, or as their values

    @property
    def path(self) -> Path:
        """Where it was read from."""
        return self.input.path


def read_new(path: Path, options: Namespace) -> tuple[Source, Schema]:
    """Read the input, and decide what its values mean."""
    given = inputs.read(path, Reading(options.header, options.decimal, (), options.size, options.as_digit))
    ignore = [*(options.ignore or []), *([options.label] if options.label else [])]
    overrides = Overrides(ignore, options.numbers or [], options.categories or [])
    shape = options.shape and options.shape[::-1]  # height first
    data = given.data
    with inputs.errors_about(path):
        if (options.size or options.as_digit) and data.ndim == 2:
            raise ValueError("--size and --as-digit are for picture files, and stacks of pictures")
        if shape and data.ndim > 2:
            raise ValueError("--shape is for pictures that are saved as rows")
        if shape:
            pixels = np.asarray(data)[:, _pixel_places(data, ignore)] if ignore or given.table else data
            schema = deciding.decide(_as_pixels(pixels), Overrides(shape=shape))
        else:
            schema = deciding.decide(
                data, overrides, may_guess=given.table is None and options.task != "impute"
            )
        if isinstance(schema, FixedImageSchema) and schema.dtype == "uint8":
            schema.float_white = 1  # in a file, pixels in bytes run from 0 to 1, in rows too
        if schema.width > folders.MAX_VALUES:
            if isinstance(schema, FixedImageSchema) and schema.has_layout:
                folders.check_size(schema.shape)
            raise ValueError(
                f"it has {schema.width:,} values in a row, past the limit of {folders.MAX_VALUES:,}"
            )
        schema.reading = {name: getattr(options, name) for name in SAVED_OPTIONS}
        return seen_by(schema, given), schema


def read_for(path: Path, options: Namespace, schema: Schema | None) -> Input:
    """Read the input as the model's own was read, unless the options say otherwise."""
    saved = schema.reading if schema else {}
    reading = Reading(options.header, options.decimal, (), options.size, options.as_digit)
    if not (options.size or options.as_digit):
        reading.size, reading.as_digit = saved.get("size"), saved.get("as_digit", False)
    if isinstance(schema, TableSchema) and schema.named:
        reading.known_names = schema.names
    if isinstance(schema, FixedImageSchema) and schema.has_layout:
        reading.colour = len(schema.shape) == 3
    if options.header is None and saved.get("header") is False:
        reading.header = False
    try:
        return inputs.read(path, reading)
    except Ambiguous:
        # Another file may have another decimal mark, so what `fit` was told settles only a doubt.
        header = saved.get("header") if reading.header is None else reading.header
        decimal = options.decimal or saved.get("decimal")
        return inputs.read(path, replace(reading, header=header, decimal=decimal))


def seen_by(schema: Schema, given: Input) -> Source:
    """The input's rows, as this schema takes them."""
    data = given.data
    with inputs.errors_about(given.path):
        if not isinstance(schema, FixedImageSchema):
            assert isinstance(schema, TableSchema)
            if data.ndim > 2 and np.prod(data.shape[1:]) == schema.width:  # the table was one of pixels
                data = np.asarray(data).reshape(len(data), -1)
            return Source(given, data, schema.rows(data), schema.column_indices(data), schema.n_numbers)
        places = list(range(data.shape[1]))
        if data.ndim == 2 and (given.table or data.shape[1] > schema.width):
            saved = [*(schema.reading.get("ignore") or []), schema.reading.get("label")]
            ignore = [name for name in saved if name in names_of(data) and data.shape[1] > schema.width]
            places = places if data.shape[1] == schema.width else _pixel_places(data, ignore)
            data = _as_pixels(pd.DataFrame(data).iloc[:, places])
        rows = schema.rows(data)
        return Source(given, data, rows, places, len(places), schema.white_in(np.asarray(data)))


def _pixel_places(table: Data, ignore: list[str]) -> list[int]:
    """The columns of numbers."""
    schema = TableSchema.decide(table, Overrides(ignore))
    return [place for place, column in enumerate(schema.columns) if column.kind == "number"]


def _as_pixels(table: Data) -> np.ndarray:
    frame = pd.DataFrame(table).infer_objects()
    return np.asarray(TableSchema.decide(frame, Overrides(numbers=range(frame.shape[1]))).rows(frame))


def labels_in(source: Source, name: str | None) -> pd.Series | None:
    """The column that --label names, if it does."""
    if name is None:
        return None
    frame = pd.DataFrame(source.input.data)
    return frame.iloc[:, find([name], names_of(frame))[0]].rename(name)


def describe(source: Source, schema: Schema) -> None:
    """Say how the input was read, so that a misreading can be seen and overridden."""
    n_rows, table = len(source.rows), source.input.table
    if isinstance(schema, FixedImageSchema):
        mode = "colour" if len(schema.shape) == 3 else "grey"
        what = (
            f"{mode} pictures of {folders.size_text(schema.shape)}"
            if schema.has_layout
            else f"rows of {schema.width:,} pixels"
        )
        white = schema.float_white if schema.dtype.startswith("float") else schema.whole_white
        say(f"Read {n_rows:,} {what} from {source.path}; white is {white:g}")
        if not schema.has_layout:
            say("Taken for pictures, as neighbours move together; --shape or --numbers says otherwise")
    else:
        say(f"Read a table of {n_rows:,} rows from {source.path}")
    if table:
        say(table.description())
    if not isinstance(schema, TableSchema):
        return
    numbers, categories = schema.learned[: schema.n_numbers], schema.learned[schema.n_numbers :]
    if numbers:
        say(f"Numbers learned: {_listed([column.name for column in numbers])}")
    if categories:
        with_counts = [f"{column.name} ({len(column.labels)})" for column in categories]
        say(f"Categories learned, with their numbers of labels: {_listed(with_counts)}")
    carried = defaultdict(list)
    for column in schema.columns:
        if column.kind == "carried":
            carried[column.why_carried].append(column.name or "the first column")
    for why, names in carried.items():
        say(f"Carried, not learned ({why}): {_listed(names)}")


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - MAX_NAMES_SHOWN:,} more" if len(names) > MAX_NAMES_SHOWN else ""
    return ", ".join(" ".join(name.split()) for name in names[:MAX_NAMES_SHOWN]) + more
