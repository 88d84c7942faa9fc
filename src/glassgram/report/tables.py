"""Formatting and laying out a table for the page."""

import numbers
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from glassgram.data.texts import is_missing
from glassgram.report.content import Headline, ReportTable
from glassgram.text.printable import format_percent, one_line

_CELL_CHARACTERS = 600
_PROSE_CHARACTERS = 60
_UNBREAKABLE = re.compile(r"[^\s_]{24}")
_ROWS, _QUOTED_ROWS, _GROUPED_ROWS, _ROWS_A_GROUP = 10, 4, 20, 4
_FEWEST_FOLDED = 4
_FORMATS: dict[str, Callable[[float], str]] = {
    "percent": lambda value: f"{value:.1%}",
    "probability": format_percent,
    "points": lambda value: f"{100 * value:+.1f} pts",
    "signed": lambda value: f"{value:+.2f}",
    "count": lambda value: f"{value:,.0f}",
    "number": lambda value: f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}",
}
# A column's name gives its format. Otherwise whole numbers are counts, and fractions are shares.
_COLUMN_FORMATS = {
    **dict.fromkeys(("label", "prediction", "disputed", "majority_class", "row"), ""),
    **dict.fromkeys(("confidence", "sureness"), "probability"),
    **dict.fromkeys(("contribution", "weight", "drift_words.shift"), "signed"),
    **dict.fromkeys(("p_value", "importance", "largest_error", "response_std"), "number"),
    **dict.fromkeys(("local_auc", "global_auc", "comprehensiveness", "sufficiency"), "number"),
    "drift.shift": "points",
    "threshold": "probability",
}
_ACRONYMS = {"f1": "F1", "auc": "AUC", "sha256": "SHA-256"}
# The column that is also drawn as a bar, by table.
_BARS = {"confusions": "share", "slices": "accuracy"}


class Column(NamedTuple):
    heading: str
    kind: str  # "figure", "name" or "prose", which the style sheet lays out differently.
    cells: list[str]
    bars: list[float] | None = None  # From 0 to 1.
    links: list[dict[str, Any]] | None = None  # What each cell opens in the explorer.


class TableLayout(NamedTuple):
    columns: list[Column]
    below: list[Column]  # Too long for cells, so each is a line under its row.
    flagged: list[bool]  # One a row.
    folded: list[bool]


def lay_out(table: ReportTable) -> TableLayout:
    if table.name == "per_class":  # Weakest first, so that folding hides no bad news.
        table = replace(table, frame=table.frame.sort_values("f1", kind="stable"))
    frame = table.frame
    columns = {name: _column(table, name)._replace(links=_links(table, name)) for name in frame}
    for low in [name for name in columns if name.split("_")[-1] == "low"]:
        if high := columns.pop(low.removesuffix("low") + "high", None):
            cells = list(map(_interval, columns[low].cells, high.cells))
            columns[low] = Column("Interval", "figure interval", cells)
    below = [columns.pop(name) for name in table.quotations if "text" in table.quotations]
    flagged = frame["weak"].to_numpy(bool) if "weak" in frame else np.zeros(len(frame), bool)
    folded = ~(_unfolded_rows(table, _QUOTED_ROWS if below else _ROWS) | flagged)
    folded &= folded.sum() >= _FEWEST_FOLDED
    return TableLayout(list(columns.values()), below, flagged.tolist(), folded.tolist())


def _unfolded_rows(table: ReportTable, most: int) -> np.ndarray:
    if table.name != "top_reasons":
        most = len(table.frame) if table.name.startswith("shortcut_") else most
        return np.arange(len(table.frame)) < most
    # A few rows of many classes say more than all the rows of the first.
    groups = table.frame.groupby("label", sort=False)
    leading = groups.cumcount().to_numpy() < min(_ROWS_A_GROUP, -(-_GROUPED_ROWS // len(groups)))
    return np.asarray(leading & (leading.cumsum() <= _GROUPED_ROWS))


def share_headline(name: str, value: float, low: float, high: float, documents: int) -> Headline:
    interval = _interval(cell(low, "percent"), cell(high, "percent"))
    detail = f"on {documents:,}" + (f"; 95% interval {interval}" if interval else "")
    return Headline(name, cell(value, "percent"), detail)


def _links(table: ReportTable, name: str) -> list[dict[str, Any]] | None:
    rows = table.frame.to_dict("records")
    if name == "row":
        return [{"row": row["row"]} for row in rows]
    if table.name == "confusions" and name in ("label", "prediction", "documents"):
        sides = "label", "prediction"
        return [{**{s: one_line(row[s]) for s in sides}, "outcome": "wrong"} for row in rows]
    if name == "label" and table.name in ("per_class", "top_reasons"):
        return [{"label": one_line(row["label"])} for row in rows]
    return None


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


def _column(table: ReportTable, name: str) -> Column:
    values = table.frame[name]
    usual = {"i": "count", "u": "count", "f": "percent"}.get(values.dtype.kind)
    form = _COLUMN_FORMATS.get(f"{table.name}.{name}", _COLUMN_FORMATS.get(name, usual))
    if values.dtype == bool and form is None:
        return Column(heading(name), "name", ["yes" if value else "no" for value in values])
    cells = [cell(value, form) for value in values.tolist()]
    if form:
        bars = values.fillna(0).clip(0, 1).tolist() if _BARS.get(table.name) == name else None
        return Column(heading(name), "figure", cells, bars)
    long = any(len(one) > _PROSE_CHARACTERS or _UNBREAKABLE.search(one) for one in cells)
    return Column(heading(name), "prose" if long or name == "top_reasons" else "name", cells)


def _interval(low: str, high: str) -> str:
    return f"{low.removesuffix('%')}–{high}" if low and high else ""
