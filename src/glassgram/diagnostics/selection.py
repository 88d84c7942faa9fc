"""Keeping only the filters that matter, for the same task or for another."""

from dataclasses import replace

import numpy as np

from glassgram.errors import check_count
from glassgram.model.model import Model
from glassgram.runtime.matmul import dense
from glassgram.training.fit import Job, finished
from glassgram.training.head_learner import random_head
from glassgram.training.refit import refit_head

_SAMPLE = 10_000


def select_filters(model: Model, k: int, job: Job) -> Model:
    """The `k` filters that best predict the job's labels together, under a new head."""
    n_filters, n_outputs = model.bank.layout.n_filters, job.examples.task.n_outputs
    check_count("The number of filters to keep", k, most=n_filters)
    activations = model.activations(job.texts, job.settings.threads)[job.training]
    examples = job.examples.take(job.training)
    # The model's own head says nothing of what another task needs.
    probe = refit_head(random_head([n_filters, n_outputs], job.rng), activations, examples, job.rng)
    sample = activations[job.rng.permutation(len(activations))[:_SAMPLE]]
    kept = _most_informative(sample, probe.scores(sample), k)
    start = random_head([k, *job.settings.hidden, n_outputs], job.rng)
    head = refit_head(start, activations[:, kept], examples, job.rng)
    stale = ("merged", "flattened", "l1_path")
    record = {key: value for key, value in model.record.items() if key not in stale}
    record["filters"] = kept.tolist()
    return finished(replace(model, bank=model.bank.subset(kept), record=record), head, job)


def _most_informative(activations: np.ndarray, scores: np.ndarray, k: int) -> np.ndarray:
    """Forward selection: each pick explains the most of the scores' remaining variance.

    Ranking filters one by one, by mean |w·θ|, picks those that are always on and repeat each other,
    and does no better than chance.
    """
    n, columns = activations.shape[1], np.hstack([activations, scores]).T
    columns = columns - columns.mean(axis=1, keepdims=True)
    covariance, kept = dense(columns, columns), np.zeros(n, bool)
    floor = 1e-9 * covariance.diagonal().max() + 1e-30
    for _ in range(k):
        variance = np.maximum(covariance.diagonal()[:n], floor)
        j = np.where(kept, -1, (covariance[n:, :n] ** 2).sum(axis=0) / variance).argmax()
        covariance -= np.outer(covariance[j], covariance[j]) / variance[j]
        kept[j] = True
    return np.flatnonzero(kept)
