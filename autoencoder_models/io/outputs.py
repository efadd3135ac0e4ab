"""Results to a .npy file, a table or a folder of images: a part at a time, and whole or not at all."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path, PurePosixPath, PureWindowsPath

import numpy as np
import pandas as pd

from ..support import extras
from ..support.files import check_writable, replacing
from .images import image_files
from .images.folders import Page
from .images.form import Form
from .tables import writers
from .tables.table import Table

EXTRA_BY_ENDING = {".parquet": "parquet", ".xlsx": "excel"}
TABLE_ENDINGS = (".csv", ".tsv", ".csv.gz", ".tsv.gz", *EXTRA_BY_ENDING)
KIND_NAMES = {
    "array": "a .npy file",
    "table": "a .csv file (or .tsv, .csv.gz, .parquet, .xlsx)",
    "folder": "a folder/",
}


def kind_of(output: str, allowed: Sequence[str]) -> str:
    """Which of array, table and folder the output is, by its name. It must be writable."""
    ending = Path(output).suffix.lower()
    is_folder = not ending or output.endswith(("/", os.sep)) or Path(output).is_dir()
    is_table = output.lower().endswith(TABLE_ENDINGS)
    kind = "folder" if is_folder else "table" if is_table else "array" if ending == ".npy" else None
    if kind is None or kind not in allowed:
        raise ValueError(
            f"{output}: this command's output must be {' or '.join(map(KIND_NAMES.__getitem__, allowed))}"
        )
    if kind == "table" and ending in EXTRA_BY_ENDING:
        extras.require(EXTRA_BY_ENDING[ending])
    check_writable(output, folder=is_folder)
    return kind


def refuse_to_overwrite(inputs: Iterable[Path], outputs: Iterable[Path]) -> None:
    """Links and other spellings of a path count too."""

    def identity(path: Path) -> tuple[int, int]:
        status = path.stat()
        return status.st_dev, status.st_ino

    existing = {identity(path): path for path in outputs if path.exists()}
    for path in inputs if existing else ():
        if path.exists() and identity(path) in existing:
            raise ValueError(f"{existing[identity(path)]} is an input of this command: choose another output")


def write_array(path: Path, n_rows: int, parts: Iterable[np.ndarray]) -> None:
    """The parts, one below the other, as a .npy file."""
    with replacing(path) as draft, draft.open("wb") as file:
        for part in parts:
            if part.dtype.kind not in "biuf":
                raise ValueError(f"{path}: a .npy file cannot hold these rows' text; write a .csv file")
            if not file.tell():
                header = {"descr": part.dtype.str, "fortran_order": False, "shape": (n_rows, *part.shape[1:])}
                np.lib.format.write_array_header_1_0(file, header)
            file.write(np.ascontiguousarray(part).data)


def write_table(
    path: Path, parts: Iterable[pd.DataFrame], header: bool = True, like: Table | None = None
) -> None:
    """The parts, one below the other. In a workbook, a column of the table `like` keeps its format."""
    with replacing(path) as draft:
        if path.suffix.lower() == ".parquet":
            from .tables.parquet import write_parquet  # needs an extra

            write_parquet(draft, parts)
        elif path.suffix.lower() == ".xlsx":
            writers.write_workbook(draft, parts, header, like.number_formats if like else {})
        else:
            writers.write_text(draft, parts, header)


def check_rows(output: str, n_rows: int) -> None:
    """Fail before the work if a table of this name cannot hold so many."""
    if output.lower().endswith(".xlsx") and n_rows >= writers.MAX_ROWS:
        raise ValueError(f"a sheet cannot hold {n_rows:,} rows: write a .csv file")


def beside_table(output: Path, name: str) -> Path:
    """OUTPUT_name.csv, whatever the output's own format."""
    return output.with_name(f"{Path(output.name.removesuffix('.gz')).stem}_{name}.csv")


def has_columns(path: Path, columns: list[str]) -> bool:
    """Whether it is a CSV file whose header starts with these names."""
    start = ",".join(columns).encode()
    with path.open("rb") as file:
        return file.read(len(start)) == start


def holds_text_alone(path: Path) -> bool:
    """Whether a table of this name is a text file, whose cells have no types."""
    return path.suffix.lower() not in EXTRA_BY_ENDING


def distinct_names(ours: Sequence[str], theirs: Sequence[str]) -> list[str]:
    """The input's column names, of which any that we need too gets input_ in front until it is distinct."""
    taken = {*ours, *theirs}
    names = []
    for name in theirs:
        if name in ours:
            while name in taken:
                name = f"input_{name}"
            taken.add(name)
        names.append(name)
    return names


def plan_images(pages: Sequence[Page]) -> dict[str, list[Form]]:
    """The files to write, each with its pages' forms.

    They have the inputs' names, ending in .png; or in .tif, for what a PNG cannot hold.
    """
    files: list[list[Page]] = []
    for page in pages:
        if page.form.cannot_be_kept:
            raise ValueError(f"{page.file}: an output cannot keep {page.form.cannot_be_kept}")
        if page.number and files and files[-1][0].file == page.file:
            files[-1].append(page)
        else:
            files.append([page])

    old_names = [_inside(first.file) for first, *_ in files]
    endings = [".png" if _fit_a_png(own) else ".tif" for own in files]
    new_names = list(map(_with_ending, old_names, endings))
    uses = Counter(name.casefold() for name in new_names)
    names = [
        new if new == old or uses[new.casefold()] == 1 else old + ending  # a.jpg beside a.png
        for old, new, ending in zip(old_names, new_names, endings, strict=True)
    ]
    [(name, count)] = Counter(map(os.path.normpath, names)).most_common(1)
    if count > 1:
        raise ValueError(f"{count} rows would be written to the one file {name!r}")
    return {name: [page.form for page in own] for name, own in zip(names, files, strict=True)}


def _fit_a_png(pages: list[Page]) -> bool:
    return len(pages) == 1 and pages[0].dtype in image_files.PNG_TYPES and pages[0].form.series is None


def may_replace(path: Path) -> bool:
    """Whether a file whose name we have chosen is not there yet, or is one that we wrote."""
    return not path.exists() or (path.is_file() and image_files.origin_of(path) is not None)


def _inside(name: str) -> str:
    on_windows = PureWindowsPath(name)
    if on_windows.anchor or ".." in on_windows.parts or not PurePosixPath(name).name:
        raise ValueError(f"{name!r} is not a file name inside the output folder")
    return name


def _with_ending(name: str, ending: str) -> str:
    stem, old = os.path.splitext(name)
    return name if old.lower().startswith(ending) else stem + ending


def write_images(folder: Path, plan: dict[str, list[Form]], images: Iterable[np.ndarray]) -> None:
    """The images, into the files of `plan_images`."""
    coming = iter(images)
    with replacing(folder, folder=True) as draft:
        for parent in {os.path.dirname(name) for name in plan}:
            (draft / parent).mkdir(parents=True, exist_ok=True)
        for name, forms in plan.items():
            image_files.write_pages(draft / name, islice(coming, len(forms)), forms)
