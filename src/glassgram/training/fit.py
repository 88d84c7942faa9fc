"""One fit, from start to finish."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from glassgram.model.heads import NetworkHead
from glassgram.model.model import Model
from glassgram.model.task import Task
from glassgram.runtime.threads import Team
from glassgram.training.calibration import calibration
from glassgram.training.job import Job
from glassgram.training.recipe import FEW_DOCUMENTS, RECIPE, Recipe
from glassgram.training.thresholds import best_thresholds
from glassgram.training.trainer import Trainer


class Verdict(NamedTuple):
    """What the held-out rows say of a head that has not seen them."""

    scale: float
    shift: np.ndarray | float
    task: Task  # With its thresholds, if it is multi-label.
    record: dict[str, Any]


def fit(job: Job, recipe: Recipe = RECIPE) -> Model:
    """Train, calibrate on the held-out rows, then learn from those too."""
    with Team(job.settings.threads) as team:
        trainer = Trainer(job, recipe, team)
        trainer.train()
        verdict = judged(*trainer.model(), job)
        if len(job.held_out) and len(job.texts) < FEW_DOCUMENTS:  # Each row counts: start again.
            rng = np.random.default_rng(job.settings.seed)
            everything = replace(job, training=np.arange(len(job.texts)), rng=rng)
            trainer = Trainer(everything, recipe, team)
            trainer.train()
        elif len(job.held_out):
            trainer.take_in_held_out()
    return finished(*trainer.model(), job, verdict)


def trained(job: Job) -> tuple[Model, NetworkHead]:
    """A model that is not calibrated and has not seen the held-out rows, and its head."""
    with Team(job.settings.threads) as team:
        trainer = Trainer(job, RECIPE, team)
        trainer.train()
    return trainer.model()


def judged(model: Model, head: NetworkHead, job: Job) -> Verdict:
    """For `model`'s filters under `head`."""
    task, held_out = job.examples.task, job.examples.take(job.held_out)
    if not len(held_out):
        return Verdict(1.0, 0.0, task, {})
    scores = head.scores(model.activations(job.texts.take(job.held_out), job.settings.threads))
    scale, shift = calibration(scores, held_out)
    figures = {"documents": len(held_out), "accuracy": held_out.accuracy(scores)}
    if task.multilabel:
        scores = scale * scores + shift
        chosen = best_thresholds(task.probabilities(scores), held_out.labels, held_out.weights)
        task = replace(task, thresholds=chosen)
        figures |= replace(held_out, task=task).figures(scores)
    return Verdict(scale, shift, task, {"held_out": figures})


def finished(model: Model, head: NetworkHead, job: Job, verdict: Verdict) -> Model:
    """`model`'s filters under `head`, calibrated. Logits are centred, so that a class's score means
    its lead over the average class."""
    head, threads = head.rescaled(verdict.scale, verdict.shift), job.settings.threads
    sums = model.read(job.texts, lambda read: read.activations.sum(axis=0, dtype=float), threads)
    record = {key: value for key, value in model.record.items() if key != "held_out"}
    return replace(
        model,
        head=head.centred() if verdict.task.exclusive else head,
        task=verdict.task,
        mean_activations=np.sum(sums, axis=0) / len(job.texts),
        record=record | verdict.record,
    )
