"""Highlighted text for a terminal. Brackets and signs carry the meaning where colour cannot."""

from itertools import pairwise

from rich.text import Text

from glassgram.explain.highlight import Highlight
from glassgram.text.printable import percent, signed

# Mid-tones, which can be read on a light and on a dark background.
_FOR, _AGAINST = "#2f81f7 underline", "#d9620a italic"


def styled(highlight: Highlight) -> Text:
    out = Text()
    out.append(highlight.subject, "bold")
    out.append(f" ({highlight.method})" * (highlight.method != "phrases"))
    out.append(f"  probability {percent(highlight.probability)}, score {signed(highlight.score)}\n")
    out.append_text(_body(highlight))
    for reason in highlight.reasons:
        out.append(f"\n{signed(reason.value):>8}  ")
        out.append(reason.before, "dim")
        out.append(f"[{reason.text}]", f"bold {_style(reason.value)}")
        out.append(reason.after, "dim")
    for name, value in highlight.remainder:
        out.append(f"\n{signed(value):>8}  {name}")
    for note in highlight.notes:
        out.append(f"\n{note}")
    return out


def _style(value: float) -> str:
    return _FOR if value > 0 else _AGAINST


def _body(highlight: Highlight) -> Text:
    text = Text(highlight.text)
    for mark in highlight.marks:
        text.stylize(_style(mark.value) + " bold" * (mark.strength > 0.5), mark.start, mark.end)
    out, reasons = Text(), sorted(highlight.reasons)
    cuts = [0, *(edge for reason in reasons for edge in reason[:2]), len(text)]
    for i, (start, end) in enumerate(pairwise(cuts)):
        opening = "" if i % 2 == 0 else "[+" if reasons[i // 2].value > 0 else "[−"
        out.append(opening).append_text(text[start:end]).append("]" * (i % 2))
    return out
