"""`autoencoder impute`: the input as it came, with each missing value filled."""

from collections.abc import Iterator
from dataclasses import replace
from pkgutil import resolve_name
from typing import cast

import numpy as np
import pandas as pd

from ..io import outputs
from ..schema.indicators import indicators
from ..schema.names import is_named, on_one_line
from ..support import checks
from ..support.rows import columns_with_missing
from ..tasks import TASKS
from .apply import write_like_the_input
from .job import Job, beside, read
from .opening import refuse_export
from .options import Options
from .reading import RowSource
from .terminal import say

DRAW = "draw"  # the column that tells the copies apart


def impute(options: Options) -> None:
    """One filled table, or several random ones below each other."""
    kind = outputs.kind_of(options.output, ["table"] if options.draws or options.mark else ["array", "table"])
    if options.draws and options.model:
        refuse_export(options.model, "give draws")
    source, get_predictor = read(options)
    source = cast(RowSource, source)
    if (options.draws or options.mark) and source.schema.is_images:
        raise ValueError("--draws and --mark are for tables, not for images")
    if options.draws:
        checks.draws(options.draws, source.data.data.shape)
        outputs.check_rows(options.output, options.draws * len(source))
    job = Job(options, get_predictor(), source)
    filling = Filling(job)

    if (
        kind == "table"
        and not source.schema.is_images
        and (source.input.table or options.draws or options.mark)
    ):
        has_header = is_named(source.data.data) or bool(options.draws or options.mark)
        job.write_table(filling.tables(), header=has_header)
        say(f"Wrote {len(source) * (options.draws or 1):,} rows to {job.output}")
    else:
        write_like_the_input(job, filling.rows, kind)
    for line in filling.summary():
        say(line)


class Filling:
    """Fills a job's rows a part at a time, and keeps count."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.options, self.schema, self.data = job.options, job.source.schema, job.source.data
        self.rng = np.random.default_rng(job.options.seed)
        self.n_filled = self.n_left = self.n_empty_rows = 0
        self.groups: dict[str, None] = {}  # the descriptions of those that had cells, each once

    def rows(self, part: slice, draw: int | None = None) -> np.ndarray:
        """With the likely values; or with those of this draw."""
        known = self.data.values[part]
        if draw is None:
            values = self.job.compute("filled", part)
        else:
            task = next(task for task in TASKS if task.draw)
            values = resolve_name(task.draw)(self.job.predictor.backend, known, draw, self.rng)
        is_left = self.schema.never_known_cells(known) & (not self.options.fill_all)
        is_filled = np.isnan(known) & ~is_left
        if not draw:
            self.n_filled += is_filled.sum()
            self.n_left += is_left.sum()
            self.n_empty_rows += is_filled.all(axis=1).sum()
            self.groups |= dict.fromkeys(self.schema.describe_never_known(known))
        return np.where(is_filled, values, known)

    def tables(self) -> Iterator[pd.DataFrame]:
        """The input's own cells with those values among them, and any columns of ours."""
        marked = columns_with_missing(self.data.values) if self.options.mark else []
        for draw in range(self.options.draws) if self.options.draws else [None]:
            for part, cells in self.job.parts_with(list(range(self.data.data.shape[1]))):
                rows, like = self.rows(part, draw), replace(self.data.part(part), data=cells)
                table = cast(pd.DataFrame, self.schema.fill(rows, like))
                if marked:
                    is_filled = np.isnan(like.values[:]) & ~np.isnan(rows)
                    marks = indicators(is_filled, marked, self.schema.names_in(like), like)
                    table = beside(marks, table, ours_first=False)
                if draw is not None:
                    table = beside(pd.DataFrame({DRAW: draw + 1}, table.index), table, ours_first=True)
                yield table

    def summary(self) -> Iterator[str]:
        """What was filled and what was not, and what the result is good for."""
        for group in self.groups:
            yield on_one_line(group)
        if self.n_left:
            yield f"Left {self.n_left:,} such cells empty, for lack of any example; --fill-all fills them"
        line = f"Filled {self.n_filled:,} missing values"
        if self.n_empty_rows:
            line += f"; {self.n_empty_rows:,} of the rows had nothing to go on, and got typical ones"
        if self.options.draws:
            line += f", in each of {self.options.draws:,} draws. Analyse each draw, and pool by Rubin's rules"
        elif self.n_filled and not self.schema.is_images:
            line += ". They suit prediction; inference, such as a regression, needs draws: --draws 20"
        yield line
