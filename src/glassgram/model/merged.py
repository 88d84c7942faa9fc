"""The merged head: a network routes each document to one of a few linear models."""

from dataclasses import dataclass, replace

import numpy as np

from glassgram.model.heads import Linear, LinearModels, NetworkHead
from glassgram.model.tasks.base import Task
from glassgram.runtime.matmul import combine, dense

MAX_CLUSTERS = 1_000


def pattern_keys(patterns: np.ndarray) -> np.ndarray:
    """One sortable value for each row of bytes."""
    return np.ascontiguousarray(patterns).view(f"S{patterns.shape[1]}")[:, 0]


def nearest(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The position of each point's nearest centre. Ties go to the first."""
    return np.argmin(np.sum(centres**2, axis=1) - 2 * dense(points, centres), axis=1)


@dataclass(frozen=True, eq=False)
class Router:
    """Which cluster a document belongs to."""

    network: NetworkHead
    patterns: np.ndarray  # regions × bytes, ascending: those seen when merging.
    clusters: np.ndarray  # Each of these regions' cluster.
    centres: np.ndarray  # clusters × filters: the mean θ.

    def route(self, activations: np.ndarray) -> np.ndarray:
        """Each document's cluster. An unseen pattern goes to the nearest centre."""
        known, keys = pattern_keys(self.patterns), pattern_keys(self.network.patterns(activations))
        places = np.minimum(np.searchsorted(known, keys), len(known) - 1)
        clusters, unseen = self.clusters[places], known[places] != keys
        clusters[unseen] = nearest(activations[unseen], self.centres)
        return clusters


@dataclass(frozen=True, eq=False)
class MergedHead:
    """One linear model a cluster. Unlike a network's, its scores can jump at a border."""

    router: Router
    weights: np.ndarray  # clusters × outputs × filters
    intercepts: np.ndarray  # clusters × outputs

    def scores(self, activations: np.ndarray) -> np.ndarray:
        """documents × outputs."""
        clusters = self.router.route(activations)
        scores = self.intercepts[clusters]
        for cluster in np.unique(clusters):
            members = clusters == cluster
            scores[members] += dense(activations[members], self.weights[cluster])
        return scores

    def patterns(self, activations: np.ndarray) -> np.ndarray:
        """documents × bytes: the cluster's number, which is all that names a region here."""
        return self.router.route(activations).astype(">u2").view(np.uint8).reshape(-1, 2)

    def linear_models(self, patterns: np.ndarray) -> LinearModels:
        """The linear model of each of these patterns' regions."""
        clusters = np.ascontiguousarray(patterns).view(">u2")[:, 0]
        return LinearModels(self.weights[clusters], self.intercepts[clusters])

    def local(self, activations: np.ndarray, direction: np.ndarray) -> Linear:
        """The linear model of `scores · direction` in each document's cluster."""
        clusters = self.router.route(activations)
        local = Linear(np.empty(activations.shape), np.empty(len(activations)))
        for cluster in np.unique(clusters):
            members = clusters == cluster
            mix = direction[members]
            local.weights[members] = combine(mix, self.weights[cluster])
            local.intercepts[members] = dense(mix, self.intercepts[cluster, None])[:, 0]
        return local

    def rescale(self, scale: np.ndarray | float, shift: np.ndarray | float) -> "MergedHead":
        """The head whose scores are scale × these + shift."""
        weights = np.reshape(scale, (-1, 1)) * self.weights
        return replace(self, weights=weights, intercepts=scale * self.intercepts + shift)

    def centre(self, task: Task) -> "MergedHead":
        """The head whose logits, if they compete, add up to 0."""
        return MergedHead(
            self.router, task.centre(self.weights, 1), task.centre(self.intercepts, 1)
        )


Head = NetworkHead | MergedHead
