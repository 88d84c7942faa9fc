"""Significance tests."""

from typing import Any

import numpy as np
from scipy.stats import binom, hypergeom

SIGNIFICANCE = 0.05


def fisher_p_value(hits: Any, size: Any, all_hits: int, total: int) -> np.ndarray:
    """That a random group of this size has no more hits: Fisher's exact test, one-sided."""
    return np.asarray(hypergeom.cdf(hits, total, all_hits, size))


def mcnemar_p_value(first: np.ndarray, second: np.ndarray) -> float:
    """McNemar's exact test, given whether each of two models is right on each document."""
    wins, losses = np.sum(first & ~second), np.sum(second & ~first)
    return float(min(1, 2 * binom.cdf(min(wins, losses), wins + losses, 0.5)))
