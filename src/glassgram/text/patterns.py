"""Entries that are regular expressions, written as "re:" and the pattern."""

import re
from typing import TYPE_CHECKING

import numpy as np

from glassgram import limits
from glassgram.data.texts import Texts
from glassgram.errors import GlassgramError, format_values
from glassgram.text.tokeniser import Tokens, by_cell

if TYPE_CHECKING:
    import regex

PATTERN_PREFIX = "re:"


def as_entry(pattern: re.Pattern[str]) -> str:
    """A compiled pattern as a string, its flags included."""
    flags = "".join(letter for letter in "aimsx" if pattern.flags & getattr(re, letter.upper()))
    return PATTERN_PREFIX + (f"(?{flags})" if flags else "") + pattern.pattern


def compile_entry(entry: str, name: str) -> "regex.Pattern[str]":
    import regex  # Unlike `re`, it can give up on a match.

    try:
        return regex.compile(entry.removeprefix(PATTERN_PREFIX))
    except (regex.error, ValueError, OverflowError, RecursionError) as error:
        raise GlassgramError(f"{name}: {entry!r} is not a regular expression ({error}).") from None


def _matches(pattern: "regex.Pattern[str]", text: str) -> list[tuple[int, int]]:
    seconds = limits.PATTERN_SECONDS * (1 + len(text) / 1e6)
    try:
        return [m.span() for m in pattern.finditer(text, timeout=seconds) if m.end() > m.start()]
    except TimeoutError:
        raise GlassgramError(
            f"The pattern {pattern.pattern!r} took over {seconds:.0f} seconds on the text "
            f"{format_values([text])}, because it backtracks. Rewrite it without a repeat inside a "
            "repeat, such as (a+)+, or with possessive ones, such as (a++)+."
        ) from None


def pattern_occurrences(
    texts: Texts, tokens: Tokens, patterns: list["regex.Pattern[str]"]
) -> np.ndarray:
    """matches × 3: the pattern's number, the first token that it touches, and the one after its
    last. Each cell is searched on its own."""
    parts = [np.empty((0, 3), np.int64)]
    if not patterns:
        return parts[0]
    cells = (cell[:-1] for cell in texts.by_cell()) if texts.fields else texts
    texts, tokens = by_cell(texts, tokens)
    for document, text in enumerate(cells):
        found = [(n, *span) for n, p in enumerate(patterns) for span in _matches(p, text)]
        if found:
            numbers, *edges = np.transpose(found)
            starts, ends = texts.character_offsets(document)[edges]
            own = slice(*tokens.offsets[document : document + 2])
            lows = own.start + np.searchsorted(tokens.ends[own], starts, "right")
            highs = own.start + np.searchsorted(tokens.starts[own], ends)
            parts.append(np.column_stack([numbers, lows, highs])[lows < highs])
    return np.concatenate(parts)
