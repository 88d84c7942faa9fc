"""Binary, multiclass and multi-label tasks: each one's labels, loss, decisions and metrics.

Scores are documents × outputs. Decisions have the form of `Examples.labels`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from glassgram.data.examples import Examples, class_weights
from glassgram.data.labels import encode_indicators, encode_labels, read_soft_labels
from glassgram.data.texts import Texts, as_column, as_texts
from glassgram.errors import GlassgramError, check_amount
from glassgram.model.thresholds import best_thresholds

# A rare label has few held-out examples. Mixing in its probabilities steadies its threshold.
_TRUST_IN_LABELS = 0.5
_RARE, _MARGIN = 0.2, 0.1  # A share of the documents, and log-odds.
_PRIOR_SUPPORT = 5  # With this many, it is halfway between its own and the one for all labels.


def sigmoid(scores: np.ndarray) -> np.ndarray:
    small = np.exp(-np.abs(scores))
    return np.where(scores >= 0, 1, small) / (1 + small)


def softmax(scores: np.ndarray) -> np.ndarray:
    powers = np.exp(scores - scores.max(axis=1, keepdims=True))
    powers /= powers.sum(axis=1, keepdims=True)
    return powers


@dataclass(frozen=True, eq=False)
class Task:
    """What the three kinds share. Unless one says otherwise, each class has an output, each output
    is a log-odds, and a document has one label."""

    classes: np.ndarray
    multilabel: ClassVar[bool] = False

    @property
    def n_outputs(self) -> int:
        return len(self.classes)

    def matches(self, other: "Task") -> bool:
        return type(self) is type(other) and self.classes.tolist() == other.classes.tolist()

    def codes(self, labels: Any, n_documents: int, name: str = "labels") -> np.ndarray:
        """Positions in `classes` of one label a document, or of a single label for all."""
        return encode_labels(self.classes, labels, n_documents, name)

    def encode(self, labels: Any, n_documents: int) -> np.ndarray:
        """A user's labels, in the form of decisions. A soft label counts as its likeliest class."""
        if soft := read_soft_labels(labels, n_documents):
            classes, likeliest = soft[0], soft[1].argmax(axis=1)
            # Columns without names are in the order of the classes.
            unnamed = isinstance(labels, np.ndarray) and len(classes) == len(self.classes)
            labels = (self.classes if unnamed else classes)[likeliest]
        return self.codes(as_column(labels, "labels"), n_documents)

    def encode_pair(self, pair: Any, name: str) -> tuple[Texts, np.ndarray]:
        """A user's texts and labels, given as one argument."""
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise GlassgramError(f"{name} must be a pair, as in {name}=(texts, labels).")
        texts = as_texts(pair[0], f"{name}[0]", allow_empty=False)
        try:
            return texts, self.encode(pair[1], len(texts))
        except GlassgramError as error:
            raise GlassgramError(f"In {name}: {error}") from None

    def decode(self, decisions: np.ndarray) -> list[Any]:
        """Each document's label, or its list of labels."""
        return list(self.classes[decisions].tolist())

    def indicators(self, decisions: np.ndarray) -> np.ndarray:
        """One-hot encoding: boolean documents × classes."""
        return np.asarray(decisions[:, None] == np.arange(len(self.classes)))

    def strata(self, labels: np.ndarray) -> np.ndarray:
        """One class a document, to stratify by."""
        return labels

    def weigh(self, labels: np.ndarray, class_weight: Any, weights: Any = None) -> Examples:
        """Examples whose weights include the class weights. Those above 0 average 1."""
        weights = np.ones(len(labels)) if weights is None else weights
        if class_weight is not None:
            weights = weights * self._class_weights(class_weight, labels, weights)
        return Examples(labels, weights / weights[weights > 0].mean() if weights.any() else weights)

    def _class_weights(self, given: Any, labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
        totals = np.bincount(labels, weights, len(self.classes))
        return class_weights(given, self.classes.tolist(), totals)[labels]

    def soft_examples(self, probabilities: np.ndarray) -> Examples:
        """From documents × classes. The likeliest class stands in where one label is needed."""
        soft = (probabilities / probabilities.sum(axis=1, keepdims=True))[:, -self.n_outputs :]
        return Examples(probabilities.argmax(axis=1), np.ones(len(soft)), soft)

    def hard_targets(self, labels: np.ndarray) -> np.ndarray:
        """Boolean documents × outputs."""
        return self.indicators(labels)[:, -self.n_outputs :]

    def targets(self, examples: Examples, smoothing: float = 0.0) -> np.ndarray:
        """documents × outputs: the probabilities to aim for, with label smoothing."""
        soft = examples.probabilities
        targets = self.hard_targets(examples.labels) if soft is None else soft
        return self.smooth(targets, smoothing)

    def mix(self, examples: Examples) -> np.ndarray:
        """Each class's weighted share of the documents. An absent class has half a document's."""
        targets = self._class_targets(examples)
        return (examples.weights @ targets + 0.5) / (examples.weights.sum() + 1)

    def _class_targets(self, examples: Examples) -> np.ndarray:
        return self.targets(examples)

    def log_odds(self, shares: np.ndarray) -> np.ndarray:
        """The scores whose probabilities are these shares of the classes."""
        return np.log(shares / (1 - shares))

    def boosts(self, mix: np.ndarray, strength: float) -> np.ndarray:
        """A factor for each class's weight. With a strength of 1, all count equally."""
        factors = mix**-strength
        return factors / (factors * mix).sum()

    def boost(self, examples: Examples, factors: np.ndarray) -> Examples:
        shares = self._class_targets(examples) * factors
        totals = shares.sum(axis=1)
        soft = (shares / totals[:, None])[:, -self.n_outputs :]
        return Examples(examples.labels, examples.weights * totals, soft)

    def smooth(self, targets: np.ndarray, smoothing: float) -> np.ndarray:
        return np.asarray(targets * (1.0 - smoothing) + smoothing / len(self.classes))

    def activate(self, scores: np.ndarray) -> np.ndarray:
        """Each output's probability."""
        return sigmoid(scores)

    def loss(self, scores: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> float:
        """The mean over documents of weight × cross-entropy."""
        return float(np.mean(weights * self._losses(scores, targets).sum(axis=1)))

    def _losses(self, scores: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return np.logaddexp(0, scores) - targets * scores

    def gradient(self, scores: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Of `loss`, at the scores. There may be a weight for each output."""
        return (self.activate(scores) - targets) * (weights.reshape(len(scores), -1) / len(scores))

    def centre(self, values: np.ndarray, axis: int) -> np.ndarray:
        """Remove any part that is common to the outputs along `axis` and changes no probability."""
        return values

    def class_scores(self, scores: np.ndarray) -> np.ndarray:
        """documents × classes."""
        return scores

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        """documents × classes."""
        return self.activate(self.class_scores(scores))

    def log_probabilities(self, scores: np.ndarray) -> np.ndarray:
        return -np.logaddexp(0, -self.class_scores(scores))

    def ranking_scores(self, scores: np.ndarray) -> np.ndarray:
        """documents × outputs, in the order of each output's probability."""
        return scores

    def direction(self, target: np.ndarray, against: np.ndarray | None = None) -> np.ndarray:
        """documents × outputs: the mix that is a class's score, or its lead over another."""
        direction = np.zeros((len(target), len(self.classes)))
        documents = np.arange(len(target))
        direction[documents, target] = 1
        if against is not None:
            direction[documents, against] -= 1
        return direction

    def top(self, scores: np.ndarray) -> np.ndarray:
        """Each document's top-scoring class, as a position in `classes`."""
        return self.class_scores(scores).argmax(axis=1)

    def decide(self, scores: np.ndarray) -> np.ndarray:
        return self.top(scores)

    def predict(self, scores: np.ndarray) -> np.ndarray:
        """Decisions as scikit-learn returns them."""
        return self.classes[self.decide(scores)]

    def confidences(self, scores: np.ndarray) -> np.ndarray:
        """documents × decisions a document: the probability that each is right."""
        return self.probabilities(scores).max(axis=1, keepdims=True)

    def confidence(self, scores: np.ndarray) -> np.ndarray:
        """The probability that each prediction is wholly right."""
        return self.confidences(scores).prod(axis=1)

    def tune(self, scores: np.ndarray, held_out: Examples) -> Self:
        """The task with its decision rule fitted to these calibrated scores."""
        return self

    def require_evidence(self, blank: np.ndarray, examples: Examples) -> Self:
        """The task that gives no rare label for `blank`, the scores of texts without evidence."""
        return self

    def with_thresholds(self, chosen: Any) -> Self:
        raise GlassgramError("Thresholds are for a multi-label model, as a dict by label.")

    def agree(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Whether each document has the same decision in both."""
        return np.asarray(first == second)

    def correct(self, scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
        return self.agree(self.decide(scores), labels)

    def accuracy(self, scores: np.ndarray, labels: np.ndarray) -> float:
        return float(np.mean(self.correct(scores, labels)))

    def expected_accuracy(self, scores: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Each document's chance, by its soft targets, that a decision is right."""
        return np.mean(1 - np.abs(self.hard_targets(self.decide(scores)) - targets), axis=1)

    def f1(self, scores: np.ndarray, labels: np.ndarray, average: str) -> float:
        """`average` is "micro" or "macro"."""
        from sklearn.metrics import f1_score

        return float(f1_score(labels, self.decide(scores), average=average, zero_division=np.nan))

    def auc(self, scores: np.ndarray, labels: np.ndarray) -> float:
        """The mean one-against-rest ROC AUC of the outputs for which it is defined."""
        from sklearn.metrics import roc_auc_score

        truth, ranked = self.hard_targets(labels), self.ranking_scores(scores)
        mixed = truth.min(axis=0) < truth.max(axis=0)
        return float(roc_auc_score(truth[:, mixed], ranked[:, mixed])) if mixed.any() else np.nan


class BinaryTask(Task):
    """One output: the log-odds of the second class."""

    @property
    def n_outputs(self) -> int:
        return 1

    def class_scores(self, scores: np.ndarray) -> np.ndarray:
        return np.concatenate([-scores, scores], axis=1)

    def _class_targets(self, examples: Examples) -> np.ndarray:
        second = self.targets(examples)
        return np.hstack([1 - second, second])

    def log_odds(self, shares: np.ndarray) -> np.ndarray:
        return np.diff(np.log(shares))

    def direction(self, target: np.ndarray, against: np.ndarray | None = None) -> np.ndarray:
        """A class's score and its lead over the other are both its log-odds."""
        return np.sign(np.diff(super().direction(target, against), axis=1))


class MulticlassTask(Task):
    """One logit a class, under a softmax."""

    def activate(self, scores: np.ndarray) -> np.ndarray:
        return softmax(scores)

    def log_odds(self, shares: np.ndarray) -> np.ndarray:
        return self.centre(np.log(shares), axis=0)

    def _losses(self, scores: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return -targets * self.log_probabilities(scores)

    def log_probabilities(self, scores: np.ndarray) -> np.ndarray:
        shifted = scores - scores.max(axis=1, keepdims=True)
        return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))

    def centre(self, values: np.ndarray, axis: int) -> np.ndarray:
        return values - values.mean(axis=axis, keepdims=True)

    def ranking_scores(self, scores: np.ndarray) -> np.ndarray:
        return softmax(scores)

    def expected_accuracy(self, scores: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return targets[np.arange(len(scores)), self.decide(scores)]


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


def make_task(classes: np.ndarray, thresholds: np.ndarray | None = None) -> Task:
    if thresholds is not None:
        return MultilabelTask(classes, thresholds)
    return BinaryTask(classes) if len(classes) == 2 else MulticlassTask(classes)
