"""Stratified splits that keep each group of copies on one side."""

import numpy as np

MIN_HELD_OUT = 30
_MAX_HELD_OUT = 10_000


def stratified_folds(
    strata: np.ndarray, groups: np.ndarray, fraction: float, rng: np.random.Generator
) -> np.ndarray:
    """Each document's fold, from 0: every fold has `fraction` of each stratum's groups. A group
    that would fill half a fold on its own gets -1, and so is never held out."""
    _, first, group, sizes = np.unique(
        groups, return_index=True, return_inverse=True, return_counts=True
    )
    order = rng.permutation(np.flatnonzero(sizes <= max(fraction * len(groups) / 2, 1)))
    order = order[np.argsort(strata[first[order]], kind="stable")]
    folds = np.full(len(first), -1)
    folds[order] = (np.arange(len(order)) + 0.5) % (1 / fraction)
    return folds[group]


def hold_out(
    strata: np.ndarray, groups: np.ndarray, fraction: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Documents to train on, which have every stratum, and documents to hold out: none at all if
    they would be too few to learn anything from."""
    held = stratified_folds(strata, groups, limit_fraction(fraction, len(strata)), rng) == 0
    held = spare_lone_strata(held, strata, groups)
    held &= len(np.unique(groups[held])) >= MIN_HELD_OUT
    return np.flatnonzero(~held), np.flatnonzero(held)


def spare_lone_strata(held: np.ndarray, strata: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The mask `held`, less the groups without which a stratum would have nothing to train on."""
    return held & ~np.isin(groups, groups[~np.isin(strata, strata[~held])])


def limit_fraction(fraction: float, n_documents: int) -> float:
    return min(fraction, _MAX_HELD_OUT / n_documents)


def one_of_each(groups: np.ndarray, documents: np.ndarray) -> np.ndarray:
    """The positions in `documents` of each group's first."""
    return np.sort(np.unique(groups[documents], return_index=True)[1])
