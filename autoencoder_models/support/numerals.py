"""Numbers as people type them, and the decimal mark that a file uses."""

import re
from collections.abc import Iterable


class Ambiguous(ValueError):
    """The file can be read in two ways. The message names the option that settles it."""


def _number(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands}'’ \xa0\u202f]\d{{3}})+"
    in_lakhs = r"[1-9]\d?(?:,\d\d)+,\d{3}" if thousands == "," else grouped  # as 1,23,456 in India
    digits = rf"(?:{grouped}|{in_lakhs}|\d+)(?:[{decimal}]\d*)?|[{decimal}]\d+"
    return re.compile(rf"[+\-−]?(?:{digits})(?:[eE][+-]?\d+)?", re.ASCII)


NUMBER = {".": _number(".", ","), ",": _number(",", ".")}  # by decimal mark
# Digits that are no amount: with a leading zero, dialled with a +, or more than a float64 keeps.
CODE = re.compile(r"0\d+|\+\d{7,}|[1-9]\d{16,}")
NO_PART_OF_THE_VALUE = {mark: re.compile(rf"[^\d{mark}eE+\-]") for mark in NUMBER}


def is_number(cell: str) -> bool:
    """Whether it is a number, with either decimal mark."""
    return bool(NUMBER["."].fullmatch(cell) or NUMBER[","].fullmatch(cell))


def plain_number(cell: str, decimal: str) -> str | None:
    """The number with a decimal point and no thousands marks, or None if it is no number."""
    if not NUMBER[decimal].fullmatch(cell):
        return None
    return NO_PART_OF_THE_VALUE[decimal].sub("", cell.replace("−", "-")).replace(",", ".")


def rough_value(cell: str) -> float:
    """A number's value before the decimal mark is known."""
    return float(plain_number(cell, ".") or plain_number(cell, ",") or "nan")


def decimal_mark(cells: Iterable[str], separator: str) -> str | None:
    """The mark that more of these cells fit, or None if none has a mark."""
    marked = {cell for cell in cells if "." in cell or "," in cell}
    fits = {mark: {cell for cell in marked if NUMBER[mark].fullmatch(cell)} for mark in NUMBER}
    if len(fits["."]) != len(fits[","]):
        return max(fits, key=lambda mark: len(fits[mark]))
    if not fits["."]:
        return None
    # Those who write 1.250 for 1250 do not separate their cells by commas, or by spaces.
    if separator in ", " and all("." in cell for cell in fits["."]):
        return "."
    raise Ambiguous(
        f"{min(fits['.'])!r} could have decimals or thousands: "
        "say which is the decimal mark, with --decimal . or --decimal ,"
    )
