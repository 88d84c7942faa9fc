"""Precision, recall, F1 and confusions, for one label a document or several."""

import numpy as np
import pandas as pd

from glassgram.diagnostics.uncertainty import Z_95, share_with_interval
from glassgram.model.task import Task
from glassgram.training.examples import Examples


def memberships(task: Task, labels: np.ndarray) -> np.ndarray:
    """Boolean documents × classes, from labels or decisions."""
    return labels > 0 if task.multilabel else labels[:, None] == np.arange(len(task.classes))


def overall(examples: Examples, decisions: np.ndarray) -> pd.DataFrame:
    """measure, value, low, high. Accuracy is first."""
    truth, predicted = (memberships(examples.task, x) for x in (examples.labels, decisions))
    right = (truth == predicted).all(axis=1)
    rows = [
        ("accuracy", *share_with_interval(right.sum(), len(right))),
        ("macro F1", *_macro_f1(truth, predicted)),
    ]
    if examples.task.multilabel:
        rows.append(("micro F1", *_f1((truth & predicted).sum(), (truth | predicted).sum())))
    return pd.DataFrame(rows, columns=["measure", "value", "low", "high"])


def per_class(examples: Examples, decisions: np.ndarray) -> pd.DataFrame:
    """One row a class. A figure that would divide by no documents is missing."""
    truth, predicted = (memberships(examples.task, x) for x in (examples.labels, decisions))
    hits, documents, calls = ((truth & predicted).sum(axis=0), truth.sum(axis=0), predicted.sum(0))
    columns = {"label": examples.task.classes, "documents": documents, "predicted": calls}
    figures = {
        "precision": share_with_interval(hits, calls),
        "recall": share_with_interval(hits, documents),
        "f1": _f1(hits, documents + calls - hits),
    }
    for name, (value, low, high) in figures.items():
        columns |= {name: value, f"{name}_low": low, f"{name}_high": high}
    return pd.DataFrame(columns)


def confusions(examples: Examples, decisions: np.ndarray, most: int) -> pd.DataFrame:
    """The commonest pairs of a missed label and a wrong prediction, with their share of the
    label's documents."""
    classes = examples.task.classes
    truth, predicted = (memberships(examples.task, x) for x in (examples.labels, decisions))
    counts = (truth & ~predicted).T.astype(float) @ (predicted & ~truth)
    cells = np.argsort(-counts.ravel(), kind="stable")[: min(most, np.count_nonzero(counts))]
    label, prediction = np.divmod(cells, len(classes))
    documents = counts[label, prediction].astype(int)
    columns = {"label": classes[label], "prediction": classes[prediction], "documents": documents}
    return pd.DataFrame(columns | {"share": documents / truth.sum(axis=0)[label]})


def _f1(both: np.ndarray, either: np.ndarray) -> np.ndarray:
    """F1 is 2J / (1 + J) of the plain share J = both / either, so J's interval carries over."""
    overlap = share_with_interval(both, either)
    return 2 * overlap / (1 + overlap)


def _macro_f1(truth: np.ndarray, predicted: np.ndarray) -> tuple[float, float, float]:
    """Over the classes that occur or are predicted. The interval is by the delta method, and is
    missing where the documents show no variation to build it from."""
    seen = (truth | predicted).any(axis=0)
    if not seen.any():
        return np.nan, np.nan, np.nan
    above, below = 2.0 * (truth & predicted)[:, seen], 1.0 * truth[:, seen] + predicted[:, seen]
    f1 = above.sum(axis=0) / below.sum(axis=0)
    influence = ((above - f1 * below) / below.sum(axis=0)).mean(axis=1)
    value, half = f1.mean(), Z_95 * np.linalg.norm(influence) or np.nan
    return value, np.maximum(value - half, 0), np.minimum(value + half, 1)
