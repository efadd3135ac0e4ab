"""`autoencoder score`: each row's error, and what is wrong with it."""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from ..io import inputs, outputs
from ..runtime.thresholds import threshold_for
from ..schema.fixed_images import FixedImageSchema
from ..schema.table import TableSchema
from ..support.files import check_writable
from ..support.rows import LazyRows
from . import writing
from .apply import Job, opened, start
from .terminal import say

WORST_DRAWN = 8
WORST_TOLD = 5
NAME_LETTERS = 18
EXPECTED_DIGITS, TOLD_DIGITS = 6, 3


def score(options: Namespace) -> None:
    """Write the scores, tell the worst rows, and draw the worst pictures."""
    outputs.kind_of(options.output, ["table"])
    job = start(options, opened(options))
    source, calibration = job.source, job.model.calibration
    shape = _picture_shape(job)
    drawing = job.output.with_name(f"{job.output.stem}_worst.png")
    if shape:
        check_writable(drawing)
        outputs.refuse_to_overwrite(source.input.files, [drawing])

    scores = pd.concat([_scores(job, part) for part in writing.row_parts(source, job.model.widest)])
    errors = scores["error"].to_numpy()
    threshold = calibration.threshold
    if threshold is None:
        threshold = threshold_for(errors, calibration.contamination)
    scores.insert(1, "outlier", (errors > threshold).astype(int))
    outputs.write_table(job.output, _tables(job, scores))

    say(f"{scores['outlier'].sum():,} of {len(errors):,} rows are outliers: error above {threshold:.4g}")
    if calibration.threshold is None:
        say("The model file has no threshold, so this one comes from these rows")
    worst = np.argsort(-errors, kind="stable")
    for row in worst[: min(WORST_TOLD, scores["outlier"].sum())]:
        say(f"  {_in_words(job, row, scores.iloc[row], bool(shape))}")
    say(f"Wrote {job.output}")
    if shape:
        _draw_worst(drawing, job, worst[:WORST_DRAWN], errors, shape)
        say(f"Wrote {drawing}")


def _picture_shape(job: Job) -> tuple[int, ...] | None:
    schema, data = job.model.schema, job.source.data
    if isinstance(schema, FixedImageSchema) and schema.has_layout:
        return schema.shape
    return data.shape[1:] if data.ndim > 2 else None


def _scores(job: Job, part: slice) -> pd.DataFrame:
    source, schema = job.source, job.model.schema
    rows = source.rows[part]
    with inputs.errors_about(source.path):
        errors, worst, expected = job.model.compute_all(
            ["error", "worst_column", "expected"], rows, part.start
        )
    values = rows[np.arange(len(rows)), worst]
    if isinstance(schema, FixedImageSchema):
        values, expected = (each * (source.white / schema.float_white) for each in (values, expected))
    names = np.array(writing.column_names(source, schema), object)
    scores = {"error": errors, "worst_column": names[worst], "value": values, "expected": _rounded(expected)}
    if isinstance(schema, TableSchema) and schema.category_sizes:
        scores["value"], scores["expected"] = values.astype(object), scores["expected"].astype(object)
        for index in range(schema.n_numbers, schema.width):
            is_worst = worst == index
            cells = pd.DataFrame(source.data).iloc[part, source.places[index]]
            scores["value"][is_worst] = cells[is_worst].to_numpy(object)  # it may be a label that is new
            scores["expected"][is_worst] = schema.learned[index].cells(expected[is_worst])
    return pd.DataFrame(scores, range(part.start, part.stop))


def _rounded(values: np.ndarray) -> np.ndarray:
    """To a few significant digits, but never to less than whole numbers."""
    sizes = np.floor(np.log10(np.abs(values, dtype=np.float64), where=values != 0, out=np.zeros(len(values))))
    factors = 10.0 ** np.clip(EXPECTED_DIGITS - 1 - sizes, 0, 22)
    return np.rint(values * factors) / factors


def _tables(job: Job, scores: pd.DataFrame) -> Iterator[pd.DataFrame]:
    for part, carried in writing.carried_parts(job.source, job.model.widest):
        own = scores.iloc[part].reset_index(names="row")
        if job.source.input.pages:
            yield pd.concat([carried, own.drop(columns="row")], axis=1)
        else:
            yield writing.joined(own, carried, ours_first=True)


def _name(job: Job, row: int) -> str:
    pages = job.source.input.pages
    if not pages:
        return f"row {row}"
    return pages[row].file + (
        f", page {pages[row].number}" if len(pages) > len(job.source.input.files) else ""
    )


def _in_words(job: Job, row: int, found: pd.Series, is_image: bool) -> str:
    if is_image:
        return f"{_name(job, row)}: error {found['error']:.4g}"
    value, expected = str(found["value"]), str(found["expected"])
    schema = job.model.schema
    if writing.column_names(job.source, schema).index(found["worst_column"]) < schema.n_numbers:
        value, expected = f"{found['value']:.15g}", f"about {_about(found['expected'], found['value'])}"
    column = " ".join(found["worst_column"].split())
    return f"{_name(job, row)}: {'column ' * column.isdecimal()}{column} is {value}, expected {expected}"


def _about(expected: float, value: float) -> str:
    """With few digits, but enough to show how far it is from the value."""
    for digits in range(TOLD_DIGITS, 16):
        rounded = float(f"{expected:.{digits}g}")
        if abs(rounded - expected) <= abs(value - expected) / 10:
            break
    return f"{rounded:.15g}"


def _draw_worst(path: Path, job: Job, worst: np.ndarray, errors: np.ndarray, shape: tuple[int, ...]) -> None:
    from ..plots import charts  # matplotlib is slow to import

    rows = LazyRows(job.source.rows, chosen=worst)[:]
    rebuilt, column_errors = job.model.compute_all(["reconstruction", "column_errors"], rows)
    maps = np.sqrt(column_errors.reshape(len(rows), *shape[:2], -1).sum(axis=-1))
    pictures = {"input": rows.reshape(-1, *shape), "rebuilt": rebuilt.reshape(-1, *shape)}
    pictures["error"] = maps / (maps.max() or 1) * np.nanmax(rows)
    titles = [f"{_name(job, row)[-NAME_LETTERS:]}\n{errors[row]:.4g}" for row in worst]
    charts.save(charts.picture_rows(pictures, titles), path)
