"""Figures. They are made without pyplot, so they need no display and leave its state alone."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from .writers import to_bytes

if TYPE_CHECKING:
    import pandas as pd

MAX_PANELS = 8
MAX_COLOURS = 10
HISTOGRAM_BINS = 50
LONGEST_NAME = 30
DOTS_AREA, DOT_SIZES = 8000, (3, 20)  # square points: of all dots together, and the bounds on each


def cost_curve(curves: Mapping[str, Sequence[float]], first_epoch: int = 1) -> Figure:
    """A panel for each named curve."""
    figure = Figure(figsize=(5.5 * len(curves), 3.6), layout="constrained")
    [panels] = figure.subplots(1, len(curves), squeeze=False)
    for axes, (name, costs) in zip(panels, curves.items(), strict=True):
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
    n_columns = len(first)
    black = min(0.0, float(first.min()))
    span = float(first.max()) - black or 1
    size = (1.1 * n_columns + 0.4, 1.15 * len(rows) + 0.4 * bool(titles))
    figure = Figure(figsize=size, layout="constrained")
    grid = figure.subplots(len(rows), n_columns, squeeze=False, subplot_kw={"xticks": [], "yticks": []})
    for row, (name, pictures) in zip(grid, rows.items(), strict=True):
        row[0].set_ylabel(name, fontsize=9)
        for axes, picture in zip(row, pictures, strict=True):
            shades = to_bytes(np.nan_to_num((picture - black) / span))
            axes.imshow(shades, cmap="gray", vmin=0, vmax=255, interpolation="nearest")
    for axes, title in zip(grid[0], titles, strict=False):
        axes.set_title(printable(title), fontsize=7, parse_math=False)
    return figure


def before_and_after(before: np.ndarray, after: Mapping[str, np.ndarray], names: Sequence[str]) -> Figure:
    """For a few columns, each value against what became of it. On the diagonal nothing was lost."""
    columns = np.unique(np.linspace(0, before.shape[1] - 1, MAX_PANELS).round().astype(int))
    per_row = min(MAX_PANELS // 2, len(columns))
    n_rows = math.ceil(len(columns) / per_row)
    figure = Figure(figsize=(max(6, 2.8 * per_row), 2.7 * n_rows + 0.6), layout="constrained")
    for place, column in enumerate(columns, start=1):
        axes = figure.add_subplot(n_rows, per_row, place)
        ends = [np.fmin.reduce(before[:, column]), np.fmax.reduce(before[:, column])]
        axes.plot(ends, ends, color="grey", linewidth=1)
        for rank, (label, rows) in enumerate(after.items()):
            axes.scatter(before[:, column], rows[:, column], s=10, alpha=0.6, label=label, zorder=9 - rank)
        axes.locator_params(nbins=4)
        axes.set_title(printable(names[column]), parse_math=False)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=len(after))
    figure.supxlabel("original")
    figure.supylabel("rebuilt")
    return figure


def error_histogram(errors: np.ndarray, threshold: float) -> Figure:
    """How many rows have each error, on both sides of the threshold. Both axes are logarithmic."""
    least = np.min(errors, initial=threshold or 1, where=errors > 0)
    edges = np.geomspace(least / 1.1, max(errors.max(), threshold, least) * 1.1, HISTOGRAM_BINS)
    shown = errors.clip(min=least)
    figure = Figure(figsize=(6.5, 3.8), layout="constrained")
    axes = figure.subplots()
    sides = [shown[errors <= threshold], shown[errors > threshold]]
    labels = [f"{len(sides[0]):,} normal", f"{len(sides[1]):,} flagged"]
    axes.hist(sides, edges.tolist(), stacked=True, log=True, color=["tab:blue", "tab:red"], label=labels)
    axes.axvline(max(threshold, least), color="black", linestyle="--", label=f"threshold {threshold:.3g}")
    axes.set(xscale="log", xlabel="a row's error", ylabel="rows")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if edges[-1] < 1000 * edges[0] else (1,)))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set(major_formatter="{x:g}", minor_formatter=NullFormatter())
    axes.set_ylim(bottom=0.5)
    figure.legend(loc="outside upper center", ncols=3)
    return figure


def code_map(points: np.ndarray, axis_names: Sequence[str], labels: "pd.Series | None") -> Figure:
    """The rows as points in a plane, coloured by their labels: in shades if these are many numbers."""
    figure = Figure(figsize=(7, 5.2), layout="constrained")
    axes = figure.subplots()
    axes.set(xlabel=axis_names[0], ylabel=axis_names[1])
    size = np.clip(DOTS_AREA / len(points), *DOT_SIZES)

    def draw(chosen: np.ndarray | slice, colour: np.ndarray | str | None = None) -> PathCollection:
        return axes.scatter(points[chosen, 0], points[chosen, 1], s=size, c=colour, linewidths=0)

    if labels is None:
        draw(slice(None))
    elif labels.dtype.kind in "iuf" and labels.nunique() > MAX_COLOURS:
        dots = draw(slice(None), labels.to_numpy(float, na_value=np.nan))
        figure.colorbar(dots).set_label(printable(str(labels.name)), parse_math=False)
    else:
        commonest = sorted(labels.value_counts().index[:MAX_COLOURS], key=str)
        others = ~labels.isin(commonest).to_numpy()
        groups = {"other, or none": draw(others, "silver")} if others.any() else {}
        for label in commonest:
            groups[f"{label:g}" if isinstance(label, float) else str(label)] = draw(
                labels.isin([label]).to_numpy()
            )
        # The names are set afterwards, as matplotlib would drop one that starts with _, and typeset a $.
        legend = figure.legend(groups.values(), ["?"] * len(groups), title="?", loc="outside right upper")
        for text, name in zip([legend.get_title(), *legend.get_texts()], [labels.name, *groups], strict=True):
            text.set(text=printable(str(name)), parse_math=False)
    return figure


def printable(text: str) -> str:
    """The user's text, short enough for a title."""
    lines = text.encode(errors="replace").decode().splitlines()
    return "\n".join(line[:LONGEST_NAME] for line in lines[:2])
