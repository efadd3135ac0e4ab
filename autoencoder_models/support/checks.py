"""Checks of settings at the public door. Each returns the value as a plain Python one."""

import math
from collections.abc import Collection
from numbers import Integral, Real

MAX_DRAWS, MAX_DRAWN_CELLS = 10_000, 10**9


def whole(name: str, value: object, least: int = 1) -> int:
    """A whole number of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) < 2**63:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return int(value)


def positive(name: str, value: object, *, or_zero: bool = False, most: float = math.inf) -> float:
    """A finite number above 0."""
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    large_enough = number >= 0 if or_zero else number > 0
    if not (math.isfinite(number) and large_enough and number <= most):
        lower = "of at least 0" if or_zero else "above 0"
        upper = f" and at most {most}" if most < math.inf else ""
        raise ValueError(f"{name} must be a finite number {lower}{upper}, not {value!r}")
    return number


def one_of(name: str, value: object, choices: Collection[str]) -> str:
    """One of these words."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return value


def sizes(name: str, value: object, *, or_none: bool = False) -> list[int]:
    """The sizes of layers."""
    if not isinstance(value, Collection) or (len(value) == 0 and not or_none):
        raise ValueError(f"{name} must be a list of sizes, such as [256, 32], not {value!r}")
    return [whole(f"each of {name}", size) for size in value]


def levels(name: str, value: object, n_columns: int) -> float | list[float]:
    """A level of noise, or one for each column."""
    if isinstance(value, str) or not isinstance(value, Collection):
        return positive(name, value, or_zero=True)
    if len(value) != n_columns:
        raise ValueError(f"{name} must be one number, or one for each of the {n_columns} columns")
    return [positive(name, level, or_zero=True) for level in value]


def draws(n_draws: object, shape: tuple[int, ...]) -> int:
    """How many completed copies to make of a table of this shape."""
    count = whole("the number of draws", n_draws)
    n_cells = count * math.prod(shape)
    if n_cells > MAX_DRAWN_CELLS or count > MAX_DRAWS:
        limits = f"{MAX_DRAWS:,} draws and {MAX_DRAWN_CELLS:,} cells"
        raise ValueError(f"{count:,} draws make {n_cells:,} cells; the limits are {limits}: ask for fewer")
    return count
