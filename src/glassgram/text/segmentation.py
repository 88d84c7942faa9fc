"""Splitting texts into segments: whole clauses or phrases, of about three to nine words.

Each boundary has a cost of cutting there, and each segment a cost for its length. Dynamic
programming finds the cheapest cuts, as in Knuth and Plass's line breaking. No model takes part.
"""

from typing import NamedTuple

import numpy as np

from glassgram.data.texts import Texts
from glassgram.runtime.jit import inlined, kernel
from glassgram.text import boundaries as b
from glassgram.text.characters import PUNCTUATION, UNSPACED
from glassgram.text.negation import AFTER_HEDGE, AFTER_NEGATION, BEFORE_NEGATION, find_scopes
from glassgram.text.tokeniser import Tokens, by_cell, tokenise
from glassgram.text.word_classes import NEGATION, is_content, word_classes

LONGEST = 64  # Tokens.

# By boundary.
_CUT_COSTS = np.zeros(b.JOINED + 1)
_CUT_COSTS[[b.CONTRAST, b.PAUSE, b.CLAUSE, b.ASIDE]] = -6, -3, -0.8, -0.8
_CUT_COSTS[[b.SUBORDINATE, b.SUBJECT, b.COORDINATE, b.PHRASE, b.OBJECT]] = 0.7, 1.5, 2, 3, 7
_CUT_COSTS[[b.WORD, b.DANGLING, b.JOINED]] = 25, 60, 90
_IN_SCOPE = 400.0
_WITHOUT_CONTENT = 6.0
# By length in thirds of a word. A character of a script without spaces counts as two thirds.
_WORDS = np.arange(3 * LONGEST + 1) / 3
_LENGTH_COSTS = np.interp(_WORDS, [1, 2, 3, 6, 9, 20, LONGEST], [3.5, 1, 0, 0, 2.7, 19, 151])
# By a sentence's length, the most that one cut can save: 13 in twenty words, and never above 43.
_SAVINGS = np.maximum.accumulate(
    [(c - _LENGTH_COSTS[: n + 1] - _LENGTH_COSTS[n::-1]).max() for n, c in enumerate(_LENGTH_COSTS)]
)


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
    _segment(
        parse.tokens.kinds, parse.bits, parse.boundaries, parse.scopes, read,
        np.empty(len(read) + 1), np.empty((4, len(read) + 1), np.int32), ends,
    )  # fmt: skip
    return ends


@inlined
def _cut_cost(bits: np.ndarray, boundaries: np.ndarray, scopes: np.ndarray, at: np.uint64) -> float:
    bound = (
        scopes[at] & (AFTER_NEGATION | AFTER_HEDGE) | scopes[at - np.uint64(1)] & BEFORE_NEGATION
    )
    # In a chain of negations, the least harm is to cut before one.
    scope_cost = (bound != 0) * (_IN_SCOPE / 2 if bits[at] & NEGATION else _IN_SCOPE)
    return float(_CUT_COSTS[boundaries[at]] + scope_cost)


@kernel
def _segment(
    kinds: np.ndarray, bits: np.ndarray, boundaries: np.ndarray, scopes: np.ndarray,
    read: np.ndarray, costs: np.ndarray, scratch: np.ndarray, ends: np.ndarray,
) -> None:  # fmt: skip
    """A sentence's possible cuts are listed with the lengths and content words before them. Only
    one that passes `LONGEST` needs those that cost more than any cut can save."""
    cuts, lengths, contents, choices = scratch[0], scratch[1], scratch[2], scratch[3]
    first, count, length, content, joined = 0, np.uint64(1), 0, 0, False
    for token in range(len(read)):
        joined &= boundaries[token] == b.JOINED
        word = (kinds[token] < PUNCTUATION) & (not joined)
        joined |= word
        if not read[token]:
            first = token + 1
            continue
        length += word * (3 - (kinds[token] == UNSPACED))
        content += is_content(kinds[token], bits[token])
        cuts[count], lengths[count], contents[count] = token + 1, length, content
        count += np.uint64(1)
        if token + 1 < len(read) and boundaries[token + 1] != b.SENTENCE and read[token + 1]:
            continue
        dearest = _SAVINGS[length] + 1e-9 if token + 1 - first <= LONGEST else np.inf
        cuts[0], lengths[0], contents[0], costs[0], kept = first, 0, 0, 0.0, np.uint64(1)
        for i in range(np.uint64(1), count):
            cost = (
                _cut_cost(bits, boundaries, scopes, np.uint64(cuts[i])) if cuts[i] <= token else 0.0
            )
            cuts[kept], lengths[kept], contents[kept] = cuts[i], lengths[i], contents[i]
            costs[kept] = cost
            kept += np.uint64((cost <= dearest) | (cuts[i] > token))
        _choose_cuts(cuts[:kept], lengths, contents, costs, choices, ends)
        first, count, length, content = token + 1, np.uint64(1), 0, 0


@inlined
def _choose_cuts(
    cuts: np.ndarray, lengths: np.ndarray, contents: np.ndarray, costs: np.ndarray,
    choices: np.ndarray, ends: np.ndarray,
) -> None:  # fmt: skip
    """`costs` starts as each cut's own, and becomes the least for the sentence up to there."""
    for end in range(1, len(cuts)):
        best, choice = np.inf, 0
        for start in range(np.uint64(max(end - LONGEST, 0)), np.uint64(end)):
            cost = costs[start] + _LENGTH_COSTS[np.uint32(lengths[end] - lengths[start])]
            cost += _WITHOUT_CONTENT * (contents[end] == contents[start])
            best, choice = min(best, cost), int(start) if cost < best else choice
        costs[end], choices[end] = costs[end] + best, choice
    at = len(cuts) - 1
    while at:
        ends[cuts[choices[at]]], at = cuts[at], choices[at]
