"""Decisions as the columns that are added to a user's table."""

from collections.abc import Iterable
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from glassgram.data.documents import from_table
from glassgram.data.texts import Texts
from glassgram.model.model import Model
from glassgram.scoring.decisions import Decisions, Quotations, decide

if TYPE_CHECKING:
    import pandas as pd

_ARROW_TYPES = {"b": "bool", "i": "int64", "u": "uint64", "f": "float64", "O": "string"}
_PANDAS_TYPES = {"bool": "boolean", "int64": "Int64", "uint64": "UInt64", "float64": float}


class Column(NamedTuple):
    name: str
    type: str  # As `pyarrow.type_for_alias` knows it.
    values: list[Any]  # None where there is nothing to say.
    copied: bool = False  # Whether the cells are the user's own, passed through.


def score_columns(model: Model, texts: Texts, n_reasons: int, threads: int) -> list[Column]:
    """prediction, probability and review; then the strongest reasons, and the policy's codes."""
    blocks = decide(model, texts, n_reasons, _columns, threads)
    return [
        parts[0]._replace(values=list(chain.from_iterable(part.values for part in parts)))
        for parts in zip(*blocks, strict=True)
    ]


def column_types(model: Model, n_reasons: int) -> dict[str, str]:
    blank = Texts.of_rows([[""] * (len(model.fields) or 1)], model.fields)
    return {column.name: column.type for column in score_columns(model, blank, n_reasons, 1)}


def score_table(model: Model, given: Any, n_reasons: int, threads: int) -> "pd.DataFrame":
    """`score_columns` for a user's column or table, whose index it keeps."""
    import pandas as pd

    texts = from_table(given, model.metadata.column_names("text"))
    columns = score_columns(model, texts, n_reasons, threads)
    index = given.index if isinstance(given, pd.Series | pd.DataFrame) else None
    series = {
        c.name: pd.Series(c.values, index, _PANDAS_TYPES.get(c.type, object)) for c in columns
    }
    return pd.DataFrame(series)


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


def _columns(block: Decisions) -> list[Column]:
    task, filled = block.model.task, block.filled
    labels, probabilities = _labels(block.model, block.scores), task.probabilities(block.scores)
    columns = [
        Column("prediction", _ARROW_TYPES[labels.dtype.kind], _where(filled, labels)),
        Column("probability", "float64", _where(filled, probabilities.max(axis=1))),
        Column("review", "string", block.review.tolist()),
    ]
    if task.multilabel:
        pairs = zip(task.classes, probabilities.T, strict=True)
        columns += [Column(f"probability_{c}", "float64", _where(filled, p)) for c, p in pairs]
    for found, most in (block.reasons, block.n_reasons), (block.codes, block.n_codes):
        ranked = [_ranked(quotations, most) for quotations in found]
        columns += _by_label(ranked, found, task.classes) if task.multilabel else chain(*ranked)
    if block.unmapped_share is not None and not task.multilabel:
        columns.append(Column("unmapped_share", "float64", _where(filled, block.unmapped_share)))
    return columns


def _labels(model: Model, scores: np.ndarray) -> np.ndarray:
    task, separator = model.task, model.metadata.label_separator or "|"
    if not task.multilabel:
        return task.predict(scores)
    return np.array(
        [separator.join(map(str, row)) for row in task.decode(task.decide(scores))], object
    )


def _ranked(found: Quotations, most: int) -> list[Column]:
    """From rows grouped by document to a set of columns for each rank."""
    spans, noun = found.spans, "reason" if found.codes is None else "code"
    texts = spans.text.strings()
    parts: dict[str, Any] = (
        {"": texts} if found.codes is None else {"": found.codes, "_quotation": texts}
    )
    parts |= {} if spans.field is None else {"_field": spans.field}
    parts["_contribution"] = spans.contribution.tolist()
    ranks = np.arange(len(texts)) - np.searchsorted(spans.document, spans.document)
    grids = np.full((len(parts), most, len(found.labels)), None, object)
    for grid, cells in zip(grids, parts.values(), strict=True):
        grid[ranks, spans.document] = np.fromiter(cells, object, len(texts))
    return [
        Column(
            f"{noun}_{rank + 1}{end}",
            "float64" if end == "_contribution" else "string",
            grid[rank].tolist(),
        )
        for rank in range(most)
        for end, grid in zip(parts, grids, strict=True)
    ]


def _by_label(
    ranked: list[list[Column]], found: list[Quotations], classes: np.ndarray
) -> list[Column]:
    """One cell a document, with a "label: value" for each of its predicted labels."""
    columns = []
    for parts in (parts for parts in zip(*ranked, strict=True) if parts[0].type == "string"):
        cells: list[list[str]] = [[] for _ in parts[0].values]
        for part, own in zip(parts, found, strict=True):
            for document in np.flatnonzero(own.wanted).tolist():
                if (value := part.values[document]) is not None:
                    cells[document].append(f"{classes[own.labels[document]]}: {value}")
        columns.append(parts[0]._replace(values=[" | ".join(cell) or None for cell in cells]))
    return columns


def _where(filled: np.ndarray, values: np.ndarray) -> list[Any]:
    return list(np.where(filled, values.astype(object), np.array(None)))
