"""Choosing texts to label: margin sampling, made varied by k-means (Zhdanov 2019)."""

import numpy as np
from sklearn.cluster import MiniBatchKMeans
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from glassgram.data.texts import Texts
from glassgram.model.model import ForwardPass, Model
from glassgram.text.copies import copy_groups

_CANDIDATES = 10  # For each text that is chosen.


def suggest(model: Model, texts: Texts, n: int, seed: int, threads: int) -> np.ndarray:
    """One text from each of `n` clusters of the least certain. None is empty or another's copy."""

    def measure(forward: ForwardPass) -> np.ndarray:
        filled = np.diff(forward.corpus.offsets) > 0
        return np.where(filled, 1 - model.task.margin(forward.scores()), -1)

    doubts = np.concatenate(model.map(texts, measure, threads))
    order = np.argsort(-doubts, kind="stable")[: np.count_nonzero(doubts >= 0)]
    if not len(order):
        return order
    firsts = np.unique(copy_groups(texts, threads)[order], return_index=True)[1]
    candidates = order[np.sort(firsts)][: _CANDIDATES * n]
    if len(candidates) <= n:
        return candidates
    activations = model.activations(texts.take(candidates), threads)
    points, weights = normalize(activations - activations.mean(axis=0)), doubts[candidates] + 1e-6
    with threadpool_limits(1):  # The result's last bits vary with the thread count.
        search = MiniBatchKMeans(n, n_init=1, random_state=seed % 2**32).fit(points, None, weights)
    distances = np.linalg.norm(points - search.cluster_centers_[search.labels_], axis=1)
    nearest = np.argsort(distances, kind="stable")
    central = np.zeros(len(points), bool)
    central[nearest[np.unique(search.labels_[nearest], return_index=True)[1]]] = True
    # If a cluster came out empty, the least certain of the rest stands in.
    return candidates[np.sort(np.argsort(~central, kind="stable")[:n])]
