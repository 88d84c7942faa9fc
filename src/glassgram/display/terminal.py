"""Highlighted text for a terminal. Brackets and signs carry the meaning where colour cannot."""

from itertools import pairwise

from rich.text import Text

from glassgram.display.highlight import Highlight
from glassgram.text.printable import format_percent, format_signed

# Mid-tones, which can be read on a light and on a dark background.
_FOR, _AGAINST = "#2f81f7 underline", "#d9620a italic"


def render_terminal(highlight: Highlight) -> Text:
    out = Text()
    out.append(highlight.subject, "bold")
    out.append("" if highlight.method == "phrases" else f" ({highlight.method})")
    out.append(f"  probability {format_percent(highlight.probability)}, ")
    out.append(f"score {format_signed(highlight.score)}\n")
    out.append_text(_body(highlight))
    for reason in highlight.reasons:
        out.append(f"\n{format_signed(reason.value):>8}  ")
        out.append(reason.before, "dim")
        out.append(f"[{reason.text}]", f"bold {_style(reason.value)}")
        out.append(reason.after, "dim")
    for name, value in highlight.remainder:
        out.append(f"\n{format_signed(value):>8}  {name}")
    for note in highlight.notes:
        out.append(f"\n{note}")
    return out


def _style(value: float) -> str:
    return _FOR if value > 0 else _AGAINST


def _body(highlight: Highlight) -> Text:
    text = Text(highlight.text)
    for mark in highlight.marks:
        text.stylize(
            _style(mark.value) + (" bold" if mark.strength > 0.5 else ""), mark.start, mark.end
        )
    out, reasons = Text(), sorted(highlight.reasons)
    cuts = [0, *(edge for reason in reasons for edge in reason[:2]), len(text)]
    for i, (start, end) in enumerate(pairwise(cuts)):
        opening = "" if i % 2 == 0 else "[+" if reasons[i // 2].value > 0 else "[−"
        out.append(opening).append_text(text[start:end]).append("]" if opening else "")
    return out
