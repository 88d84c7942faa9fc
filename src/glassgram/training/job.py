"""The inputs of one fit."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from glassgram.data.examples import Examples, as_weights
from glassgram.data.labels import read_labels, read_soft_labels
from glassgram.data.splitting import (
    limit_fraction,
    one_of_each,
    spare_lone_strata,
    stratified_folds,
)
from glassgram.data.texts import Texts
from glassgram.errors import GlassgramError
from glassgram.model.features.filters import Layout
from glassgram.model.tasks import make_task
from glassgram.model.tasks.base import Task
from glassgram.text.copies import copy_groups
from glassgram.training.recipe import MOST_FILTERS, filters_beside_counts
from glassgram.training.settings import Settings

_ENOUGH = 500  # Held-out documents, which measure accuracy to within about four points.
_FOLDS = 5
_LEAST_DOCUMENTS = 20
_MOST_COUNTED_OUTPUTS = 500  # With more, there is room for too few features.


@dataclass(frozen=True, eq=False)
class Job:
    """The data of a fit, its split, and its random numbers."""

    texts: Texts
    task: Task
    examples: Examples
    groups: np.ndarray  # From `copy_groups`.
    folds: list[np.ndarray]  # The documents that each run holds out.
    settings: Settings
    rng: np.random.Generator
    # All examples, with pseudo-labels from a teacher that has learned only from the given rows.
    relabel: Callable[[np.ndarray], Examples] | None = None

    @classmethod
    def of(cls, texts: Texts, labels: Any, sample_weight: Any, settings: Settings) -> "Job":
        task, examples = read_examples(labels, len(texts), sample_weight, settings.class_weight)
        if not examples.weights.all():  # A document of weight 0 must not reach even the vocabulary.
            used = np.flatnonzero(examples.weights)
            texts, examples = texts.take(used), examples.take(used)
        rng = np.random.default_rng(settings.seed)
        groups = copy_groups(texts, settings.threads)
        folds = _plan_folds(task.strata(examples.labels), groups, settings.validation_fraction, rng)
        return cls(texts, task, examples, groups, folds, settings, rng)

    @property
    def counts(self) -> bool:
        """Whether a counting term is fitted."""
        if self.settings.counts is None:
            return not self.settings.hidden and self.task.n_outputs <= _MOST_COUNTED_OUTPUTS
        return self.settings.counts

    @property
    def layout(self) -> Layout:
        usual = filters_beside_counts(self.task) if self.counts else MOST_FILTERS
        return Layout.even(self.settings.widths, self.settings.n_filters or usual)

    @property
    def held_out(self) -> np.ndarray:
        """For a fit that makes only one split, and never learns from it. Copies stand once."""
        held = np.isin(np.arange(len(self.texts)), self.folds[:1])
        rows = np.flatnonzero(
            spare_lone_strata(held, self.task.strata(self.examples.labels), self.groups)
        )
        return rows[one_of_each(self.groups, rows)]

    def training(self, held_out: np.ndarray) -> np.ndarray:
        """Every document but these and their copies."""
        return np.flatnonzero(~np.isin(self.groups, self.groups[held_out]))


def _plan_folds(
    strata: np.ndarray, groups: np.ndarray, fraction: float, rng: np.random.Generator
) -> list[np.ndarray]:
    """One hold-out set if that has enough different documents, or else several, up to five-fold
    cross-validation."""
    distinct = len(np.unique(groups))
    if not fraction or distinct < _LEAST_DOCUMENTS:
        return []
    fraction = max(limit_fraction(fraction, len(groups)), min(_ENOUGH / distinct, 1 / _FOLDS))
    count = min(max(round(_ENOUGH / (fraction * distinct)), 1), int(1 / fraction))
    folds = stratified_folds(strata, groups, fraction, rng)
    return [
        np.flatnonzero(folds == fold) for fold in range(count) if 0 < np.mean(folds == fold) < 1
    ]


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
