"""Agglomerative clustering of the regions' linear models, along a nearest-neighbour graph."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import euclidean_distances

from glassgram.model.heads import NetworkHead
from glassgram.model.merged import Router, nearest, pattern_keys
from glassgram.regions.unwrapping import unique_patterns

SMALL_CLUSTER = 30
_TREE_REGIONS = 2_000
_SKETCH = 256
_BLOCK_VALUES = 2**22


class RegionTree:
    """The order in which regions join: average linkage on (w, b), along links between neighbours.

    The tree holds the 2,000 largest regions, which bounds its time and memory. Any other follows
    the one with the nearest centre.
    """

    def __init__(
        self, network: NetworkHead, activations: np.ndarray, rng: np.random.Generator
    ) -> None:
        self.network = network
        self.patterns, self.counts, assignment = unique_patterns(network.patterns(activations))
        self.centres = _means(activations, np.ones(len(activations)), assignment)
        n = min(len(self.counts), _TREE_REGIONS)
        step = _BLOCK_VALUES // n
        followers = [
            nearest(self.centres[start : start + step], self.centres[:n])
            for start in range(n, len(self.counts), step)
        ]
        self.leaves = np.concatenate([np.arange(n), *followers])
        self.joins = np.empty((0, 2), int)
        if n > 1:
            tree = AgglomerativeClustering(
                1, linkage="average", connectivity=_links(self.centres[:n]), compute_full_tree=True
            )
            self.joins = tree.fit(_coefficients(network, self.patterns[:n], rng)).children_

    def router(self, n_clusters: int) -> Router:
        """At most `n_clusters`, largest first. One of 30 documents or fewer joins the large one
        with the nearest centre.

        Only large clusters count towards `n_clusters`: the last regions to join are mostly stray
        documents, so a plain cut would leave one cluster and a few strays.
        """
        clusters = self._cut(n_clusters)
        large = np.flatnonzero(np.bincount(clusters, self.counts) > SMALL_CLUSTER)
        if len(large):
            centres = _means(self.centres, self.counts, clusters)
            homes = nearest(centres, centres[large])
            homes[large] = np.arange(len(large))
            clusters = homes[clusters]
        ranks = np.argsort(np.argsort(-np.bincount(clusters, self.counts), kind="stable"))
        clusters, order = ranks[clusters].astype(np.int64), np.argsort(pattern_keys(self.patterns))
        centres = _means(self.centres, self.counts, clusters)
        return Router(self.network, self.patterns[order], clusters[order], centres)

    def _cut(self, n_clusters: int) -> np.ndarray:
        """Each region's cluster after the last join that leaves enough large ones."""
        sizes = np.bincount(self.leaves, self.counts).tolist()
        n, large = len(sizes), [sum(size > SMALL_CLUSTER for size in sizes)]
        for a, b in self.joins:
            sizes.append(sizes[a] + sizes[b])
            lost = (sizes[a] > SMALL_CLUSTER) + (sizes[b] > SMALL_CLUSTER)
            large.append(large[-1] - lost + (sizes[-1] > SMALL_CLUSTER))
        n_joins = np.flatnonzero(np.array(large) >= min(n_clusters, max(large)))[-1]
        roots = np.arange(n + n_joins)
        for join in reversed(range(n_joins)):
            roots[self.joins[join]] = roots[n + join]
        return np.unique(roots[self.leaves], return_inverse=True)[1]


def _means(points: np.ndarray, weights: np.ndarray, groups: np.ndarray) -> np.ndarray:
    shares = weights / np.bincount(groups, weights)[groups]
    return np.asarray(sparse.csr_array((shares, (groups, np.arange(len(groups))))) @ points)


def _links(centres: np.ndarray) -> sparse.csr_matrix:
    """Each region linked to its T nearest. T starts at 1% and doubles until all are connected."""
    n, distances = len(centres), euclidean_distances(centres)
    np.fill_diagonal(distances, np.inf)
    ranked, count = np.argsort(distances, axis=1, kind="stable"), max(1, n // 100)
    while True:
        ends = (np.repeat(np.arange(n), count), ranked[:, :count].ravel())
        links = sparse.csr_matrix((np.ones(n * count), ends), shape=(n, n))
        if connected_components(links, directed=False)[0] == 1:
            return links
        count = min(2 * count, n - 1)


def _coefficients(
    network: NetworkHead, patterns: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Each region's (w, b) as one row. Longer rows than 256 are folded to that length with random
    signs, which keeps their distances to within a few percent."""
    size = network.n_outputs * (network.layers[0].weights.shape[1] + 1)
    places = (np.arange(size), rng.permutation(size) % _SKETCH)
    fold = sparse.csr_array((rng.choice([-1.0, 1.0], size), places))
    rows, step = [], max(1, _BLOCK_VALUES // size)
    for start in range(0, len(patterns), step):
        weights, intercepts = network.linear_models(patterns[start : start + step])
        rows.append(np.dstack([weights, intercepts]).reshape(-1, size) @ fold)
    return np.concatenate(rows)
