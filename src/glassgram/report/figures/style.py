"""The look that all figures share. It is set on each figure, never in Matplotlib's settings."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from glassgram.errors import GlassgramError, format_values
from glassgram.text.printable import one_line

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
GREY = "#777777"
_MARKERS = "os^Dv"
_PANEL_INCHES = 4.2, 3.2


def panels(
    rows: int, columns: int, size: tuple[float, float] = _PANEL_INCHES, **sharing: Any
) -> tuple[Figure, list[Axes]]:
    """A figure and its panels, row by row. `size` is one panel's, in inches."""
    figure = Figure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
    grid = list(figure.subplots(rows, columns, squeeze=False, **sharing).flat)
    for axes in grid:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", color="#e6e6e6")
        axes.set_axisbelow(True)
    return figure, grid


def series(index: int) -> dict[str, Any]:
    """A line's colour and marker: the marker tells lines apart where colour cannot."""
    colour, marker = COLOURS[index % len(COLOURS)], _MARKERS[index % len(_MARKERS)]
    return {"color": colour, "marker": marker, "markersize": 4, "linewidth": 1.3}


def plain(text: object, most: int = 40) -> str:
    """A user's text as a label: one short line, in which dollar signs do not start mathematics."""
    return one_line(text, most).replace("$", r"\$")


def check_columns(name: str, table: pd.DataFrame, columns: Sequence[str]) -> None:
    if not isinstance(table, pd.DataFrame) or table.empty or not set(columns) <= set(table):
        raise GlassgramError(
            f"{name} must be a DataFrame with at least one row and the columns "
            f"{format_values(columns)}."
        )
