"""How a fitted model does on held-out rows, beside PCA: in figures and in two plots."""

from pathlib import Path
from typing import Any

import numpy as np

from ..data.inputs import Form
from ..estimators.linear import principal_axes
from ..pictures import plots
from ..scaled import ScaledModel
from ..support.rows import Rows, sample


def report(trainee: Any, train: Rows, held_out: np.ndarray, cost_plot: Path, rows_plot: Path) -> None:
    model = trainee.model_
    scaled, form = ScaledModel(model), Form.of(model)
    clean, given = scaled.scaler.transform(held_out), scaled.noisy_inputs(held_out, np.random.default_rng(0))
    mean, axes = principal_axes(scaled.scaler.transform(sample(train, model.seed)), model.n_hidden)
    results = {"autoencoder": model.reconstruct(given), "PCA": (given - mean) @ axes.T @ axes + mean}

    curves = {"training cost a row": trainee.costs_}
    if len(getattr(trainee, "held_out_errors_", [])) == len(trainee.costs_):
        curves["validation error"] = trainee.held_out_errors_
    plots.save(plots.cost_curve(curves), cost_plot)
    noisy = {"with noise": given} if scaled.noise.any() else {}
    shown = {"original": clean, **noisy, **results}
    shown = {name: scaled.scaler.inverse_transform(rows[:300]) for name, rows in shown.items()}
    if form.picture_shape:
        pictures = {name: rows[:10].reshape(-1, *form.picture_shape) for name, rows in shown.items()}
        plots.save(plots.picture_rows(pictures), rows_plot)
    else:
        plots.save(plots.before_and_after(shown.pop("original"), shown, form.columns), rows_plot)
    print(f"Wrote {cost_plot}\nWrote {rows_plot}")

    ours, pca = (np.square(rows - clean, dtype=np.float64).sum(axis=1).mean() for rows in results.values())
    print(
        f"Squared error a row, in scaled units, on {len(clean):,} held-out rows{' with noise' * bool(noisy)}:"
    )
    print(f"  autoencoder {ours:.4g}, PCA {pca:.4g}, both in {model.n_hidden} numbers")
