"""Knowledge distillation: soft targets from a teacher model, or from a head that is replaced."""

import os
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from glassgram.data.documents import as_documents
from glassgram.data.examples import Examples
from glassgram.data.splitting import hold_out
from glassgram.data.texts import Texts
from glassgram.errors import GlassgramError
from glassgram.model.tasks.base import Task
from glassgram.text.copies import copy_groups
from glassgram.text.hub import DEFAULT_VECTORS
from glassgram.text.sentence_encoder import load_sentence_encoder
from glassgram.training.calibration import HeldOut, fit_scaling
from glassgram.training.job import Job
from glassgram.training.teacher import EmbeddingTeacher, teacher_features

_HELD_OUT = 0.2
_LABEL_SHARE = 0.1
_CALIBRATION_LABEL_SHARE = 0.2


def add_pseudo_labels(job: Job, unlabelled: Any, teacher: Any) -> Job:
    """The job with the unlabelled texts added to its training rows. None of them is held out, and
    the built-in teacher learns afresh for each run, without that run's held-out rows."""
    if unlabelled is None:
        raise GlassgramError("A teacher needs texts to label. Give them as unlabelled=.")
    texts, own, task = (
        as_documents(unlabelled, job.texts.fields, "unlabelled"),
        job.examples,
        job.task,
    )
    texts = texts.take(i for i, text in enumerate(texts) if text.strip())
    if not len(texts):
        return job
    both, teacher = (
        Texts.concatenate([job.texts, texts]),
        DEFAULT_VECTORS if teacher is None else teacher,
    )

    def joined(probabilities: np.ndarray) -> Examples:
        added = task.soft_examples(probabilities)
        return Examples(
            np.concatenate([own.labels, added.labels]),
            np.concatenate([own.weights, added.weights]),
            np.concatenate([task.targets(own), task.targets(added)]),
        )

    larger = replace(job, texts=both, groups=copy_groups(both, job.settings.threads))
    if hasattr(teacher, "predict_proba"):
        return replace(larger, examples=joined(_teacher_probabilities(teacher, texts, task)))
    built = EmbeddingTeacher(task, own, teacher_features(both, _encoder(teacher), job.settings))

    def relabel(rows: np.ndarray) -> Examples:
        return joined(built.probabilities(rows[rows < len(own)]))

    return replace(larger, examples=relabel(job.training(job.held_out)), relabel=relabel)


def _encoder(teacher: Any) -> Any:
    if isinstance(teacher, str | os.PathLike):
        return load_sentence_encoder(teacher)
    if not hasattr(teacher, "encode"):
        raise GlassgramError(
            "teacher must be a sentence-transformers model, its name or its folder; or a fitted "
            "model with predict_proba."
        )
    return teacher


def _teacher_probabilities(teacher: Any, texts: Texts, task: Task) -> np.ndarray:
    """documents × classes. A teacher without `classes_` must give them in sorted order."""
    documents = list(map(texts.as_given, range(len(texts))))
    table = pd.DataFrame(documents) if texts.fields else documents
    given = np.asarray(teacher.predict_proba(table), float)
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


def soften_labels(task: Task, examples: Examples, scores: np.ndarray) -> Examples:
    """Targets for a student head: mostly the teacher's probabilities, and a little of the labels.

    On the rows that trained the filters θ is all but separable, so a head fitted to those labels
    alone is over-confident on new text. The teacher was calibrated on rows that it had not seen.
    Weights apply to the labels' share only: the scores already reflect those of training.
    """
    if not len(examples):
        raise GlassgramError("There are no texts. Give labelled texts, such as the training set.")
    weights = 1 - _LABEL_SHARE + _LABEL_SHARE * examples.weights
    share = (_LABEL_SHARE * examples.weights / weights)[:, None]
    targets = (1 - share) * task.activate(scores) + share * task.targets(examples)
    return Examples(examples.labels, weights, targets)


def split_for_student(
    task: Task, examples: Examples, groups: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Rows to fit on and rows to validate on. With too few to hold any out, all serve as both."""
    training, held_out = hold_out(task.strata(examples.labels), groups, _HELD_OUT, rng)
    return training, held_out if len(held_out) else training


def calibrate_student(
    task: Task, scores: np.ndarray, held_out: Examples
) -> tuple[float, np.ndarray]:
    """A scale and shifts. Labels count for more than in the fit: these few numbers cannot overfit
    them, and a student on its own comes out less sure than it should be."""
    soft = task.targets(held_out)
    targets = soft + _CALIBRATION_LABEL_SHARE * (task.hard_targets(held_out.labels) - soft)
    found = fit_scaling(task, HeldOut.of(replace(held_out, probabilities=targets), scores, 0.0))
    return found.scale, np.asarray(found.shift)
