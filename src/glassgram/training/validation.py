"""Measuring a fit on its held-out rows, which also chose its calibration."""

from collections.abc import Callable

import numpy as np

from glassgram.data.intervals import f1_interval, wilson_interval
from glassgram.model.metadata import HeldOutMetrics
from glassgram.model.tasks.base import Task
from glassgram.training.calibration import HeldOut, calibrate

_PARTS = 5


def cross_fit(
    strata: np.ndarray, decide: Callable[[np.ndarray, np.ndarray], np.ndarray]
) -> np.ndarray:
    """Decisions for held-out rows, each from choices that its own label had no part in.
    `decide` takes the rows to choose on, and the rows to decide."""
    parts = np.argsort(np.argsort(strata, kind="stable")) % _PARTS
    found = [
        decide(np.flatnonzero(parts != p), np.flatnonzero(parts == p)) for p in np.unique(parts)
    ]
    return np.concatenate(found)[np.argsort(np.argsort(parts, kind="stable"))]


def cross_fit_decisions(task: Task, held_out: HeldOut, optional_counts: bool = False) -> np.ndarray:
    def decide(some: np.ndarray, others: np.ndarray) -> np.ndarray:
        found = calibrate(task, held_out.take(some), optional_counts)
        return found.task.decide(found.apply(*held_out.take(others)[1:]))

    return cross_fit(task.strata(held_out.examples.labels), decide)


def measure(
    task: Task, labels: np.ndarray, decisions: np.ndarray, stand_in_rows: float = np.inf
) -> HeldOutMetrics:
    """If the decisions are of networks that stand in for the final one, each trained on
    `stand_in_rows`, the interval widens for their difference (Nadeau and Bengio 2003)."""
    worth = 1 / (1 + len(labels) / stand_in_rows)
    truth, predicted = task.indicators(labels), task.indicators(decisions)
    right = task.agree(labels, decisions)
    both, either = (truth & predicted).sum(axis=0), (truth | predicted).sum(axis=0)
    accuracy, *interval = wilson_interval(worth * right.sum(), worth * len(right)).tolist()
    micro_f1 = macro_f1 = None
    if task.multilabel and either.any():
        micro_f1, *interval = f1_interval(worth * both.sum(), worth * either.sum()).tolist()
        macro_f1 = float(np.nanmean(f1_interval(both, either)[0]))
    return HeldOutMetrics(
        len(right),
        accuracy,
        micro_f1,
        macro_f1,
        interval,
        truth.sum(axis=0).tolist(),
        both.tolist(),
    )
