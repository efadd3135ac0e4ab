"""Figures. They are made without pyplot, so they need no display and leave its state alone."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from .writers import to_bytes


def cost_curve(curves: Mapping[str, Sequence[float]], first_epoch: int = 1) -> Figure:
    """A panel for each named curve."""
    figure = Figure(figsize=(5.5 * len(curves), 3.6), layout="constrained")
    for axes, (name, costs) in zip(
        figure.subplots(1, len(curves), squeeze=False)[0], curves.items(), strict=True
    ):
        axes.plot(np.arange(len(costs)) + first_epoch, costs, marker="." if len(costs) <= 50 else "")
        axes.set(xlabel="epoch", ylabel=name)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.grid(alpha=0.3)
    return figure


def filters(w1: np.ndarray, picture_shape: tuple[int, ...], most: int = 200, per_row: int = 20) -> Figure:
    """What each hidden unit looks for: its column of w1 as a picture, with zero as white."""
    units = w1.T[:most].reshape(-1, *picture_shape)
    units = units / np.abs(units).max(axis=(1, 2), keepdims=True).clip(1e-12)
    per_row = min(per_row, len(units))
    padded = np.pad(units, [(0, -len(units) % per_row), (1, 1), (1, 1)], constant_values=np.nan)
    sheet = np.vstack([np.hstack(list(row)) for row in np.split(padded, len(padded) // per_row)])
    figure = Figure(figsize=(10, 0.5 + 10 * sheet.shape[0] / sheet.shape[1]), layout="constrained")
    axes = figure.subplots()
    axes.imshow(sheet, cmap="RdBu_r", vmin=-1, vmax=1, interpolation="nearest")
    axes.set(title=f"Weights of {len(units)} hidden units: red adds, blue takes away", facecolor="black")
    axes.set(xticks=[], yticks=[])
    return figure


def picture_rows(rows: Mapping[str, np.ndarray], titles: Sequence[str] = ()) -> Figure:
    """Each named stack of pictures in a row of its own, with a title above each column."""
    n_columns = len(next(iter(rows.values())))
    size = (1.1 * n_columns + 0.4, 1.15 * len(rows) + 0.4 * bool(titles))
    figure = Figure(figsize=size, layout="constrained")
    grid = figure.subplots(len(rows), n_columns, squeeze=False, subplot_kw={"xticks": [], "yticks": []})
    for row, (name, pictures) in zip(grid, rows.items(), strict=True):
        row[0].set_ylabel(name, fontsize=9)
        for axes, picture in zip(row, pictures, strict=True):
            axes.imshow(to_bytes(picture), cmap="gray", vmin=0, vmax=255, interpolation="nearest")
    for axes, title in zip(grid[0], titles, strict=False):
        axes.set_title(title, fontsize=7, parse_math=False)
    return figure
