"""The largest regions' linear models and predictions (Zhao et al. 2021, Figures 5 and 6)."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from glassgram.errors import GlassgramError, check_count
from glassgram.regions.unwrapping import Regions
from glassgram.report.figures.style import GREY, panels, plain, series

_BINS = 40
_PANELS_A_ROW = 3


def local_weights_figure(regions: Regions, target: Any = None, n_regions: int = 6) -> Figure:
    """Each filter's weight for `target`: a panel for each width, a line for each large region.

    The target is by default the last class, whose log-odds a two-class model gives.
    """
    largest, code = _largest(regions, n_regions), _code(regions, target)
    task, widths = regions.model.task, regions.model.filter_widths
    weights = task.direction(np.array([code]))[0] @ regions.weights[largest]
    figure, grid = panels(len(set(widths)), 1, (8.4, 1.9), sharey=True)
    for axes, width in zip(grid, np.unique(widths), strict=True):
        filters = np.flatnonzero(widths == width)
        for i, row in enumerate(largest):
            axes.plot(filters, weights[i, filters], label=_name(regions, row), **series(i))
        axes.axhline(0, color=GREY, linewidth=0.8)
        axes.set_ylabel(f"Width {width}")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    grid[-1].set_xlabel("Filter")
    figure.suptitle(f"Local weights for {plain(task.classes[code])}")
    handles = grid[0].get_lines()[: len(largest)]
    figure.legend(handles=handles, loc="outside lower center", ncols=2, frameon=False)
    return figure


def region_scores_figure(regions: Regions, target: Any = None, n_regions: int = 3) -> Figure:
    """Each large region's histogram of the probability of `target`, by default the last class."""
    largest, code = _largest(regions, n_regions), _code(regions, target)
    task = regions.model.task
    columns = min(len(largest), _PANELS_A_ROW)
    figure, grid = panels(-(-len(largest) // columns), columns, (3.4, 2.8))
    for i, (axes, row) in enumerate(zip(grid, largest, strict=False)):
        probabilities = task.probabilities(regions.scores[regions.documents(regions.ids[row])])
        axes.hist(probabilities[:, code], _BINS, range=(0, 1), color=series(i)["color"])
        axes.set_title(_name(regions, row), fontsize="medium")
        axes.set(xlabel=f"Probability of {plain(task.classes[code])}", ylabel="Documents")
    for unused in grid[len(largest) :]:
        unused.remove()
    return figure


def _code(regions: Regions, target: Any) -> int:
    task = regions.model.task
    return len(task.classes) - 1 if target is None else int(task.codes(target, 1, "target")[0])


def _largest(regions: Regions, most: int) -> np.ndarray:
    if not isinstance(regions, Regions):
        raise GlassgramError("regions must be the result of a classifier's regions(texts).")
    if not len(regions.counts):
        raise GlassgramError("There are no regions to draw. Find them on at least one text.")
    return np.argsort(-regions.counts, kind="stable")[: check_count("n_regions", most)]


def _name(regions: Regions, row: int) -> str:
    return f"Region {plain(regions.ids[row])} (n = {regions.counts[row]:,})"
