"""What a table has, whatever its file."""

from collections.abc import Iterator, Mapping

import pandas as pd

PART_CELLS, MIN_PART_WIDTH = 2**20, 16
MIN_PART_ROWS = 128  # each part costs pandas some time for each column, however few its rows


class Table:
    """`frame` has numbers as numbers. Its index counts rows as the file's own program would."""

    frame: pd.DataFrame
    description: str  # how the file was read
    n_skipped = 0  # empty rows
    decimal: str | None = None  # the mark, if the file has shown one
    hint = ""  # to add to an error about its cells
    number_formats: Mapping[str, str] = {}  # of a workbook, by column

    def marks_read(self) -> dict[int, dict[str, int]]:
        """For each column of `frame` in which marks have become NaN, how many of each."""
        return {}

    def as_values(self, columns: list[int]) -> Iterator[pd.DataFrame]:
        """These columns of `frame`, a part at a time, for a file whose cells have types."""
        return split_rows(self.frame.iloc[:, columns])

    def as_typed(self, columns: list[int]) -> Iterator[pd.DataFrame]:
        """The same, for a text file."""
        return self.as_values(columns)


def part_rows(width: int) -> int:
    """How many rows are handled as text at a time."""
    return max(MIN_PART_ROWS, PART_CELLS // max(width, MIN_PART_WIDTH))


def split_rows(frame: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """A frame's rows, a part at a time."""
    step = part_rows(frame.shape[1])
    return (frame.iloc[start : start + step] for start in range(0, len(frame), step))
