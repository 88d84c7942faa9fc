"""Decision thresholds that maximise F1."""

import numpy as np


def best_thresholds(values: np.ndarray, truth: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each column of `values`, the cut with the highest F1. `truth` may be fractional."""
    thresholds = np.empty(truth.shape[1])
    for label, column in enumerate(values.T):
        order = np.argsort(-column, kind="stable")
        hits = np.cumsum((weights * truth[:, label])[order])
        best = np.argmax(hits / (np.cumsum(weights[order]) + hits[-1]))
        thresholds[label] = column[order[best : best + 2]].mean()
    return thresholds
