"""The documents that a report's explorer holds, within a budget that keeps the file small."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from jinja2.utils import htmlsafe_json_dumps

from glassgram.display.highlight import Highlight, Reason, highlight, label_names
from glassgram.report.content import ReportContext
from glassgram.text.printable import format_percent, format_signed

# Each limit holds for the mistakes, and again for the documents that are right.
_DOCUMENTS = 500
_BYTES = 1_200_000
_SHOWN_CHARACTERS = 3000


class Explorer(NamedTuple):
    records: list[str]  # JSON that is safe inside a script element, one a document.
    mistakes: int  # How many of the records are mistakes. They come first.
    drawn_from: int


def build_explorer(context: ReportContext) -> Explorer:
    """The most confident mistakes in the sample, then right answers at random."""
    scores = context.scores[context.sample]
    right = context.correct[context.sample]
    by_confidence = np.argsort(-context.task.confidence(scores), kind="stable")
    shuffled = np.random.default_rng(context.seed).permutation(len(scores))
    mistakes = list(_within_budget(context, by_confidence[~right[by_confidence]]))
    others = list(_within_budget(context, shuffled[right[shuffled]]))
    return Explorer(mistakes + others, len(mistakes), len(scores))


def _within_budget(context: ReportContext, positions: np.ndarray) -> Iterator[str]:
    spent = 0
    for position in positions[:_DOCUMENTS].tolist():
        record = _record(context, position)
        text = htmlsafe_json_dumps(record, ensure_ascii=False, separators=(",", ":"))
        spent += len(text.encode())
        if spent > _BYTES:
            return
        yield text


def _record(context: ReportContext, position: int) -> dict[str, Any]:
    task, one = context.task, context.sample[position : position + 1]
    shown = highlight(context.explained.part(slice(position, position + 1)))
    confidence = task.confidence(context.scores[one]).item()
    cut = f"The first {_SHOWN_CHARACTERS:,} of {len(shown.text):,} characters are shown."
    return {
        "document": context.row_numbers(one).item(),
        "labels": label_names(task.decode(context.labels[one])[0]),
        "predictions": label_names(task.decode(context.decisions[one])[0]),
        "right": context.correct[one].item(),
        "confidence": round(confidence, 6),
        "percent": format_percent(confidence),
        "subject": shown.subject,
        "score": format_signed(shown.score),
        "pieces": list(_pieces(shown)),
        "reasons": [
            (list(_pieces(shown, r)), format_signed(r.value), r.field) for r in shown.reasons
        ],
        "remainder": [(name, format_signed(value)) for name, value in shown.remainder],
        "notes": shown.notes + ([cut] if len(shown.text) > _SHOWN_CHARACTERS else []),
    }


def _pieces(shown: Highlight, reason: Reason | None = None) -> Iterator[tuple[Any, ...]]:
    """The text arrives already cut at its marks, since JavaScript counts an emoji as two."""
    room = _SHOWN_CHARACTERS
    for text, mark in shown.pieces(reason):
        if text and room > 0:
            look = (format_signed(mark.value), round(mark.strength, 2)) if mark else ()
            yield text[:room], *look
        room -= len(text)
