"""Parquet files. Each column is held in a type that loses nothing, and written back in it."""

import json
from collections.abc import Iterable
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from . import table_checks
from .table import Table

MAX_CELLS = 2**28  # 2 GiB of numbers


class ParquetTable(Table):
    """A file, or a folder of parts. An index that pandas stored becomes the first columns."""

    description = "Parquet, with its own names and types"

    def __init__(self, path: Path) -> None:
        with table_checks.name_damage("Parquet file"):
            dataset = pq.ParquetDataset(path)
            parts = [fragment.metadata for fragment in dataset.fragments]
            n_bytes = sum(
                part.row_group(index).total_byte_size
                for part in parts
                for index in range(part.num_row_groups)
            )
        self.files = [Path(file) for file in dataset.files]
        table_checks.refuse_too_wide(len(dataset.schema))
        if sum(part.num_rows for part in parts) * len(dataset.schema) > MAX_CELLS or n_bytes > 8 * MAX_CELLS:
            raise ValueError("it unpacks past the limit of 2 GiB for a table; save it as .npy")
        with table_checks.name_damage("Parquet file"):
            table = dataset.read()
        if table.num_rows == 0 or table.num_columns == 0:
            raise ValueError("it has no rows")
        self.frame = _to_frame(table, is_one_file=len(parts) == 1)


def _to_frame(table: pa.Table, is_one_file: bool) -> pd.DataFrame:
    about = table.schema.pandas_metadata or {}
    pandas_types = {column["field_name"]: column["numpy_type"] for column in about.get("columns", [])}
    pairs = zip(table.column_names, table.columns, strict=True)
    columns = [_to_series(cells, pandas_types.get(name, "")).rename(name) for name, cells in pairs]

    index_columns = []
    levels = about.get("index_columns", [])
    for level, stored in enumerate(levels):
        if isinstance(stored, str):
            cells = columns.pop([column.name for column in columns].index(stored))
            name = None if stored.startswith("__index_level_") else stored
        elif is_one_file and (stored["name"], stored["start"], stored["step"]) != (None, 0, 1):
            cells, name = pd.Series(range(stored["start"], stored["stop"], stored["step"])), stored["name"]
        else:
            continue
        index_columns.append(cells.rename(name or ("" if len(levels) == 1 else f"level_{level}")))
    frame = pd.concat([*index_columns, *columns], axis=1)
    was_unnamed = list(frame) == [str(index) for index in range(frame.shape[1])]
    return frame.set_axis(range(frame.shape[1]), axis=1) if was_unnamed else frame


def _to_series(cells: pa.ChunkedArray, pandas_type: str) -> pd.Series:
    """In one of pandas' own types where that keeps every value and gives the same type back."""
    kind = cells.type
    if pa.types.is_integer(kind) or pa.types.is_boolean(kind):
        is_nullable = cells.null_count or pandas_type.startswith(("Int", "UInt", "boolean"))
        nullable = (
            "boolean"
            if pa.types.is_boolean(kind)
            else str(kind).replace("uint", "UInt").replace("int", "Int")
        )
        return cells.to_pandas(
            types_mapper=lambda _: pd.api.types.pandas_dtype(nullable) if is_nullable else None
        )
    has_nan = pa.types.is_floating(kind) and pc.any(pc.is_nan(cells)).as_py()
    has_a_pandas_type = (
        pa.types.is_floating,
        pa.types.is_dictionary,
        pa.types.is_timestamp,
        pa.types.is_duration,
    )
    if any(is_kind(kind) for is_kind in has_a_pandas_type) and not has_nan:
        return cells.to_pandas()
    return pd.Series(pd.arrays.ArrowExtensionArray(cells))


def write_parquet(path: Path, parts: Iterable[pd.DataFrame]) -> None:
    """A column that mixes numbers and labels is written as text."""
    frame = pd.concat(parts, ignore_index=True).rename(columns=str)
    for position, (_, cells) in enumerate(frame.items()):
        if cells.dtype == object and pd.api.types.infer_dtype(cells) in ("mixed", "mixed-integer"):
            frame.isetitem(position, cells.map(str, na_action="ignore"))
    table = pa.Table.from_pandas(frame, preserve_index=False)
    about = table.schema.pandas_metadata
    for column in about["columns"]:  # pandas cannot read back its own names for some of Arrow's types
        if column["numpy_type"].endswith("[pyarrow]"):
            column["numpy_type"] = "object"
    pq.write_table(table.replace_schema_metadata({"pandas": json.dumps(about)}), path)
