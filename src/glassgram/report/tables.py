"""An exhibit's figures as a reader sees them in a table."""

import numbers
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from glassgram.diagnostics.evidence import Exhibit
from glassgram.text.printable import one_line, percent
from glassgram.text.texts import is_missing

_CELL_CHARACTERS = 600
_PROSE_CHARACTERS = 60
_UNBREAKABLE = re.compile(r"[^\s_]{24}")
_ROWS, _QUOTED_ROWS, _GROUPED_ROWS, _ROWS_A_GROUP = 10, 4, 20, 4
_FEWEST_FOLDED = 4
_FORMATS: dict[str, Callable[[float], str]] = {
    "percent": lambda value: f"{value:.1%}",
    "probability": percent,
    "points": lambda value: f"{100 * value:+.1f} pts",
    "signed": lambda value: f"{value:+.2f}",
    "count": lambda value: f"{value:,.0f}",
    "number": lambda value: f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}",
}
_ACRONYMS = {"f1": "F1", "auc": "AUC", "sha256": "SHA-256"}
# The column that is also drawn as a bar, by exhibit.
_BARS = {"per_class": "f1", "confusions": "share", "slices": "accuracy"}


class Column(NamedTuple):
    heading: str
    kind: str  # "figure", "name" or "prose", which the style sheet lays out differently.
    cells: list[str]
    bars: list[float] | None = None  # From 0 to 1.


class Table(NamedTuple):
    columns: list[Column]
    below: list[Column]  # Too long for cells, so each is a line under its row.
    flagged: list[bool]  # One a row.
    folded: list[bool]


class Tile(NamedTuple):
    measure: str
    value: str
    detail: str


def table(exhibit: Exhibit) -> Table:
    if exhibit.name == "per_class":  # Weakest first, so that folding hides no bad news.
        exhibit = replace(exhibit, frame=exhibit.frame.sort_values("f1", kind="stable"))
    frame = exhibit.frame
    columns = {name: _column(exhibit, name) for name in frame}
    for low in [name for name in columns if name.split("_")[-1] == "low"]:
        if high := columns.pop(low.removesuffix("low") + "high", None):
            cells = list(map(_interval, columns[low].cells, high.cells))
            columns[low] = Column("Interval", "figure interval", cells)
    below = [columns.pop(name) for name in exhibit.quotations if "text" in exhibit.quotations]
    flagged = frame["weak"].to_numpy(bool) if "weak" in frame else np.zeros(len(frame), bool)
    folded = ~(_shown(exhibit, _QUOTED_ROWS if below else _ROWS) | flagged)
    folded &= folded.sum() >= _FEWEST_FOLDED
    return Table(list(columns.values()), below, flagged.tolist(), folded.tolist())


def _shown(exhibit: Exhibit, most: int) -> np.ndarray:
    if exhibit.name != "top_reasons":
        return np.arange(len(exhibit.frame)) < most
    # A few rows of many classes say more than all the rows of the first.
    groups = exhibit.frame.groupby("label", sort=False)
    leading = groups.cumcount().to_numpy() < min(_ROWS_A_GROUP, -(-_GROUPED_ROWS // len(groups)))
    return np.asarray(leading & (leading.cumsum() <= _GROUPED_ROWS))


def tiles(tables: dict[str, pd.DataFrame]) -> list[Tile]:
    """The headline figures."""

    def measured(name: str, value: float, low: float, high: float) -> Tile:
        interval = _interval(cell(low, "percent"), cell(high, "percent"))
        return Tile(name, cell(value, "percent"), interval and f"95% interval {interval}")

    overall = tables["overall"].dropna(subset="value").itertuples()
    shown = [measured(heading(row.measure), row.value, row.low, row.high) for row in overall]
    if "challenger" in tables:
        rival = tables["challenger"].iloc[-1]
        shown.append(measured("TF-IDF's accuracy", *rival[["accuracy", "low", "high"]]))
    route = tables["routing"].iloc[0]
    detail = f"at {cell(route['target'], 'percent')} accuracy or more"
    return [*shown, Tile("Decided without review", cell(route["coverage"], "percent"), detail)]


def heading(name: str) -> str:
    words = " ".join(_ACRONYMS.get(word, word) for word in name.split("_"))
    return words[:1].upper() + words[1:]


def cell(value: Any, form: str | None = None) -> str:
    if isinstance(value, list | tuple | np.ndarray):
        return one_line(", ".join(map(str, value)), _CELL_CHARACTERS)
    if is_missing(value):
        return ""
    if isinstance(value, numbers.Real) and form:
        return _FORMATS[form](float(value)).replace("-", "−")
    return one_line(value, _CELL_CHARACTERS)


def _column(exhibit: Exhibit, name: str) -> Column:
    values = exhibit.frame[name]
    form: str | None = exhibit.formats.get(name)
    if values.dtype == bool and name not in ("label", "prediction"):
        return Column(
            heading(name), "name", ["yes" if value else "no" for value in values.tolist()]
        )
    if name == "row":
        return Column("Row", "name", list(map(cell, values.tolist())))
    form = "probability" if name in ("confidence", "sureness") else form
    form = form or ("number" if values.dtype.kind == "f" else None)
    cells = [cell(value, form) for value in values.tolist()]
    if form or values.dtype.kind in "iu":
        bars = values.fillna(0).clip(0, 1).tolist() if _BARS.get(exhibit.name) == name else None
        return Column(heading(name), "figure", cells, bars)
    long = any(len(one) > _PROSE_CHARACTERS or _UNBREAKABLE.search(one) for one in cells)
    return Column(heading(name), "prose" if long else "name", cells)


def _interval(low: str, high: str) -> str:
    return f"{low.removesuffix('%')}–{high}" if low and high else ""
