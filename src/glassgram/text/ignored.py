"""Stop words and patterns: tokens that are dropped before the model sees a text."""

import functools
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from glassgram import limits
from glassgram.data.texts import Texts
from glassgram.errors import GlassgramError, format_values
from glassgram.text.phrases import Phrase, occurrences, parse_phrases
from glassgram.text.tokeniser import Tokens

if TYPE_CHECKING:
    import regex

PATTERN_PREFIX = "re:"


@dataclass(frozen=True)
class Ignored:
    """An entry is a word or phrase, matched token by token, or "re:" and a regular expression."""

    entries: tuple[str, ...] = ()

    @classmethod
    def of(cls, given: Any, name: str = "ignore") -> "Ignored":
        if given is None:
            return cls()
        if isinstance(given, str | bytes) or not isinstance(given, Iterable):
            raise GlassgramError(f"{name} must be a list of words or patterns, as in [{given!r}].")
        entries = [_entry(item, name) for item in given]
        return cls(tuple(sorted(set(entries))))

    def drop(self, texts: Texts, tokens: Tokens) -> Tokens:
        """The texts' tokens, less those of an ignored phrase and those that a pattern touches."""
        kept = np.ones(len(tokens.keys), bool)
        for _, positions in occurrences(texts, tokens, self._phrases):
            kept[positions] = False
        for document, text in enumerate(texts if self._patterns else ()):
            if found := [span for pattern in self._patterns for span in _matches(pattern, text)]:
                spans = texts.character_offsets(document)[found]
                own = slice(*tokens.offsets[document : document + 2])
                lows = np.searchsorted(tokens.ends[own], spans[:, 0], "right")
                highs = np.searchsorted(tokens.starts[own], spans[:, 1])
                for low, high in zip(lows, highs, strict=True):
                    kept[own][low:high] = False
        return tokens.select(kept)

    @functools.cached_property
    def _phrases(self) -> list[Phrase]:
        return parse_phrases([e for e in self.entries if not e.startswith(PATTERN_PREFIX)])

    @functools.cached_property
    def _patterns(self) -> list["regex.Pattern[str]"]:
        return [_compile(entry) for entry in self.entries if entry.startswith(PATTERN_PREFIX)]


NOTHING = Ignored()


def _compile(entry: str, name: str = "ignore") -> "regex.Pattern[str]":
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


def as_entry(pattern: re.Pattern[str]) -> str:
    """A compiled pattern as a string, its flags included."""
    flags = "".join(letter for letter in "aimsx" if pattern.flags & getattr(re, letter.upper()))
    return PATTERN_PREFIX + (f"(?{flags})" if flags else "") + pattern.pattern


def _entry(item: Any, name: str) -> str:
    entry = as_entry(item) if isinstance(item, re.Pattern) else item
    if not isinstance(entry, str) or not len(parse_phrases([entry])[0].keys):
        raise GlassgramError(f"{name} holds {item!r}, which is neither a word nor a pattern.")
    if entry.startswith(PATTERN_PREFIX):
        _compile(entry, name)
    return str(entry)
