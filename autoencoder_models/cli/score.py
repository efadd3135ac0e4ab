"""`autoencoder score`: each row's error, and what is wrong with it."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from ..io import outputs
from ..runtime.thresholds import threshold_for
from ..schema.cells import column_at
from ..schema.names import on_one_line
from ..support.files import errors_about
from .job import Job, beside
from .options import Options
from .terminal import save_chart, say

WORST_DRAWN = 8
WORST_PRINTED = 5
TITLE_LETTERS = 18
WRITTEN_DIGITS, PRINTED_DIGITS = 6, 3  # significant ones, of an expected value
MAX_DIGITS = 15  # that a float64 is sure to keep
MAX_EXACT_POWER = 22  # of ten, in a float64


def score(options: Options) -> None:
    """Write the scores, print the worst rows, and draw the worst images."""
    outputs.kind_of(options.output, ["table"])
    job = Job.start(options)
    calibration = job.predictor.calibration
    shape = job.source.schema.image_shape(job.source.data)

    scores = pd.concat([_score_part(job, part) for part in job.parts()])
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
        finding = f"error {errors[row]:.4g}" if shape else _describe_cell(job, scores.iloc[row])
        say(f"  {_row_name(job, row)}: {finding}")
    say(f"Wrote {job.output}")
    if shape:
        _draw_worst(
            job.output.with_name(f"{job.output.stem}_worst.png"), job, worst[:WORST_DRAWN], errors, shape
        )


def _score_part(job: Job, part: slice) -> pd.DataFrame:
    schema, data = job.source.schema, job.source.data.part(part)
    rows = data.values[:]
    with errors_about(job.options.data):
        errors, worst, expected = job.predictor.compute_all(
            ["error", "worst_column", "expected"], rows, part.start
        )
    values = rows[np.arange(len(rows)), worst]
    if schema.is_images:
        values, expected = values * data.unit, expected * data.unit
    expected = _round_significant(expected)
    if schema.labels:
        label_indices, values, expected = expected, values.astype(object), expected.astype(object)
    for index, labels in enumerate(schema.labels.values(), start=schema.n_numbers):
        is_worst = worst == index
        values[is_worst] = column_at(data.data, data.columns[index])[is_worst].to_numpy(object)
        expected[is_worst] = np.array(labels, object)[label_indices[is_worst].astype(int)]
    names = np.array(schema.names_in(data), object)
    scores = {"error": errors, "worst_column": names[worst], "value": values, "expected": expected}
    return pd.DataFrame(scores, range(part.start, part.stop))


def _round_significant(values: np.ndarray) -> np.ndarray:
    """To a few significant digits, but never coarser than whole numbers."""
    magnitudes = np.floor(np.log10(np.where(values == 0, 1, np.abs(values, dtype=np.float64))))
    factors = 10.0 ** np.clip(WRITTEN_DIGITS - 1 - magnitudes, 0, MAX_EXACT_POWER)
    return np.rint(values * factors) / factors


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


def _describe_cell(job: Job, found: pd.Series) -> str:
    schema, name = job.source.schema, found["worst_column"]
    is_number = schema.names_in(job.source.data).index(name) < schema.n_numbers
    column = f"column {name}" if name.isdecimal() else on_one_line(name)
    if not is_number:
        return f"{column} is {found['value']}, expected {found['expected']}"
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
