"""Results to a .npy file, a CSV file or a folder of PNGs: a chunk at a time, and whole or not at all."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

import numpy as np

from ..pictures.writers import write_exact
from ..support.files import check_writable, replacing


def kind_of(output: str, allowed: Sequence[str]) -> str:
    """Which of npy, csv and folder the output is, by its name. It must be writable."""
    suffix = Path(output).suffix.lower()
    is_folder = not suffix or output.endswith(("/", os.sep)) or Path(output).is_dir()
    kind = "folder" if is_folder else {".npy": "npy", ".csv": "csv", ".tsv": "csv"}.get(suffix, "")
    if kind not in allowed:
        names = [f"a .{name} file" if name != "folder" else "a folder/" for name in allowed]
        raise ValueError(f"{output}: this command's output must be {' or '.join(names)}")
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


def write_npy(path: Path, n_rows: int, parts: Iterable[np.ndarray]) -> None:
    with replacing(path) as draft, draft.open("wb") as file:
        for part in parts:
            if not file.tell():
                header = {"descr": part.dtype.str, "fortran_order": False, "shape": (n_rows, *part.shape[1:])}
                np.lib.format.write_array_header_1_0(file, header)
            file.write(np.ascontiguousarray(part).data)


def write_csv(
    path: Path,
    parts: Iterable[Any],
    names: Sequence[str],
    carried: Any = None,
    order: Sequence[str] = (),
    header: bool = True,
) -> None:
    """`parts` are chunks of rows with these column names. `carried` has more columns, for all the rows.

    Columns that are named in `order` come first, in that order.
    """
    import pandas as pd

    from .tables import escape

    taken = set(names)
    others = [] if carried is None else [f"input_{name}" if name in taken else name for name in carried]
    labels = [*others, *names]
    place: Mapping[str, int] = {name: index for index, name in enumerate(order)}
    columns = sorted(range(len(labels)), key=lambda index: place.get(labels[index], len(order)))
    separator = "\t" if path.suffix.lower() == ".tsv" else ","
    done = 0
    with replacing(path) as draft, draft.open("w", encoding="utf-8", errors="replace", newline="") as file:
        for part in parts:
            frame = pd.DataFrame(part)
            if others:
                frame = pd.concat([carried[done : done + len(frame)].reset_index(drop=True), frame], axis=1)
            frame.columns = range(len(labels))
            for column, dtype in frame.dtypes.items():
                if dtype.kind not in "biuf":
                    frame[column] = frame[column].map(escape)
            titles = [escape(labels[column]) for column in columns] if header and not done else False
            # With CR LF as the line end, a cell that holds either is quoted.
            frame[columns].to_csv(file, sep=separator, header=titles, index=False, lineterminator="\r\n")
            done += len(frame)


def png_names(files: Sequence[str] | None, n_rows: int) -> list[str]:
    """The inputs' names, ending in .png, or row numbers. a.jpg beside a.png becomes a.jpg.png."""
    if files is None:
        return [f"{row}.png" for row in range(n_rows)]
    for name in files:
        if PureWindowsPath(name).root or ".." in PureWindowsPath(name).parts or not PurePosixPath(name).name:
            raise ValueError(f"{name!r} is not a file name inside the output folder")
    short = [name if name.lower().endswith(".png") else f"{os.path.splitext(name)[0]}.png" for name in files]
    uses = Counter(name.casefold() for name in short)
    names = [
        new if new == old or uses[new.casefold()] == 1 else f"{old}.png"
        for old, new in zip(files, short, strict=True)
    ]
    name, count = Counter(map(os.path.normpath, names)).most_common(1)[0]
    if count > 1:
        raise ValueError(f"{count} rows would be written to the one file {name!r}")
    return names


def write_pngs(folder: Path, names: Sequence[str], parts: Iterable[np.ndarray]) -> None:
    with replacing(folder, folder=True) as draft:
        for parent in {os.path.dirname(name) for name in names}:
            (draft / parent).mkdir(parents=True, exist_ok=True)
        for name, picture in zip(names, (picture for part in parts for picture in part), strict=True):
            write_exact(draft / name, picture)
