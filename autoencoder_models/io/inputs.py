"""Any input of the `autoencoder` command, as a DataFrame or an array."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..support.files import errors_about
from .arrays import read_array
from .images import folders, image_files
from .images.folders import Page

if TYPE_CHECKING:
    import pandas as pd

    from .tables.text_tables import TextTable
    from .tables.typed_tables import TypedTable

TEXT_ENDINGS = {".csv", ".tsv", ".tab", ".txt"}
TYPED_ENDINGS = {".parquet", ".pq", ".xlsx", ".xlsm", ".xls"}


@dataclass
class Reading:
    """How to read a file. What is None is worked out from the file."""

    header: bool | None = None
    decimal: str | None = None
    known_names: Collection[str] = ()  # a row that has them all is the header
    size: tuple[int, int] | None = None  # width and height to stretch images to
    as_digit: bool = False
    colour: bool | None = None


@dataclass
class Input:
    """What was read, and from where."""

    path: Path
    data: "np.ndarray | pd.DataFrame"
    table: "TextTable | TypedTable | None" = None
    pages: list[Page] | None = None
    files: list[Path] = field(default_factory=list)


def read(path: Path, reading: Reading) -> Input:
    """A table, an array, an image file or a folder of them: by the path's ending."""
    path.stat()
    with errors_about(path):
        if folders.holds_images(path):
            folder, names = folders.find_images(path)
            stack = folders.read_stack(folder, names, reading.colour, _preparation(reading))
            return Input(path, stack.pixels, pages=stack.pages, files=[folder / name for name in names])
        if holds_a_table(path):
            table = _read_table(path, reading)
            return Input(path, table.frame, table, files=[path])
        return Input(path, _prepare_array(read_array(path), reading), files=[path])


def _read_table(path: Path, reading: Reading) -> "TextTable | TypedTable":
    from .tables import text_tables, typed_tables  # pandas is slow to import

    ending = _ending(path)
    if ending in TEXT_ENDINGS:
        return text_tables.TextTable(path, reading.header, reading.decimal, reading.known_names)
    if ending == ".xls":
        raise ValueError("it is in Excel's old format; save it as .xlsx or .csv")
    if ending.startswith(".xls"):
        return typed_tables.read_workbook(path, reading.header, reading.known_names)
    return typed_tables.read_parquet(path)


def _ending(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def holds_a_table(path: Path) -> bool:
    """Whether it is a file that is named as a table."""
    return _ending(path) in TEXT_ENDINGS | TYPED_ENDINGS and not path.is_dir()


def _preparation(reading: Reading) -> Callable[[np.ndarray], np.ndarray]:
    if reading.as_digit:
        from .images.digits import as_digit  # OpenCV and SciPy are slow to import

        return as_digit
    if size := reading.size:
        return lambda image: image_files.resize(image, (size[0], size[1]))
    return np.asarray


def _prepare_array(array: np.ndarray, reading: Reading) -> np.ndarray:
    """Rows stay as they are. A stack of images gets the size and the colour mode that are asked for."""
    array = array[..., 0] if array.shape[3:] == (1,) else array
    if array.ndim == 2:
        return array
    is_colour = array.shape[3:] == (3,)
    if array.ndim != 3 and not is_colour:
        raise ValueError(f"its shape is {array.shape}, but rows are (n, columns) and images (n, h, w[, 3])")
    wants_colour = reading.colour
    if wants_colour is None:
        wants_colour = is_colour and not reading.as_digit
    if wants_colour == is_colour and not (reading.size or reading.as_digit):
        return array

    prepare = _preparation(reading)
    first = image_files.convert_mode(prepare(array[0]), wants_colour)
    if len(array) * first.nbytes > folders.MAX_BYTES:
        raise ValueError("converted, its images are past the limit of 4 GiB; use a smaller --size")
    converted = np.empty((len(array), *first.shape), first.dtype)
    for index, image in enumerate(array):
        converted[index] = image_files.convert_mode(prepare(image), wants_colour)
    return converted
