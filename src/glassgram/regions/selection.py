"""Forward selection of filters, for the same task or for another."""

from dataclasses import replace

import numpy as np

from glassgram.errors import check_count
from glassgram.model.model import Model
from glassgram.runtime.matmul import dense
from glassgram.training.distillation import soften_labels
from glassgram.training.fit import build_model, calibrate
from glassgram.training.head_learner import random_head, refit_head
from glassgram.training.job import Job

_SAMPLE = 10_000


def select_filters(model: Model, k: int, job: Job) -> Model:
    """The `k` filters that best predict the job's labels together, under a new head."""
    n_filters, n_outputs = model.bank.layout.n_filters, job.task.n_outputs
    check_count("The number of filters to keep", k, most=n_filters)
    activations = model.activations(job.texts, job.settings.threads)[job.training]
    examples = job.examples.take(job.training)
    # The model's own head says nothing of what another task needs.
    probe = refit_head(
        job.task, random_head([n_filters, n_outputs], job.rng), activations, examples, job.rng
    )
    sample = activations[job.rng.permutation(len(activations))[:_SAMPLE]]
    kept = _most_informative(sample, probe.scores(sample), k)
    start = random_head([k, *job.settings.hidden, n_outputs], job.rng)
    head = refit_head(job.task, start, activations[:, kept], examples, job.rng)
    selected = replace(model, bank=model.bank.subset(kept), head=head).with_metadata(
        merged=None, flattened=None, l1_path=[], filters=kept.tolist()
    )
    scores = _if_trained_on(model, job)
    if scores is None:
        return build_model(selected, job, calibrate(selected, job))
    soft = soften_labels(job.task, job.examples, scores)
    calibration = calibrate(selected, replace(job, examples=soft))
    return build_model(selected, job, calibration._replace(task=model.task, metrics=None))


def _if_trained_on(model: Model, job: Job) -> np.ndarray | None:
    """The model's scores, if it is right more often than it expects to be. The filters have then
    seen these rows, and calibrating on their labels would make the new head over-confident."""
    if not job.task.matches(model.task):
        return None
    scores = model.scores(job.texts, job.settings.threads)
    accuracy = model.task.accuracy(scores, job.examples.labels)
    return scores if accuracy > model.task.confidence(scores).mean() else None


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
