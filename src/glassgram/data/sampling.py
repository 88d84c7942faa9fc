"""Random samples, bounded in both number and total size."""

import numpy as np

from glassgram.data.texts import Texts


def within_budget(order: np.ndarray, offsets: np.ndarray, budget: int) -> np.ndarray:
    """The leading documents of `order`, up to the one whose size reaches `budget`. Document i's
    size is offsets[i + 1] - offsets[i]."""
    return order[: np.searchsorted((offsets[order + 1] - offsets[order]).cumsum(), budget) + 1]


def sample_documents(
    texts: Texts, most: int, seed: int, among: np.ndarray | None = None
) -> np.ndarray:
    """Ascending positions of at most `most` documents, and about a kilobyte for each of those."""
    order = np.random.default_rng(seed).permutation(len(texts) if among is None else among)
    return np.sort(within_budget(order[:most], texts.offsets, 1_000 * most))
