"""How good a classifier's probabilities are."""

from typing import NamedTuple

import numpy as np
from sklearn.metrics import f1_score

CALIBRATION_BINS = 15


class Quality(NamedTuple):
    accuracy: float
    macro_f1: float
    calibration_error: float


def quality(probabilities: np.ndarray, classes: np.ndarray, labels: np.ndarray) -> Quality:
    """`probabilities` is documents × classes."""
    predicted = classes[probabilities.argmax(axis=1)]
    correct = predicted == labels
    return Quality(
        float(correct.mean()),
        float(f1_score(labels, predicted, average="macro")),
        calibration_error(probabilities.max(axis=1), correct),
    )


def calibration_error(confidence: np.ndarray, correct: np.ndarray) -> float:
    """The mean gap between confidence and accuracy, in bins of equal width (Guo et al. 2017)."""
    bins = np.minimum((confidence * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    return float(np.abs(np.bincount(bins, confidence - correct)).sum() / len(correct))
