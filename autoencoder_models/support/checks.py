"""Checks of settings at the public door. Each returns the value as a plain Python one."""

import math
from collections.abc import Callable, Collection
from numbers import Integral, Real
from typing import Any


def whole(name: str, value: Any, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) < 2**63:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return int(value)


def positive(name: str, value: Any, *, or_zero: bool = False, most: float = math.inf) -> float:
    finite = isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
    if not finite or value < 0 or (value == 0 and not or_zero) or value > most:
        lower = "of at least 0" if or_zero else "above 0"
        upper = f" and at most {most}" if most < math.inf else ""
        raise ValueError(f"{name} must be a finite number {lower}{upper}, not {value!r}")
    return float(value)


def one_of(name: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return value


def function(name: str, value: Any) -> Callable[..., Any]:
    if not callable(value):
        raise TypeError(f"{name} must be a function, such as tf.nn.softplus, not {value!r}")
    return value


def sizes(name: str, value: Any) -> list[int]:
    if not isinstance(value, Collection) or len(value) == 0:
        raise ValueError(f"{name} must be a list of sizes, such as [256, 32], not {value!r}")
    return [whole(f"each of {name}", size) for size in value]
