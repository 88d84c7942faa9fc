"""What all kinds of task share.

Scores are documents × outputs. Decisions have the form of `Examples.labels`.
"""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from glassgram.data.documents import as_documents
from glassgram.data.examples import Examples, class_weights
from glassgram.data.labels import encode_labels, read_soft_labels
from glassgram.data.texts import Texts, as_column
from glassgram.errors import GlassgramError


def sigmoid(scores: np.ndarray) -> np.ndarray:
    small = np.exp(-np.abs(scores))
    return np.where(scores >= 0, 1, small) / (1 + small)


@dataclass(frozen=True, eq=False)
class Task:
    """Unless a kind says otherwise, each class has an output, each output is a log-odds,
    and a document has one label."""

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

    def encode_pair(
        self, pair: Any, fields: tuple[str, ...], name: str
    ) -> tuple[Texts, np.ndarray]:
        """A user's texts and labels, given as one argument."""
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise GlassgramError(f"{name} must be a pair, as in {name}=(texts, labels).")
        texts = as_documents(pair[0], fields, f"{name}[0]", allow_empty=False)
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
        return class_weights(given, self.classes.tolist(), self.totals(labels, weights))[labels]

    def totals(self, labels: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The weight of each class's documents."""
        return np.bincount(labels, weights, len(self.classes))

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
        """Each class's weighted share of the documents. Half a document more keeps it above 0."""
        if examples.probabilities is None:
            totals = self.totals(examples.labels, examples.weights)
        else:
            totals = np.einsum("i,ij->j", examples.weights, self._class_targets(examples))
        return (totals + 0.5) / (examples.weights.sum() + 1)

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
        """The examples with each class's weight multiplied by its factor."""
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

    def describe_score(self, target: str, against: str | None) -> str:
        """The unit of `scores · direction`, given the classes' names."""
        return f"log-odds of {target}" + ("" if against is None else f" less those of {against}")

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

    def margin(self, scores: np.ndarray) -> np.ndarray:
        """From 0 to 1: how much likelier each prediction is than the runner-up."""
        return np.diff(np.sort(self.probabilities(scores), axis=1)[:, -2:], axis=1)[:, 0]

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
