"""Temperature scaling with an intercept for each output. Both fold into the head."""

from typing import NamedTuple

import numpy as np

from glassgram.data.examples import Examples
from glassgram.model.tasks.base import Task

# Priors, which keep a rare class or a flawless held-out set from running away. Label smoothing
# leaves most networks under-confident by about this scale.
_SCALE, _LOG_SCALE_DEVIATION = 1.5, 1.0
_CORRECTION_DEVIATION = 0.5
_SHARED_DEVIATION, _OWN_DEVIATION = 3.0, 0.3


class HeldOut(NamedTuple):
    """Documents, each scored by a network that had not seen it."""

    examples: Examples
    scores: np.ndarray
    corrections: np.ndarray  # That network's `Balance.correction`, for each document.

    @classmethod
    def of(
        cls, examples: Examples, scores: np.ndarray, correction: np.ndarray | float
    ) -> "HeldOut":
        return cls(examples, scores, np.broadcast_to(correction, scores.shape))

    def take(self, rows: np.ndarray) -> "HeldOut":
        return HeldOut(self.examples.take(rows), self.scores[rows], self.corrections[rows])


class Calibration(NamedTuple):
    """Scores become scale × score + undo × correction + shift."""

    task: Task  # With its thresholds, if it is multi-label.
    scale: float = 1.0
    undo: float = 1.0  # A network that memorises a rare class's rows needs less than all.
    shift: np.ndarray | float = 0.0

    def apply(self, scores: np.ndarray, correction: np.ndarray | float) -> np.ndarray:
        return self.scale * scores + self.undo * correction + self.shift


def fit_scaling(task: Task, held_out: HeldOut) -> Calibration:
    """The most probable parameters. With several labels, their shifts have a part in common."""
    from scipy.optimize import minimize

    examples, scores, corrections = held_out
    targets, weights = task.targets(examples), examples.weights / examples.weights.mean()
    deviations = np.array(
        [_LOG_SCALE_DEVIATION, _CORRECTION_DEVIATION, _SHARED_DEVIATION if task.multilabel else 0]
        + [_OWN_DEVIATION] * task.n_outputs
    )

    def unpack(standardised: np.ndarray) -> Calibration:
        x = standardised * deviations
        return Calibration(task, float(_SCALE * np.exp(x[0])), float(1 + x[1]), x[2] + x[3:])

    def objective(x: np.ndarray) -> tuple[float, np.ndarray]:
        calibration = unpack(x)
        problem = calibration.apply(scores, corrections), targets, weights
        slope = len(scores) * task.gradient(*problem)
        shared = (
            calibration.scale * np.sum(slope * scores),
            np.sum(slope * corrections),
            slope.sum(),
        )
        gradient = np.concatenate([shared, slope.sum(axis=0)]) * deviations + x
        return len(scores) * task.loss(*problem) + np.sum(x**2) / 2, gradient

    bounds = [(-10, 10)] + [(None, None)] * (len(deviations) - 1)
    return unpack(
        minimize(objective, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds).x
    )


def calibrate(task: Task, held_out: HeldOut) -> Calibration:
    """With no held-out rows, it only undoes the balancing of classes."""
    if not len(held_out.examples):
        return Calibration(task)
    found = fit_scaling(task, held_out)
    return found._replace(task=task.tune(found.apply(*held_out[1:]), held_out.examples))
