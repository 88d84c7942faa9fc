"""Expected calibration error, and the reliability diagram."""

import numpy as np
import pandas as pd

from glassgram.data.intervals import wilson_interval

BINS = 15
_SIMULATIONS = 200


def calibration_error(confidence: np.ndarray, correct: np.ndarray) -> float:
    """The mean gap between confidence and accuracy, in bins of equal width (Guo et al. 2017)."""
    return float(np.abs(np.bincount(_bins(confidence), confidence - correct)).sum() / len(correct))


def error_from_noise(confidence: np.ndarray, seed: int) -> float:
    """The calibration error that a perfectly calibrated model stays under, 19 times in 20."""
    rng = np.random.default_rng(seed)
    outcomes = (rng.random(len(confidence)) < confidence for _ in range(_SIMULATIONS))
    return float(np.quantile([calibration_error(confidence, right) for right in outcomes], 0.95))


def reliability_table(confidence: np.ndarray, correct: np.ndarray) -> pd.DataFrame:
    """One row for each bin that has documents."""
    _, bins, counts = np.unique(_bins(confidence), return_inverse=True, return_counts=True)
    accuracy, low, high = wilson_interval(np.bincount(bins, correct), counts)
    columns = {"confidence": np.bincount(bins, confidence) / counts, "accuracy": accuracy}
    return pd.DataFrame(columns | {"low": low, "high": high, "documents": counts})


def _bins(confidence: np.ndarray) -> np.ndarray:
    return np.minimum((confidence * BINS).astype(int), BINS - 1)
