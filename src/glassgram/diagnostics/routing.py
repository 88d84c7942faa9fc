"""Selective classification: the confidence threshold that reaches a target accuracy."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from glassgram.data.texts import Texts
from glassgram.errors import GlassgramError, check_share
from glassgram.model.model import Model
from glassgram.model.tasks.base import Task
from glassgram.model.unseen import unseen_rows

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
    left_out: int = 0  # Training rows, which count in none of these.


def route(model: Model, texts: Texts, labels: np.ndarray, target: float, threads: int) -> Routing:
    """`find_threshold`, on the documents that the model was not trained on."""
    target, rows = check_share("The target accuracy", target), unseen_rows(texts, threads, model)
    found = find_threshold(model.task, model.scores(texts, threads)[rows], labels[rows], target)
    return replace(found, left_out=len(texts) - len(rows))


def find_threshold(task: Task, scores: np.ndarray, labels: np.ndarray, target: float) -> Routing:
    """The lowest threshold at which these documents reach the target accuracy."""
    if not len(labels):
        raise GlassgramError("There are no texts to choose a threshold on.")
    levels, level = np.unique(-task.confidence(scores), return_inverse=True)
    counts = np.bincount(level).cumsum()
    accuracy = np.bincount(level, task.correct(scores, labels)).cumsum() / counts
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
