"""Selective classification: the confidence threshold that reaches a target accuracy."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import betabinom

from glassgram.data.intervals import wilson_interval
from glassgram.data.texts import Texts
from glassgram.errors import GlassgramError, check_amount, check_share
from glassgram.model.model import Model
from glassgram.model.tasks.base import Task
from glassgram.model.unseen import unseen_rows

CONFIDENCE = 0.9
_CURVE_POINTS = 200
_JUDGED_ROWS = 2_000  # The most new rows on which the target must hold; more only make it easier.


@dataclass(frozen=True, eq=False)
class Routing:
    """Documents of at least `threshold` confidence are `coverage` of all, and have `accuracy`.

    If no threshold reaches the target, it is 1, the coverage 0 and the accuracy NaN.
    """

    target: float
    confidence: float | None  # That the target holds on new rows. None if it is only met on these.
    threshold: Any  # A number, or a dict with one for each class.
    coverage: float
    accuracy: float
    documents: int  # At or above the threshold.
    curve: pd.DataFrame  # threshold, coverage, accuracy; at most 200 rows.
    # By predicted class: label, threshold, predicted, passed, coverage, precision, low, high.
    classes: pd.DataFrame
    left_out: int = 0  # Training rows, which count in none of these.

    @property
    def never_passed(self) -> list[Any]:
        return list(self.classes["label"][self.classes["passed"] == 0])


def route(
    model: Model, texts: Texts, labels: np.ndarray,
    target: float, confidence: float | None, by_class: bool, threads: int,
) -> Routing:  # fmt: skip
    """`find_threshold`, on the documents that the model was not trained on."""
    target = check_share("The target accuracy", target)
    confidence = confidence and check_amount("The confidence", confidence, below=1)
    rows = unseen_rows(texts, threads, model)
    scores = model.scores(texts, threads)[rows]
    found = find_threshold(model.task, scores, labels[rows], target, confidence, by_class)
    return replace(found, left_out=len(texts) - len(rows))


def find_threshold(
    task: Task, scores: np.ndarray, labels: np.ndarray,
    target: float, confidence: float | None = CONFIDENCE, by_class: bool = False,
) -> Routing:  # fmt: skip
    """The lowest threshold that reaches the target accuracy, or one for each predicted class."""
    if not len(labels):
        raise GlassgramError("There are no texts to choose a threshold on.")
    if by_class and task.multilabel:
        raise GlassgramError("With several labels a document, there is one threshold for all.")
    sureness, correct, top = task.confidence(scores), task.correct(scores, labels), task.top(scores)
    groups = [top == code for code in range(len(task.classes))] if by_class else [top >= 0]
    found = [_lowest(_curve(sureness[own], correct[own]), target, confidence) for own in groups]
    thresholds = np.broadcast_to(found, len(task.classes))
    passed = (sureness >= thresholds[top]) & (thresholds[top] < 1)
    curve = _curve(sureness, correct)
    curve = curve.iloc[_spread(len(curve))].reset_index(drop=True)
    curve = curve.assign(
        coverage=curve["passed"] / len(labels), accuracy=curve["right"] / curve["passed"]
    )
    return Routing(
        target,
        confidence or None,
        dict(zip(task.classes.tolist(), found, strict=True)) if by_class else found[0],
        float(passed.mean()),
        float(correct[passed].mean()) if passed.any() else np.nan,
        int(passed.sum()),
        curve[["threshold", "coverage", "accuracy"]],
        _by_class(task, task.decide(scores), labels, passed, thresholds),
    )


def _curve(sureness: np.ndarray, correct: np.ndarray) -> pd.DataFrame:
    """From the highest threshold down, the documents that pass and those of them that are right."""
    levels, level = np.unique(-sureness, return_inverse=True)
    counts = {"passed": np.bincount(level), "right": np.bincount(level, correct)}
    return pd.DataFrame({"threshold": -levels} | {k: v.cumsum() for k, v in counts.items()})


def _spread(count: int) -> np.ndarray:
    return np.unique(np.linspace(0, count - 1, min(count, _CURVE_POINTS)).round().astype(int))


def _lowest(curve: pd.DataFrame, target: float, confidence: float | None) -> float:
    """With `confidence`, the target must be that likely to hold on as many new rows again: by the
    beta-binomial, which allows for chance in both samples."""
    curve = curve[curve["right"] >= target * curve["passed"] - 1e-9]
    if confidence:
        curve = curve.iloc[_spread(len(curve))]
        new, errors = curve["passed"].clip(upper=_JUDGED_ROWS), curve["passed"] - curve["right"]
        allowed = np.floor((1 - target) * new + 1e-9)
        curve = curve[betabinom.cdf(allowed, new, errors + 1, curve["right"]) >= confidence]
    return float(curve["threshold"].iloc[-1]) if len(curve) else 1.0


def _by_class(
    task: Task,
    decisions: np.ndarray,
    labels: np.ndarray,
    passed: np.ndarray,
    thresholds: np.ndarray,
) -> pd.DataFrame:
    predicted, truth = task.indicators(decisions), task.indicators(labels)
    calls, accepted = predicted.sum(axis=0), predicted[passed].sum(axis=0)
    precision, low, high = wilson_interval((predicted & truth)[passed].sum(axis=0), accepted)
    table = pd.DataFrame({"label": task.classes, "threshold": thresholds, "predicted": calls})
    coverage = accepted / np.where(calls, calls, np.nan)
    return table.assign(passed=accepted, coverage=coverage, precision=precision, low=low, high=high)
