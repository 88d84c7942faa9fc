"""Logistic models on θ, shrunk towards a prior model."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from glassgram.data.examples import Examples
from glassgram.model.tasks.base import Task

_SHRINKAGE = 3.0
_VARIANCE_FLOOR = 0.03
_ITERATIONS = 30


class Whitening(NamedTuple):
    """Coordinates in which θ is uncorrelated, then a constant 1. Filters repeat each other, and
    without this a fit takes many times the steps."""

    mean: np.ndarray
    matrix: np.ndarray

    @classmethod
    def of(cls, activations: np.ndarray) -> "Whitening":
        mean = activations.mean(axis=0, dtype=float)
        centred = activations - mean
        variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
        # The floor keeps directions that hardly vary from being blown up, and so shrinks them more.
        floor = _VARIANCE_FLOOR * variances.mean() or 1.0
        return cls(mean, axes / np.sqrt(variances + floor))

    def inputs(self, activations: np.ndarray) -> np.ndarray:
        return np.column_stack([(activations - self.mean) @ self.matrix, np.ones(len(activations))])

    def on_activations(self, coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The weights and intercepts on θ of coefficients (… × outputs × inputs)."""
        weights = coefficients[..., :-1] @ self.matrix.T
        return weights, coefficients[..., -1] - weights @ self.mean


def least_squares(inputs: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """outputs × inputs: the linear model nearest to these scores, under a slight ridge."""
    return np.linalg.solve(inputs.T @ inputs + np.eye(inputs.shape[1]), inputs.T @ scores).T


def fit_logistic(
    task: Task, inputs: np.ndarray, examples: Examples, prior: np.ndarray
) -> np.ndarray:
    """outputs × inputs. A class that these examples lack stays near its prior."""
    problem = task.targets(examples), examples.weights
    penalty, start = _SHRINKAGE / len(inputs), inputs @ prior.T

    def objective(change: np.ndarray) -> tuple[float, np.ndarray]:
        scores = start + inputs @ change.reshape(prior.shape).T
        gradient = task.gradient(scores, *problem).T @ inputs
        loss = task.loss(scores, *problem) + penalty * change @ change / 2
        return loss, gradient.ravel() + penalty * change

    options = {"maxiter": _ITERATIONS, "ftol": 1e-5}
    best = minimize(objective, np.zeros(prior.size), jac=True, method="L-BFGS-B", options=options)
    return prior + best.x.reshape(prior.shape)
