"""Highlighted text for a terminal. Brackets and signs carry the meaning where colour cannot."""

import re
from itertools import pairwise

from rich.text import Text

from glassgram.display.highlight import METHOD_NOTES, Highlight
from glassgram.text.printable import format_percent, format_signed

# Mid-tones, which can be read on a light and on a dark background.
_FOR, _AGAINST = "#2f81f7 underline", "#d9620a italic"


def render_terminal(highlight: Highlight) -> Text:
    out = Text("Predicted " if highlight.row is None else f"Row {highlight.row}: predicted ")
    out.append(highlight.prediction, "bold")
    if highlight.subject != highlight.prediction:
        out.append("; explaining ").append(highlight.subject, "bold")
    out.append(f", probability {format_percent(highlight.probability)}\n")
    out.append_text(_body(highlight))
    for reason in highlight.reasons:
        out.append(f"\n{highlight.format(reason.value):>8}  ")
        out.append(reason.field + reason.before, "dim")
        out.append("[")
        for text, mark in highlight.pieces(reason):
            out.append(re.sub(r"\s+", " ", text), mark and _style(mark.value, mark.strength))
        out.append("]").append(reason.after, "dim")
    for name, value in highlight.remainder:
        out.append(f"\n{highlight.format(value):>8}  {name}")
    if highlight.signed:
        out.append(f"\n{'= ' + format_signed(highlight.score):>8}  score: {highlight.unit}")
    if highlight.method != "phrases":
        out.append(f"\n{highlight.method}: {METHOD_NOTES[highlight.method]}")
    for note in highlight.notes:
        out.append(f"\n{note}")
    return out


def _style(value: float, strength: float) -> str:
    return (_FOR if value > 0 else _AGAINST) + (" bold" if strength > 0.5 else "")


def _body(highlight: Highlight) -> Text:
    text = Text(highlight.text)
    for mark in highlight.marks:
        text.stylize(_style(mark.value, mark.strength), mark.start, mark.end)
    out, reasons = Text(), sorted(highlight.reasons)
    openings = ("[+", "[−") if highlight.signed else ("[", "[")
    cuts = [0, *(edge for reason in reasons for edge in reason[:2]), len(text)]
    for i, (start, end) in enumerate(pairwise(cuts)):
        opening = openings[reasons[i // 2].value < 0] if i % 2 else ""
        out.append(opening).append_text(text[start:end]).append("]" if opening else "")
    return out
