"""Exhibits laid out as plots. The page draws them as SVG, in its own colours and fonts."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from glassgram.diagnostics.deletion import EXPERIMENTS, RANDOM
from glassgram.diagnostics.evidence import Exhibit
from glassgram.text.printable import one_line

_COLOURS = 8  # The style sheet has this many, as s0 to s7.
_LEFT, _RIGHT, _TOP, _BOTTOM = 54, 16, 10, 42


class Series(NamedTuple):
    name: str
    look: str  # Classes in the style sheet: "line" or "dots", and a colour.
    x: np.ndarray
    y: np.ndarray


class Axis(NamedTuple):
    title: str
    start: float  # In the drawing's units.
    end: float
    ticks: list[tuple[float, str]]


class Plot(NamedTuple):
    title: str
    width: int
    height: int
    x: Axis
    y: Axis
    paths: list[tuple[str, str]]  # Look, and SVG path.
    legend: dict[str, str]  # Name to look.


def chart(exhibit: Exhibit) -> list[Plot]:
    """The exhibit's plots; none if it is shown as a table."""
    draw = _CHARTS.get(exhibit.name)
    return draw(exhibit.frame) if draw and len(exhibit.frame) else []


def _calibration(frame: pd.DataFrame) -> list[Plot]:
    x, y = frame[["confidence", "accuracy"]].dropna().to_numpy(float).T
    ends = np.array([min(x.min(), y.min(), 0.9), 1])
    series = [
        Series("Perfect calibration", "line guide", ends, ends),
        Series("This model", "line s0", x, y),
        Series("", "dots large s0", x, y),
    ]
    return [_plot(series, ("Confidence", "{:.0%}"), ("Accuracy", "{:.0%}"))]


def _coverage(frame: pd.DataFrame) -> list[Plot]:
    x, y = frame[["coverage", "accuracy"]].dropna().to_numpy(float).T
    series = [Series("", "line s0", x, y)]
    axes = ("Share of documents decided, most confident first", "{:.0%}"), ("Accuracy", "{:.1%}")
    return [_plot(series, *axes)]


def _deletion(frame: pd.DataFrame) -> list[Plot]:
    looks = {m: f"line s{i}" for i, m in enumerate(frame["method"].unique())}
    # With a linear head LRP all but coincides with phrases, and would hide a thin line.
    looks |= {"phrases": "line wide s0", RANDOM: "line guide"}
    plots = []
    for name, rows in frame.groupby("experiment", sort=False):
        series = [
            Series(method, looks[method], line["deleted"].to_numpy(), line["accuracy"].to_numpy())
            for method, line in rows.groupby("method", sort=False)
        ]
        x = f"Words deleted ({rows['documents'].iloc[0]:,} documents)", "{:g}"
        plots.append(_plot(series, x, ("Accuracy", "{:.0%}"), EXPERIMENTS[name].title, (320, 240)))
    return plots


def _document_map(frame: pd.DataFrame) -> list[Plot]:
    labels = frame["label"].map(str)
    counts = labels.value_counts()
    groups = [
        (one_line(name, 60), f"dots s{i}", frame[labels == name])
        for i, name in enumerate(counts.index[:_COLOURS])
    ]
    if len(counts) > _COLOURS:
        others = frame[labels.isin(counts.index[_COLOURS:])]
        groups.insert(0, (f"{len(counts) - _COLOURS:,} more", "dots others", others))
    series = [Series(n, look, g["x"].to_numpy(), g["y"].to_numpy()) for n, look, g in groups]
    return [_plot(series, ("Component 1", ""), ("Component 2", ""), size=(680, 380))]


def _plot(
    series: list[Series],
    x: tuple[str, str],
    y: tuple[str, str],
    title: str = "",
    size: tuple[int, int] = (480, 280),
) -> Plot:
    """`x` and `y` are each a title and the ticks' format."""
    across, place_x = _axis(np.concatenate([s.x for s in series]), *x, _LEFT, size[0] - _RIGHT)
    up, place_y = _axis(np.concatenate([s.y for s in series]), *y, size[1] - _BOTTOM, _TOP)
    paths = []
    for one in series:
        points = [f"{a:.1f} {b:.1f}" for a, b in zip(place_x(one.x), place_y(one.y), strict=True)]
        # A dot is a line of no length with round ends.
        dots = one.look.startswith("dots") or len(points) == 1
        paths.append((one.look, "M" + ("h0M".join(points) + "h0" if dots else "L".join(points))))
    return Plot(title, *size, across, up, paths, {s.name: s.look for s in series if s.name})


def _axis(
    values: np.ndarray, title: str, form: str, start: float, end: float
) -> tuple[Axis, Callable[[np.ndarray], np.ndarray]]:
    """The axis, and a function from values to places on it."""
    low, high = float(values.min()), float(values.max())
    if "%" in form:
        low, high = max(0, min(low, high - 0.05)), max(high, 0.05)
    ticks = MaxNLocator(5, steps=[1, 2, 5, 10], integer=form == "{:g}").tick_values(low, high)
    span = (ticks[0], ticks[-1]) if form else (low, high)

    def place(points: np.ndarray) -> np.ndarray:
        return np.asarray(np.interp(points, span, (start, end)).round(1))

    named = list(zip(place(np.array(ticks)).tolist(), map(form.format, ticks), strict=True))
    return Axis(title, start, end, named if form else []), place


_CHARTS = {
    "calibration": _calibration,
    "coverage": _coverage,
    "deletion_curves": _deletion,
    "document_map": _document_map,
}
