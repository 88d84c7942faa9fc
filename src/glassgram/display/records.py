"""Attributions as plain records, for JSON."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from glassgram.explain.attributions import Attributions
from glassgram.model.tasks.multilabel import MultilabelTask
from glassgram.text.spans import Spans

_FACTS = (
    "target", "against", "score", "probability", "baseline", "unplaced", "unknown_share",
    "truncated",
)  # fmt: skip


def _reaches_threshold(explanations: Attributions) -> np.ndarray | None:
    """For a multi-label task, whether each explained label reaches its threshold."""
    task = explanations.task
    if not isinstance(task, MultilabelTask):
        return None
    codes = task.codes(explanations.target, len(explanations))
    return explanations.probability >= task.thresholds[codes]


def json_records(
    explanations: Attributions, n_reasons: int, documents: Sequence[int]
) -> Iterator[dict[str, Any]]:
    """One record an explanation, numbered by `documents`. NaN, which JSON lacks, becomes None."""
    values = {name: getattr(explanations, name) for name in _FACTS}
    values["predicted"] = _reaches_threshold(explanations)
    facts = {name: array.tolist() for name, array in values.items() if array is not None}
    spans = {
        "reasons": _by_document(explanations, explanations.reason_columns(n_reasons)),
        "phrases": _by_document(explanations, explanations.phrase_columns),
        "words": _by_document(explanations, explanations.word_columns.spans()),
    }
    found, spellings = explanations.typos()
    corrections = defaultdict(list)
    for (document, span), word in zip(found.records(), spellings, strict=True):
        del span["contribution"]
        corrections[document].append(span | {"read_as": word})
    for i in range(len(explanations)):
        text = explanations.texts.as_given(i)
        record: dict[str, Any] = {
            "document": documents[i],
            "text": text,
            "method": explanations.method,
        }
        record |= {name: column[i] for name, column in facts.items()}
        if math.isnan(facts["baseline"][i]):
            record["baseline"] = None
        record["corrections"] = corrections[i]
        yield record | {name: next(rows) for name, rows in spans.items()}


def _by_document(explanations: Attributions, spans: Spans) -> Iterator[list[dict[str, Any]]]:
    rows = [span for _, span in explanations.locate(spans).records()]
    return (rows[low:high] for low, high in pairwise(spans.offsets.tolist()))
