"""The distributions of some sets of values, column by column."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .charts import printable

MAX_PANELS, PANELS_PER_ROW = 40, 4
BINS, MAX_LABELS = 24, 12
SHOWN_QUANTILES = (0.005, 0.995)  # values beyond these are counted in the outer bins
COLOURS = ["silver", "tab:red", "tab:blue"]


def by_column(sets: Mapping[str, np.ndarray], names: Sequence[str], labels: Mapping[str, list]) -> Figure:
    """A panel for each column in which the second set has values; or for those in which it has the most."""
    counts = np.sum(~np.isnan(list(sets.values())[1]), axis=0)
    columns = np.sort(np.argsort(-counts, kind="stable")[: min(MAX_PANELS, np.count_nonzero(counts))])
    per_row = min(PANELS_PER_ROW, len(columns))
    n_rows = math.ceil(len(columns) / per_row)
    figure = Figure(figsize=(max(5, 3 * per_row), 2.4 * n_rows + 0.6), layout="constrained")
    for place, column in enumerate(columns, start=1):
        axes = figure.add_subplot(n_rows, per_row, place)
        values = {title: rows[~np.isnan(rows[:, column]), column] for title, rows in sets.items()}
        if names[column] in labels:
            _draw_labels(axes, values, labels[names[column]][:MAX_LABELS])
        else:
            _draw_numbers(axes, values)
        axes.set_title(f"{printable(names[column])} ({counts[column]:,})", fontsize=10, parse_math=False)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=len(sets))
    figure.supylabel("share of the values")
    return figure


def _draw_numbers(axes: Axes, values: Mapping[str, np.ndarray]) -> None:
    pooled = np.concatenate(list(values.values()))
    low, high = np.quantile(pooled, SHOWN_QUANTILES, method="nearest")
    if (pooled % 1 == 0).all():  # bins of a whole width hold equally many whole numbers
        width = math.ceil((high - low + 1) / BINS)
        edges = np.arange(low - 0.5, high + width, width)
    else:
        edges = np.histogram_bin_edges([low, high], BINS)
    for rank, (title, own) in enumerate(values.items()):
        shares = np.histogram(own.clip(low, high), edges)[0] / max(len(own), 1)
        axes.stairs(shares, edges, fill=rank == 0, color=COLOURS[rank], linewidth=1.5, label=title)
    axes.locator_params(nbins=4)


def _draw_labels(axes: Axes, values: Mapping[str, np.ndarray], labels: list) -> None:
    places, width = np.arange(len(labels)), 0.8 / len(values)
    for rank, (title, own) in enumerate(values.items()):
        shares = np.bincount(own.astype(int), minlength=len(labels))[: len(labels)] / max(len(own), 1)
        axes.bar(places + (rank + 0.5) * width - 0.4, shares, width, color=COLOURS[rank], label=title)
    names = [printable(str(label))[:12] for label in labels]
    axes.set_xticks(places, names, rotation=45, ha="right", fontsize=8, parse_math=False)
