"""The view model of one explanation, which the HTML and terminal renderers share."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from glassgram.data.texts import Texts
from glassgram.explain.attributions import Attributions
from glassgram.text.printable import format_percent, format_signed, one_line, printable
from glassgram.text.spans import SpanTable

_FOR, _AGAINST = 3, 2
_FAINTEST = 0.12  # Words weaker than this share of the strongest are left plain.
_CONTEXT = 50
_SENTENCE_END = re.compile(r"[.!?]+(?=\s|$)|[。！？।\n]")

METHOD_NOTES = {
    "phrases": "The model's own arithmetic: each part of the score goes to the words that were "
    "matched or counted for it.",
    "lrp": "Layer-wise relevance propagation passes the score back through the network to the "
    "words.",
    "shap": "Shapley values: what each part of the model adds beyond its average in training goes "
    "to its words.",
    "sensitivity": "How sharply the score reacts to a small change in a word, as a share of the "
    "text's total. It has no direction, and does not add up to the score.",
}


class Mark(NamedTuple):
    start: int
    end: int
    value: float
    strength: float  # From 0 to 1, relative to the document's strongest word.


class Reason(NamedTuple):
    start: int
    end: int
    value: float
    before: str  # The rest of its sentence, shortened.
    text: str
    after: str
    field: str  # As in "subject: ", if there are several text columns.


@dataclass(frozen=True)
class Highlight:
    text: str
    method: str
    row: int | None
    prediction: str
    subject: str
    probability: float
    score: float
    unit: str
    marks: list[Mark]
    reasons: list[Reason]
    remainder: list[tuple[str, float]]  # With the reasons, these add up to the score.
    notes: list[str]

    @property
    def signed(self) -> bool:
        return self.method != "sensitivity"

    def format(self, value: float) -> str:
        """A word's, reason's or remainder's value. A sensitivity is a share of the text's total."""
        if self.signed:
            return format_signed(value)
        total = sum(r.value for r in self.reasons) + self.remainder[0][1]
        return format_percent(value / (total or 1))

    def pieces(self, reason: Reason | None = None) -> list[tuple[str, Mark | None]]:
        """The whole text or one reason, cut at the marks."""
        pieces: list[tuple[str, Mark | None]] = []
        at, end = (0, len(self.text)) if reason is None else reason[:2]
        for mark in [mark for mark in self.marks if at <= mark.start < end]:
            pieces += [(self.text[at : mark.start], None), (self.text[mark.start : mark.end], mark)]
            at = mark.end
        return [*pieces, (self.text[at:end], None)]


def highlight_rows(
    columns: Sequence[Attributions], rows: Iterable[int] | None = None
) -> Iterator[list[Highlight]]:
    """For each document, its highlight in each of these attributions. `rows` are their numbers,
    if not their positions in the input."""
    first = columns[0].first
    for i, row in enumerate(range(first, first + len(columns[0])) if rows is None else rows):
        yield [highlight(column.part(slice(i, i + 1)), row) for column in columns]


def highlight(one: Attributions, row: int | None = None) -> Highlight:
    """For explanations of a single document."""
    (text, origins), values = _shown_text(one.texts), one.word_columns.values
    strengths = np.abs(values) / (np.abs(values).max(initial=0) or 1)
    strong = np.flatnonzero(strengths >= _FAINTEST)
    words = _spans(one.locate(one.word_columns.spans(strong)), origins)
    found = _spans(one.locate(one.reason_columns(len(values) + 1)), origins)
    chosen = [r for r in found if r[2] > 0][:_FOR] + [r for r in found if r[2] < 0][:_AGAINST]
    reasons = [_in_sentence(text, origins[span[3]], *span) for span in chosen]
    remainder = [("all other words", float(values.sum() - sum(r.value for r in reasons)))]
    if one.unplaced.item():
        remainder.append(("reaching no word", one.unplaced.item()))
    if np.isfinite(one.baseline.item()):
        remainder.append(("baseline", one.baseline.item()))
    target = one_line(one.target.item())
    rival = None if one.against is None else one_line(one.against.item())
    (predicted,) = one.task.decode(one.decisions)
    return Highlight(
        text=text,
        method=one.method,
        row=row,
        prediction=join_labels(predicted),
        subject=target if rival is None else f"{target} rather than {rival}",
        probability=one.probability.item(),
        score=one.score.item(),
        unit=one.task.describe_score(target, rival),
        marks=[Mark(*w[:3], s) for w, s in zip(words, strengths[strong].tolist(), strict=True)],
        reasons=reasons,
        remainder=remainder,
        notes=_notes(one),
    )


def label_names(labels: object) -> list[str]:
    """Of one label, or a list of them."""
    return [one_line(label) for label in (labels if isinstance(labels, list) else [labels])]


def join_labels(labels: object) -> str:
    return ", ".join(label_names(labels)) or "no label"


def _shown_text(texts: Texts) -> tuple[str, dict[str | None, int]]:
    """One document, with its columns' names if it has several; and where each cell starts."""
    text, origins = "", dict[str | None, int]()
    for field, cell in zip(texts.fields or [None], texts.row(0), strict=True):
        text += ("\n" if text else "") + _field_label(field)
        origins[field] = len(text)
        text += printable(cell)
    return text, origins


def _field_label(field: str | None) -> str:
    return "" if field is None else f"{one_line(field)}: "


def _spans(
    table: SpanTable, origins: dict[str | None, int]
) -> list[tuple[int, int, float, str | None]]:
    """Each span's start and end in the shown text, its value and its field."""
    fields = [None] * len(table.start) if table.field is None else table.field.tolist()
    columns = table.start.tolist(), table.end.tolist(), table.contribution.tolist(), fields
    return [(a + origins[f], b + origins[f], v, f) for a, b, v, f in zip(*columns, strict=True)]


def _in_sentence(
    text: str, origin: int, start: int, end: int, value: float, field: str | None
) -> Reason:
    before = _SENTENCE_END.split(text[max(origin, start - _CONTEXT - 1) : start] + "x")[-1][:-1]
    after = _SENTENCE_END.split(text[end - 1 : end + _CONTEXT + 1])[0][1:]
    if len(before) > _CONTEXT:
        before = "…" + before.split(" ", 1)[-1]
    if len(after) > _CONTEXT:
        after = after.rsplit(" ", 1)[0] + "…"
    quoted = " ".join(text[start:end].split())
    return Reason(start, end, value, before.lstrip(), quoted, after.rstrip(), _field_label(field))


def _notes(one: Attributions) -> list[str]:
    n_tokens, unknown = len(one.word_columns.values), one.unknown_share.item()
    found, spellings = one.typos()
    typos = list(
        dict.fromkeys(f"“{a}” as “{b}”" for a, b in zip(found.text, spellings, strict=True))
    )
    notes = {
        printable(f"Read {', '.join(typos)}."): bool(typos),
        "There are no words, so the score is the baseline.": not n_tokens,
        f"Only the first {n_tokens:,} tokens were read (max_tokens).": one.truncated.item(),
        f"{unknown:.0%} of the tokens are unknown to the model.": unknown >= 0.3,
    }
    return [note for note, applies in notes.items() if applies]
