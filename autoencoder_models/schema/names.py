"""Columns by their names."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence

import pandas as pd

from .base import Data

MAX_NAMES_SHOWN = 40


def is_named(data: Data) -> bool:
    """Whether the columns have names. pandas' own 0, 1, 2, … are none."""
    return isinstance(data, pd.DataFrame) and not data.columns.equals(pd.RangeIndex(data.shape[1]))


def column_names(data: Data) -> list[str]:
    """Each column's name, or its position."""
    return [str(name) for name in (data.columns if isinstance(data, pd.DataFrame) else range(data.shape[1]))]


def fold_case(name: object) -> str:
    """What all spellings of a column's name share."""
    return unicodedata.normalize("NFKC", str(name)).strip().casefold()


def find_columns(wanted: Sequence[str | int], names: list[str]) -> list[int]:
    """The indices of these names, in any letter case."""
    exact, in_any_case = defaultdict(list), defaultdict(list)
    for index, name in enumerate(names):
        exact[name].append(index)
        in_any_case[fold_case(name)].append(index)
    indices = []
    for name in map(str, wanted):
        matches = exact.get(name) or in_any_case[fold_case(name)]
        if len(matches) > 1:
            raise ValueError(f"more than one column is named {name!r}")
        if not matches:
            raise ValueError(f"column {name!r} is missing")
        indices.append(matches[0])
    uses = Counter(indices)
    for name, index in zip(map(str, wanted), indices, strict=True):
        if uses[index] > 1 and name != names[index]:  # it has taken the column of a like name
            raise ValueError(f"column {name!r} is missing")
    return indices


def on_one_line(name: str) -> str:
    """A name, without its line breaks."""
    return " ".join(name.split())


def list_names(names: list[str]) -> str:
    """Names to print, or the first of very many."""
    more = f" and {len(names) - MAX_NAMES_SHOWN:,} more" if len(names) > MAX_NAMES_SHOWN else ""
    return ", ".join(map(on_one_line, names[:MAX_NAMES_SHOWN])) + more
