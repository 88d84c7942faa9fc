"""Merging a network's regions into a few (Zhao et al. 2021, section 2.3)."""

import numpy as np
from threadpoolctl import threadpool_limits

from glassgram.data.examples import Examples
from glassgram.data.texts import Texts
from glassgram.errors import GlassgramError, check_count
from glassgram.model.heads import Layer, NetworkHead
from glassgram.model.merged import MAX_CLUSTERS, Head, MergedHead, Router
from glassgram.model.model import Model
from glassgram.model.tasks.base import Task
from glassgram.regions.clustering import RegionTree
from glassgram.regions.logistic import Whitening, fit_logistic, least_squares
from glassgram.regions.unwrapping import compare_heads
from glassgram.text.copies import copy_groups
from glassgram.training.distillation import calibrate_student, soften_labels, split_for_student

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
    rows = np.sort(rng.permutation(len(texts))[:_FIT_DOCUMENTS])
    soft = soften_labels(model.task, examples.take(rows), network.scores(activations[rows]))
    head: Head = network
    if network.hidden:
        groups = copy_groups(texts, threads)[rows]
        head = merge_head(model.task, network, activations[rows], soft, groups, n_regions, rng)
    change = compare_heads(model, head, activations, examples.labels)
    return model.with_head(head).with_training_texts(texts, threads).with_metadata(merged=change)


def merge_head(
    task: Task,
    network: NetworkHead,
    activations: np.ndarray,
    examples: Examples,
    groups: np.ndarray,
    n_regions: int | None,
    rng: np.random.Generator,
) -> Head:
    """Clusters are found, counted and calibrated with some rows held out, then fitted on all."""
    training, held_out = split_for_student(task, examples, groups, rng)
    with threadpool_limits(1, "blas"):  # The result's last bits vary with the thread count.
        tree = RegionTree(network, activations[training], rng)
        refit = _Refit(task, network, activations[training], examples.take(training))
        validation = activations[held_out], examples.take(held_out)
        if n_regions is None:
            router, head = _fewest_clusters(tree, refit, *validation)
        else:
            router = tree.router(n_regions)
            head = refit.head(router)
        scale, shift = calibrate_student(task, head.scores(validation[0]), validation[1])
        return _Refit(task, network, activations, examples).head(router).rescale(scale, shift)


class _Refit:
    """A logistic model for each cluster, shrunk towards the one for all documents."""

    def __init__(
        self, task: Task, network: NetworkHead, activations: np.ndarray, examples: Examples
    ) -> None:
        self.task, self.activations, self.examples = task, activations, examples
        self.whitening = Whitening.of(activations)
        self.inputs = self.whitening.inputs(activations)
        prior = least_squares(self.inputs, network.scores(activations))
        self.overall = fit_logistic(task, self.inputs, examples, prior)

    def head(self, router: Router) -> Head:
        if len(router.centres) == 1:
            return NetworkHead((Layer(*self.whitening.on_activations(self.overall)),))
        clusters = router.route(self.activations)
        members = [np.flatnonzero(clusters == cluster) for cluster in range(len(router.centres))]
        fits = [
            fit_logistic(self.task, self.inputs[m], self.examples.take(m), self.overall)
            for m in members
        ]
        return MergedHead(router, *self.whitening.on_activations(np.array(fits)))


def _fewest_clusters(
    tree: RegionTree, refit: _Refit, activations: np.ndarray, held_out: Examples
) -> tuple[Router, Head]:
    """The fewest clusters whose expected accuracy on held-out rows is within noise of the best."""
    targets = refit.task.targets(held_out)

    def expected_accuracy(head: Head) -> np.ndarray:
        return refit.task.expected_accuracy(head.scores(activations), targets)

    ideal = expected_accuracy(tree.network)
    tried: list[tuple[Router, Head, np.ndarray]] = []
    for n_clusters in _CANDIDATES:
        router = tree.router(n_clusters)
        if tried and len(router.centres) == len(tried[-1][0].centres):
            break
        head = refit.head(router)
        tried.append((router, head, expected_accuracy(head)))
        if _within_noise(tried[-1][2], ideal):  # More clusters could only come nearer the network.
            break
    best = max((accuracy for *_, accuracy in tried), key=np.sum)
    return next((router, head) for router, head, accuracy in tried if _within_noise(accuracy, best))


def _within_noise(accuracy: np.ndarray, best: np.ndarray) -> bool:
    gaps = best - accuracy
    return bool(gaps.mean() <= max(gaps.std() / np.sqrt(len(gaps)), _NEGLIGIBLE))
