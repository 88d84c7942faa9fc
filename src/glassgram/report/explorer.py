"""The documents that a report's explorer holds, within a budget that keeps the file small."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from jinja2.utils import htmlsafe_json_dumps

from glassgram.diagnostics.evidence import Evidence
from glassgram.explain.highlight import Highlight
from glassgram.text.printable import one_line, percent, signed

# Each limit holds for the mistakes, and again for the documents that are right.
_DOCUMENTS = 500
_BYTES = 1_200_000
_SHOWN_CHARACTERS = 3000


class Explorer(NamedTuple):
    records: list[str]  # JSON that is safe inside a script element, one a document.
    mistakes: int  # How many of the records are mistakes. They come first.
    drawn_from: int


def explorer(evidence: Evidence) -> Explorer:
    """The most confident mistakes in the evidence's sample, then right answers at random."""
    scores = evidence.scores[evidence.sample]
    right = evidence.examples.take(evidence.sample).correct(scores)
    by_confidence = np.argsort(-evidence.model.task.confidence(scores), kind="stable")
    shuffled = np.random.default_rng(evidence.seed).permutation(len(scores))
    mistakes = list(_within_budget(evidence, by_confidence[~right[by_confidence]]))
    others = list(_within_budget(evidence, shuffled[right[shuffled]]))
    return Explorer(mistakes + others, len(mistakes), len(scores))


def _within_budget(evidence: Evidence, positions: np.ndarray) -> Iterator[str]:
    spent = 0
    for position in positions[:_DOCUMENTS].tolist():
        record = _record(evidence, position)
        text = htmlsafe_json_dumps(record, ensure_ascii=False, separators=(",", ":"))
        spent += len(text.encode())
        if spent > _BYTES:
            return
        yield text


def _record(evidence: Evidence, position: int) -> dict[str, Any]:
    task, one = evidence.model.task, evidence.sample[position : position + 1]
    scores, examples = evidence.scores[one], evidence.examples.take(one)
    shown, confidence = evidence.explained[position].highlight, task.confidence(scores).item()
    cut = f"The first {_SHOWN_CHARACTERS:,} of {len(shown.text):,} characters are shown."
    return {
        "document": evidence.row_numbers(one).item(),
        "labels": _names(task.named(examples.labels)[0]),
        "predictions": _names(task.named(task.decide(scores))[0]),
        "right": examples.correct(scores).item(),
        "confidence": round(confidence, 6),
        "percent": percent(confidence),
        "subject": shown.subject,
        "score": signed(shown.score),
        "pieces": list(_pieces(shown)),
        "reasons": [(reason.text, signed(reason.value)) for reason in shown.reasons],
        "remainder": [(name, signed(value)) for name, value in shown.remainder],
        "notes": shown.notes + [cut] * (len(shown.text) > _SHOWN_CHARACTERS),
    }


def _names(labels: Any) -> list[str]:
    return [one_line(label) for label in (labels if isinstance(labels, list) else [labels])]


def _pieces(shown: Highlight) -> Iterator[tuple[Any, ...]]:
    """The text arrives already cut at its marks, since JavaScript counts an emoji as two."""
    room = _SHOWN_CHARACTERS
    for text, mark in shown.pieces():
        if text and room > 0:
            look = (signed(mark.value), round(mark.strength, 2)) if mark else ()
            yield text[:room], *look
        room -= len(text)
