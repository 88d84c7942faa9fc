"""Metrics of many groups at once, for the region table (Zhao et al. 2021, Table 1).

Group g is rows `bounds[g]` to `bounds[g + 1]`. scikit-learn's AUC and F1 take about a millisecond a
call, which is too slow for thousands of regions; the tests compare these with them.
"""

from itertools import pairwise

import numpy as np
from scipy.stats import rankdata

from glassgram.model.tasks.base import Task

METRICS = ("auc", "accuracy", "f1")


def describe_labels(task: Task, labels: np.ndarray, bounds: np.ndarray) -> dict[str, np.ndarray]:
    shares = _sums(task.hard_targets(labels), bounds) / np.diff(bounds)[:, None]
    if task.n_outputs == 1:
        mean = shares[:, 0]
        return {"response_mean": mean, "response_std": np.sqrt(mean * (1 - mean))}
    return {
        "majority_class": task.classes[shares.argmax(axis=1)],
        "majority_share": shares.max(axis=1),
    }


def group_metrics(
    task: Task, scores: np.ndarray, labels: np.ndarray, bounds: np.ndarray
) -> np.ndarray:
    """groups × `METRICS`."""
    truth, predicted = task.hard_targets(labels), task.hard_targets(task.decide(scores))
    ranked = task.ranking_scores(scores)
    areas = np.array([_auc(ranked[a:b], truth[a:b]) for a, b in pairwise(bounds)])
    accuracy = _sums((predicted == truth).all(axis=1), bounds) / np.diff(bounds)
    f1 = _ratio(
        2 * _sums(predicted & truth, bounds), _sums(predicted, bounds) + _sums(truth, bounds)
    )
    return np.column_stack([_macro(areas), accuracy, _macro(f1)])


def _auc(values: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """For each column, from the Mann-Whitney U statistic."""
    positives = truth.sum(axis=0)
    pairs = positives * (len(truth) - positives)
    ranks = rankdata(values, axis=0) if pairs.any() else 0
    return _ratio((ranks * truth).sum(axis=0) - positives * (positives + 1) / 2, pairs)


def _sums(values: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    return np.add.reduceat(values, bounds[:-1], axis=0, dtype=np.int64)


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return np.divide(above, below, out=np.full(above.shape, np.nan), where=below > 0)


def _macro(values: np.ndarray) -> np.ndarray:
    return _ratio(np.nansum(values, axis=1), np.isfinite(values).sum(axis=1))
