"""Any input of the `autoencoder` command, as rows. A `Form` says what a model expects of them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from ..support.rows import LazyRows, Rows, sample
from . import folders
from .arrays import read_array

if TYPE_CHECKING:
    import pandas as pd

TABLE_ENDINGS = {".csv", ".tsv", ".tab", ".txt"}


@dataclass
class Form:
    """What rows stand for. The fields from `columns` on are kept in a model's metadata."""

    width: int | None = None  # None until there is a model
    white: int = 1  # the value of a white pixel
    columns: list[str] | None = None  # the features' names
    table_columns: list[str] | None = None  # every named column of the table, features or not
    has_header: bool = True
    picture_shape: Sequence[int] | None = None
    is_bytes: bool = False
    size: Sequence[int] | None = None  # width and height to resize to
    as_digit: bool = False

    @classmethod
    def of(cls, model: Any) -> "Form":
        kept = {f.name: model.metadata[f.name] for f in fields(cls)[2:] if f.name in model.metadata}
        counts_to_255 = model.scaler is not None and np.max(model.scaler.offset + model.scaler.scale) > 4
        return cls(model.n_input, 255 if counts_to_255 else 1, **kept)

    def metadata(self) -> dict[str, Any]:
        return {f.name: getattr(self, f.name) for f in fields(self)[2:] if getattr(self, f.name) != f.default}


@dataclass
class Data:
    rows: Rows
    form: Form  # this input's own
    files: list[str] | None = None
    sources: list[Path] = field(default_factory=list)
    carried: "pd.DataFrame | None" = None  # the columns that are no features
    column_order: list[str] = field(default_factory=list)


@contextmanager
def blamed_on(path: Path) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(error if str(error).startswith(str(path)) else f"{path}: {error}") from None


def read(path: Path, wanted: Form, ignore: Sequence[str] = ()) -> Data:
    path.stat()
    is_table = path.suffix.lower() in TABLE_ENDINGS and not path.is_dir()
    with blamed_on(path):
        if ignore and not is_table:
            raise ValueError("--ignore is for the columns of a table")
        if is_table:
            data = _read_table(path, wanted, ignore)
        elif path.is_dir() or folders.is_picture(path.name):
            data = _read_pictures(path, wanted)
        else:
            data = _from_array(read_array(path), wanted)
        width = data.rows.shape[1]
        if wanted.width not in (None, width):
            raise ValueError(f"it has {width} numbers in a row, but the model takes {wanted.width}")
        if width > folders.MOST_VALUES:
            raise ValueError(f"it has {width:,} numbers in a row, past the limit of {folders.MOST_VALUES:,}")
        data.sources.append(path)
        takes_pixels = wanted.picture_shape or wanted.is_bytes
        return _in_pixel_units(data, wanted) if takes_pixels and not data.form.is_bytes else data


def _read_table(path: Path, wanted: Form, ignore: Sequence[str]) -> Data:
    from .tables import Table  # pandas is slow to import

    table = Table(path)
    named, has_header = table.named_columns(), table.layout.header is not None
    if wanted.columns and wanted.has_header and has_header:
        features = table.find(wanted.columns)
    elif wanted.columns and wanted.table_columns and len(wanted.table_columns) == len(named):
        features = [named[wanted.table_columns.index(name)] for name in wanted.columns]
    else:
        features = table.numeric_columns(ignore)
    if not features:
        raise ValueError("it has no column of numbers to use")
    columns = [table.names[column] for column in features]
    table.find(columns)  # no name may be there twice
    form = Form(columns=columns, table_columns=[table.names[c] for c in named], has_header=has_header)
    return Data(table.numbers(features), form, None, [], table.carried(features), list(table.names.values()))


def _read_pictures(path: Path, wanted: Form) -> Data:
    folder, names = (path, folders.picture_names(path)) if path.is_dir() else (path.parent, [path.name])
    if not names:
        raise ValueError(f"it holds no pictures ({', '.join(sorted(folders.ENDINGS))})")
    colour = len(wanted.picture_shape) == 3 if wanted.picture_shape else None
    stack = folders.read_pictures(folder, names, colour, _preparation(wanted))
    data = _from_array(stack, replace(wanted, size=None, as_digit=False))
    data.form.size, data.form.as_digit = wanted.size, wanted.as_digit
    return replace(data, files=names, sources=[folder / name for name in names])


def _preparation(wanted: Form) -> Callable[[np.ndarray], np.ndarray]:
    if wanted.as_digit:
        from .digits import as_digit  # OpenCV and SciPy are slow to import

        return as_digit
    if wanted.size:
        size = (wanted.size[0], wanted.size[1])
        return lambda picture: np.asarray(Image.fromarray(picture).resize(size, Image.Resampling.LANCZOS))
    return np.asarray


def _from_array(array: np.ndarray, wanted: Form) -> Data:
    if array.ndim == 4 and array.shape[3] == 1:
        array = array[..., 0]
    if array.ndim not in (2, 3) and array.shape[3:] != (3,):
        raise ValueError(f"its shape is {array.shape}, but rows are (n, columns) and pictures (n, h, w[, 3])")
    form = Form(
        white=wanted.white, is_bytes=array.dtype == np.uint8, size=wanted.size, as_digit=wanted.as_digit
    )
    model_shape = tuple(wanted.picture_shape or ())
    other_mode = bool(model_shape) and array.ndim - 1 != len(model_shape)
    prepare, converts = _preparation(wanted), bool(wanted.size or wanted.as_digit or other_mode)
    converts = converts and form.is_bytes and array.ndim > 2
    colour = len(model_shape) == 3 if model_shape else array.ndim == 4 and not wanted.as_digit

    def prepared(part: np.ndarray) -> np.ndarray:
        return np.array([folders.in_mode(prepare(picture), colour) for picture in part]) if converts else part

    def to_rows(part: np.ndarray) -> np.ndarray:
        rows = prepared(part).reshape(len(part), -1)
        return np.divide(rows, 255 // form.white, dtype=np.float32) if form.is_bytes else rows

    shape = prepared(array[:1]).shape[1:]
    if array.ndim > 2:
        form.picture_shape = shape
        folders.check_size(shape)
        if model_shape and shape != model_shape:
            size = folders.size_text(model_shape)
            mend = f"resize them with --size {size}" if form.is_bytes else "only bytes are converted"
            raise ValueError(f"its pictures have the shape {shape}, but the model's {model_shape}: {mend}")
    return Data(LazyRows(array, to_rows), form)


def _in_pixel_units(data: Data, wanted: Form) -> Data:
    """Pixels from 0 to 255 in a CSV or a wider array are bytes too, to a model of pixels from 0 to 1."""
    some = sample(data.rows, 0, 1000)
    if wanted.white != 1 or np.median(some.max(axis=1)) <= 16:
        return data
    if not np.array_equal(some, np.rint(some).clip(0, 255)):
        raise ValueError(f"its values reach {some.max():g}, but the model takes pixels from 0 to 1, or bytes")
    rows = LazyRows(data.rows, lambda part: np.divide(part, 255, dtype=np.float32))
    return replace(data, rows=rows, form=replace(data.form, is_bytes=True))
