"""The columns that scoring adds to a user's table, on the command line and in Spark alike."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from glassgram.explain.methods import explain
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
    if n_reasons:
        explained = explain(model, texts, threads=threads)
        labels, probability = explained.target, explained.probability
        filled = np.diff(explained.word_columns.offsets) > 0
    else:
        parts = model.read(texts, lambda reading: _decide(model, reading), threads)
        labels, probability, filled = map(np.concatenate, zip(*parts, strict=True))
    columns = [
        Column("prediction", _ARROW_TYPES[labels.dtype.kind], _where(filled, labels)),
        Column("probability", "float64", _where(filled, probability)),
    ]
    if n_reasons:
        reasons = explained.reason_columns(n_reasons, "for")
        quotes = np.array([*explained.locate(reasons).text, None], object)
        values = np.array([*reasons.values.tolist(), None], object)
        for rank in range(n_reasons):
            at = reasons.offsets[:-1] + rank
            at[at >= reasons.offsets[1:]] = -1
            name = f"reason_{rank + 1}"
            columns.append(Column(name, "string", quotes[at].tolist()))
            columns.append(Column(f"{name}_contribution", "float64", values[at].tolist()))
    return columns


def unused_names(wanted: Iterable[str], taken: Iterable[str]) -> list[str]:
    """`wanted`, numbered where the table already has such a column in any letter case."""
    used, names = {name.strip().casefold() for name in taken}, []
    for base in wanted:
        name, number = base, 1
        while name in used:
            number += 1
            name = f"{base}_{number}"
        used.add(name)
        names.append(name)
    return names


def _decide(model: Model, reading: Reading) -> tuple[np.ndarray, ...]:
    scores = model.head.scores(reading.activations)
    top = model.task.top(scores)
    probability = model.task.probabilities(scores)[np.arange(len(top)), top]
    return model.task.classes[top], probability, np.diff(reading.corpus.offsets) > 0


def _where(filled: np.ndarray, values: np.ndarray) -> list[Any]:
    return list(np.where(filled, values.astype(object), np.array(None)))
