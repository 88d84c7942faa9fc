"""Confidence intervals for shares."""

from typing import Any

import numpy as np

Z_95 = 1.959964


def wilson_interval(hits: Any, total: Any) -> np.ndarray:
    """The share, and the low and high ends of its 95% interval (Wilson 1927); NaN of nothing."""
    total = np.where(np.asarray(total) > 0, total, np.nan)
    share, pull = hits / total, Z_95**2 / total
    half = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = ((share + pull / 2 + side * half) / (1 + pull) for side in (-1, 1))
    return np.array([share, np.clip(low, 0, share), np.clip(high, share, 1)])


def f1_interval(both: np.ndarray, either: np.ndarray) -> np.ndarray:
    """F1 is 2J / (1 + J) of the plain share J = both / either, so J's interval carries over."""
    overlap = wilson_interval(both, either)
    return 2 * overlap / (1 + overlap)
