"""Any number of labels a document."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from glassgram.data.examples import Examples
from glassgram.data.labels import encode_indicators
from glassgram.errors import GlassgramError, check_amount
from glassgram.model.tasks.base import Task, sigmoid
from glassgram.model.thresholds import best_thresholds

# A rare label has few held-out examples. Mixing in its probabilities steadies its threshold.
_TRUST_IN_LABELS = 0.5
_RARE, _MARGIN = 0.2, 0.1  # A share of the documents, and log-odds.
_PRIOR_SUPPORT = 5  # With this many, it is halfway between its own and the one for all labels.


@dataclass(frozen=True, eq=False)
class MultilabelTask(Task):
    """One log-odds a label, and the probability from which each label is predicted."""

    thresholds: np.ndarray
    multilabel: ClassVar[bool] = True

    def encode(self, labels: Any, n_documents: int) -> np.ndarray:
        return encode_indicators(self.classes, labels, n_documents)

    def decode(self, decisions: np.ndarray) -> list[Any]:
        return [self.classes[row].tolist() for row in decisions]

    def indicators(self, decisions: np.ndarray) -> np.ndarray:
        return decisions

    def strata(self, labels: np.ndarray) -> np.ndarray:
        """Each document's rarest label, or -1 for none."""
        rarest_first = np.argsort(labels.sum(axis=0), kind="stable")
        rarest = rarest_first[labels[:, rarest_first].argmax(axis=1)]
        return np.where(labels.any(axis=1), rarest, -1)

    def _class_weights(self, given: Any, labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
        raise GlassgramError(
            "class_weight is for one label a document. With several, each label gets its own "
            "threshold: leave it out, or use sample_weight."
        )

    def totals(self, labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return np.asarray(np.einsum("i,ij->j", weights, labels))

    def soft_examples(self, probabilities: np.ndarray) -> Examples:
        return Examples(probabilities >= 0.5, np.ones(len(probabilities)), probabilities)

    def boosts(self, mix: np.ndarray, strength: float) -> np.ndarray:
        """For the documents that have each label, against those that lack it."""
        return np.maximum((1 - mix) / mix, 1) ** strength

    def boost(self, examples: Examples, factors: np.ndarray) -> Examples:
        targets = self.targets(examples)
        totals = targets * factors + (1 - targets)
        return Examples(
            examples.labels, examples.weights[:, None] * totals, targets * factors / totals
        )

    def smooth(self, targets: np.ndarray, smoothing: float) -> np.ndarray:
        return np.asarray(targets * (1.0 - smoothing) + smoothing / 2)

    def decide(self, scores: np.ndarray) -> np.ndarray:
        return sigmoid(scores) >= self.thresholds

    def predict(self, scores: np.ndarray) -> np.ndarray:
        return self.decide(scores).astype(int)

    def confidences(self, scores: np.ndarray) -> np.ndarray:
        return sigmoid(np.where(self.decide(scores), scores, -scores))

    def margin(self, scores: np.ndarray) -> np.ndarray:
        return np.asarray(np.abs(2 * sigmoid(scores) - 1).min(axis=1))

    def tune(self, scores: np.ndarray, held_out: Examples) -> Self:
        probabilities = sigmoid(scores)
        expected = _TRUST_IN_LABELS * held_out.labels + (1 - _TRUST_IN_LABELS) * probabilities
        own = best_thresholds(probabilities, expected, held_out.weights)
        every_cell = probabilities.reshape(-1, 1), expected.reshape(-1, 1)
        shared = best_thresholds(*every_cell, held_out.weights.repeat(len(own)))
        support = held_out.labels.sum(axis=0)
        return replace(
            self, thresholds=shared + (own - shared) * support / (support + _PRIOR_SUPPORT)
        )

    def require_evidence(self, blank: np.ndarray, examples: Examples) -> Self:
        floors = np.where(self.mix(examples) < _RARE, sigmoid(blank.max(axis=0) + _MARGIN), 0)
        return replace(self, thresholds=np.maximum(self.thresholds, floors))

    def with_thresholds(self, chosen: Any) -> Self:
        if not isinstance(chosen, Mapping):
            return super().with_thresholds(chosen)
        thresholds = self.thresholds.copy()
        for label, value in chosen.items():
            code = self.codes(label, 1, "A threshold's label")
            thresholds[code] = check_amount(f"The threshold of {label!r}", value, below=1)
        return replace(self, thresholds=thresholds)

    def agree(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return np.asarray((first == second).all(axis=1))
