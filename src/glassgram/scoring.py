"""The columns that scoring adds to a user's table, on the command line and in Spark alike."""

import numbers
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from glassgram.data.texts import Texts
from glassgram.errors import GlassgramError
from glassgram.explain.attributions import Attributions, explain_predicted
from glassgram.explain.code_book import CodeBook
from glassgram.explain.codes import coded_reasons
from glassgram.model.model import ForwardPass, Model
from glassgram.text.spans import SpanTable

NO_TEXT, UNKNOWN_WORDS, UNSURE = "no text", "mostly unknown words", "low confidence"
_CODES = 4  # Unless a number of reasons is given.
_ARROW_TYPES = {"b": "bool", "i": "int64", "u": "uint64", "f": "float64", "O": "string"}


class Column(NamedTuple):
    name: str
    type: str  # As `pyarrow.type_for_alias` knows it.
    values: list[Any]  # None where there is nothing to say.
    copied: bool = False  # Whether the cells are the user's own, passed through.


def score_columns(
    model: Model,
    texts: Texts,
    n_reasons: int,
    threads: int,
    review_below: float = 0.0,
    book: CodeBook | None = None,
) -> list[Column]:
    """prediction, probability and review; then the strongest reasons, and `book`'s codes.

    A document without a single token gets no prediction: it would be a guess.
    """
    if not isinstance(review_below, numbers.Real) or not 0 <= float(review_below) <= 1:
        raise GlassgramError(f"The threshold for review must be from 0 to 1, not {review_below!r}.")

    def score(forward: ForwardPass) -> tuple[np.ndarray, ...]:
        filled = np.diff(forward.corpus.offsets) > 0
        return forward.scores(), filled, forward.unknown_share(punctuation=False)

    task = model.task
    scores, filled, unknown = map(
        np.concatenate, zip(*model.map(texts, score, threads), strict=True)
    )
    doubts = [~filled, unknown > 0.5, task.confidence(scores) < review_below]
    flags = np.select(doubts, [NO_TEXT, UNKNOWN_WORDS, UNSURE], "")
    labels, probabilities = _labels(model, scores), task.probabilities(scores)
    columns = [
        Column("prediction", _ARROW_TYPES[labels.dtype.kind], _where(filled, labels)),
        Column("probability", "float64", _where(filled, probabilities.max(axis=1))),
        Column("review", "string", _where(flags != "", flags)),
    ]
    if task.multilabel:
        pairs = zip(task.classes, probabilities.T, strict=True)
        columns += [Column(f"probability_{c}", "float64", _where(filled, p)) for c, p in pairs]
    if not n_reasons and book is None:
        return columns
    documents, explained = explain_predicted(model, texts, threads=threads)
    reasons = _reasons(explained, n_reasons) if n_reasons else []
    reasons += [] if book is None else _codes(explained, n_reasons or _CODES, book)
    if task.multilabel:
        quoted = (column for column in reasons if column.type == "string")
        reasons = [_by_label(column, documents, explained.target, len(texts)) for column in quoted]
    return columns + reasons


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


def _labels(model: Model, scores: np.ndarray) -> np.ndarray:
    task, separator = model.task, model.metadata.label_separator or "|"
    if not task.multilabel:
        return task.predict(scores)
    return np.array(
        [separator.join(map(str, row)) for row in task.decode(task.decide(scores))], object
    )


def _reasons(explained: Attributions, most: int) -> list[Column]:
    spans = explained.reason_columns(most, "for")
    found = explained.locate(spans)
    strings = {"reason_{}": list(found.text)} | _fields("reason", found)
    return _ranked(spans.offsets, most, strings, "reason", spans.values)


def _codes(explained: Attributions, most: int, book: CodeBook) -> list[Column]:
    offsets, codes, quotations, unmapped = coded_reasons(explained, book, most)
    strings = {"code_{}": codes.tolist(), "code_{}_quotation": list(quotations.text)}
    strings |= _fields("code", quotations)
    filled = np.diff(explained.word_columns.offsets) > 0
    share = Column("unmapped_share", "float64", _where(filled, unmapped))
    return [*_ranked(offsets, most, strings, "code", quotations.contribution), share]


def _fields(noun: str, found: SpanTable) -> dict[str, list[str]]:
    return {} if found.field is None else {noun + "_{}_field": found.field.tolist()}


def _ranked(
    offsets: np.ndarray, most: int, strings: dict[str, list[str]], noun: str, values: np.ndarray
) -> list[Column]:
    """From rows grouped by document to a set of columns for each rank."""
    fields = [(name, "string", np.array([*cells, None], object)) for name, cells in strings.items()]
    fields.append(
        (noun + "_{}_contribution", "float64", np.array([*values.tolist(), None], object))
    )
    columns = []
    for rank in range(most):
        at = np.where(offsets[:-1] + rank < offsets[1:], offsets[:-1] + rank, -1)
        columns += [
            Column(name.format(rank + 1), kind, cells[at].tolist()) for name, kind, cells in fields
        ]
    return columns


def _by_label(column: Column, documents: np.ndarray, labels: np.ndarray, count: int) -> Column:
    """One cell a document, with a "label: value" for each of its predicted labels."""
    cells: list[list[str]] = [[] for _ in range(count)]
    for document, label, value in zip(documents, labels, column.values, strict=True):
        if value is not None:
            cells[document].append(f"{label}: {value}")
    return column._replace(values=[" | ".join(cell) or None for cell in cells])


def _where(filled: np.ndarray, values: np.ndarray) -> list[Any]:
    return list(np.where(filled, values.astype(object), np.array(None)))
