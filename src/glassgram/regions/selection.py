"""Forward selection of filters, for the same task or for another."""

from dataclasses import replace

import numpy as np

from glassgram.data.splitting import MIN_HELD_OUT
from glassgram.errors import check_count
from glassgram.model.heads import NetworkHead
from glassgram.model.metadata import Policy
from glassgram.model.model import Model
from glassgram.runtime.matmul import dense
from glassgram.training.balancing import Balance, balance_classes
from glassgram.training.calibration import HeldOut
from glassgram.training.distillation import soften_labels
from glassgram.training.fit import build_model
from glassgram.training.head_learner import random_head, refit_head
from glassgram.training.job import Job
from glassgram.training.recipe import HEAD_RECIPE

_SAMPLE = 10_000


def select_filters(model: Model, k: int, job: Job) -> Model:
    """The `k` filters that best predict the job's labels together, under a new head and with no
    counting term."""
    n_filters, n_outputs = model.bank.layout.n_filters, job.task.n_outputs
    check_count("The number of filters to keep", k, most=n_filters)
    network = model.without_counts()
    task, threads, training = job.task, job.settings.threads, job.training(job.held_out)
    activations = network.activations(job.texts.take(training), threads)
    balance = balance_classes(task, job.examples.take(training), HEAD_RECIPE)
    examples = task.boost(job.examples.take(training), balance.factors)

    def fit_head(inputs: np.ndarray, hidden: tuple[int, ...]) -> NetworkHead:
        start = random_head([inputs.shape[1], *hidden, n_outputs], job.rng)
        return refit_head(task, start.rescale(1, balance.prior), inputs, examples, job.rng)

    probe = fit_head(
        activations, ()
    )  # The model's own head says nothing of what another task needs.
    sample = activations[job.rng.permutation(len(activations))[:_SAMPLE]]
    kept = _most_informative(sample, probe.scores(sample), k)
    head = fit_head(activations[:, kept], job.settings.hidden)
    selected = replace(network, bank=model.bank.subset(kept), head=head).with_metadata(
        merged=None, flattened=None, l1_path=[], filters=kept.tolist()
    )
    if not job.task.matches(model.task):
        selected = selected.with_metadata(policy=Policy())
    return _calibrate(model, selected, job, balance)


def _calibrate(original: Model, selected: Model, job: Job, balance: Balance) -> Model:
    """Rows that trained the filters would make the new head over-confident, and its figures too
    good. If too few others are held out, it follows the original's probabilities and has none."""
    rows, threads = job.held_out, job.settings.threads
    texts = job.texts.take(rows)
    held_out = HeldOut.of(
        job.examples.take(rows), selected.scores(texts, threads), balance.correction
    )
    seen = original.trained_on(texts, threads)
    if seen is not None and (not seen.any() or np.sum(~seen) >= MIN_HELD_OUT):
        return build_model(selected, job, balance, held_out.take(np.flatnonzero(~seen)))
    same_task = job.task.matches(original.task)
    if same_task and len(rows):
        soft = soften_labels(job.task, held_out.examples, original.scores(texts, threads))
        held_out = held_out._replace(examples=soft)
    model = build_model(selected, job, balance, held_out).with_metadata(held_out=None)
    return replace(model, task=original.task) if same_task else model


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
