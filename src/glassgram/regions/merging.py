"""Merging a network's regions into a few (Zhao et al. 2021, section 2.3)."""

from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from glassgram.errors import GlassgramError, check_count
from glassgram.model.heads import Layer, NetworkHead
from glassgram.model.merged import MAX_CLUSTERS, Head, MergedHead, Router
from glassgram.model.model import Model
from glassgram.regions.clustering import RegionTree
from glassgram.regions.imitation import (
    calibrated_by,
    comparison,
    softened,
    split,
    with_head,
)
from glassgram.regions.logistic import Whitening, least_squares, logistic
from glassgram.regions.unwrapping import distinct
from glassgram.text.texts import Texts
from glassgram.training.examples import Examples

_CANDIDATES = (*range(1, 11), 15, 20)
_NEGLIGIBLE = 0.001
_FIT_DOCUMENTS = 50_000


def merge(
    model: Model, texts: Texts, examples: Examples, n_regions: int | None, seed: int, threads: int
) -> Model:
    """A model with at most `n_regions` regions; if None, the fewest that do as well as any number.

    `record["merged"]` compares it with the network on these documents, which flatters both if they
    were trained on. Past 50,000 documents a sample of that size is fitted.
    """
    network = model.head
    if isinstance(network, MergedHead):
        raise GlassgramError("This model is already merged. Merge the network that it came from.")
    if n_regions is not None:
        n_regions = check_count("n_regions", n_regions, most=MAX_CLUSTERS)
    activations, rng = model.activations(texts, threads), np.random.default_rng(seed)
    before, patterns = network.scores_and_patterns(activations)
    rows = np.sort(rng.permutation(len(texts))[:_FIT_DOCUMENTS])
    soft = softened(examples.take(rows), before[rows])
    head: Head = network
    if len(network.layers) > 1:
        head = merged_head(network, activations[rows], soft, n_regions, rng)
    summary = {
        "regions_before": len(distinct(patterns)[0]),
        "regions": len(head.weights) if isinstance(head, MergedHead) else 1,
    }
    figures = comparison(examples, before, head.scores(activations))
    return with_head(model, head, merged=summary | figures)


def merged_head(
    network: NetworkHead,
    activations: np.ndarray,
    examples: Examples,
    n_regions: int | None,
    rng: np.random.Generator,
) -> Head:
    """Clusters are found, counted and calibrated with some rows held out, then fitted on all."""
    training, held_out = split(examples, rng)
    with threadpool_limits(1, "blas"):  # The result's last bits vary with the thread count.
        tree = RegionTree(network, activations[training], rng)
        refit = _Refit.of(network, activations[training], examples.take(training))
        judged = activations[held_out], examples.take(held_out)
        if n_regions is None:
            router, head = _fewest(tree, refit, *judged)
        else:
            router = tree.router(n_regions)
            head = refit.head(router)
        scale, shift = calibrated_by(head.scores(judged[0]), judged[1])
        return _Refit.of(network, activations, examples).head(router).rescaled(scale, shift)


@dataclass(frozen=True, eq=False)
class _Refit:
    """A logistic model for each cluster, shrunk towards the one for all documents."""

    activations: np.ndarray
    examples: Examples
    whitening: Whitening
    inputs: np.ndarray
    overall: np.ndarray

    @classmethod
    def of(cls, network: NetworkHead, activations: np.ndarray, examples: Examples) -> "_Refit":
        whitening = Whitening.of(activations)
        inputs = whitening.inputs(activations)
        overall = logistic(inputs, examples, least_squares(inputs, network.scores(activations)))
        return cls(activations, examples, whitening, inputs, overall)

    def head(self, router: Router) -> Head:
        if len(router.centres) == 1:
            return NetworkHead((Layer(*self.whitening.on_activations(self.overall)),))
        clusters = router.route(self.activations)
        members = [np.flatnonzero(clusters == cluster) for cluster in range(len(router.centres))]
        fits = [logistic(self.inputs[m], self.examples.take(m), self.overall) for m in members]
        return MergedHead(router, *self.whitening.on_activations(np.array(fits)))


def _fewest(
    tree: RegionTree, refit: _Refit, activations: np.ndarray, held_out: Examples
) -> tuple[Router, Head]:
    """The fewest clusters whose expected accuracy on held-out rows is within noise of the best."""
    ideal = _credit(tree.network, activations, held_out)
    tried: list[tuple[Router, Head, np.ndarray]] = []
    for n_clusters in _CANDIDATES:
        router = tree.router(n_clusters)
        if tried and len(router.centres) == len(tried[-1][0].centres):
            break
        head = refit.head(router)
        tried.append((router, head, _credit(head, activations, held_out)))
        if _within_noise(tried[-1][2], ideal):  # More clusters could only come nearer the network.
            break
    best = max((credit for *_, credit in tried), key=np.sum)
    return next((router, head) for router, head, credit in tried if _within_noise(credit, best))


def _credit(head: Head, activations: np.ndarray, examples: Examples) -> np.ndarray:
    """Each document's chance, by its targets, that the head's decision is right."""
    top = examples.task.decide(head.scores(activations))
    decided, targets = Examples(examples.task, top, examples.weights).targets(), examples.targets()
    if examples.task.exclusive:
        return np.sum(decided * targets, axis=1)
    return np.mean(1 - np.abs(decided - targets), axis=1)


def _within_noise(credit: np.ndarray, best: np.ndarray) -> bool:
    gaps = best - credit
    return bool(gaps.mean() <= max(gaps.std() / np.sqrt(len(gaps)), _NEGLIGIBLE))
