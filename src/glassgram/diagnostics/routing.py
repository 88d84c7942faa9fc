"""Which predictions are sure enough to act on without review."""

import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from glassgram.errors import GlassgramError
from glassgram.training.examples import Examples

_CURVE_POINTS = 200


@dataclass(frozen=True, eq=False)
class Routing:
    """Documents of at least `threshold` confidence are `coverage` of all, and have `accuracy`.

    If no threshold reaches the target, it is 1, the coverage 0 and the accuracy NaN.
    """

    target: float
    threshold: float
    coverage: float
    accuracy: float
    documents: int  # At or above the threshold.
    curve: pd.DataFrame  # threshold, coverage, accuracy; at most 200 rows.


def check_target(accuracy: Any, name: str) -> float:
    if not isinstance(accuracy, numbers.Real) or not 0 < float(accuracy) <= 1:
        raise GlassgramError(
            f"{name} must be a share above 0 and at most 1, as in 0.95, not {accuracy!r}."
        )
    return float(accuracy)


def routing(scores: np.ndarray, examples: Examples, target: float) -> Routing:
    """The lowest threshold at which these documents reach the target accuracy."""
    target = check_target(target, "The target accuracy")
    if not len(examples):
        raise GlassgramError("There are no texts to choose a threshold on.")
    levels, level = np.unique(-examples.task.confidence(scores), return_inverse=True)
    counts = np.bincount(level).cumsum()
    accuracy = np.bincount(level, examples.correct(scores)).cumsum() / counts
    curve = pd.DataFrame(
        {"threshold": -levels, "coverage": counts / len(scores), "accuracy": accuracy}
    )
    shown = np.unique(np.linspace(0, len(curve) - 1, _CURVE_POINTS).round().astype(int))
    thinned = curve.iloc[shown].reset_index(drop=True)
    reaching = np.flatnonzero(accuracy >= target)
    if not len(reaching):
        return Routing(target, 1.0, 0.0, np.nan, 0, thinned)
    threshold, coverage, reached = curve.iloc[reaching[-1]].tolist()
    return Routing(target, threshold, coverage, reached, int(counts[reaching[-1]]), thinned)
