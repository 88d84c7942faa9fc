"""A model's policy: when a person reviews a prediction, and the reason codes."""

import functools
import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np

from glassgram.errors import GlassgramError
from glassgram.explain.code_book import CodeBook
from glassgram.model.metadata import Policy
from glassgram.model.model import Model


def with_policy(model: Model, review_below: Any = None, codes: Any = None) -> Model:
    """What is None stays as it is. So does the threshold of a class that a mapping leaves out."""
    if review_below is None and codes is None:
        return model
    below, entries = model.metadata.policy.review_below, model.metadata.policy.codes
    if isinstance(review_below, Mapping):
        below = _by_class(model, review_below)
    elif review_below is not None:
        below = _threshold(review_below)
    if codes is not None:
        entries = [] if isinstance(codes, Mapping) and not codes else CodeBook.of(codes).entries
    return model.with_metadata(policy=Policy(below, entries))


def code_book(model: Model) -> CodeBook | None:
    entries = model.metadata.policy.codes
    return _compiled(tuple(entries)) if entries else None


def is_unsure(model: Model, scores: np.ndarray) -> np.ndarray:
    """Whether each prediction is below its threshold. One of 1 passes nothing."""
    below: Any = model.metadata.policy.review_below
    if not np.any(below):
        return np.zeros(len(scores), bool)
    below = np.take(below, model.task.top(scores)) if isinstance(below, list) else below
    return np.asarray((model.task.confidence(scores) < below) | (below >= 1))


@functools.lru_cache(4)
def _compiled(entries: tuple[tuple[str, str], ...]) -> CodeBook:
    return CodeBook.from_pairs(list(entries))


def _by_class(model: Model, given: Mapping[Any, Any]) -> list[float]:
    if model.task.multilabel:
        raise GlassgramError("With several labels a document, give one review threshold for all.")
    below = np.full(len(model.task.classes), model.metadata.policy.review_below)
    for label, value in given.items():
        below[model.task.codes(label, 1, "A threshold's class")] = _threshold(value)
    return list(below.tolist())


def _threshold(value: Any) -> float:
    if not isinstance(value, numbers.Real) or not 0 <= float(value) <= 1:
        raise GlassgramError(f"The threshold for review must be from 0 to 1, not {value!r}.")
    return float(value)
