"""How a fitted model does, beside what its task compares with: in figures and in plots."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from ..plots import charts
from ..schema.fixed_images import FixedImageSchema
from ..support.rows import Rows, sample
from ..tasks.detect.estimator import AutoencoderDetector
from ..tasks.impute.estimator import AutoencoderImputer
from ..tasks.reduce import linear
from ..tasks.reduce.estimator import AutoencoderTransformer
from ..tasks.reduce.validation import Validation
from ..tasks.row_estimator import AutoencoderEstimator
from ..training.run import TrainingRun
from .reading import MAX_NAMES_SHOWN, Source, labels_in
from .terminal import say
from .training import Run

PICTURES_DRAWN, ROWS_DRAWN, ROWS_MAPPED = 10, 300, 5000
ROWS_SCORED = 100_000
FILTER_AXES = 1024
LONGEST_NAME = 40


def report(estimator: AutoencoderEstimator, source: Source, paths: dict[str, Path]) -> None:
    """Draw the task's plots, and end with its figures."""
    report_costs(estimator.run_, paths["cost"])
    training, held_out = estimator.run_.split(source.rows)
    if isinstance(estimator, AutoencoderDetector):
        _detector(estimator, source.rows, paths["errors"])
    elif isinstance(estimator, AutoencoderImputer):
        _imputer(estimator, len(held_out))
    elif isinstance(estimator, AutoencoderTransformer) and len(held_out):
        validation = Validation(estimator.fitted_, held_out)
        if validation.denoises:
            _denoiser(estimator, training, validation, paths["before_after"])
        else:
            draw_map(estimator, source, paths["map"])
            _reducer(estimator, training, validation, paths["before_after"])


def report_costs(run: Run, path: Path) -> None:
    """Draw the cost of each epoch, and any validation error."""
    curves = {"training cost": run.costs}
    if isinstance(run, TrainingRun) and len(run.validation_errors) == len(run.costs):
        curves["validation error"] = run.validation_errors
    save(charts.cost_curve(curves), path)


def save(figure: Figure, path: Path) -> None:
    """Write a figure, and say so."""
    charts.save(figure, path)
    say(f"Wrote {path}")


def _reducer(reducer: AutoencoderTransformer, training: Rows, validation: Validation, path: Path) -> None:
    by_pca = validation.answer(reducer.linear_map(training))
    # A model that stayed linear was given every row at the end, so its own error on these would flatter it.
    results = {"autoencoder": by_pca if reducer.run_.stayed_linear else validation.answer(), "PCA": by_pca}
    _draw_rows(reducer, validation, results, path)
    if reducer.run_.stayed_linear:
        say("Nothing beat PCA, so the model is PCA, of all the rows")
    ours, pca = (validation.row_errors(result).mean() for result in results.values())
    say(f"Squared error a row, in scaled units, on {validation.n_rows:,} held-out rows:")
    say(f"  autoencoder {ours:.4g}, PCA {pca:.4g}, both in {reducer.n_components_} numbers")


def _denoiser(denoiser: AutoencoderTransformer, training: Rows, validation: Validation, path: Path) -> None:
    scaler, numbers = denoiser.scaler_, slice(0, denoiser.schema_.n_numbers)
    cleaned = denoiser.fitted_.compute("reconstruction", scaler.inverse_transform(validation.given))
    wiener = denoiser.linear_map(training, min(validation.target.shape[1], FILTER_AXES))
    results = {
        "autoencoder": (cleaned - scaler.offset) / scaler.scale,
        "best linear filter": validation.trusted(validation.answer(wiener)),
        "noisy input": validation.given,
    }
    has_noise = np.isfinite(validation.given[:, numbers]) & (validation.noise[numbers] > 0)
    results = {name: np.where(has_noise, rows[:, numbers], np.nan) for name, rows in results.items()}
    if not validation.noisy:  # noisy rows have no originals to draw
        _draw_rows(denoiser, validation, results, path)
    shares = [f"{name} {validation.share_of_noise(rows):.3g}" for name, rows in results.items()]
    estimated = ", as estimated without clean ones" if validation.noisy else ""
    say(f"Squared error as a share of the input's, on {validation.n_rows:,} held-out rows{estimated}:")
    say(f"  {', '.join(shares)}")


def _draw_rows(
    estimator: AutoencoderEstimator, validation: Validation, results: dict[str, np.ndarray], path: Path
) -> None:
    schema, scaler, numbers = estimator.schema_, estimator.scaler_, slice(0, estimator.schema_.n_numbers)
    shown = slice(0, min(validation.n_rows, ROWS_DRAWN))
    rows = {
        name: scaled[shown, numbers] * scaler.scale[numbers] + scaler.offset[numbers]
        for name, scaled in {"original": validation.target, **results}.items()
    }
    if isinstance(schema, FixedImageSchema) and schema.has_layout:
        pictures = {name: each[:PICTURES_DRAWN].reshape(-1, *schema.shape) for name, each in rows.items()}
        save(charts.picture_rows(pictures), path)
    elif schema.n_numbers:
        save(charts.before_and_after(rows.pop("original"), rows, schema.names), path)


def draw_map(reducer: AutoencoderTransformer, source: Source, path: Path) -> None:
    """The rows by their codes, or by the two main axes of a longer code."""
    rng = np.random.default_rng(0)
    chosen = np.sort(rng.permutation(len(source.rows))[:ROWS_MAPPED])
    # As in training, a wild cell is tamed: it would squeeze all other rows into one dot.
    tamed = reducer.scaler_.inverse_transform(reducer.fitted_.training_rows(source.rows[chosen])[:])
    codes = reducer.fitted_.compute("codes", tamed)
    names = ["code_0", "code_1"]
    if codes.shape[1] == 1:
        codes, names = np.column_stack([codes, chosen]), ["code_0", "row"]
    elif codes.shape[1] > 2:
        mean, axes, _ = linear.principal_axes(codes, 2)
        codes, names = (codes - mean) @ axes.T, ["the codes' first axis", "the codes' second axis"]
    labels = labels_in(source, reducer.schema_.reading.get("label"))
    save(charts.code_map(codes, names, None if labels is None else labels.iloc[chosen]), path)


def _detector(detector: AutoencoderDetector, rows: Rows, path: Path) -> None:
    errors = detector.fitted_.compute("error", sample(rows, 0, ROWS_SCORED))
    threshold = -detector.offset_
    save(charts.error_histogram(errors, threshold), path)
    flagged = errors > threshold
    say(f"The threshold is an error of {threshold:.4g}, and the median row has {np.median(errors):.4g}:")
    say(f"  {flagged.sum():,} of {len(errors):,} training rows ({flagged.mean():.1%}) are outliers")


def _imputer(imputer: AutoencoderImputer, n_held_out: int) -> None:
    schema, errors = imputer.schema_, np.array(imputer.run_.column_errors)
    if not errors.size:
        return
    say(f"Error on hidden cells of {n_held_out:,} held-out rows (root mean square, or share wrong):")
    width = min(max(map(len, schema.names)), LONGEST_NAME)
    say(f"  {'':{width}}  autoencoder  mean or commonest")
    for name, (ours, plain) in zip(schema.names[:MAX_NAMES_SHOWN], errors, strict=False):
        say(f"  {' '.join(name.split())[:width]:{width}}  {ours:11.4g}  {plain:17.4g}")
    varies = errors[:, 1] > 0
    if varies.any():
        say(f"  On average, {np.mean(errors[varies, 0] / errors[varies, 1]):.2f} of the mean's error")
