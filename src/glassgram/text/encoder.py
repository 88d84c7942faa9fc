"""Encoding: from texts to tokens, then to their rows in the word vectors."""

import functools
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from glassgram.data.texts import Texts
from glassgram.runtime.jit import kernel
from glassgram.runtime.threads import in_parallel
from glassgram.text.ignored import NOTHING, Ignored
from glassgram.text.letters import rare_words
from glassgram.text.subwords import Subwords
from glassgram.text.tokeniser import Tokens, by_cell, tokenise
from glassgram.text.typos import Speller
from glassgram.text.vocabulary import Vocabulary


class Corpus(NamedTuple):
    """Documents as rows of the word vectors: document i is `rows[offsets[i] : offsets[i + 1]]`."""

    rows: np.ndarray
    offsets: np.ndarray
    # For a model that counts, from `Subwords.find`: one line a token, and the table of 4-grams.
    lines: Any = None
    subwords: Any = None
    cells: Any = None  # With several text columns, the offsets of each document's cells.

    @property
    def cells_each(self) -> int:
        return 1 if self.cells is None else (len(self.cells) - 1) // (len(self.offsets) - 1)

    def by_cell(self) -> "Corpus":
        """Each cell as a document."""
        return self if self.cells is None else self._replace(offsets=self.cells, cells=None)

    def for_cells(self, values: np.ndarray) -> np.ndarray:
        """Each document's row, once for each of its cells."""
        return values if self.cells is None else values.repeat(self.cells_each, axis=0)

    def group_cells(self, values: np.ndarray) -> np.ndarray:
        """cells × n, as documents × cells × n."""
        return values.reshape(-1, self.cells_each, values.shape[1])

    def repeat(self, document: int, times: int) -> "Corpus":
        """Copies of one document."""
        each, (low, high) = self.cells_each, self.offsets[document : document + 2]
        sizes = np.diff(self.by_cell().offsets[document * each :][: each + 1])
        cells, rows = (
            np.append(0, np.tile(sizes, times).cumsum()),
            np.tile(self.rows[low:high], times),
        )
        lines = None if self.lines is None else np.tile(self.lines[low:high], times)
        return Corpus(rows, cells[::each].copy(), lines, self.subwords, cells if each > 1 else None)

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

    @property
    def drops_tokens(self) -> bool:
        return bool(self.max_tokens or self.ignored.entries)

    def encode(self, texts: Texts) -> tuple[Tokens, Corpus]:
        tokens = read_tokens(texts, self.ignored, self.max_tokens, self.cut_first)
        rows = self.vocabulary.rows(tokens.keys)
        subwords = self._read_rare_words(texts, tokens, rows)
        if self.unknown_row:
            rows[rows == 0] = self.unknown_row
        cells = by_cell(texts, tokens)[1].offsets if texts.fields and len(texts) else None
        return tokens, Corpus(rows, tokens.offsets, *subwords)._replace(cells=cells)

    def _read_rare_words(self, texts: Texts, tokens: Tokens, rows: np.ndarray) -> tuple[Any, ...]:
        """Correct the typos in `rows`, and give what `Subwords.find` does, if this counts."""
        if not self.typo_words and self.subwords is None:
            return ()
        n_common = len(self.vocabulary) if self.subwords is None else self.subwords.words
        rare = rare_words(texts, tokens, rows, n_common)
        if self.typo_words:
            self._speller.correct(texts, tokens, rare, rows)
        return () if self.subwords is None else self.subwords.find(rare, rows)

    def read_as(self, tokens: Tokens, corpus: Corpus) -> np.ndarray:
        """For each typo, the row of the word that it was read as; 0 for other tokens."""
        out = np.empty(len(corpus.rows), np.int32)
        _find_changed(self.vocabulary.keys, tokens.keys, corpus.rows, self.unknown_row, out)
        return out

    def corpus(self, texts: Texts, threads: int) -> Corpus:
        """Encode any number of documents."""
        parts = in_parallel(
            lambda block: self.encode(texts.part(block))[1], texts.blocks(), threads
        )
        rows, offsets, lines, tables, cells = zip(*parts, strict=True)
        corpus = Corpus(np.concatenate(rows), concatenate_offsets(list(offsets)))
        if cells[0] is not None:
            corpus = corpus._replace(cells=concatenate_offsets(list(cells)))
        if self.subwords is None:
            return corpus
        starts = accumulate(map(len, tables), initial=0)
        moved = [own + start * (own > 0) for own, start in zip(lines, starts, strict=False)]
        return corpus._replace(
            lines=np.concatenate(moved, dtype=np.int32), subwords=np.concatenate(tables)
        )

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


@kernel
def _find_changed(
    known: np.ndarray, keys: np.ndarray, rows: np.ndarray, unknown_row: int, out: np.ndarray
) -> None:
    for i in range(len(rows)):
        changed = known[np.uint32(max(rows[i] - 1, 0))] != keys[i]
        out[i] = rows[i] * (changed & (rows[i] != unknown_row))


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
