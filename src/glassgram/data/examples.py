"""Encoded labels with their weights."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from glassgram.data.texts import as_column, as_list
from glassgram.errors import GlassgramError, check_amount, check_length, format_values


@dataclass(frozen=True, eq=False)
class Examples:
    labels: np.ndarray  # Each document's position in the classes, or boolean documents × labels.
    weights: np.ndarray
    probabilities: np.ndarray | None = None  # Soft labels, documents × outputs.

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, documents: np.ndarray) -> "Examples":
        soft = None if self.probabilities is None else self.probabilities[documents]
        return Examples(self.labels[documents], self.weights[documents], soft)


def as_weights(sample_weight: Any, n_documents: int) -> np.ndarray:
    if sample_weight is None:
        return np.ones(n_documents)
    values = as_list(as_column(sample_weight, "sample_weight"))
    check_length("sample_weight", len(values), n_documents)
    return np.array([check_amount(f"Row {i} of sample_weight", w) for i, w in enumerate(values)])


def class_weights(class_weight: Any, classes: list[Any], totals: np.ndarray) -> np.ndarray:
    if class_weight is None:
        return np.ones(len(totals))
    if not isinstance(class_weight, Mapping):
        return np.divide(1, totals, out=np.zeros(len(totals)), where=totals > 0)
    # As in scikit-learn, spare keys are fine if every class is named: a fold may lack a class.
    spare = [label for label in class_weight if label not in classes]
    if spare and any(label not in class_weight for label in classes):
        raise GlassgramError(
            f"class_weight names {format_values(spare)}; the classes are {format_values(classes)}."
        )
    return np.array([check_amount(f"class_weight[{c!r}]", class_weight.get(c, 1)) for c in classes])
