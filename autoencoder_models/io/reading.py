"""How to read a file."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Reading:
    """What is None is worked out from the file."""

    header: bool | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    usual_sheet: str | None = None  # is taken if the workbook has it
    missing: Sequence[str | float] | None = None
    known_names: Collection[str] = ()  # a row that has them all is the header
    size: tuple[int, int] | None = None  # width and height to stretch images to
    as_digit: bool = False
    colour: bool | None = None
    output: Path | None = None  # a folder to pass over, if it lies within the input
