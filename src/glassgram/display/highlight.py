"""The view model of one explanation, which the HTML and terminal renderers share."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from glassgram.explain.attributions import Attributions
from glassgram.explain.reasons import choose_reasons
from glassgram.text.printable import one_line, printable

_FOR, _AGAINST = 3, 2
_FAINTEST = 0.12  # Words weaker than this share of the strongest are left plain.
_CONTEXT = 50
_SENTENCE_END = re.compile(r"[.!?]+(?=\s|$)|[。！？।\n]")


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


@dataclass(frozen=True)
class Highlight:
    text: str
    method: str
    subject: str
    probability: float
    score: float
    marks: list[Mark]
    reasons: list[Reason]
    remainder: list[tuple[str, float]]  # With the reasons, these add up to the score.
    notes: list[str]

    @property
    def signed(self) -> bool:
        return self.method != "sensitivity"

    def pieces(self) -> list[tuple[str, Mark | None]]:
        """The whole text, cut at the marks."""
        pieces: list[tuple[str, Mark | None]] = []
        at = 0
        for mark in self.marks:
            pieces += [(self.text[at : mark.start], None), (self.text[mark.start : mark.end], mark)]
            at = mark.end
        return [*pieces, (self.text[at:], None)]


def highlight_rows(columns: Sequence[Attributions]) -> Iterator[list[Highlight]]:
    """For each document, its highlight in each of these attributions."""
    for i in range(len(columns[0])):
        yield [highlight(column.part(slice(i, i + 1))) for column in columns]


def highlight(one: Attributions) -> Highlight:
    """For explanations of a single document."""
    text, values = printable(one.texts[0]), one.word_columns.values
    words = one.locate(one.word_columns.spans())
    strengths = np.abs(values) / (np.abs(values).max(initial=0) or 1)
    columns = (
        c[strengths >= _FAINTEST].tolist() for c in (words.start, words.end, values, strengths)
    )
    chosen = choose_reasons(one.word_columns, one.phrase_columns, _FOR + _AGAINST, _FOR, _AGAINST)
    reasons = [_in_sentence(text, a, b, value) for _, a, b, _, value in one.locate(chosen).rows()]
    remainder = [("all other words", float(values.sum() - chosen.values.sum()))]
    if one.unplaced.item():
        remainder.append(("reaching no word", one.unplaced.item()))
    if np.isfinite(one.baseline.item()):
        remainder.append(("baseline", one.baseline.item()))
    rival = "" if one.against is None else f" rather than {one_line(one.against.item())}"
    return Highlight(
        text=text,
        method=one.method,
        subject=one_line(one.target.item()) + rival,
        probability=one.probability.item(),
        score=one.score.item(),
        marks=[Mark(*mark) for mark in zip(*columns, strict=True)],
        reasons=sorted(reasons, key=lambda reason: reason.value < 0),
        remainder=remainder,
        notes=_notes(one),
    )


def _in_sentence(text: str, start: int, end: int, value: float) -> Reason:
    before = _SENTENCE_END.split(text[max(0, start - _CONTEXT - 1) : start] + "x")[-1][:-1]
    after = _SENTENCE_END.split(text[end : end + _CONTEXT + 1])[0]
    if len(before) > _CONTEXT:
        before = "…" + before.split(" ", 1)[-1]
    if len(after) > _CONTEXT:
        after = after.rsplit(" ", 1)[0] + "…"
    return Reason(start, end, value, before.lstrip(), one_line(text[start:end]), after.rstrip())


def _notes(one: Attributions) -> list[str]:
    n_tokens, unknown = len(one.word_columns.values), one.unknown_share.item()
    notes = {
        "Sensitivity has no direction, and does not add up to the score.": one.method
        == "sensitivity",
        "There are no words, so the score is the baseline.": not n_tokens,
        f"Only the first {n_tokens:,} tokens were read (max_tokens).": one.truncated.item(),
        f"{unknown:.0%} of the tokens are unknown to the model.": unknown >= 0.3,
    }
    return [note for note, applies in notes.items() if applies]
