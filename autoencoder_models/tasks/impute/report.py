"""How an imputer does on each column, beside the column's mean or commonest label; and what it fills in."""

from collections.abc import Iterator

import numpy as np

from ...cells.answers import DEFAULT_LEVEL
from ...cells.network import CellAutoencoder
from ...plots import distributions
from ...schema.base import Encoded
from ...schema.names import MAX_NAMES_SHOWN, on_one_line
from ...schema.statistics import known_mean
from ...support.rows import sample
from ..report import Plot, Report
from .draws import draw_rows
from .estimator import AutoencoderImputer
from .validation import Trial, try_on_unseen_rows

MAX_NAME_LETTERS = 40


def report(imputer: AutoencoderImputer, data: Encoded) -> Report:
    """A table of errors, and a plot of the filled values against the observed ones."""
    schema, rows = imputer.schema_, sample(data.values, seed=0).astype(np.float64)
    if not isinstance(imputer.model_, CellAutoencoder):
        return
    yield from map(on_one_line, schema.describe_never_known(rows))
    if trial := try_on_unseen_rows(imputer.model_, schema, rows):
        yield from _errors(schema.names, schema.n_numbers, trial)

    is_filled = np.isnan(rows) & ~schema.never_known_cells(rows)
    if is_filled.any() and not schema.is_images:
        filled = imputer.predictor_.compute("filled", rows)
        drawn = draw_rows(imputer.backend_, rows, 0, np.random.default_rng(0))
        values = {
            "observed": rows,
            "filled": np.where(is_filled, filled, np.nan),
            "drawn": np.where(is_filled, drawn, np.nan),
        }
        yield Plot("filled", distributions.by_column(values, schema.names, schema.labels))


def _errors(names: list[str], n_numbers: int, trial: Trial) -> Iterator[str]:
    typical = known_mean(trial.truth)
    for index in range(n_numbers, len(names)):
        labels = trial.truth[:, index]
        typical[index] = np.bincount(labels[~np.isnan(labels)].astype(int), minlength=1).argmax()
    errors = np.transpose([_column_errors(each, trial.truth, n_numbers) for each in (trial.likely, typical)])

    width = min(max(map(len, names)), MAX_NAME_LETTERS)
    yield f"Error on masked cells of {len(trial.truth):,} held-out rows (root mean square, or share wrong):"
    yield f"  {'':{width}}  autoencoder  mean or commonest"
    for name, (ours, baseline) in zip(names[:MAX_NAMES_SHOWN], errors, strict=False):
        yield f"  {on_one_line(name)[:width]:{width}}  {ours:11.4g}  {baseline:17.4g}"
    ours, baseline = errors[errors[:, 1] > 0].T
    if len(baseline):
        yield f"  On average, {np.mean(ours / baseline):.2f} of the mean's error"
    if (is_number := ~np.isnan(trial.truth + trial.low)).any():
        is_inside = (trial.low <= trial.truth) & (trial.truth <= trial.high)
        yield f"  {is_inside[is_number].mean():.0%} of the numbers lie in their {DEFAULT_LEVEL:.0%} interval"


def _column_errors(predicted: np.ndarray, truth: np.ndarray, n_numbers: int) -> np.ndarray:
    misses = predicted - truth
    misses[:, n_numbers:] = np.sign(misses[:, n_numbers:])
    errors = known_mean(np.square(misses))
    errors[:n_numbers] = np.sqrt(errors[:n_numbers])
    return errors
