"""Splitting texts into segments: whole clauses or phrases, of about three to nine words.

Each boundary has a cost of cutting there, and each segment a cost for its length. Dynamic
programming finds the cheapest cuts, as in Knuth and Plass's line breaking. No model takes part.
"""

from typing import NamedTuple

import numpy as np

from glassgram.data.texts import Texts
from glassgram.runtime.jit import kernel
from glassgram.text import boundaries as b
from glassgram.text.characters import PUNCTUATION, UNSPACED
from glassgram.text.negation import AFTER_HEDGE, AFTER_NEGATION, BEFORE_NEGATION, find_scopes
from glassgram.text.tokeniser import Tokens, by_cell, tokenise
from glassgram.text.word_classes import NEGATION, is_content, word_classes

LONGEST = 64  # Tokens.

# By boundary. Cutting a segment in two saves up to 13, or up to 43 if it has thirty words or more.
# A dearer cut is made only where a segment would pass `LONGEST`.
_CUT_COSTS = np.zeros(b.JOINED + 1)
_CUT_COSTS[[b.CONTRAST, b.PAUSE, b.CLAUSE, b.ASIDE]] = -6, -3, -0.8, -0.8
_CUT_COSTS[[b.SUBORDINATE, b.SUBJECT, b.COORDINATE, b.PHRASE, b.OBJECT]] = 0.7, 1.5, 2, 3, 7
_CUT_COSTS[[b.WORD, b.DANGLING, b.JOINED]] = 25, 60, 90
_IN_SCOPE = 400.0
_WITHOUT_CONTENT = 6.0
# By length in thirds of a word. A character of a script without spaces counts as two thirds.
_WORDS = np.arange(3 * LONGEST + 1) / 3
_LENGTH_COSTS = np.interp(_WORDS, [1, 2, 3, 6, 9, 20, LONGEST], [3.5, 1, 0, 0, 2.7, 19, 151])


class Parse(NamedTuple):
    """All of some texts' tokens, ignored ones too, and their structure."""

    tokens: Tokens
    bits: np.ndarray  # Of `word_classes`.
    languages: np.ndarray
    boundaries: np.ndarray
    scopes: np.ndarray

    @classmethod
    def of(cls, texts: Texts, tokens: Tokens | None = None) -> "Parse":
        tokens = tokenise(texts) if tokens is None else tokens
        bits, languages = word_classes(tokens)
        boundaries = b.find_boundaries(*by_cell(texts, tokens), bits)
        return cls(tokens, bits, languages, boundaries, find_scopes(bits, boundaries))

    def negated(self, firsts: np.ndarray, lasts: np.ndarray) -> np.ndarray:
        """Whether each run of tokens is in the scope of a negation outside it."""
        return (self.scopes[firsts] & AFTER_NEGATION | self.scopes[lasts] & BEFORE_NEGATION) > 0


def segment_ends(parse: Parse, read: np.ndarray) -> np.ndarray:
    """At each segment's first token, the position after its last; 0 elsewhere. A token that is not
    `read` is in no segment."""
    ends = np.zeros(len(read), np.int64)
    costs, choices = np.empty(len(read) + 1), np.empty(len(read) + 1, np.int32)
    _segment(
        parse.tokens.kinds, parse.bits, parse.boundaries, parse.scopes, read,
        costs, choices, np.zeros((2, len(read) + 1), np.int32), ends,
    )  # fmt: skip
    return ends


@kernel
def _segment(
    kinds: np.ndarray, bits: np.ndarray, boundaries: np.ndarray, scopes: np.ndarray,
    read: np.ndarray, costs: np.ndarray, choices: np.ndarray, totals: np.ndarray, ends: np.ndarray,
) -> None:  # fmt: skip
    """`costs[t]` is the least for the sentence up to a cut before token t."""
    lengths, contents, first, joined = totals[0], totals[1], 0, False
    for token in range(len(read)):
        joined = joined and boundaries[token] == b.JOINED
        word = kinds[token] < PUNCTUATION and not joined
        lengths[token + 1] = lengths[token] + word * (2 if kinds[token] == UNSPACED else 3)
        contents[token + 1] = contents[token] + is_content(kinds[token], bits[token])
        joined |= word
    for end in range(1, len(read) + 1):
        if not read[end - 1]:
            first = end
            continue
        last = end == len(read) or boundaries[end] == b.SENTENCE or not read[end]
        costs[first], best = 0.0, np.inf
        for start in range(np.uint64(max(first, end - LONGEST)), np.uint64(end)):
            cost = costs[start] + _LENGTH_COSTS[np.uint32(lengths[end] - lengths[start])]
            cost += _WITHOUT_CONTENT * (contents[end] == contents[start])
            if cost < best:
                best, choices[end] = cost, start
        if last:
            at = end
            while at > first:
                ends[choices[at]], at = at, choices[at]
            first = end
        else:
            bound = (
                scopes[end] & (AFTER_NEGATION | AFTER_HEDGE) or scopes[end - 1] & BEFORE_NEGATION
            )
            # In a chain of negations, the least harm is to cut before one.
            scope_cost = _IN_SCOPE / (2 if bits[end] & NEGATION else 1) if bound else 0.0
            costs[end] = best + _CUT_COSTS[boundaries[end]] + scope_cost
