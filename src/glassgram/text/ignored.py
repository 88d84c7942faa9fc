"""Stop words and patterns: tokens that are dropped before the model sees a text."""

import functools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from glassgram.data.texts import Texts
from glassgram.errors import GlassgramError
from glassgram.text.tokeniser import Tokens, tokenise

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

    def tokens(self, texts: Texts, max_tokens: int | None) -> Tokens:
        """The texts' tokens, less those of an ignored phrase and those that a pattern touches."""
        tokens = tokenise(texts, max_tokens)
        if not self.entries:
            return tokens
        kept = np.ones(len(tokens.keys), bool)
        for _, positions in occurrences(tokens, self._phrases):
            kept[positions] = False
        if self._patterns:
            self._drop_matches(texts, tokens, kept)
        offsets = np.concatenate([[0], np.cumsum(kept)])[tokens.offsets]
        keys, starts, ends, kinds = (column[kept] for column in tokens[:4])
        return Tokens(keys, starts, ends, kinds, offsets, tokens.truncated)

    def _drop_matches(self, texts: Texts, tokens: Tokens, kept: np.ndarray) -> None:
        for document, text in enumerate(texts):
            found = [
                m.span() for p in self._patterns for m in p.finditer(text) if m.end() > m.start()
            ]
            if found:
                spans = texts.character_offsets(document)[found]
                own = slice(*tokens.offsets[document : document + 2])
                lows = np.searchsorted(tokens.ends[own], spans[:, 0], "right")
                highs = np.searchsorted(tokens.starts[own], spans[:, 1])
                for low, high in zip(lows, highs, strict=True):
                    kept[own][low:high] = False

    @functools.cached_property
    def _phrases(self) -> list[np.ndarray]:
        return phrase_keys([e for e in self.entries if not e.startswith(PATTERN_PREFIX)])

    @functools.cached_property
    def _patterns(self) -> list[re.Pattern[str]]:
        prefixed = (entry for entry in self.entries if entry.startswith(PATTERN_PREFIX))
        return [re.compile(entry.removeprefix(PATTERN_PREFIX)) for entry in prefixed]


NOTHING = Ignored()


def phrase_keys(phrases: Sequence[str]) -> list[np.ndarray]:
    tokens = tokenise(Texts.of(phrases))
    return np.split(tokens.keys, tokens.offsets[1:-1]) if phrases else []


def occurrences(tokens: Tokens, phrases: list[np.ndarray]) -> Iterator[tuple[int, np.ndarray]]:
    """For each phrase that occurs: its number, and occurrences × its tokens' positions."""
    first_keys = np.array([phrase[0] for phrase in phrases], np.uint64)
    candidates = np.flatnonzero(np.isin(tokens.keys, first_keys))
    candidates = candidates[np.argsort(tokens.keys[candidates], kind="stable")]
    lows, highs = (
        np.searchsorted(tokens.keys[candidates], first_keys, s) for s in ("left", "right")
    )
    for number in np.flatnonzero(highs > lows).tolist():
        firsts, phrase = candidates[lows[number] : highs[number]], phrases[number]
        ends = tokens.offsets[tokens.documents(firsts) + 1]
        positions = firsts[firsts + len(phrase) <= ends, None] + np.arange(len(phrase))
        yield number, positions[(tokens.keys[positions] == phrase).all(axis=1)]


def as_entry(pattern: re.Pattern[str]) -> str:
    """A compiled pattern as a string, its flags included."""
    flags = "".join(letter for letter in "aimsx" if pattern.flags & getattr(re, letter.upper()))
    return PATTERN_PREFIX + (f"(?{flags})" if flags else "") + pattern.pattern


def _entry(item: Any, name: str) -> str:
    entry = as_entry(item) if isinstance(item, re.Pattern) else item
    if not isinstance(entry, str) or not len(phrase_keys([entry])[0]):
        raise GlassgramError(f"{name} holds {item!r}, which is neither a word nor a pattern.")
    if entry.startswith(PATTERN_PREFIX):
        try:
            re.compile(entry.removeprefix(PATTERN_PREFIX))
        except (re.error, OverflowError, RecursionError) as error:
            raise GlassgramError(
                f"{name}: {entry!r} is not a regular expression ({error})."
            ) from None
    return str(entry)
