"""Keeping only the filters that matter, for the same task or for another."""

from dataclasses import replace

import numpy as np

from glassgram.diagnostics.filters import filter_importance
from glassgram.errors import check_count
from glassgram.model.model import Model
from glassgram.training.fit import Job, finished
from glassgram.training.head_learner import random_head
from glassgram.training.refit import refit_head


def select_filters(model: Model, k: int, job: Job) -> Model:
    """The `k` filters of highest mean |w·θ|, under a new head trained on the job's labels."""
    n_filters, task = model.bank.layout.n_filters, job.examples.task
    check_count("The number of filters to keep", k, most=n_filters)
    activations = model.activations(job.texts, job.settings.threads)[job.training]
    examples = job.examples.take(job.training)
    if task.classes.tolist() != model.task.classes.tolist():
        # The model's own head says nothing of what another task needs.
        probe = random_head([n_filters, task.n_outputs], job.rng)
        model = replace(model, task=task, head=refit_head(probe, activations, examples, job.rng))
    kept = np.sort(np.argsort(-filter_importance(model, activations), kind="stable")[:k])
    start = random_head([k, *job.settings.hidden, task.n_outputs], job.rng)
    head = refit_head(start, activations[:, kept], examples, job.rng)
    record = {key: value for key, value in model.record.items() if key not in ("merged", "l1_path")}
    selected = replace(
        model, bank=model.bank.subset(kept), record=record | {"filters": kept.tolist()}
    )
    return finished(selected, head, job)
