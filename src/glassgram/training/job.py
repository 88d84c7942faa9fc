"""The inputs of one fit."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from glassgram.data.examples import Examples, as_weights
from glassgram.data.labels import read_labels, read_soft_labels
from glassgram.data.splitting import stratified_split
from glassgram.data.texts import Texts
from glassgram.errors import GlassgramError
from glassgram.model.tasks import Task, make_task
from glassgram.training.settings import Settings


@dataclass(frozen=True, eq=False)
class Job:
    """The data of a fit, its split, and its random numbers."""

    texts: Texts
    task: Task
    examples: Examples
    training: np.ndarray
    held_out: np.ndarray
    settings: Settings
    rng: np.random.Generator

    @classmethod
    def of(cls, texts: Texts, labels: Any, sample_weight: Any, settings: Settings) -> "Job":
        task, examples = read_examples(labels, len(texts), sample_weight, settings.class_weight)
        if not examples.weights.all():  # A document of weight 0 must not reach even the vocabulary.
            used = np.flatnonzero(examples.weights)
            texts, examples = texts.take(used), examples.take(used)
        rng = np.random.default_rng(settings.seed)
        split = stratified_split(task.strata(examples.labels), settings.validation_fraction, rng)
        return cls(texts, task, examples, *split, settings, rng)


def read_examples(
    labels: Any, n_documents: int, sample_weight: Any = None, class_weight: Any = None
) -> tuple[Task, Examples]:
    """Check a fit's labels and weights, and find the task that the labels imply."""
    if given := read_soft_labels(labels, n_documents):
        task = make_task(given[0])
        soft = task.soft_examples(given[1])
        codes, probabilities = soft.labels, soft.probabilities
    else:
        (classes, codes), probabilities = read_labels(labels, n_documents), None
        task = make_task(classes, np.full(len(classes), 0.5) if codes.ndim == 2 else None)
    examples = task.weigh(codes, class_weight, as_weights(sample_weight, n_documents))
    if len(np.unique(codes[examples.weights > 0])) < 2:
        cause = "weights leave" if len(np.unique(codes)) > 1 else "labels have"
        raise GlassgramError(f"The {cause} fewer than two classes. Give two a weight above 0.")
    return task, replace(examples, probabilities=probabilities)
