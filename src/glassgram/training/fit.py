"""One fit, from start to finish."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from glassgram.model.metadata import HeldOutMetrics
from glassgram.model.model import Model
from glassgram.model.tasks import Task
from glassgram.runtime.threads import ThreadPool
from glassgram.training.calibration import fit_calibration
from glassgram.training.job import Job
from glassgram.training.recipe import FEW_DOCUMENTS
from glassgram.training.trainer import Trainer


class Calibration(NamedTuple):
    """Fitted on the held-out rows, for a model that has not seen them."""

    scale: float
    shift: np.ndarray | float
    task: Task  # With its thresholds, if it is multi-label.
    metrics: HeldOutMetrics | None = None


def fit(job: Job) -> Model:
    """Train, calibrate on the held-out rows, then learn from those too."""
    with ThreadPool(job.settings.threads) as threads:
        trainer = Trainer(job, threads)
        calibration = calibrate(trainer.train().model(), job)
        if len(job.held_out) and len(job.texts) < FEW_DOCUMENTS:  # Each row counts: start again.
            rng = np.random.default_rng(job.settings.seed)
            trainer = Trainer(replace(job, training=np.arange(len(job.texts)), rng=rng), threads)
            trainer.train()
        elif len(job.held_out):
            trainer.train_on_held_out()
    return build_model(trainer.model(), job, calibration)


def train(job: Job) -> Model:
    """A model that is not calibrated and has not seen the held-out rows."""
    with ThreadPool(job.settings.threads) as threads:
        return Trainer(job, threads).train().model()


def calibrate(model: Model, job: Job) -> Calibration:
    task, held_out = job.task, job.examples.take(job.held_out)
    if not len(held_out):
        return Calibration(1.0, 0.0, task)
    scores = model.scores(job.texts.take(job.held_out), job.settings.threads)
    scale, shift = fit_calibration(task, scores, held_out)
    f1 = []
    if task.multilabel:
        scores = scale * scores + shift
        task = task.tune(scores, held_out)
        f1 = [task.f1(scores, held_out.labels, average) for average in ("micro", "macro")]
    metrics = HeldOutMetrics(len(held_out), task.accuracy(scores, held_out.labels), *f1)
    return Calibration(scale, shift, task, metrics)


def build_model(model: Model, job: Job, calibration: Calibration) -> Model:
    """Fold the calibration into the head, and add the training documents' mean activations."""
    head = model.head.rescale(calibration.scale, calibration.shift)
    model = replace(model, task=calibration.task).with_head(head)
    return model.with_background(job.texts, job.settings.threads).with_metadata(
        held_out=calibration.metrics
    )
