"""The region table (Zhao et al. 2021, Table 1). `Regions.table` describes its columns."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from glassgram.model.task import Task
from glassgram.runtime.jit import kernel
from glassgram.runtime.matmul import dense
from glassgram.runtime.threads import in_parallel
from glassgram.training.examples import Examples

if TYPE_CHECKING:
    from glassgram.regions.unwrapping import Regions

_GLOBAL_DOCUMENTS = 20_000
_GLOBAL_SCORES = 20_000_000
_GLOBAL_REGIONS = 10
_METRICS = ("auc", "accuracy", "f1")


def region_table(regions: "Regions") -> pd.DataFrame:
    columns = {"region": list(regions.ids), "count": regions.counts}
    if regions.labels is None or not len(regions):
        return pd.DataFrame(columns)
    task, order = regions.model.task, np.argsort(regions.assignment, kind="stable")
    bounds = np.concatenate([[0], np.cumsum(regions.counts)])
    truth = _indicators(task, regions.labels[order])
    shares = _sums(truth, bounds) / regions.counts[:, None]
    if task.binary:
        mean = shares[:, 0]
        columns |= {"response_mean": mean, "response_std": np.sqrt(mean * (1 - mean))}
    else:
        majority = task.classes[shares.argmax(axis=1)]
        columns |= {"majority_class": majority, "majority_share": shares.max(axis=1)}
    local = _metrics(task, regions.scores[order], truth, bounds)
    everywhere = _global_metrics(regions, regions.labels)
    for i, name in enumerate(_METRICS):
        columns |= {f"local_{name}": local[:, i], f"global_{name}": everywhere[:, i]}
    return pd.DataFrame(columns)


def _global_metrics(regions: "Regions", labels: np.ndarray) -> np.ndarray:
    model, texts = regions.model, regions.texts
    if len(texts) > _GLOBAL_DOCUMENTS:
        sample = np.random.default_rng(0).choice(len(texts), _GLOBAL_DOCUMENTS, replace=False)
        texts, labels = texts.take(sample), labels[sample]
    activations = model.activations(texts, regions.threads).astype(float)
    truth, bounds = _indicators(model.task, labels), np.array([0, len(texts)])

    def measure(region: str) -> np.ndarray:
        weights, intercepts = regions.linear(region)
        return _metrics(model.task, dense(activations, weights) + intercepts, truth, bounds)[0]

    largest = regions.ids[: max(_GLOBAL_REGIONS, _GLOBAL_SCORES // truth.size)]
    metrics = np.full((len(regions), len(_METRICS)), np.nan)
    metrics[: len(largest)] = in_parallel(measure, largest, regions.threads)
    return metrics


def _metrics(task: Task, scores: np.ndarray, truth: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """groups × metrics, where group g is rows `bounds[g]` to `bounds[g + 1]`."""
    predicted = _indicators(task, task.decide(scores))
    areas = np.full((len(bounds) - 1, scores.shape[1]), np.nan)
    ranked = task.probabilities(scores) if task.exclusive else scores
    _fill_areas(np.ascontiguousarray(ranked.T), np.ascontiguousarray(truth.T), bounds, areas)
    accuracy = _sums((predicted == truth).all(axis=1), bounds) / np.diff(bounds)
    f1 = _ratio(
        2 * _sums(predicted & truth, bounds), _sums(predicted, bounds) + _sums(truth, bounds)
    )
    return np.column_stack([_macro(areas), accuracy, _macro(f1)])


def _indicators(task: Task, labels: np.ndarray) -> np.ndarray:
    """documents × outputs."""
    return Examples.unweighted(task, labels).targets() > 0


def _sums(values: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    return np.add.reduceat(values, bounds[:-1], axis=0, dtype=np.int64)


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return np.divide(above, below, out=np.full(above.shape, np.nan), where=below > 0)


def _macro(values: np.ndarray) -> np.ndarray:
    return _ratio(np.nansum(values, axis=1), np.isfinite(values).sum(axis=1))


@kernel
def _fill_areas(scores: np.ndarray, truth: np.ndarray, bounds: np.ndarray, out: np.ndarray) -> None:
    """AUC: the share of positive-negative pairs in the right order, a tie counting half.

    `scores` and `truth` are outputs × documents; `out` is groups × outputs.
    """
    for output in range(len(scores)):
        for group in range(len(out)):
            values = scores[output, bounds[group] : bounds[group + 1]]
            positive = truth[output, bounds[group] : bounds[group + 1]]
            count = positive.sum()
            if 0 < count < len(values):
                positives, wrong = np.sort(values[positive]), 0.0
                for value in values[~positive]:
                    below = np.searchsorted(positives, value)
                    if below < count and positives[below] == value:
                        wrong += (np.searchsorted(positives, value, side="right") - below) / 2
                    wrong += below
                out[group, output] = 1 - wrong / (count * (len(values) - count))
