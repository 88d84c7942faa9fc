"""Labels and weights as a fit uses them, and the split that holds some out."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from glassgram.errors import GlassgramError, listed
from glassgram.model.task import Task, check_length
from glassgram.text.texts import as_column, as_list
from glassgram.training.labels import labels_for, read_labels, read_soft_labels
from glassgram.training.settings import check_amount

MIN_HELD_OUT = 30
_MAX_HELD_OUT = 10_000
_MULTILABEL_FLOOR = 0.1


@dataclass(frozen=True, eq=False)
class Examples:
    task: Task
    labels: np.ndarray  # Each document's position in `task.classes`, or documents × labels.
    weights: np.ndarray
    probabilities: np.ndarray | None = None  # Soft labels, documents × outputs.

    @classmethod
    def unweighted(cls, task: Task, labels: np.ndarray) -> "Examples":
        return cls(task, labels, np.ones(len(labels)))

    @classmethod
    def soft(cls, task: Task, probabilities: np.ndarray) -> "Examples":
        """From documents × classes. The likeliest class stands in where one label is needed."""
        labels = probabilities >= 0.5 if task.multilabel else probabilities.argmax(axis=1)
        if not task.multilabel:
            probabilities = probabilities / probabilities.sum(axis=1, keepdims=True)
        return cls(task, labels, np.ones(len(labels)), probabilities[:, -task.n_outputs :])

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, documents: np.ndarray) -> "Examples":
        soft = None if self.probabilities is None else self.probabilities[documents]
        return Examples(self.task, self.labels[documents], self.weights[documents], soft)

    def targets(self, smoothing: float = 0.0) -> np.ndarray:
        """documents × outputs: the probabilities to aim for, `smoothing` of the way to even."""
        task, n_classes = self.task, len(self.task.classes)
        if self.probabilities is not None:
            targets = self.probabilities
        elif task.multilabel:
            targets = self.labels
        else:
            targets = self.labels[:, None] == np.arange(n_classes)[-task.n_outputs :]
        # Most of several labels are rare, so even odds would drown them.
        even = _MULTILABEL_FLOOR if task.multilabel else 1 / n_classes
        return np.asarray(targets * (1.0 - smoothing) + smoothing * even)

    def accuracy(self, scores: np.ndarray) -> float:
        return float(np.mean(self.correct(scores)))

    def correct(self, scores: np.ndarray) -> np.ndarray:
        """Whether each document's prediction is right; with several labels, right in all."""
        same = self.task.decide(scores) == self.labels
        return np.asarray(same.all(axis=1) if self.task.multilabel else same)

    def figures(self, scores: np.ndarray) -> dict[str, float]:
        """Accuracy, and F1 over all decisions (micro) and as a mean over the classes (macro)."""
        from sklearn.metrics import f1_score

        pair = self.labels, self.task.decide(scores)
        f1 = {
            f"{how}_f1": float(f1_score(*pair, average=how, zero_division=np.nan))
            for how in ("micro", "macro")
        }
        return {"accuracy": self.accuracy(scores)} | f1

    def strata(self) -> np.ndarray:
        """Each document's class; with several labels its rarest, or -1 for none."""
        if not self.task.multilabel:
            return self.labels
        rarest_first = np.argsort(self.labels.sum(axis=0), kind="stable")
        rarest = rarest_first[self.labels[:, rarest_first].argmax(axis=1)]
        return np.where(self.labels.any(axis=1), rarest, -1)

    def split(self, fraction: float, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Documents to train on, and to hold out: the same share of each class, or none at all if
        that would be too few to learn anything from."""
        fraction = min(fraction, _MAX_HELD_OUT / len(self))
        order, strata = rng.permutation(len(self)), self.strata()
        order = order[np.argsort(strata[order], kind="stable")]
        held = np.diff(np.floor(np.arange(len(self) + 1) * fraction)) > 0
        held[np.unique(strata[order], return_index=True)[1]] = False  # One of each must train.
        held &= held.sum() >= MIN_HELD_OUT
        return np.sort(order[~held]), np.sort(order[held])


def as_examples(
    labels: Any, n_documents: int, sample_weight: Any = None, class_weight: Any = None
) -> Examples:
    """Check a fit's labels and weights. Weights are scaled so that those above 0 average 1."""
    if given := read_soft_labels(labels, n_documents):
        soft = Examples.soft(*given)
        task, codes, probabilities = soft.task, soft.labels, soft.probabilities
    else:
        (task, codes), probabilities = read_labels(labels, n_documents), None
    examples = _weighted(task, codes, as_weights(sample_weight, n_documents), class_weight)
    if len(np.unique(codes[examples.weights > 0])) < 2:
        cause = "weights leave" if len(np.unique(codes)) > 1 else "labels have"
        raise GlassgramError(f"The {cause} fewer than two classes. Give two a weight above 0.")
    return replace(examples, probabilities=probabilities)


def examples_for(task: Task, labels: Any, n_documents: int, class_weight: Any = None) -> Examples:
    """Check labels against a model's classes."""
    return _weighted(
        task, labels_for(task, labels, n_documents), np.ones(n_documents), class_weight
    )


def _weighted(task: Task, codes: np.ndarray, weights: np.ndarray, class_weight: Any) -> Examples:
    if not task.multilabel:
        totals = np.bincount(codes, weights, len(task.classes))
        weights = weights * _class_weights(class_weight, task, totals)[codes]
    elif class_weight is not None:
        raise GlassgramError(
            "class_weight is for one label a document. With several, each label gets its own "
            "threshold: leave it out, or use sample_weight."
        )
    return Examples(
        task, codes, weights / weights[weights > 0].mean() if weights.any() else weights
    )


def as_weights(sample_weight: Any, n_documents: int) -> np.ndarray:
    if sample_weight is None:
        return np.ones(n_documents)
    values = as_list(as_column(sample_weight, "sample_weight"))
    check_length("sample_weight", len(values), n_documents)
    return np.array([check_amount(f"Row {i} of sample_weight", w) for i, w in enumerate(values)])


def _class_weights(class_weight: Any, task: Task, totals: np.ndarray) -> np.ndarray:
    if class_weight is None:
        return np.ones(len(totals))
    if not isinstance(class_weight, Mapping):
        return np.divide(1, totals, out=np.zeros(len(totals)), where=totals > 0)
    classes = task.classes.tolist()
    # As in scikit-learn, spare keys are fine if every class is named: a fold may lack a class.
    spare = [label for label in class_weight if label not in classes]
    if spare and any(label not in class_weight for label in classes):
        raise GlassgramError(
            f"class_weight names {listed(spare)}; the classes are {listed(classes)}."
        )
    return np.array([check_amount(f"class_weight[{c!r}]", class_weight.get(c, 1)) for c in classes])
