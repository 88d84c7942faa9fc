"""What a head's outputs mean: classes, probabilities and decisions."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from glassgram.errors import GlassgramError, listed
from glassgram.text.texts import as_column, as_list


def sigmoid(scores: np.ndarray) -> np.ndarray:
    small = np.exp(-np.abs(scores))
    return np.where(scores >= 0, 1, small) / (1 + small)


def softmax(scores: np.ndarray) -> np.ndarray:
    powers = np.exp(scores - scores.max(axis=1, keepdims=True))
    powers /= powers.sum(axis=1, keepdims=True)
    return powers


@dataclass(frozen=True, eq=False)
class Task:
    """Two classes have one output, the log-odds of the second. More have one logit each. A
    multi-label task has one log-odds a label, and the probability from which each is predicted."""

    classes: np.ndarray
    thresholds: np.ndarray | None = None

    @property
    def multilabel(self) -> bool:
        return self.thresholds is not None

    @property
    def binary(self) -> bool:
        return len(self.classes) == 2 and not self.multilabel

    @property
    def exclusive(self) -> bool:
        """Whether the outputs compete in a softmax, rather than each being a log-odds."""
        return not self.binary and not self.multilabel

    @property
    def n_outputs(self) -> int:
        return 1 if self.binary else len(self.classes)

    def class_scores(self, scores: np.ndarray) -> np.ndarray:
        """documents × classes, from documents × outputs."""
        return np.concatenate([-scores, scores], axis=1) if self.binary else scores

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        """documents × classes."""
        return softmax(scores) if self.exclusive else sigmoid(self.class_scores(scores))

    def top(self, scores: np.ndarray) -> np.ndarray:
        """Each document's top-scoring class, as a position in `classes`."""
        return self.class_scores(scores).argmax(axis=1)

    def decide(self, scores: np.ndarray) -> np.ndarray:
        """Each document's class, or with several labels a boolean documents × labels."""
        return self.top(scores) if self.thresholds is None else sigmoid(scores) >= self.thresholds

    def confidence(self, scores: np.ndarray) -> np.ndarray:
        """The probability that each prediction is right; with several labels, in all of them."""
        probabilities = self.probabilities(scores)
        if not self.multilabel:
            return np.asarray(probabilities.max(axis=1))
        return np.asarray(
            np.where(self.decide(scores), probabilities, 1 - probabilities).prod(axis=1)
        )

    def named(self, decisions: np.ndarray) -> list[Any]:
        """Each document's label, or its list of labels, from what `decide` gives."""
        if self.multilabel:
            return [self.classes[row].tolist() for row in decisions]
        return list(self.classes[decisions].tolist())

    def direction(self, target: np.ndarray, against: np.ndarray | None = None) -> np.ndarray:
        """documents × outputs: the mix of outputs that is a class's score, or its lead over
        another. With two classes both are the log-odds of the target."""
        direction = np.zeros((len(target), len(self.classes)))
        documents = np.arange(len(target))
        direction[documents, target] = 1
        if against is not None:
            direction[documents, against] -= 1
        if not self.binary:
            return direction
        return np.sign(direction[:, 1:] - direction[:, :1])

    def codes(
        self, labels: Any, n_documents: int, name: str = "labels", rows: Any = None
    ) -> np.ndarray:
        """Positions in `classes` of one label a document, or of a single label for all. Errors
        number the labels by `rows`, if given."""
        single = isinstance(labels, str) or not hasattr(labels, "__iter__")
        values = [labels] if single else as_list(as_column(labels, name))
        if not single:
            check_length(name, len(values), n_documents)
        try:
            codes = np.array([self._positions[value] for value in values], np.int64)
        except (KeyError, TypeError):
            known = self.classes.tolist()
            row = next(i for i, value in enumerate(values) if not _is_among(value, known))
            place = name if single else f"Row {row if rows is None else rows[row]} of {name}"
            raise GlassgramError(
                f"{place} is {values[row]!r}, which is not "
                f"one of the model's classes: {listed(known)}."
            ) from None
        return np.repeat(codes, n_documents) if single else codes

    @functools.cached_property
    def _positions(self) -> dict[Any, int]:
        return {label: i for i, label in enumerate(self.classes.tolist())}


def _is_among(value: Any, classes: list[Any]) -> bool:
    return isinstance(value, str | int | float | np.generic) and value in classes


def check_length(name: str, length: int, n_documents: int) -> None:
    if length != n_documents:
        raise GlassgramError(
            f"There are {n_documents:,} texts, but {name} has length {length:,}. "
            "Give one for each text, in the same order."
        )
