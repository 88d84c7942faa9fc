"""Stop words and patterns: tokens that are dropped before the model sees a text."""

import functools
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from glassgram.data.texts import Texts
from glassgram.errors import GlassgramError
from glassgram.text.patterns import PATTERN_PREFIX, as_entry, compile_entry, pattern_occurrences
from glassgram.text.phrases import Phrase, occurrences, parse_phrases
from glassgram.text.tokeniser import Tokens, tokenise

if TYPE_CHECKING:
    import regex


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
        return tokens.select(self._kept(texts, tokens))

    def erase(self, texts: Texts) -> Texts:
        """With spaces in place of the tokens that `drop` drops."""
        tokens = tokenise(texts)
        gone = np.flatnonzero(~self._kept(texts, tokens))
        base = texts.offsets[tokens.documents(gone)]
        return texts.blank(zip(base + tokens.starts[gone], base + tokens.ends[gone], strict=True))

    def _kept(self, texts: Texts, tokens: Tokens) -> np.ndarray:
        kept = np.ones(len(tokens.keys), bool)
        for _, positions in occurrences(texts, tokens, self._phrases):
            kept[positions] = False
        for _, low, high in pattern_occurrences(texts, tokens, self._patterns).tolist():
            kept[low:high] = False
        return kept

    @functools.cached_property
    def _phrases(self) -> list[Phrase]:
        return parse_phrases([e for e in self.entries if not e.startswith(PATTERN_PREFIX)])

    @functools.cached_property
    def _patterns(self) -> list["regex.Pattern[str]"]:
        return [compile_entry(e, "ignore") for e in self.entries if e.startswith(PATTERN_PREFIX)]


NOTHING = Ignored()


def _entry(item: Any, name: str) -> str:
    entry = as_entry(item) if isinstance(item, re.Pattern) else item
    if not isinstance(entry, str) or not len(parse_phrases([entry])[0].keys):
        raise GlassgramError(f"{name} holds {item!r}, which is neither a word nor a pattern.")
    if entry.startswith(PATTERN_PREFIX):
        compile_entry(entry, name)
    return str(entry)
