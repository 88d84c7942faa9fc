"""Confidence intervals and significance tests."""

from typing import Any

import numpy as np
from scipy.stats import binom, hypergeom

Z_95 = 1.959964
SIGNIFICANCE = 0.05


def wilson_interval(hits: Any, total: Any) -> np.ndarray:
    """The share, and the low and high ends of its 95% interval (Wilson 1927); NaN of nothing."""
    total = np.where(np.asarray(total) > 0, total, np.nan)
    share, pull = hits / total, Z_95**2 / total
    half = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = ((share + pull / 2 + side * half) / (1 + pull) for side in (-1, 1))
    return np.array([share, np.clip(low, 0, share), np.clip(high, share, 1)])


def fisher_p_value(hits: Any, size: Any, all_hits: int, total: int) -> np.ndarray:
    """That a random group of this size has no more hits: Fisher's exact test, one-sided."""
    return np.asarray(hypergeom.cdf(hits, total, all_hits, size))


def mcnemar_p_value(first: np.ndarray, second: np.ndarray) -> float:
    """McNemar's exact test, given whether each of two models is right on each document."""
    wins, losses = np.sum(first & ~second), np.sum(second & ~first)
    return float(min(1, 2 * binom.cdf(min(wins, losses), wins + losses, 0.5)))
