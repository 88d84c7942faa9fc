"""Stratified hold-out splits."""

import numpy as np

MIN_HELD_OUT = 30
_MAX_HELD_OUT = 10_000


def stratified_split(
    strata: np.ndarray, fraction: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Documents to train on, and to hold out: the same share of each stratum, or none at all if
    that would be too few to learn anything from."""
    fraction = min(fraction, _MAX_HELD_OUT / len(strata))
    order = rng.permutation(len(strata))
    order = order[np.argsort(strata[order], kind="stable")]
    held = np.diff(np.floor(np.arange(len(strata) + 1) * fraction)) > 0
    held[np.unique(strata[order], return_index=True)[1]] = False  # One of each must train.
    held &= held.sum() >= MIN_HELD_OUT
    return np.sort(order[~held]), np.sort(order[held])
