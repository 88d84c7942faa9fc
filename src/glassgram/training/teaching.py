"""Learning from unlabelled text that a user's own model has scored."""

from dataclasses import replace
from typing import Any

import numpy as np

from glassgram.errors import GlassgramError
from glassgram.model.task import Task
from glassgram.text.texts import Texts, as_texts
from glassgram.training.examples import Examples
from glassgram.training.job import Job


def taught(job: Job, unlabelled: Any, teacher: Any) -> Job:
    """The job with the unlabelled texts added to its training rows. None of them is held out."""
    if unlabelled is None or not hasattr(teacher, "predict_proba"):
        raise GlassgramError(
            "unlabelled= and teacher= go together: texts, and a fitted model with predict_proba."
        )
    texts, own = as_texts(unlabelled, "unlabelled"), job.examples
    if not len(texts):
        return job
    added = Examples.soft(own.task, _probabilities(teacher, texts, own.task))
    examples = Examples(
        own.task,
        np.concatenate([own.labels, added.labels]),
        np.concatenate([own.weights, added.weights]),
        np.concatenate([own.targets(), added.targets()]),
    )
    training = np.concatenate([job.training, len(own) + np.arange(len(texts))])
    both = Texts.of(text for part in (job.texts, texts) for text in part)
    return replace(job, texts=both, examples=examples, training=training)


def _probabilities(teacher: Any, texts: Texts, task: Task) -> np.ndarray:
    """documents × classes. A teacher without `classes_` must give them in sorted order."""
    given = np.asarray(teacher.predict_proba(list(texts)), float)
    shape = len(texts), len(task.classes)
    if given.shape != shape or not ((given >= 0) & (given <= 1)).all():
        raise GlassgramError(
            f"The teacher must give {shape[0]:,} × {shape[1]} probabilities, one for each text and "
            f"class, but gave an array of shape {given.shape} or values outside 0 to 1."
        )
    if not task.multilabel and not np.allclose(given.sum(axis=1), 1, atol=0.01):
        raise GlassgramError("The teacher's probabilities must add up to 1 for each text.")
    names = np.asarray(getattr(teacher, "classes_", task.classes)).tolist()
    if task.multilabel and names == list(range(shape[1])):  # It learned from an indicator matrix.
        return given
    return given[:, np.argsort(task.codes(names, shape[1], "the teacher's classes_"))]
