"""Temperature scaling with an intercept for each output. Both fold into the head."""

import numpy as np

from glassgram.data.examples import Examples
from glassgram.model.tasks import Task

# Priors keep a rare class or a flawless held-out set from running away.
_LOG_SCALE_DEVIATION = 1.0


def fit_calibration(task: Task, scores: np.ndarray, held_out: Examples) -> tuple[float, np.ndarray]:
    """The scale, and the shift of each output, under which held-out labels are most likely."""
    from scipy.optimize import minimize

    targets, weights = task.targets(held_out), held_out.weights / held_out.weights.mean()
    deviations = np.array([_LOG_SCALE_DEVIATION] + [task.shift_deviation] * scores.shape[1])
    penalty = 1 / (len(scores) * deviations**2)

    def objective(x: np.ndarray) -> tuple[float, np.ndarray]:
        scaled = np.exp(x[0]) * scores
        problem = (scaled + x[1:], targets, weights)
        slope = task.gradient(*problem)
        gradient = np.concatenate([[np.sum(slope * scaled)], slope.sum(axis=0)])
        return task.loss(*problem) + np.sum(penalty * x**2) / 2, gradient + penalty * x

    bounds = [(-5, 5)] + [(None, None)] * scores.shape[1]
    best = minimize(objective, np.zeros(len(penalty)), jac=True, method="L-BFGS-B", bounds=bounds).x
    return float(np.exp(best[0])), best[1:]
