"""What an evaluation must set aside: the model's training rows, and labels that it lacks."""

import warnings
from contextlib import suppress
from numbers import Real
from typing import Any

import numpy as np

from glassgram.data.splitting import MIN_HELD_OUT
from glassgram.data.texts import Texts, as_column, as_list, is_missing
from glassgram.errors import GlassgramError, TrainingRowsWarning
from glassgram.model.model import Model
from glassgram.model.tasks.base import Task


def unseen_rows(texts: Texts, threads: int, *models: Model) -> np.ndarray:
    """The positions of the documents that none of the models was trained on. It warns of the
    others, and refuses if those are most of the rows and leave too few."""
    flags = [model.trained_on(texts, threads) for model in models]
    if any(seen is None for seen in flags):
        _warn(
            "This model was imported or saved by glassgram 0.1.0, so it cannot recognise its "
            "training rows. The figures hold only if none of those is here."
        )
    known = [seen for seen in flags if seen is not None]
    rows = np.flatnonzero(~np.any([np.zeros(len(texts), bool), *known], axis=0))
    if left_out := len(texts) - len(rows):
        found = f"{left_out:,} of these {len(texts):,} rows"
        if len(rows) < min(MIN_HELD_OUT, left_out):
            raise GlassgramError(
                f"The model was trained on {found}, which would flatter it, and too few others "
                "remain. Give rows that it has not seen."
            )
        _warn(f"Left out {found}, because the model was trained on them.")
    return rows


def encode_known(
    task: Task, labels: Any, n_documents: int
) -> tuple[np.ndarray, dict[int, list[Any]]]:
    """`task.encode`, with a stand-in for each row that has a label which is not one of the classes;
    and those labels, by row."""
    with suppress(GlassgramError):
        return task.encode(labels, n_documents), {}
    if len(getattr(labels, "shape", ())) > 1 and labels.shape[1] > 1:
        return task.encode(labels, n_documents), {}
    rows, classes, strangers = list(as_list(as_column(labels, "labels"))), task.classes.tolist(), {}
    known = set(classes)
    for i, row in enumerate(rows):
        own = as_list(row) if task.multilabel and np.iterable(row) else [row]
        names = [
            n for n in own if isinstance(n, str | Real) and not is_missing(n) and n not in known
        ]
        if names and not (task.multilabel and isinstance(row, str | Real)):
            strangers[i], rows[i] = names, [] if task.multilabel else classes[0]
    return task.encode(rows, n_documents), strangers


def _warn(message: str) -> None:
    warnings.warn(message, TrainingRowsWarning, stacklevel=5)
