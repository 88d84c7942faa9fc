"""An exhibit's figures as a reader sees them in a table."""

import numbers
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from glassgram.diagnostics.evidence import Exhibit
from glassgram.text.printable import one_line
from glassgram.text.texts import is_missing

_CELL_CHARACTERS = 600
_PROSE_CHARACTERS = 60
_TILES = 5
_FORMATS: dict[str, Callable[[float], str]] = {
    "percent": lambda value: f"{value:.1%}",
    "points": lambda value: f"{100 * value:+.1f} pts",
    "signed": lambda value: f"{value:+.2f}",
    "count": lambda value: f"{value:,.0f}",
    "number": lambda value: f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}",
}
_ACRONYMS = {"f1": "F1", "auc": "AUC", "tfidf": "TF-IDF"}
# The column that is also drawn as a bar, by exhibit.
_BARS = {"per_class": "f1", "confusions": "share", "slices": "accuracy"}


class Column(NamedTuple):
    heading: str
    kind: str  # "figure", "name" or "prose", which the style sheet lays out differently.
    cells: list[str]
    bars: list[float] | None = None  # From 0 to 1.


class Table(NamedTuple):
    columns: list[Column]
    flagged: list[bool]  # One a row.


class Tile(NamedTuple):
    measure: str
    value: str
    interval: str


def table(exhibit: Exhibit) -> Table:
    frame = exhibit.frame
    columns = {name: _column(exhibit, name) for name in frame}
    for low in [name for name in columns if name.split("_")[-1] == "low"]:
        if high := columns.pop(low.removesuffix("low") + "high", None):
            cells = list(map(_interval, columns[low].cells, high.cells))
            columns[low] = Column("Interval", "figure interval", cells)
    flagged = frame["weak"].tolist() if "weak" in frame else [False] * len(frame)
    return Table(list(columns.values()), flagged)


def tiles(overall: pd.DataFrame) -> list[Tile]:
    shown = overall.dropna(subset="value")[["measure", "value", "low", "high"]][:_TILES]
    return [
        Tile(
            heading(measure), cell(value, "percent"), _interval(*(cell(b, "percent") for b in ends))
        )
        for measure, value, *ends in shown.itertuples(index=False)
    ]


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
    values, form = exhibit.frame[name], exhibit.formats.get(name)
    if values.dtype == bool and name not in ("label", "prediction"):
        return Column(heading(name), "name", ["yes" * value for value in values.tolist()])
    form = form or ("number" if values.dtype.kind == "f" else None)
    cells = [cell(value, form) for value in values.tolist()]
    if form or values.dtype.kind in "iu":
        bars = values.fillna(0).clip(0, 1).tolist() if _BARS.get(exhibit.name) == name else None
        return Column(heading(name), "figure", cells, bars)
    long = max(map(len, cells), default=0) > _PROSE_CHARACTERS
    return Column(heading(name), "prose" if long else "name", cells)


def _interval(low: str, high: str) -> str:
    return f"{low.removesuffix('%')}–{high}" if low and high else ""
