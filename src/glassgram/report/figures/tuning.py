"""How accuracy moves with a network's size and penalty (Zhao et al. 2021, Figures 3 and 4)."""

import math

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from glassgram.report.figures.style import GREY, check_columns, panels, plain, series

_METRICS = {"accuracy": "Accuracy", "auc": "AUC"}
_SIDES = {"input": "input-to-hidden", "output": "hidden-to-output", "both": "all the head's"}


def complexity_figure(results: pd.DataFrame) -> Figure:
    """Accuracy and AUC by filters, a line for each size of head.

    `results` has one row a fit: n_filters, hidden, accuracy, auc.
    """
    check_columns("results", results, ["n_filters", "hidden", *_METRICS])
    figure, grid = panels(1, 2)
    for axes, (metric, name) in zip(grid, _METRICS.items(), strict=True):
        for i, (hidden, rows) in enumerate(results.sort_values("n_filters").groupby("hidden")):
            axes.plot(rows["n_filters"], rows[metric], label=plain(hidden), **series(i))
        axes.set(xlabel="Filters of each width", ylabel=name, xticks=results["n_filters"].unique())
    grid[-1].legend(title="Hidden units", frameon=False)
    return figure


def l1_path_figure(path: pd.DataFrame) -> Figure:
    """Accuracy and AUC above, regions below, by L1 penalty; a column for each side penalised.

    `path` is one or more results of `l1_path`, concatenated. A `chosen` penalty is marked. Rows
    without a penalty, the fallbacks of `l1_path_`, have no place on the axis and are left out.
    """
    check_columns("path", path, ["l1", "l1_on", "regions", *_METRICS])
    sides = path.dropna(subset="l1").sort_values("l1").groupby("l1_on")
    figure, grid = panels(2, len(sides), (4.2, 2.4), sharex="col", sharey="row")
    for i, (side, rows) in enumerate(sides):
        above, below = grid[i], grid[i + len(sides)]
        above.set_title(f"L1 on {_SIDES.get(side, plain(side))} weights")
        _draw_path(above, below, rows)
    grid[0].legend(frameon=False)
    grid[len(sides)].set_ylabel("Regions")
    return figure


def _draw_path(above: Axes, below: Axes, rows: pd.DataFrame) -> None:
    # Linear below the smallest penalty, so that 0 has a place on the axis.
    smallest = min(rows["l1"][rows["l1"] > 0], default=1)
    below.set_xscale("symlog", linthresh=10 ** (math.floor(math.log10(smallest))))
    below.set(xlabel="Penalty λ", yscale="log")
    below.yaxis.set_major_formatter("{x:,g}")
    for i, (metric, name) in enumerate(_METRICS.items()):
        above.plot(rows["l1"], rows[metric], label=name, **series(i))
    below.plot(rows["l1"], rows["regions"], **series(2))
    for penalty in rows["l1"][rows["chosen"].eq(True)] if "chosen" in rows else ():
        for axes in (above, below):
            axes.axvline(penalty, color=GREY, linestyle="--", label="Chosen")
