"""A threshold for each label of a multi-label task."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from glassgram.errors import GlassgramError
from glassgram.model.task import Task
from glassgram.training.settings import check_amount

# A rare label has few held-out examples. Mixing in its probabilities steadies the choice.
_TRUST_IN_LABELS = 0.5


def best_thresholds(
    probabilities: np.ndarray, truth: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """For each column, the probability from which up predicting it gives the highest F1."""
    thresholds = np.empty(truth.shape[1])
    for label, column in enumerate(probabilities.T):
        order = np.argsort(-column, kind="stable")
        expected = _TRUST_IN_LABELS * truth[:, label] + (1 - _TRUST_IN_LABELS) * column
        hits = np.cumsum((weights * expected)[order])
        best = np.argmax(hits / (np.cumsum(weights[order]) + hits[-1]))
        thresholds[label] = column[order[best : best + 2]].mean()
    return thresholds


def with_thresholds(task: Task, chosen: Mapping[Any, float]) -> Task:
    if task.thresholds is None or not isinstance(chosen, Mapping):
        raise GlassgramError("Thresholds are for a multi-label model, as a dict by label.")
    thresholds = task.thresholds.copy()
    for label, value in chosen.items():
        code = task.codes(label, 1, "A threshold's label")
        thresholds[code] = check_amount(f"The threshold of {label!r}", value, below=1)
    return replace(task, thresholds=thresholds)
