"""Reasons: the segments of a text that weigh most.

A reason's contribution is the sum of its words'. Segments never overlap, so reasons can be added,
and noise on neighbouring words cancels.
"""

from typing import NamedTuple

import numpy as np

from glassgram.runtime.jit import inlined, kernel
from glassgram.text import word_classes as w
from glassgram.text.boundaries import PHRASE, SENTENCE, dangles
from glassgram.text.segmentation import Parse, segment_ends
from glassgram.text.spans import Spans, Words

# A reason's least share of the document's strongest; and that of mere marks or function words.
_LEAST_SHARE, _LEAST_BARE_SHARE = 0.2, 0.5
_BARE_TOKENS = 2
_WEIGHTY_EDGE = 0.5  # Of the rest of its segment.
_LEAST_KEPT, _LIGHT_TAIL = 6, 0.25  # Tokens; a share of the segment.
_LEADING = w.SEPARATOR | w.CONTRAST | w.COORDINATOR | w.ALTERNATIVE
_ENCLOSING = w.BRACKET | w.QUOTE


class ValuedTokens(NamedTuple):
    """What the model made of each of a `Parse`'s tokens."""

    read: np.ndarray  # False if ignored, or past `max_tokens`.
    known: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, parse: Parse, words: Words) -> "ValuedTokens":
        tokens, count = parse.tokens, len(parse.bits)
        if count == len(words.values):
            return cls(np.ones(count, bool), words.known, words.values)
        own, given = (
            np.repeat(np.arange(len(c.offsets) - 1) << 32, np.diff(c.offsets)) + c.starts
            for c in (tokens, words)
        )
        at = np.searchsorted(own, given)
        out = cls(np.zeros(count, bool), np.zeros(count, bool), np.zeros(count))
        out.read[at], out.known[at], out.values[at] = True, words.known, words.values
        return out


class Reasons(NamedTuple):
    """By document, then strongest first. Positions are among all of a `Parse`'s tokens."""

    documents: np.ndarray
    firsts: np.ndarray
    ends: np.ndarray
    values: np.ndarray

    def take(self, rows: np.ndarray) -> "Reasons":
        return Reasons(*(column[rows] for column in self))

    def ranked(self) -> "Reasons":
        # Complex numbers sort by both parts in one pass, which is quicker than `np.lexsort`.
        return self.take(np.argsort(self.documents - 1j * np.abs(self.values), kind="stable"))

    def top(self, most: int, side: str = "both") -> "Reasons":
        own = self if side == "both" else self.take((self.values > 0) == (side == "for"))
        ranks = np.arange(len(own.values)) - np.searchsorted(own.documents, own.documents)
        return own.take(ranks < most)

    def spans(self, tokens: ValuedTokens, words: Words) -> Spans:
        """Counted in the tokens that the model read."""
        firsts = self.firsts
        if len(tokens.read) != len(words.values):
            firsts = np.cumsum(tokens.read)[firsts] - 1
        offsets = np.searchsorted(self.documents, np.arange(len(words.offsets)))
        firsts, lengths = firsts - words.offsets[self.documents], self.ends - self.firsts
        return Spans(offsets, firsts.astype("i4"), lengths.astype("u1"), self.values)


def find_reasons(parse: Parse, tokens: ValuedTokens) -> Reasons:
    """Every segment that is strong enough, less the marks and conjunctions at its edges."""
    room = len(tokens.read)
    found, values = np.empty((room, 4), np.int64), np.empty(room)
    count = _collect(
        parse.tokens.offsets, parse.tokens.kinds, parse.bits, parse.boundaries,
        segment_ends(parse, tokens.read), *tokens, found, values,
    )  # fmt: skip
    documents, firsts, ends, negations = found[:count].T
    # Ignored text may have parted a segment from its negation, and then it cannot be quoted.
    whole = (negations > 0) | ~parse.negated(firsts, ends - 1)
    return Reasons(documents, firsts, ends, values[:count]).take(whole).ranked()


@inlined
def _sum(values: np.ndarray, low: int, high: int) -> float:
    total = 0.0
    for token in range(np.uint64(low), np.uint64(high)):
        total += values[token]
    return total


@inlined
def _trim(bits: np.ndarray, first: int, end: int, cut_short: bool) -> tuple[int, int]:
    """A segment without its edges. It may be empty."""
    low, high, enclosing = first, end, 0
    while low < high and not bits[low] & w.NEGATION:
        link = bits[low] & w.LINK and low + 1 < high and bits[low + 1] & (w.SUBJECT | w.DETERMINER)
        if not link and (not bits[low] & _LEADING or bits[low] & w.MODIFIER):
            break
        low += 1
    while low < high and (bits[high - 1] & w.SEPARATOR or (cut_short and dangles(bits[high - 1]))):
        high -= 1
    for token in range(low, high):
        enclosing += bits[token] & _ENCLOSING != 0
    if enclosing % 2 and high < end and bits[high] & _ENCLOSING:
        high += 1
    elif enclosing % 2 and low > first and bits[low - 1] & _ENCLOSING:
        low -= 1
    return low, high


@inlined
def _before_light_tail(
    bits: np.ndarray, boundaries: np.ndarray, values: np.ndarray, low: int, high: int
) -> int:
    """Where a long segment can stop, as the phrases after that weigh little and deny nothing."""
    limit, tail, end = _LIGHT_TAIL * abs(_sum(values, low, high)), 0.0, high
    for token in range(high - 1, low + _LEAST_KEPT - 1, -1):
        tail += values[token]
        if abs(tail) > limit or (bits[token] | bits[token - 1] | bits[token - 2]) & w.NEGATION:
            break
        end = token if boundaries[token] <= PHRASE else end
    return end


@inlined
def _rests_on_unknown(
    kinds: np.ndarray, bits: np.ndarray, known: np.ndarray, values: np.ndarray, low: int, high: int
) -> bool:
    """Whether a segment's words are mostly unknown while its weight lies on the likes of "and"."""
    unknown, words, weight, negated = 0, 0, 0.0, False
    for token in range(np.uint64(low), np.uint64(high)):
        content = w.is_content(kinds[token], bits[token])
        unknown, words = unknown + (content & ~known[token]), words + (content & known[token])
        weight += values[token] * content
        negated |= bits[token] & w.NEGATION != 0
    if unknown <= words or (negated and words > 0):
        return False
    total = _sum(values, low, high)
    return weight * total <= total * total / 2


@inlined
def _add(
    values: np.ndarray, low: int, high: int, found: np.ndarray, sums: np.ndarray, count: int
) -> int:
    if low < high:
        found[count, 1], found[count, 2], sums[count] = low, high, _sum(values, low, high)
    return count + (low < high)


@kernel
def _collect(
    offsets: np.ndarray, kinds: np.ndarray, bits: np.ndarray, boundaries: np.ndarray,
    ends: np.ndarray, read: np.ndarray, known: np.ndarray, values: np.ndarray,
    found: np.ndarray, sums: np.ndarray,
) -> int:  # fmt: skip
    """`found` gets each reason's document, first token, end, and number of negations."""
    count = offsets[0]
    for document in range(len(offsets) - 1):
        base = count
        for first in range(offsets[document], offsets[document + 1]):
            end = ends[first]
            if not end:
                continue
            if _rests_on_unknown(kinds, bits, known, values, first, end):
                low = first
                for token in range(first, end + 1):  # Each run of known tokens stands alone.
                    if token == end or not known[token]:
                        count, low = _add(values, low, token, found, sums, count), token + 1
                continue
            cut_short = end < len(read) and not read[end] and boundaries[end] != SENTENCE
            end = _before_light_tail(bits, boundaries, values, first, end)
            low, high = _trim(bits, first, end, cut_short)
            core = _sum(values, low, high)
            # A weighty edge joins the rest if they pull the same way, and else stands alone.
            if _sum(values, first, low) * core >= _WEIGHTY_EDGE * core * core:
                low = first
            if _sum(values, high, end) * core >= _WEIGHTY_EDGE * core * core:
                high = end
            for edges in (first, low), (low, high), (high, end):
                count = _add(values, edges[0], edges[1], found, sums, count)
        count = _keep_strong(kinds, bits, document, found, sums, base, count)
    return count


@inlined
def _keep_strong(
    kinds: np.ndarray, bits: np.ndarray, document: int,
    found: np.ndarray, sums: np.ndarray, base: int, count: int,
) -> int:  # fmt: skip
    """Drop a document's weak reasons. The side that wins is measured against its own strongest, so
    that many small reasons are not lost beside one large objection."""
    total, pro, contra, kept = _sum(sums, base, count), 0.0, 0.0, base
    for i in range(base, count):
        pro, contra = max(pro, sums[i]), max(contra, -sums[i])
    for i in range(base, count):
        strongest = max(pro, contra) if sums[i] * total < 0 else pro if sums[i] > 0 else contra
        if sums[i] == 0 or abs(sums[i]) < _LEAST_SHARE * strongest:
            continue
        low, high, words, content, negations = found[i, 1], found[i, 2], 0, False, 0
        for token in range(low, high):
            words += not bits[token] & w.SEPARATOR
            content |= w.is_content(kinds[token], bits[token])
            negations += bits[token] & w.NEGATION != 0
        if content or words > _BARE_TOKENS or abs(sums[i]) >= _LEAST_BARE_SHARE * strongest:
            found[kept, 0], found[kept, 1], found[kept, 2] = document, low, high
            found[kept, 3], sums[kept] = negations, sums[i]
            kept += 1
    return kept
