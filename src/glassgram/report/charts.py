"""The tables that the page draws as figures, in inline SVG that its style sheet can recolour."""

import io
import re
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import pandas as pd
from matplotlib import rc_context, rcParamsDefault
from matplotlib.figure import Figure

from glassgram.report.content import ReportTable, Section
from glassgram.report.figures.performance import calibration_figure, coverage_figure
from glassgram.report.figures.relevance import deletion_figure, document_map_figure

_FIGURES: dict[str, Callable[[pd.DataFrame], Figure]] = {
    "calibration": calibration_figure,
    "coverage": coverage_figure,
    "deletion_curves": deletion_figure,
    "document_map": lambda frame: document_map_figure(frame[["x", "y"]].to_numpy(), frame["label"]),
}


class Chart(NamedTuple):
    svg: str
    width: int  # In CSS pixels.


def draw_chart(table: ReportTable) -> Chart | None:
    if table.name not in _FIGURES or table.frame.empty:
        return None
    # The user's own settings are set aside, so that a report can be made again byte for byte.
    settings: Any = rcParamsDefault | {"svg.fonttype": "none", "svg.hashsalt": table.name}
    del settings["backend"]
    with rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings(
            "ignore", "Glyph|Matplotlib currently"
        )  # The browser has the fonts.
        figure, out = _FIGURES[table.name](table.frame), io.StringIO()
        figure.savefig(out, format="svg", transparent=True)
    svg = re.sub(r'(?s)^.*?(?=<svg)|<metadata>.*?</metadata>|(?<=<g) id="\w+"', "", out.getvalue())
    return Chart(svg, round(96 * figure.get_figwidth()))


def arrange(section: Section) -> list[tuple[ReportTable, Chart | None]]:
    """Each table and its chart. Charts join the section's first, to stand side by side."""
    drawn = [(table, draw_chart(table)) for table in section.tables]
    first = next((i for i, (_, chart) in enumerate(drawn) if chart), 0)
    return drawn[:first] + sorted(drawn[first:], key=lambda pair: not pair[1])
