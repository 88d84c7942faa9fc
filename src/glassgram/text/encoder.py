"""Encoding: from texts to tokens, then to their rows in the word vectors."""

import functools
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from glassgram.data.texts import Texts
from glassgram.runtime.threads import in_parallel
from glassgram.text.ignored import NOTHING, Ignored
from glassgram.text.subwords import Subwords
from glassgram.text.tokeniser import Tokens, tokenise
from glassgram.text.typos import Speller
from glassgram.text.vocabulary import Vocabulary


class Corpus(NamedTuple):
    """Documents as rows of the word vectors: document i is `rows[offsets[i] : offsets[i + 1]]`."""

    rows: np.ndarray
    offsets: np.ndarray
    # For a model that counts, from `Subwords.find`: one line a token, and the table of 4-grams.
    lines: Any = None
    subwords: Any = None

    def select(self, tokens: np.ndarray | slice, offsets: np.ndarray) -> "Corpus":
        """Other documents, made of these tokens."""
        lines = None if self.lines is None else self.lines[tokens]
        return Corpus(self.rows[tokens], offsets, lines, self.subwords)

    def mask(self, kept: np.ndarray) -> "Corpus":
        """All other tokens say nothing, and keep their positions."""
        lines = None if self.lines is None else self.lines * kept
        return self._replace(rows=self.rows * kept, lines=lines)


@dataclass(frozen=True, eq=False)
class Encoder:
    vocabulary: Vocabulary
    max_tokens: int | None = None
    # Row 0 also lies beyond a document's ends, so it must be zero. An imported network that has
    # a vector for unknown tokens keeps it in another row.
    unknown_row: int = 0
    ignored: Ignored = NOTHING
    cut_first: bool = False  # Whether ignored tokens use up `max_tokens`, as in format 1.
    typo_words: int = 0  # A typo may be read as any of the first so many words.
    subwords: Subwords | None = None

    def encode(self, texts: Texts) -> tuple[Tokens, Corpus]:
        tokens = read_tokens(texts, self.ignored, self.max_tokens, self.cut_first)
        rows = self.vocabulary.rows(tokens.keys)
        if self.typo_words:
            self._speller.correct(texts, tokens, rows)
        subwords = () if self.subwords is None else self.subwords.find(texts, tokens, rows)
        if self.unknown_row:
            rows[rows == 0] = self.unknown_row
        return tokens, Corpus(rows, tokens.offsets, *subwords)

    def corpus(self, texts: Texts, threads: int) -> Corpus:
        """Encode any number of documents."""
        parts = in_parallel(
            lambda block: self.encode(texts.part(block))[1], texts.blocks(), threads
        )
        rows, offsets, lines, tables = zip(*parts, strict=True)
        joined = np.concatenate(rows), concatenate_offsets(list(offsets))
        if self.subwords is None:
            return Corpus(*joined)
        starts = accumulate(map(len, tables), initial=0)
        moved = [own + start * (own > 0) for own, start in zip(lines, starts, strict=False)]
        return Corpus(*joined, np.concatenate(moved, dtype=np.int32), np.concatenate(tables))

    @functools.cached_property
    def _speller(self) -> Speller:
        """No typo is read as an ignored word."""
        allowed = np.arange(len(self.vocabulary) + 1) > 0
        if self.ignored.entries:
            allowed[1:] = np.diff(read_tokens(self.vocabulary.words, self.ignored, None).offsets)
        return Speller.of(self.vocabulary, self.typo_words, allowed)


def read_tokens(
    texts: Texts, ignored: Ignored, max_tokens: int | None, cut_first: bool = False
) -> Tokens:
    """Each document's first `max_tokens` tokens that are not ignored."""
    if not ignored.entries:
        return tokenise(texts, max_tokens)
    if cut_first or max_tokens is None:
        return ignored.drop(texts, tokenise(texts, max_tokens))
    tokens = ignored.drop(texts, tokenise(texts))
    lengths = np.diff(tokens.offsets)
    places = np.arange(len(tokens.keys)) - np.repeat(tokens.offsets[:-1], lengths)
    return tokens.select(places < max_tokens)._replace(truncated=lengths > max_tokens)


def concatenate_offsets(parts: list[np.ndarray]) -> np.ndarray:
    """The offsets of several runs of documents laid end to end."""
    if len(parts) == 1:
        return parts[0]
    return np.concatenate([[0], *(np.diff(part) for part in parts)]).cumsum()


def sums_by_document(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Add up one value a token into one a document, in float64."""
    totals = np.zeros(len(offsets) - 1)
    filled = offsets[:-1] < offsets[1:]
    totals[filled] = np.add.reduceat(values, offsets[:-1][filled], dtype=np.float64)
    return totals
