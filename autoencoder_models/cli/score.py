"""`autoencoder score`: each row's error, and what is wrong with it."""

from collections.abc import Iterator
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd

from ..io import outputs
from ..runtime import suspects
from ..runtime.thresholds import threshold_for
from ..schema.names import on_one_line
from ..support.files import errors_about
from .job import Job, beside, check_side_table, read
from .options import Options
from .reading import RowSource
from .terminal import save_chart, say

WORST_DRAWN = 8
WORST_PRINTED = 5
TITLE_LETTERS = 18
CELLS_PRINTED = 3  # of a row
PRINTED_DIGITS = 3  # significant ones, of an expected value
MAX_DIGITS = 15  # that a float64 is sure to keep


def score(options: Options) -> None:
    """Write the scores and the suspect cells, print the worst rows, and draw the worst images."""
    outputs.kind_of(options.output, ["table"])
    cells_path = outputs.beside_table(Path(options.output), "cells")
    source, get_predictor = read(options)
    is_audited = (
        "surprise" in get_predictor().backend.outputs if options.model else not source.schema.is_images
    )
    if is_audited:
        check_side_table(options, cells_path, suspects.COLUMNS)
    job = Job(options, get_predictor(), cast(RowSource, source))
    calibration = job.predictor.calibration
    shape = job.source.schema.image_shape(job.source.data)

    scores, cells = _score_and_audit(job) if is_audited else _score_and_blame(job)
    errors = scores["error"].to_numpy()
    threshold = calibration.threshold
    if threshold is None:
        threshold = threshold_for(errors, calibration.contamination)
    scores.insert(1, "outlier", (errors > threshold).astype(int))
    job.write_table(_tables(job, scores))

    say(f"{scores['outlier'].sum():,} of {len(errors):,} rows are outliers: error above {threshold:.4g}")
    if calibration.threshold is None:
        say("The model file has no threshold, so this one comes from these rows")
    worst = np.argsort(-errors, kind="stable")
    for row in worst[: min(WORST_PRINTED, scores["outlier"].sum())]:
        finding = f"error {errors[row]:.4g}" if shape else _describe_row(job, cells[cells["row"] == row])
        say(f"  {_row_name(job, row)}: {finding}")
    say(f"Wrote {job.output}")
    if is_audited:
        _write_cells(job, cells, cells_path)
    if shape:
        _draw_worst(
            job.output.with_name(f"{job.output.stem}_worst.png"), job, worst[:WORST_DRAWN], errors, shape
        )


def _score_and_audit(job: Job) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each row's scores, with its worst cell if it has one that is suspect; and all such cells."""
    with errors_about(job.options.data):
        parts = [
            suspects.audit(job.predictor, job.source.schema, job.source.data, part) for part in job.parts()
        ]
    cells = suspects.worst_first([own for _, own in parts])
    return _with_worst_cell(np.concatenate([errors for errors, _ in parts]), cells), cells


def _score_and_blame(job: Job) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The same for a model without a cell network, which blames the cell with the largest error."""
    errors, parts = [], []
    for part in job.parts():
        data = job.source.data.part(part)
        with errors_about(job.options.data):
            own, worst, expected = job.predictor.compute_all(
                ["error", "worst_column", "expected"], data.values, part.start
            )
        rows = np.arange(len(own))
        errors.append(own)
        parts.append(
            suspects.describe_cells(job.source.schema, data, rows, worst, expected).assign(
                row=part.start + rows
            )
        )
    cells = pd.concat(parts)
    return _with_worst_cell(np.concatenate(errors), cells), cells


def _with_worst_cell(errors: np.ndarray, cells: pd.DataFrame) -> pd.DataFrame:
    worst = cells.drop_duplicates("row").set_index("row")[["column", "value", "expected"]]
    return pd.DataFrame({"error": errors}).join(worst.rename(columns={"column": "worst_column"}))


def _write_cells(job: Job, cells: pd.DataFrame, path: Path) -> None:
    rows = cells["row"].to_numpy()
    identifiers = pd.concat(
        own.set_axis(range(part.start, part.stop)).loc[
            np.unique(rows[(rows >= part.start) & (rows < part.stop)])
        ]
        for part, own in job.parts_with(job.source.data.other_columns)
    )
    listed = beside(
        cells.round({"surprise": 2}), identifiers.loc[rows].reset_index(drop=True), ours_first=True
    )
    outputs.write_table(path, [listed])

    say(f"Suspect cells: {len(cells):,}, in {len(set(rows)):,} of the rows")
    for row in cells["row"].unique()[:WORST_PRINTED]:
        say(f"  {_row_name(job, row)}: {_describe_row(job, cells[rows == row])}")
    say(f"Wrote {path}")


def _tables(job: Job, scores: pd.DataFrame) -> Iterator[pd.DataFrame]:
    for part, identifiers in job.parts_with_identifiers():
        own = scores.iloc[part].reset_index(names="row")
        if job.source.input.pages:
            yield pd.concat([identifiers, own.drop(columns="row")], axis=1)
        else:
            yield beside(own, identifiers, ours_first=True)


def _row_name(job: Job, row: int) -> str:
    pages = job.source.input.pages
    if not pages:
        return job.source.schema.name_row(job.source.input.data, row)
    has_stacks = len(pages) > len(job.source.files)
    return f"{pages[row].file}, page {pages[row].number}" if has_stacks else pages[row].file


def _describe_row(job: Job, cells: pd.DataFrame) -> str:
    findings = [_describe_cell(job, cell) for _, cell in cells[:CELLS_PRINTED].iterrows()]
    if len(cells) > CELLS_PRINTED:
        findings.append(f"and {len(cells) - CELLS_PRINTED:,} more")
    return "; ".join(findings) or "unusual as a whole, but no one cell looks wrong"


def _describe_cell(job: Job, found: pd.Series) -> str:
    schema, name = job.source.schema, found["column"]
    is_number = schema.names_in(job.source.data).index(name) < schema.n_numbers
    column = f"column {name}" if name.isdecimal() else on_one_line(name)
    if not is_number:
        return on_one_line(f"{column} is {found['value']}, expected {found['expected']}")
    expected = _round_apart(found["expected"], found["value"])
    return f"{column} is {found['value']:.{MAX_DIGITS}g}, expected about {expected:.{MAX_DIGITS}g}"


def _round_apart(expected: float, value: float) -> float:
    """To few digits, but enough to show how far it is from the value."""
    for digits in range(PRINTED_DIGITS, MAX_DIGITS):
        rounded = float(f"{expected:.{digits}g}")
        if abs(rounded - expected) <= abs(value - expected) / 10:
            return rounded
    return expected


def _draw_worst(path: Path, job: Job, worst: np.ndarray, errors: np.ndarray, shape: tuple[int, ...]) -> None:
    from ..plots import charts  # matplotlib is slow to import

    rows = job.source.data.values[worst]
    rebuilt, column_errors = job.predictor.compute_all(["reconstruction", "column_errors"], rows)
    maps = np.sqrt(column_errors.reshape(len(rows), *shape[:2], -1).sum(axis=-1))
    images = {"input": rows.reshape(-1, *shape), "rebuilt": rebuilt.reshape(-1, *shape)}
    images["error"] = maps / (maps.max() or 1) * np.nanmax(rows)
    titles = [f"{_row_name(job, row)[-TITLE_LETTERS:]}\n{errors[row]:.4g}" for row in worst]
    save_chart(charts.picture_rows(images, titles), path)
