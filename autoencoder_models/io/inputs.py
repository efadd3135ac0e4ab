"""Any input of the `autoencoder` command, as a DataFrame or an array."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from ..support import extras
from ..support.files import errors_about
from .arrays import read_array
from .images import conversions, folders
from .images.folders import Page
from .reading import Reading
from .tables.table import Table
from .tables.text_tables import TextTable

TEXT_ENDINGS = {".csv", ".tsv", ".tab", ".txt"}
PARQUET_ENDINGS = {".parquet", ".pq"}
WORKBOOK_ENDINGS = {".xlsx", ".xlsm", ".xls"}


@dataclass
class Input:
    """What was read, and from where."""

    path: Path
    data: np.ndarray | pd.DataFrame
    table: Table | None = None
    pages: list[Page] | None = None
    files: list[Path] = field(default_factory=list)
    n_skipped: int = 0  # a table's empty rows, or a folder's images that we wrote

    @contextmanager
    def named_in_errors(self) -> Iterator[None]:
        """A ValueError in here gets the path in front, and a workbook's sheet behind."""
        with errors_about(self.path, self.table.hint if self.table else ""):
            yield


def read(path: Path, reading: Reading) -> Input:
    """A table, an array, an image file or a folder of them: by the path's ending."""
    path.stat()
    with errors_about(path):
        if holds_a_table(path):
            table = _read_table(path, reading)
            return Input(path, table.frame, table, None, getattr(table, "files", [path]), table.n_skipped)
        if folders.holds_images(path):
            folder, names, n_skipped = folders.find_images(path, reading.output)
            stack = folders.read_stack(folder, names, reading.colour, _preparation(reading))
            return Input(path, stack.pixels, None, stack.pages, [folder / name for name in names], n_skipped)
        return Input(path, _prepare_array(read_array(path), reading), files=[path])


def _read_table(path: Path, reading: Reading) -> Table:
    ending = _ending(path)
    if ending in TEXT_ENDINGS:
        return TextTable(path, reading)
    if ending == ".xls":
        raise ValueError("it is in Excel's old format; save it as .xlsx or .csv")
    if ending in WORKBOOK_ENDINGS:
        extras.require("excel")
        from .tables.workbook import WorkbookTable

        return WorkbookTable(path, reading)
    extras.require("parquet")
    from .tables.parquet import ParquetTable

    return ParquetTable(path)


def options_unused_by(path: Path) -> list[str]:
    """The options for reading that say nothing about a file of this kind."""
    ending = _ending(path) if holds_a_table(path) else None
    unused = [] if ending in TEXT_ENDINGS else ["encoding"]
    unused += [] if ending in WORKBOOK_ENDINGS else ["sheet"]
    return unused + ([] if ending in TEXT_ENDINGS | WORKBOOK_ENDINGS else ["header", "decimal"])


def _ending(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def holds_a_table(path: Path) -> bool:
    """Whether it is named as a table. Parquet may come as a folder of parts."""
    return _ending(path) in (
        PARQUET_ENDINGS if path.is_dir() else TEXT_ENDINGS | PARQUET_ENDINGS | WORKBOOK_ENDINGS
    )


def _preparation(reading: Reading) -> Callable[[np.ndarray], np.ndarray]:
    if reading.as_digit:
        from .images.digits import as_digit  # OpenCV and SciPy are slow to import

        return as_digit
    if size := reading.size:
        return lambda image: conversions.resize(image, (size[0], size[1]))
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
    first = conversions.convert_mode(prepare(array[0]), wants_colour)
    if len(array) * first.nbytes > folders.MAX_BYTES:
        raise ValueError("converted, its images are past the limit of 4 GiB; use a smaller --size")
    converted = np.empty((len(array), *first.shape), first.dtype)
    for index, image in enumerate(array):
        converted[index] = conversions.convert_mode(prepare(image), wants_colour)
    return converted
