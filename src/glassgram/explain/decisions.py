"""The columns that scoring adds to a user's table, on the command line and in Spark alike."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from glassgram.explain.explanations import Explanations
from glassgram.explain.methods import explain, explain_predicted
from glassgram.model.model import Model, Reading
from glassgram.text.texts import Texts

_ARROW_TYPES = {"b": "bool", "i": "int64", "u": "uint64", "f": "float64", "O": "string"}


class Column(NamedTuple):
    name: str
    type: str  # As `pyarrow.type_for_alias` knows it.
    values: list[Any]  # None where there is nothing to say.


def decisions(model: Model, texts: Texts, n_reasons: int, threads: int) -> list[Column]:
    """prediction, probability, and the strongest reasons for the prediction.

    A document without a single token gets no prediction: it would be a guess.
    """
    task = model.task
    if n_reasons and not task.multilabel:
        explained = explain(model, texts, threads=threads)
        filled = np.diff(explained.word_columns.offsets) > 0
        best = _best(explained.target, explained.probability, filled)
        return best + _reasons(explained, n_reasons)

    def score(reading: Reading) -> tuple[np.ndarray, np.ndarray]:
        return model.head.scores(reading.activations), np.diff(reading.corpus.offsets) > 0

    scores, filled = map(np.concatenate, zip(*model.read(texts, score, threads), strict=True))
    if not task.multilabel:
        return _best(task.classes[task.top(scores)], task.probabilities(scores).max(axis=1), filled)
    columns = _every_label(model, scores, filled)
    return columns + (_reasons_by_label(model, texts, n_reasons, threads) if n_reasons else [])


def unused_names(wanted: Iterable[str], taken: Iterable[str]) -> list[str]:
    """`wanted`, numbered where the table already has such a column in any letter case."""
    used, names = {name.strip().casefold() for name in taken}, []
    for base in wanted:
        name, number = base, 1
        while name.casefold() in used:
            number += 1
            name = f"{base}_{number}"
        used.add(name.casefold())
        names.append(name)
    return names


def _best(labels: np.ndarray, probability: np.ndarray, filled: np.ndarray) -> list[Column]:
    return [
        Column("prediction", _ARROW_TYPES[labels.dtype.kind], _where(filled, labels)),
        Column("probability", "float64", _where(filled, probability)),
    ]


def _reasons(explained: Explanations, n_reasons: int) -> list[Column]:
    reasons, columns = explained.reason_columns(n_reasons, "for"), []
    quotes = np.array([*explained.locate(reasons).text, None], object)
    values = np.array([*reasons.values.tolist(), None], object)
    for rank in range(n_reasons):
        at = reasons.offsets[:-1] + rank
        at[at >= reasons.offsets[1:]] = -1
        columns.append(Column(f"reason_{rank + 1}", "string", quotes[at].tolist()))
        columns.append(Column(f"reason_{rank + 1}_contribution", "float64", values[at].tolist()))
    return columns


def _every_label(model: Model, scores: np.ndarray, filled: np.ndarray) -> list[Column]:
    task, separator = model.task, str(model.record.get("label_separator") or "|")
    joined = [separator.join(map(str, labels)) for labels in task.named(task.decide(scores))]
    probabilities = task.probabilities(scores)
    columns = _best(np.array(joined, object), probabilities.max(axis=1), filled)
    return columns + [
        Column(f"probability_{label}", "float64", _where(filled, column))
        for label, column in zip(task.classes, probabilities.T, strict=True)
    ]


def _reasons_by_label(model: Model, texts: Texts, n_reasons: int, threads: int) -> list[Column]:
    """A cell holds that rank's reason for each predicted label, as "label: quotation"."""
    documents, explained = explain_predicted(model, texts, threads=threads)
    columns = []
    for column in _reasons(explained, n_reasons)[::2]:
        cells: list[list[str]] = [[] for _ in range(len(texts))]
        for document, label, quote in zip(documents, explained.target, column.values, strict=True):
            cells[document] += [f"{label}: {quote}"] * (quote is not None)
        columns.append(column._replace(values=[" | ".join(cell) or None for cell in cells]))
    return columns


def _where(filled: np.ndarray, values: np.ndarray) -> list[Any]:
    return list(np.where(filled, values.astype(object), np.array(None)))
