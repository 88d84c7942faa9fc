"""Making probabilities match observed frequencies, without touching the exact sum."""

import numpy as np

from glassgram.training.examples import Examples
from glassgram.training.losses import cross_entropy, cross_entropy_gradient

# Prior deviations, which keep a rare class or a flawless held-out set from running away.
_LOG_SCALE_DEVIATION = 1.0
_SHIFT_DEVIATION = 0.3
_MULTILABEL_SHIFT_DEVIATION = 3.0  # These log-odds lie far below 0, so rescaling moves them far.


def calibration(scores: np.ndarray, held_out: Examples) -> tuple[float, np.ndarray]:
    """The scale, and the shift of each output, under which held-out labels are most likely."""
    from scipy.optimize import minimize

    targets, exclusive = held_out.targets(), held_out.task.exclusive
    weights = held_out.weights / held_out.weights.mean()
    shift = _MULTILABEL_SHIFT_DEVIATION if held_out.task.multilabel else _SHIFT_DEVIATION
    deviations = np.array([_LOG_SCALE_DEVIATION] + [shift] * scores.shape[1])
    penalty = 1 / (len(scores) * deviations**2)

    def objective(x: np.ndarray) -> tuple[float, np.ndarray]:
        scaled = np.exp(x[0]) * scores
        problem = (scaled + x[1:], targets, weights, exclusive)
        slope = cross_entropy_gradient(*problem)
        gradient = np.concatenate([[np.sum(slope * scaled)], slope.sum(axis=0)])
        return cross_entropy(*problem) + np.sum(penalty * x**2) / 2, gradient + penalty * x

    bounds = [(-5, 5)] + [(None, None)] * scores.shape[1]
    best = minimize(objective, np.zeros(len(penalty)), jac=True, method="L-BFGS-B", bounds=bounds).x
    return float(np.exp(best[0])), best[1:]
