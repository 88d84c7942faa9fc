"""Temperature scaling with an intercept for each output. Both fold into the head."""

from typing import NamedTuple

import numpy as np

from glassgram.data.examples import Examples
from glassgram.model.tasks.base import Task

# Priors, which keep a rare class or a flawless held-out set from running away. Label smoothing
# leaves most networks under-confident by about this scale.
_SCALE, _LOG_SCALE_DEVIATION = 1.5, 1.0
_COUNT_WEIGHT, _LOG_COUNT_DEVIATION = 3.0, 0.7
# Accuracy is level well past the likeliest weight, and counts vary less by seed than filters do.
_COUNT_BOOST = 2.5
_CORRECTION_DEVIATION = 0.5
_SHARED_DEVIATION, _OWN_DEVIATION = 3.0, 0.3


class HeldOut(NamedTuple):
    """Documents, each scored by a network that had not seen it."""

    examples: Examples
    scores: np.ndarray
    corrections: np.ndarray  # That network's `Balance.correction`, for each document.
    counted: np.ndarray | None = None  # The sums of a counting term that had not seen it either.

    @classmethod
    def of(
        cls, examples: Examples, scores: np.ndarray, correction: np.ndarray | float
    ) -> "HeldOut":
        return cls(examples, scores, np.broadcast_to(correction, scores.shape))

    def take(self, rows: np.ndarray) -> "HeldOut":
        counted = None if self.counted is None else self.counted[rows]
        return HeldOut(self.examples.take(rows), self.scores[rows], self.corrections[rows], counted)


class Calibration(NamedTuple):
    """Scores become scale × score + count_weight × counted + undo × correction + shift."""

    task: Task  # With its thresholds, if it is multi-label.
    scale: float = 1.0
    undo: float = 1.0  # A network that memorises a rare class's rows needs less than all.
    shift: np.ndarray | float = 0.0
    count_weight: float = 0.0

    def apply(
        self, scores: np.ndarray, correction: np.ndarray | float, counted: np.ndarray | None = None
    ) -> np.ndarray:
        own = self.scale * scores + self.undo * correction + self.shift
        return own if counted is None else own + self.count_weight * counted


def fit_scaling(task: Task, held_out: HeldOut) -> Calibration:
    """The most probable parameters. With several labels, their shifts have a part in common."""
    from scipy.optimize import minimize

    examples, scores, corrections, counted = held_out
    targets, weights = task.targets(examples), examples.weights / examples.weights.mean()
    deviations = np.array(
        [_LOG_SCALE_DEVIATION, _LOG_COUNT_DEVIATION, _CORRECTION_DEVIATION]
        + [_SHARED_DEVIATION if task.multilabel else 0]
        + [_OWN_DEVIATION] * task.n_outputs
    )

    def unpack(standardised: np.ndarray) -> Calibration:
        x = standardised * deviations
        weight = 0.0 if counted is None else float(_COUNT_WEIGHT * np.exp(x[1]))
        return Calibration(
            task, float(_SCALE * np.exp(x[0])), float(1 + x[2]), x[3] + x[4:], weight
        )

    def objective(x: np.ndarray) -> tuple[float, np.ndarray]:
        calibration = unpack(x)
        problem = calibration.apply(scores, corrections, counted), targets, weights
        slope = len(scores) * task.gradient(*problem)
        shared = (
            calibration.scale * np.sum(slope * scores),
            0 if counted is None else calibration.count_weight * np.sum(slope * counted),
            np.sum(slope * corrections),
            slope.sum(),
        )
        gradient = np.concatenate([shared, slope.sum(axis=0)]) * deviations + x
        return len(scores) * task.loss(*problem) + np.sum(x**2) / 2, gradient

    bounds = [(-10, 10)] * 2 + [(None, None)] * (len(deviations) - 2)
    return unpack(
        minimize(objective, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds).x
    )


def calibrate(task: Task, held_out: HeldOut, optional_counts: bool = False) -> Calibration:
    """With no held-out rows, it only undoes the balancing of classes. An optional counting term
    gets a weight of 0 if even a little of it would raise the loss."""
    examples, scores, _, counted = held_out
    if not len(examples):
        weight = 0.0 if counted is None else _COUNT_BOOST * _COUNT_WEIGHT / _SCALE
        return Calibration(task, count_weight=weight)
    alone = held_out._replace(counted=None)
    found = fit_scaling(task, alone)
    slope = task.gradient(found.apply(*alone[1:]), task.targets(examples), examples.weights)
    if counted is not None and (not optional_counts or np.sum(slope * counted) < 0):
        both = fit_scaling(task, held_out)
        ratio = _COUNT_BOOST * both.count_weight / both.scale
        found = fit_scaling(task, alone._replace(scores=scores + ratio * counted))
        found = found._replace(count_weight=ratio * found.scale)
    return found._replace(task=task.tune(found.apply(*held_out[1:]), examples))
