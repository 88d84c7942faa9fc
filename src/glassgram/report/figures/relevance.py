"""Word-deletion curves and document maps (Arras et al. 2016)."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from glassgram.data.texts import as_column, as_list
from glassgram.diagnostics.faithfulness import RANDOM
from glassgram.errors import GlassgramError, check_length
from glassgram.report.figures.style import COLOURS, GREY, check_columns, panels, plain, series

_TITLES = {
    "correct": "Correct documents:\nmost relevant to the true class",
    "wrong_true": "Wrong documents:\nleast relevant to the true class",
    "wrong_predicted": "Wrong documents:\nmost relevant to the predicted class",
}
_NAMED_CLASSES = 20
_PANELS_A_ROW = 3
_LEGEND_INCHES = 2.4
_OTHERS = {"color": "#cccccc", "marker": "."}
# Black stands in for the palette's light grey, which is kept for unnamed classes.
_MANY_COLOURS = ["black" if i == 15 else colormaps["tab20"](i) for i in range(_NAMED_CLASSES)]


def deletion_figure(curves: pd.DataFrame) -> Figure:
    """Accuracy by words deleted, from `deletion_curves`: a panel for each experiment."""
    check_columns("curves", curves, ["experiment", "method", "deleted", "accuracy", "documents"])
    experiments, methods = curves.groupby("experiment", sort=False), list(curves["method"].unique())
    figure, grid = panels(1, len(experiments), (3.8, 3.6), sharey=True)
    for axes, (name, rows) in zip(grid, experiments, strict=True):
        for method, line in rows.groupby("method", sort=False):
            i = methods.index(method)
            # Staggered markers keep both of two coinciding lines in sight.
            look: dict[str, Any] = series(i) | {"markevery": (0.03 * i, 0.12)}
            if method == RANDOM:
                look = {"color": GREY, "linestyle": "--"}
            axes.plot(line["deleted"], line["accuracy"], label=plain(method), **look)
        title = _TITLES.get(str(name), plain(name))
        axes.set_title(title, fontsize="medium")
        axes.set_xlabel(f"Words deleted from each of {rows['documents'].iloc[0]:,} documents")
        axes.set_ylim(-0.02, 1.02)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    grid[0].set_ylabel("Accuracy")
    grid[0].legend(frameon=False)
    return figure


def document_map_figure(maps: np.ndarray | Mapping[str, np.ndarray], labels: Any) -> Figure:
    """Documents by label, from one result of `document_map` or from several, each under its title.

    The 20 most frequent labels are named, and any others are grey.
    """
    titled = maps if isinstance(maps, Mapping) else {"": maps}
    names = pd.Series(as_list(as_column(labels, "labels")), dtype=object).map(str)
    if not titled or names.empty or any(np.shape(p)[1:] != (2,) for p in titled.values()):
        raise GlassgramError("maps must be a result of document_map, or a dict of them by title.")
    columns, groups = min(len(titled), _PANELS_A_ROW), _groups(names)
    size = 3.3 + _LEGEND_INCHES / columns, 4.4 if len(titled) == columns else 3.2
    figure, grid = panels(-(-len(titled) // columns), columns, size)
    dot = float(np.clip(200 / np.sqrt(len(names)), 2, 6))
    for axes, (title, points) in zip(grid, titled.items(), strict=False):
        check_length("labels", len(names), len(points))
        for _, members, look in groups:
            axes.plot(*np.asarray(points)[members].T, ls="", ms=dot, mew=0, alpha=0.7, **look)
        axes.set(xticks=[], yticks=[], xlabel="Component 1", ylabel="Component 2")
        axes.set_title(plain(title), fontsize="medium")
    for unused in grid[len(titled) :]:
        unused.remove()
    keys = [Line2D([], [], linestyle="", **look) for _, _, look in groups]
    shown = [name for name, _, _ in groups]
    # Matplotlib may drop a label that starts with an underscore, so the texts are set afterwards.
    blank = [" "] * len(keys)
    legend = figure.legend(keys, blank, loc="outside right center", frameon=False, fontsize="small")
    for text, label in zip(legend.get_texts(), shown, strict=True):
        text.set_text(label)
    return figure


def _groups(names: pd.Series) -> list[tuple[str, np.ndarray, dict[str, Any]]]:
    """Each legend entry's text, documents and look, in the order they are drawn."""
    counts = names.value_counts(sort=False).sort_values(ascending=False, kind="stable")
    named = sorted(counts.index[:_NAMED_CLASSES])
    # A small dot's shape is hard to see, so no two classes may share a colour.
    palette = COLOURS if len(named) <= len(COLOURS) else _MANY_COLOURS
    looks = [{"color": palette[i], "marker": series(i)["marker"]} for i in range(len(named))]
    groups = [
        (plain(name, 28), names.eq(name).to_numpy(), look)
        for name, look in zip(named, looks, strict=True)
    ]
    if len(counts) > len(named):
        groups.insert(0, (f"{len(counts) - len(named):,} more", ~names.isin(named), _OTHERS))
    return groups
