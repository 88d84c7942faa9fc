"""Precision, recall, F1 and confusions, with confidence intervals."""

import numpy as np
import pandas as pd

from glassgram.data.intervals import Z_95, f1_interval, wilson_interval
from glassgram.model.tasks.base import Task


def overall_metrics(task: Task, labels: np.ndarray, decisions: np.ndarray) -> pd.DataFrame:
    """measure, value, low, high. Accuracy is first."""
    truth, predicted = task.indicators(labels), task.indicators(decisions)
    right = (truth == predicted).all(axis=1)
    rows = [
        ("accuracy", *wilson_interval(right.sum(), len(right))),
        ("macro F1", *_macro_f1(truth, predicted)),
    ]
    if task.multilabel:
        rows.append(
            ("micro F1", *f1_interval((truth & predicted).sum(), (truth | predicted).sum()))
        )
    return pd.DataFrame(rows, columns=["measure", "value", "low", "high"])


def class_metrics(task: Task, labels: np.ndarray, decisions: np.ndarray) -> pd.DataFrame:
    """One row a class. A figure that would divide by no documents is missing."""
    truth, predicted = task.indicators(labels), task.indicators(decisions)
    hits, documents, calls = ((truth & predicted).sum(axis=0), truth.sum(axis=0), predicted.sum(0))
    columns = {"label": task.classes, "documents": documents, "predicted": calls}
    figures = {
        "precision": wilson_interval(hits, calls),
        "recall": wilson_interval(hits, documents),
        "f1": f1_interval(hits, documents + calls - hits),
    }
    for name, (value, low, high) in figures.items():
        columns |= {name: value, f"{name}_low": low, f"{name}_high": high}
    return pd.DataFrame(columns)


def top_confusions(
    task: Task, labels: np.ndarray, decisions: np.ndarray, most: int
) -> pd.DataFrame:
    """The commonest pairs of a missed label and a wrong prediction, with their share of the
    label's documents."""
    classes = task.classes
    truth, predicted = task.indicators(labels), task.indicators(decisions)
    counts = (truth & ~predicted).T.astype(float) @ (predicted & ~truth)
    cells = np.argsort(-counts.ravel(), kind="stable")[: min(most, np.count_nonzero(counts))]
    label, prediction = np.divmod(cells, len(classes))
    documents = counts[label, prediction].astype(int)
    columns = {"label": classes[label], "prediction": classes[prediction], "documents": documents}
    labelled = truth.sum(axis=0)[label]
    return pd.DataFrame(columns | {"with_label": labelled, "share": documents / labelled})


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
