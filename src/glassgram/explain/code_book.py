"""A user's list of phrases and their reason codes, and where its phrases stand in texts."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from glassgram.data.texts import Texts
from glassgram.errors import GlassgramError
from glassgram.text.inflection import stem_keys
from glassgram.text.patterns import PATTERN_PREFIX, as_entry, compile_entry, pattern_occurrences
from glassgram.text.phrases import Phrase, occurrences, parse_phrases
from glassgram.text.segmentation import Parse
from glassgram.text.tokeniser import LONG_NUMBER, tokenise
from glassgram.text.word_classes import language_files

if TYPE_CHECKING:
    import regex


class Matches(NamedTuple):
    """Runs of a `Parse`'s tokens, in reading order. They never overlap."""

    firsts: np.ndarray
    ends: np.ndarray
    codes: np.ndarray  # Positions in `CodeBook.codes`.


@dataclass(frozen=True, eq=False)
class CodeBook:
    entries: list[tuple[str, str]]  # Each a phrase or pattern, and its code.
    codes: np.ndarray
    phrases: list[Phrase]  # As written.
    stems: list[Phrase]  # The phrases again, once for each language.
    patterns: list["regex.Pattern[str]"]
    owners: np.ndarray  # The position in `codes` of each phrase, then each stem and each pattern.

    @classmethod
    def of(cls, given: Any) -> "CodeBook":
        """From a dict of phrase to code, or a table with the columns phrase and code."""
        if isinstance(given, CodeBook):
            return given
        if isinstance(given, Mapping):
            return cls.from_pairs(list(given.items()))
        if not {"phrase", "code"} <= set(getattr(given, "columns", ())):
            raise GlassgramError(
                "Give codes as a dict of phrase to code, or a table of phrase and code."
            )
        return cls.from_pairs(list(zip(given["phrase"], given["code"], strict=True)))

    @classmethod
    def from_pairs(cls, pairs: list[tuple[Any, Any]]) -> "CodeBook":
        entries = _checked(pairs)
        patterns = [entry for entry in entries if entry.startswith(PATTERN_PREFIX)]
        # A phrase with a number of its own comes before one that stands for any number.
        words = sorted((e for e in entries if e not in patterns), key=lambda e: LONG_NUMBER in e)
        phrases, languages = parse_phrases(words), range(len(language_files()))
        stems = [stem for language in languages for stem in _stems(words, phrases, language)]
        listed = [entries[entry] for entry in words * (1 + len(languages)) + patterns]
        codes, owners = np.unique(np.array(listed, object), return_inverse=True)
        compiled = [compile_entry(pattern, "codes") for pattern in patterns]
        return cls(list(entries.items()), codes, phrases, stems, compiled, owners)

    def find(self, texts: Texts, parse: Parse) -> Matches:
        """Where entries overlap the longest wins, and then the one that is spelled as the text."""
        tokens, found = parse.tokens, []
        stemmed = tokens._replace(keys=stem_keys(texts, tokens, parse.languages))
        for base, own, phrases in (
            (0, tokens, self.phrases),
            (len(self.phrases), stemmed, self.stems),
        ):
            for number, at in occurrences(texts, own, phrases):
                found.append(
                    np.column_stack([np.full(len(at), base + number), at[:, 0], at[:, -1] + 1])
                )
        base = len(self.phrases) + len(self.stems)
        found.append(pattern_occurrences(texts, tokens, self.patterns) + np.array([base, 0, 0]))
        numbers, firsts, ends = np.concatenate(found).T
        taken, kept = bytearray(len(tokens.keys)), []
        for i in np.lexsort((numbers, firsts - ends)).tolist():
            if not any(taken[firsts[i] : ends[i]]):
                taken[firsts[i] : ends[i]] = b"\1" * int(ends[i] - firsts[i])
                kept.append(i)
        order = np.array(kept, int)[np.argsort(firsts[kept])]
        return Matches(firsts[order], ends[order], self.owners[numbers[order]])


def _checked(pairs: list[tuple[Any, Any]]) -> dict[str, str]:
    """Each different entry, with its code."""
    written = [as_entry(p) if isinstance(p, re.Pattern) else p for p, _ in pairs]
    parsed = parse_phrases([entry if isinstance(entry, str) else "" for entry in written])
    seen: dict[Any, tuple[str, str]] = {}
    for entry, (_, code), (keys, numbers) in zip(written, pairs, parsed, strict=True):
        if not len(keys) or not isinstance(code, str | int | np.integer) or code == "":
            raise GlassgramError(f"Each phrase needs words and a code, unlike {entry!r}: {code!r}.")
        identity = entry if entry.startswith(PATTERN_PREFIX) else (keys.tobytes(), numbers)
        if (other := seen.setdefault(identity, (entry, str(code)))[1]) != str(code):
            raise GlassgramError(f"{entry!r} has two codes, {other!r} and {code!r}. Keep one.")
    if not seen:
        raise GlassgramError("There are no reason codes. Give at least one phrase and its code.")
    return dict(seen.values())


def _stems(words: list[str], phrases: list[Phrase], language: int) -> list[Phrase]:
    texts = Texts.of(words)
    tokens = tokenise(texts)
    keys = np.split(stem_keys(texts, tokens, np.full(len(words), language)), tokens.offsets[1:-1])
    return [phrase._replace(keys=own) for phrase, own in zip(phrases, keys, strict=False)]
