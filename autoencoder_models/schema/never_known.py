"""Groups of rows in which a column is never known, such as cigarettes a day among non-smokers."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..support.rows import Rows, chunks, sample

MAX_CHANCE = 0.001  # that some group has no value of some column, if values go missing at random
MAX_GROUPS = 2000  # that are looked at: the largest
MIN_GROUP_ROWS = 5
MAX_GROUPS_A_COLUMN = 64  # a column with more distinct values measures, and does not sort rows into groups


@dataclass(frozen=True)
class NeverKnown:
    """A learned column has no value in any row where another has this value. Columns go by their indices."""

    column: int
    group_column: int
    group_value: float

    def cells(self, rows: np.ndarray) -> np.ndarray:
        """Which of these rows are in the group, and lack the value."""
        return (rows[:, self.group_column] == self.group_value) & np.isnan(rows[:, self.column])

    def holds_for(self, rows: Rows) -> bool:
        """Whether none of these rows is in the group and has the value."""
        parts = (rows[chunk] for chunk in chunks(*rows.shape))
        return all(
            np.isnan(part[part[:, self.group_column] == self.group_value, self.column]).all()
            for part in parts
        )


def find_never_known(rows: Rows, n_numbers: int) -> list[NeverKnown]:
    """Those that cannot be chance, largest first. A group that larger ones mostly cover is left out."""
    some = sample(rows, seed=0)
    is_missing = np.isnan(some)
    incomplete = np.flatnonzero(is_missing.any(axis=0))
    groups = sorted(_groups(some, n_numbers), reverse=True)[:MAX_GROUPS] if len(incomplete) else []
    if not groups:
        return []
    sizes, group_columns, values = map(np.array, zip(*groups, strict=True))
    is_member = some[:, group_columns] == values
    n_missing = is_member.T.astype(np.float32) @ is_missing[:, incomplete].astype(np.float32)
    rates = (n_missing / sizes[:, np.newaxis]).astype(np.float64)

    found = []
    is_covered = np.zeros_like(is_missing)
    for group, place in np.argwhere(n_missing == sizes[:, np.newaxis]):
        column, is_new = incomplete[place], is_member[:, group] & ~is_covered[:, incomplete[place]]
        # A group is compared with the least complete of its like, where values may go missing more often.
        is_alike = (group_columns == group_columns[group]) & (rates[:, place] < 1)
        rate = rates[is_alike, place].max(initial=is_missing[~is_covered[:, column], column].mean())
        if is_alike.any() and rate ** is_new.sum() * n_missing.size < MAX_CHANCE:
            found.append(NeverKnown(int(column), int(group_columns[group]), float(values[group])))
            is_covered[:, column] |= is_new
    return [each for each in found if each.holds_for(rows)]


def _groups(rows: np.ndarray, n_numbers: int) -> Iterator[tuple[int, int, float]]:
    """Each one's size, column and value."""
    for column, cells in enumerate(rows.T):
        values, counts = np.unique(cells[~np.isnan(cells)], return_counts=True)
        is_common = counts >= MIN_GROUP_ROWS
        if column < n_numbers and len(values) > MAX_GROUPS_A_COLUMN:
            continue
        yield from (
            (count, column, value) for count, value in zip(counts[is_common], values[is_common], strict=True)
        )
