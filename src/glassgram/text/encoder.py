"""Encoding: from texts to tokens, then to their rows in the word vectors."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from glassgram.data.texts import Texts
from glassgram.runtime.threads import in_parallel
from glassgram.text.ignored import NOTHING, Ignored
from glassgram.text.tokeniser import Tokens, tokenise
from glassgram.text.vocabulary import Vocabulary


class Corpus(NamedTuple):
    """Documents as rows of the word vectors: document i is `rows[offsets[i] : offsets[i + 1]]`."""

    rows: np.ndarray
    offsets: np.ndarray


@dataclass(frozen=True, eq=False)
class Encoder:
    vocabulary: Vocabulary
    max_tokens: int | None = None
    # Row 0 also lies beyond a document's ends, so it must be zero. An imported network that has
    # a vector for unknown tokens keeps it in another row.
    unknown_row: int = 0
    ignored: Ignored = NOTHING
    cut_first: bool = False  # Whether ignored tokens use up `max_tokens`, as in format 1.

    def encode(self, texts: Texts) -> tuple[Tokens, Corpus]:
        tokens = read_tokens(texts, self.ignored, self.max_tokens, self.cut_first)
        rows = self.vocabulary.rows(tokens.keys)
        if self.unknown_row:
            rows[rows == 0] = self.unknown_row
        return tokens, Corpus(rows, tokens.offsets)

    def corpus(self, texts: Texts, threads: int) -> Corpus:
        """Encode any number of documents, keeping four bytes a token."""
        parts = in_parallel(
            lambda block: self.encode(texts.part(block))[1], texts.blocks(), threads
        )
        rows = np.concatenate([part.rows for part in parts])
        return Corpus(rows, concatenate_offsets([part.offsets for part in parts]))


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
