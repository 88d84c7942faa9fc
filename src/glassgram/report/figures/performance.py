"""The reliability diagram and the accuracy-coverage curve."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from glassgram.report.figures.style import GREY, panels, series


def calibration_figure(bins: pd.DataFrame) -> Figure:
    figure = _accuracy_figure(bins, "confidence", "Confidence", label="This model")
    ends = [min(bins["confidence"].min(), bins["accuracy"].min(), 0.9), 1]
    figure.axes[0].plot(ends, ends, color=GREY, linestyle="--", label="Perfect calibration")
    figure.axes[0].legend(frameon=False)
    return figure


def coverage_figure(curve: pd.DataFrame) -> Figure:
    title = "Share of documents decided, most confident first"
    return _accuracy_figure(curve, "coverage", title, marker="" if len(curve) > 1 else "o")


def _accuracy_figure(frame: pd.DataFrame, x: str, title: str, **look: Any) -> Figure:
    figure, (axes,) = panels(1, 1, (5, 3))
    axes.plot(frame[x], frame["accuracy"], **series(0) | look)
    axes.set(xlabel=title, ylabel="Accuracy")
    axes.set_ylim(top=min(axes.get_ylim()[1], 1.004))
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_formatter(PercentFormatter(1))
    return figure
