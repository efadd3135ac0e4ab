"""How a transformer does on held-out rows, beside PCA or the best linear filter."""

import numpy as np

from ...plots import charts
from ...schema.base import Encoded
from ...schema.cells import column_at
from ...schema.names import column_names, find_columns
from ...support.rows import Rows
from ..report import Plot, Report
from . import linear
from .estimator import AutoencoderTransformer
from .validation import Validation

IMAGES_DRAWN, ROWS_DRAWN, ROWS_MAPPED = 10, 300, 5000
MAX_FILTER_AXES = 1024


def report(transformer: AutoencoderTransformer, data: Encoded) -> Report:
    """The plots, and then the figures."""
    training, held_out = transformer.run_.split(data.values)
    if len(held_out) == 0:
        return
    validation = Validation(transformer, held_out)
    if validation.denoises:
        yield from _report_denoiser(transformer, training, validation)
    else:
        yield _draw_map(transformer, data)
        yield from _report_reducer(transformer, training, validation)


def _report_reducer(reducer: AutoencoderTransformer, training: Rows, validation: Validation) -> Report:
    by_pca = validation.answer(reducer.linear_map(training))
    # A model that stayed linear was given every row at the end, so its own error on these would flatter it.
    results = {"autoencoder": by_pca if reducer.run_.stayed_linear else validation.answer(), "PCA": by_pca}
    yield from _draw_rows(reducer, validation, results)
    if reducer.run_.stayed_linear:
        yield "Nothing beat PCA, so the model is PCA, of all the rows"
    ours, pca = (validation.row_errors(result).mean() for result in results.values())
    yield f"Squared error a row, in scaled units, on {validation.n_rows:,} held-out rows:"
    yield f"  autoencoder {ours:.4g}, PCA {pca:.4g}, both in {reducer.n_components_} numbers"


def _report_denoiser(denoiser: AutoencoderTransformer, training: Rows, validation: Validation) -> Report:
    scaler, numbers = denoiser.scaler_, slice(0, denoiser.schema_.n_numbers)
    cleaned = denoiser.predictor_.compute("reconstruction", scaler.inverse_transform(validation.given))
    wiener = denoiser.linear_map(training, min(validation.target.shape[1], MAX_FILTER_AXES))
    results = {
        "autoencoder": (cleaned - scaler.offset) / scaler.scale,
        "best linear filter": validation.blend(validation.answer(wiener)),
        "noisy input": validation.given,
    }
    has_noise = np.isfinite(validation.given[:, numbers]) & (validation.noise[numbers] > 0)
    results = {name: np.where(has_noise, rows[:, numbers], np.nan) for name, rows in results.items()}
    if not validation.noisy:  # noisy rows have no originals to draw
        yield from _draw_rows(denoiser, validation, results)
    estimated = ", as estimated without clean ones" if validation.noisy else ""
    yield f"Squared error as a share of the input's, on {validation.n_rows:,} held-out rows{estimated}:"
    yield "  " + ", ".join(f"{name} {validation.share_of_noise(rows):.3g}" for name, rows in results.items())


def _draw_rows(
    transformer: AutoencoderTransformer, validation: Validation, results: dict[str, np.ndarray]
) -> Report:
    schema, scaler = transformer.schema_, transformer.scaler_
    shown, numbers = slice(0, min(validation.n_rows, ROWS_DRAWN)), slice(0, schema.n_numbers)
    rows = {
        name: scaled[shown, numbers] * scaler.scale[numbers] + scaler.offset[numbers]
        for name, scaled in {"original": validation.target, **results}.items()
    }
    if shape := schema.image_shape():
        images = {name: each[:IMAGES_DRAWN].reshape(-1, *shape) for name, each in rows.items()}
        yield Plot("before_after", charts.picture_rows(images))
    elif schema.n_numbers:
        yield Plot("before_after", charts.before_and_after(rows.pop("original"), rows, schema.names))


def _draw_map(reducer: AutoencoderTransformer, data: Encoded) -> Plot:
    """The rows by their codes, or by the two main axes of a longer code."""
    chosen = np.sort(np.random.default_rng(0).permutation(len(data.values))[:ROWS_MAPPED])
    # As in training, an extreme value is clipped: it would squeeze all other rows into one dot.
    clipped = reducer.scaler_.inverse_transform(reducer.scale_for_training(data.values[chosen])[:])
    codes = reducer.predictor_.compute("codes", clipped)
    names = ["code_0", "code_1"]
    if codes.shape[1] == 1:
        codes, names = np.column_stack([codes, chosen]), ["code_0", "row"]
    elif codes.shape[1] > 2:
        mean, axes, _ = linear.principal_axes(codes, 2)
        codes, names = (codes - mean) @ axes.T, ["the codes' first axis", "the codes' second axis"]
    labels = None
    if name := reducer.schema_.reading.get("label"):
        [index] = find_columns([name], column_names(data.data))
        labels = column_at(data.data, index).iloc[chosen].rename(name)
    return Plot("map", charts.code_map(codes, names, labels))
