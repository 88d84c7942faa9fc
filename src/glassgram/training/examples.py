"""Labels and weights as a fit uses them, and the split that holds some out."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from glassgram import limits
from glassgram.errors import GlassgramError, listed
from glassgram.model.task import Task, check_length
from glassgram.text.texts import as_column, as_list, is_missing
from glassgram.training.settings import check_amount

MIN_HELD_OUT = 30
_MAX_HELD_OUT = 10_000


@dataclass(frozen=True, eq=False)
class Examples:
    task: Task
    labels: np.ndarray  # Each document's position in `task.classes`.
    weights: np.ndarray

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, documents: np.ndarray) -> "Examples":
        return Examples(self.task, self.labels[documents], self.weights[documents])

    def targets(self, smoothing: float = 0.0) -> np.ndarray:
        """documents × outputs: the probabilities to aim for, `smoothing` of the way to even."""
        if self.task.binary:
            return self.labels[:, None] * (1 - smoothing) + smoothing / 2
        targets = np.full((len(self), self.task.n_outputs), smoothing / self.task.n_outputs)
        targets[np.arange(len(self)), self.labels] += 1 - smoothing
        return targets

    def accuracy(self, scores: np.ndarray) -> float:
        return float(np.mean(self.task.top(scores) == self.labels))

    def split(self, fraction: float, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Documents to train on, and to hold out: the same share of each class, or none at all if
        that would be too few to learn anything from."""
        fraction = min(fraction, _MAX_HELD_OUT / len(self))
        order = rng.permutation(len(self))
        order = order[np.argsort(self.labels[order], kind="stable")]
        held = np.diff(np.floor(np.arange(len(self) + 1) * fraction)) > 0
        held[np.unique(self.labels[order], return_index=True)[1]] = False  # One of each must train.
        held &= held.sum() >= MIN_HELD_OUT
        return np.sort(order[~held]), np.sort(order[held])


def as_examples(
    labels: Any, n_documents: int, sample_weight: Any = None, class_weight: Any = None
) -> Examples:
    """Check a fit's labels and weights. Weights are scaled so that those above 0 average 1."""
    values = _label_array(labels)
    check_length("labels", len(values), n_documents)
    classes, codes = np.unique(values, return_inverse=True)
    _check_classes(classes, n_documents)
    examples = _weighted(Task(classes), codes, as_weights(sample_weight, n_documents), class_weight)
    if len(np.unique(codes[examples.weights > 0])) < 2:
        raise GlassgramError("The weights leave fewer than two classes. Give two a weight above 0.")
    return examples


def examples_for(task: Task, labels: Any, n_documents: int, class_weight: Any = None) -> Examples:
    """Check labels against a model's classes."""
    codes = task.codes(as_column(labels, "labels"), n_documents)
    return _weighted(task, codes, np.ones(n_documents), class_weight)


def _weighted(task: Task, codes: np.ndarray, weights: np.ndarray, class_weight: Any) -> Examples:
    totals = np.bincount(codes, weights, len(task.classes))
    weights = weights * _class_weights(class_weight, task, totals)[codes]
    return Examples(
        task, codes, weights / weights[weights > 0].mean() if weights.any() else weights
    )


def as_weights(sample_weight: Any, n_documents: int) -> np.ndarray:
    if sample_weight is None:
        return np.ones(n_documents)
    values = as_list(as_column(sample_weight, "sample_weight"))
    check_length("sample_weight", len(values), n_documents)
    return np.array([check_amount(f"Row {i} of sample_weight", w) for i, w in enumerate(values)])


def _label_array(labels: Any) -> np.ndarray:
    """Labels in an array that keeps their type: NumPy alone would turn [1, "a"] into strings."""
    column = as_column(labels, "labels")
    values = as_list(column)
    kinds = {_kind(kind) for kind in set(map(type, values))}
    if kinds not in ({str}, {int}, {bool}):
        for row, value in enumerate(values):
            if is_missing(value):
                raise GlassgramError(
                    f"Row {row} of labels is missing ({value!r}). Drop the rows without a label."
                )
            if _kind(type(value)) is None or (len(kinds) > 1 and _differ(value, values[0])):
                raise GlassgramError(
                    f"Row {row} of labels is {value!r} ({type(value).__name__}). Labels must be "
                    "all strings, all numbers or all booleans."
                )
    dtype = getattr(column, "dtype", None)
    if isinstance(dtype, np.dtype) and dtype.kind in "biuf":
        return np.asarray(column)
    return np.array(values, object if kinds == {str} else None)


def _kind(kind: type) -> type | None:
    families = {bool: np.bool_, int: np.integer, float: np.floating, str: np.str_}
    return next(
        (plain for plain, numpy in families.items() if issubclass(kind, plain | numpy)), None
    )


def _differ(a: Any, b: Any) -> bool:
    return {_kind(type(a)), _kind(type(b))} != {int, float} and _kind(type(a)) != _kind(type(b))


def _check_classes(classes: np.ndarray, n_documents: int) -> None:
    if not n_documents:
        raise GlassgramError("There are no texts to train on.")
    if len(classes) == 1:
        raise GlassgramError(
            f"Every label is {classes.tolist()[0]!r}: there is only one class. "
            "Training needs documents of at least two classes."
        )
    if n_documents >= 20 and len(classes) > 0.8 * n_documents:
        raise GlassgramError(
            f"The labels have {len(classes):,} different values in {n_documents:,} rows, so they "
            "look like unique IDs or free text. Use a column of classes."
        )
    if len(classes) > limits.CLASSES:
        raise GlassgramError(
            f"The labels have {len(classes):,} classes; the limit is {limits.CLASSES:,}. "
            "Merge the rare ones."
        )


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
