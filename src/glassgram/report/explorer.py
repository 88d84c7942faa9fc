"""The documents that a report's explorer holds, within a budget that keeps the file small."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from jinja2.utils import htmlsafe_json_dumps

from glassgram.display.highlight import Highlight, highlight, label_names
from glassgram.explain.attributions import explain
from glassgram.report.content import ReportContext, Section
from glassgram.text.printable import format_percent, format_signed

# Each limit holds for the cited documents, for the mistakes, and for those that are right.
_DOCUMENTS = 500
_BYTES = 1_000_000
_HELD_CHARACTERS = 100_000
_AT_ONCE = 50
_EACH = 3  # Of each class, and of each confusion that is listed.


class Explorer(NamedTuple):
    records: list[str]  # JSON that is safe inside a script element, one a document.
    mistakes: int  # How many of the records are mistakes. They come first.
    rows: frozenset[int]


def build_explorer(context: ReportContext, sections: Sequence[Section]) -> Explorer:
    """What the report cites, then the most confident mistakes, then right answers at random."""
    shuffled = np.random.default_rng(context.seed).permutation(len(context.texts))
    held: dict[int, str] = {}
    for wanted in (
        _cited(context, sections, shuffled),
        context.mistakes,
        shuffled[context.correct[shuffled]],
    ):
        held |= _within_budget(
            context, [i for i in wanted[: 2 * _DOCUMENTS].tolist() if i not in held]
        )
    wrong = [i for i in context.mistakes.tolist() if i in held]
    records = [held[i] for i in wrong] + [
        record for i, record in held.items() if context.correct[i]
    ]
    rows = context.row_numbers(np.array(list(held), int))
    return Explorer(records, len(wrong), frozenset(rows.tolist()))


def _cited(context: ReportContext, sections: Sequence[Section], shuffled: np.ndarray) -> np.ndarray:
    """Findings' examples, tables' rows, and a few documents for each confusion and each class."""
    tables = {table.name: table.frame for section in sections for table in section.tables}
    examples = [e for section in sections for f in section.findings for e in f.examples]
    rows = [example.row for example in examples if example.data == "examined"]
    rows += [row for frame in reversed(tables.values()) for row in frame.get("row", [])]
    numbers = context.row_numbers(np.arange(len(context.texts)))
    order = np.argsort(numbers)
    named = order[np.searchsorted(numbers[order], rows)].tolist()
    truth, predicted = map(context.task.indicators, (context.labels, context.decisions))
    pairs = (
        context.task.codes(tables["confusions"][c], len(tables["confusions"]))
        for c in ("label", "prediction")
    )
    wrong = context.mistakes
    missed, extra = (truth & ~predicted)[wrong], (predicted & ~truth)[wrong]
    confused = [
        i for a, b in zip(*pairs, strict=True) for i in wrong[missed[:, a] & extra[:, b]][:_EACH]
    ]
    typical = [shuffled[own][:_EACH] for own in truth[shuffled].T]
    spread = [own[rank] for rank in range(_EACH) for own in typical if rank < len(own)]
    first = [*named[: len(examples)], *confused, *named, *spread]
    return np.array(list(dict.fromkeys(first)), int)


def _within_budget(context: ReportContext, documents: list[int]) -> Iterable[tuple[int, str]]:
    spent, documents = 0, documents[:_DOCUMENTS]
    for first in range(0, len(documents), _AT_ONCE):
        some = documents[first : first + _AT_ONCE]
        explained = explain(context.model, context.texts.take(some), threads=context.threads)
        for i, document in enumerate(some):
            record = _record(context, document, highlight(explained.part(slice(i, i + 1))))
            text = htmlsafe_json_dumps(record, ensure_ascii=False, separators=(",", ":"))
            spent += len(text.encode())
            if spent > _BYTES:
                return
            yield document, text


def _record(context: ReportContext, document: int, shown: Highlight) -> dict[str, Any]:
    task, one = context.task, np.array([document])
    confidence = task.confidence(context.scores[one]).item()
    cut = f"Only the first {_HELD_CHARACTERS:,} characters and the reasons are here."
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
        "reasons": [(format_signed(reason.value), reason.field) for reason in shown.reasons],
        "remainder": [(name, format_signed(value)) for name, value in shown.remainder],
        "notes": shown.notes + ([cut] if len(shown.text) > _HELD_CHARACTERS else []),
    }


def _pieces(shown: Highlight) -> Iterator[tuple[Any, ...]]:
    """The text arrives already cut, since JavaScript counts an emoji as two. A piece is its text;
    its reason's number from 1, or 0; and, if it is marked, its value and strength."""
    marks = {mark.start: mark for mark in shown.marks if mark.start < _HELD_CHARACTERS}
    spans = [mark[:2] for mark in marks.values()] + [reason[:2] for reason in shown.reasons]
    edges = {0, min(_HELD_CHARACTERS, len(shown.text)), *(edge for s in spans for edge in s)}
    for start, end in pairwise(sorted(edges)):
        reason = next((n for n, r in enumerate(shown.reasons, 1) if r.start <= start < r.end), 0)
        if mark := marks.get(start):
            yield shown.text[start:end], reason, format_signed(mark.value), round(mark.strength, 2)
        elif reason:
            yield shown.text[start:end], reason
        else:
            yield (shown.text[start:end] if start < _HELD_CHARACTERS else " … ",)
