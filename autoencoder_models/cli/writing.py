"""A model's results as files, with the names, the carried columns and the types of the input."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from ..io import inputs, outputs
from ..io.images.folders import WIDENING, Page
from ..io.tables.text_tables import split_rows
from ..schema.base import Schema
from ..schema.fixed_images import BYTE_WHITE, FixedImageSchema
from ..schema.table import TableSchema, is_named, names_of, with_values
from ..support.pixels import round_to_type
from ..support.rows import chunks
from .reading import Source
from .terminal import progress

PART_VALUES = 2**23
FILLED_DIGITS = 3


def row_parts(source: Source, width: int) -> Iterator[slice]:
    """The rows, a part at a time, with a progress bar."""
    with progress(len(source.rows), "rows") as bar:
        for part in chunks(len(source.rows), width, PART_VALUES):
            yield part
            bar.update(part.stop - part.start)


def carried_places(source: Source) -> list[int]:
    """Where a table has the columns that are not learned."""
    data = source.input.data
    return sorted(set(range(data.shape[1])) - set(source.places)) if data.ndim == 2 else []


def table_parts(source: Source, places: list[int], width: int) -> Iterator[tuple[slice, pd.DataFrame]]:
    """The rows, a part at a time, each with these columns of the input as they were typed."""
    given = source.input
    names = names_of(given.data) if given.data.ndim == 2 else []
    if given.table and places:
        done = 0
        with progress(len(source.rows), "rows") as bar:
            values = split_rows(given.table.frame.iloc[:, places])
            for typed in given.table.as_typed(places) if source.as_typed else values:
                part = slice(done, done := done + len(typed))
                yield part, typed.set_axis([names[place] for place in places], axis=1).reset_index(drop=True)
                bar.update(len(typed))
        return
    for part in row_parts(source, width):
        cells = np.asarray(given.data)[part][:, places] if places else None
        yield part, pd.DataFrame(cells, range(part.stop - part.start), [names[place] for place in places])


def carried_parts(source: Source, width: int) -> Iterator[tuple[slice, pd.DataFrame]]:
    """`table_parts` of the columns that are not numbers to the model: the carried ones and the categories."""
    places = sorted(carried_places(source) + source.places[source.n_numbers :])
    pages = source.input.pages
    for part, carried in table_parts(source, places, width):
        if pages:
            carried["file"] = [page.file for page in pages[part]]
            if len(pages) > len(source.input.files):
                carried["page"] = [page.number for page in pages[part]]
        yield part, carried


def joined(ours: pd.DataFrame, theirs: pd.DataFrame, ours_first: bool) -> pd.DataFrame:
    """Our columns beside the input's, under distinct names."""
    theirs = theirs.set_axis(outputs.beside(list(ours), list(theirs)), axis=1)
    return pd.concat([ours, theirs] if ours_first else [theirs, ours], axis=1)


def has_header(source: Source) -> bool:
    """Whether rows that are written as a table get a header: unless they came from a table without."""
    return is_named(source.input.data) if source.input.table else True


def column_names(source: Source, schema: Schema) -> list[str]:
    """The learned columns' names: the input's own, or else the model's."""
    if is_named(source.input.data):
        names = names_of(source.input.data)
        return [names[place] for place in source.places]
    if isinstance(schema, FixedImageSchema) and source.data.ndim > 2:
        return FixedImageSchema(source.data.shape[1:], 1, 1, "").names
    return schema.names


def learned_frame(rows: np.ndarray, schema: Schema, names: list[str] | list[int]) -> pd.DataFrame:
    """Rows as a table of the learned columns, in the model's order, with labels for categories."""
    frame = schema.frame(rows)[schema.names] if isinstance(schema, TableSchema) else pd.DataFrame(rows)
    return frame.set_axis(names, axis=1)


def with_filled_cells(
    typed: pd.DataFrame, source: Source, schema: TableSchema, filled: np.ndarray, gaps: np.ndarray
) -> pd.DataFrame:
    """A part of the input with the filled values in its gaps. Every other cell stays as it was typed."""
    cells = dict(enumerate(column for _, column in typed.items()))
    for index in np.flatnonzero(gaps.any(axis=0)).tolist():
        column, place, is_missing = schema.learned[index], source.places[index], gaps[:, index]
        own, values = cells[place], filled[is_missing, index]
        if column.kind == "category":
            values = column.cells(values, like=own)
        elif own.dtype.kind not in "iuf":
            values = np.array(_as_text(values, schema, index), object)
        cells[place] = with_values(own, is_missing, values)
    return pd.concat(cells, axis=1).set_axis(typed.columns, axis=1)


def _as_text(values: np.ndarray, schema: Schema, index: int) -> list[str]:
    """With enough digits to tell a thousand steps across the column's range, and never out of it."""
    if schema.ranges is None:
        return [f"{value:.7g}" for value in values]
    low, high = schema.ranges.low[index], schema.ranges.high[index]
    decimals = FILLED_DIGITS - int(np.floor(np.log10(high - low or 1)))
    rounded = values.round(max(decimals, 0)).clip(low, high)
    return [repr(value).removesuffix(".0") for value in rounded.tolist()]


def as_pixels(rows: np.ndarray, schema: FixedImageSchema, dtype: np.dtype, white: float) -> np.ndarray:
    """Rows in a type whose white has this value."""
    return round_to_type(rows * (white / schema.float_white), dtype)


def picture_type(schema: FixedImageSchema, dtype: np.dtype) -> tuple[np.dtype, float]:
    """The type and the white in which arrays of this type become files: the least that keeps every level."""
    fits_a_byte = schema.whole_white <= BYTE_WHITE
    if schema.whole_white == 1 or (dtype.kind in "bf" and fits_a_byte):
        return np.dtype(np.uint8), BYTE_WHITE
    if dtype.kind == "f":
        return dtype, schema.float_white
    is_signed = schema.ranges is not None and schema.ranges.low.min() < 0
    if is_signed or dtype.itemsize <= 2:
        return dtype, schema.whole_white
    return np.min_scalar_type(int(schema.whole_white)), schema.whole_white


def write_images(
    folder: Path, parts: Iterator[np.ndarray], pages: list[Page], source: Source, keep: list[Path]
) -> None:
    """Stacks of pictures into a folder, each in its page's own type. No file of `keep` is replaced."""

    def pictures() -> Iterator[np.ndarray]:
        for picture, page in zip((picture for part in parts for picture in part), pages, strict=True):
            was_widened = (page.dtype, picture.dtype) == (np.uint8, np.uint16)
            yield round_to_type(picture / WIDENING if was_widened else picture, page.dtype)

    with inputs.errors_about(source.path):
        names = outputs.image_names(pages)
    outputs.refuse_to_overwrite([*source.input.files, *keep], [folder / name for name in names])
    outputs.write_images(folder, names, pictures())


def numbered_pages(n_rows: int, dtype: np.dtype) -> list[Page]:
    """For pictures that came from no files."""
    return [Page(f"{row}.png", 0, dtype) for row in range(n_rows)]
