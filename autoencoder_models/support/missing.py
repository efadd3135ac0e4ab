"""What people type in a cell that has no value."""

from collections.abc import Sequence
from contextlib import suppress

# Among labels a mark must match exactly: Na is sodium, and a house whose garage is "None" has none.
MARKS = frozenset({"NA", "N/A", "n/a", "N/a", "#N/A", "NaN", "nan", "<NA>", "NULL", "null", "?"})
# Among numbers no word could be anything else, so these match in any letter case.
MARKS_AMONG_NUMBERS = frozenset({"", *map(str.casefold, MARKS), "none", "-", "--", "–", "—", "."})


class Marks:
    """The marks and numbers that mean missing: those that are `given`, or else the usual marks.

    An empty cell is missing either way.
    """

    def __init__(self, given: Sequence[str | float] | None = None) -> None:
        self.are_given = given is not None
        self.texts = MARKS if given is None else frozenset(str(mark).strip() for mark in given)
        self.numbers: list[float] = []
        for mark in given or ():
            with suppress(ValueError):
                self.numbers.append(float(mark))

    def among_labels(self, cell: object) -> bool:
        """Whether this cell of a category is missing."""
        if not isinstance(cell, str):
            return cell in self.numbers
        return not cell.strip() or cell.strip() in self.texts

    def among_numbers(self, cell: str) -> bool:
        """Whether this text in a column of numbers is missing."""
        return self.among_labels(cell) if self.are_given else cell.strip().casefold() in MARKS_AMONG_NUMBERS
