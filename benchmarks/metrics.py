"""How good a classifier's probabilities are."""

from typing import NamedTuple

import numpy as np
from sklearn.metrics import f1_score

from glassgram.diagnostics.reliability import calibration_error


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
