"""Figures. They are made without pyplot, so they need no display and leave its state alone."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..support.files import replacing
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
    # Scaled to a typical weight: those of rarely inked pixels, at the rim, are far larger.
    units = units / (5 * np.median(np.abs(units), axis=(1, 2), keepdims=True)).clip(1e-12)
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
    """Each named stack of pictures in a row of its own, in the first one's shades, with column titles."""
    first = next(iter(rows.values()))
    n_columns, black = len(first), min(0.0, float(first.min()))
    span = float(first.max()) - black or 1
    size = (1.1 * n_columns + 0.4, 1.15 * len(rows) + 0.4 * bool(titles))
    figure = Figure(figsize=size, layout="constrained")
    grid = figure.subplots(len(rows), n_columns, squeeze=False, subplot_kw={"xticks": [], "yticks": []})
    for row, (name, pictures) in zip(grid, rows.items(), strict=True):
        row[0].set_ylabel(name, fontsize=9)
        for axes, picture in zip(row, pictures, strict=True):
            axes.imshow(
                to_bytes((picture - black) / span), cmap="gray", vmin=0, vmax=255, interpolation="nearest"
            )
    for axes, title in zip(grid[0], titles, strict=False):
        axes.set_title(_printable(title), fontsize=7, parse_math=False)
    return figure


def before_and_after(
    before: np.ndarray, after: Mapping[str, np.ndarray], names: Sequence[str] | None
) -> Figure:
    """For up to eight columns, each value against what became of it. On the diagonal nothing was lost."""
    columns = np.unique(np.linspace(0, before.shape[1] - 1, 8).round().astype(int))
    per_row = min(4, len(columns))
    n_rows = -(-len(columns) // per_row)
    figure = Figure(figsize=(max(5, 2.8 * per_row), 2.7 * n_rows + 0.6), layout="constrained")
    for place, column in enumerate(columns, start=1):
        axes = figure.add_subplot(n_rows, per_row, place)
        ends = [before[:, column].min(), before[:, column].max()]
        axes.plot(ends, ends, color="grey", linewidth=1)
        for rank, (label, rows) in enumerate(after.items()):
            axes.scatter(
                before[:, column], rows[:, column], s=10, alpha=0.6, label=label, zorder=3 - rank % 2
            )
        axes.set_title(_printable(names[column])[:30] if names else f"column {column}", parse_math=False)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=len(after))
    figure.supxlabel("original")
    figure.supylabel("rebuilt")
    return figure


def save(figure: Figure, path: Path) -> None:
    with replacing(path) as draft, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a name in a script that the font lacks
        figure.savefig(draft)


def _printable(text: str) -> str:
    return text.encode(errors="replace").decode()
