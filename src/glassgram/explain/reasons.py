"""Greedy selection of reasons: a few short spans that do not overlap.

A document has a hundred or more phrases, which overlap and repeat each other. A reason starts from
the phrase whose words' shares add up to the most, loses the punctuation at its edges, and takes in
neighbours that pull the same way. Reasons never overlap, so their values can be added.
"""

import numpy as np

from glassgram.runtime.jit import inlined, kernel
from glassgram.text.characters import PUNCTUATION
from glassgram.text.spans import Spans, Words

_LONGEST = 5
_WORTH_ADDING = 0.15  # A neighbour's least share of the reason so far.


def choose_reasons(words: Words, phrases: Spans, most: int, pro: int, contra: int) -> Spans:
    """At most `most` a document, `pro` for the target and `contra` against; strongest first."""
    sizes = phrases.offsets[1:] - phrases.offsets[:-1]
    room, largest = int(np.minimum(sizes, most).sum()), np.max(sizes, initial=0)
    out = Spans(np.zeros_like(words.offsets), *(np.empty(room, k) for k in ("i4", "u1", "f8")))
    lows, highs = np.empty((2, largest), np.int64)
    _choose(*words, *phrases[:3], most, pro, contra, lows, highs, np.empty(largest), *out)
    return Spans(out.offsets, *(column[: out.offsets[-1]] for column in out[1:]))


@inlined
def _sum(values: np.ndarray, low: int, high: int) -> float:
    total = 0.0
    for token in range(np.uint64(low), np.uint64(high)):
        total += values[token]
    return total


@kernel
def _trim(
    starts: np.ndarray, ends: np.ndarray, kinds: np.ndarray, values: np.ndarray, low: int, high: int
) -> tuple[int, int]:
    """A phrase cut to its weightier clause, without punctuation at its edges. May be empty."""
    for token in range(high - 2, low, -1):
        # Full-width punctuation ends a clause without a space after it.
        stop = starts[token + 1] > ends[token] or ends[token] - starts[token] > 2
        if low < token < high - 1 and kinds[token] >= PUNCTUATION and stop:
            if abs(_sum(values, low, token)) >= abs(_sum(values, token + 1, high)):
                high = token
            else:
                low = token + 1
    first, last = low, high
    while first < last and kinds[first] >= PUNCTUATION:
        first += 1
    while first < last and kinds[last - 1] >= PUNCTUATION:
        last -= 1
    # Punctuation alone counts if it is a cluster, such as :) or !!!.
    cluster = first == last and high - low > 1 and ends[high - 1] - starts[low] == high - low
    return (low, high) if cluster else (first, last)


@kernel
def _choose(
    token_offsets: np.ndarray, starts: np.ndarray, ends: np.ndarray,
    kinds: np.ndarray, values: np.ndarray,
    offsets: np.ndarray, firsts: np.ndarray, lengths: np.ndarray, most: int, pro: int, contra: int,
    lows: np.ndarray, highs: np.ndarray, sums: np.ndarray,
    out_offsets: np.ndarray, out_firsts: np.ndarray, out_lengths: np.ndarray, out: np.ndarray,
) -> None:  # fmt: skip
    count = 0
    for document in range(len(offsets) - 1):
        begin, end = token_offsets[document], token_offsets[document + 1]
        size, base = offsets[document + 1] - offsets[document], count
        for i in range(size):
            low = begin + firsts[offsets[document] + i]
            high, marks = low + lengths[offsets[document] + i], False
            for token in range(np.uint64(low), np.uint64(high)):
                marks |= kinds[token] >= PUNCTUATION
            if marks and end - begin > 1:
                low, high = _trim(starts, ends, kinds, values, low, high)
            lows[i], highs[i], sums[i] = low, high, _sum(values, low, high)
        left_for, left_against, low, high = pro, contra, 0, 0
        while count - base < most:
            best, weight = -1, 0.0
            for i in range(size):
                sums[i] *= (highs[i] <= low) | (lows[i] >= high)
                strength = max(sums[i] * (left_for > 0), -sums[i] * (left_against > 0))
                if strength > weight:
                    best, weight = i, strength
            if best < 0:
                break
            low, high, sign = lows[best], highs[best], np.sign(sums[best])
            floor, ceiling = begin, end
            for other in range(base, count):
                if begin + out_firsts[other] < low:
                    floor = max(floor, begin + out_firsts[other] + out_lengths[other])
                else:
                    ceiling = min(ceiling, begin + out_firsts[other])
            while high - low < _LONGEST and kinds[low] < PUNCTUATION:
                before = (
                    sign * values[low - 1] if low > floor and kinds[low - 1] < PUNCTUATION else 0
                )
                after = sign * values[high] if high < ceiling and kinds[high] < PUNCTUATION else 0
                if max(before, after) < _WORTH_ADDING * weight:
                    break
                low, high = (low - 1, high) if before > after else (low, high + 1)
                weight += max(before, after)
            at = count
            while at > base and abs(out[at - 1]) < weight:
                out_firsts[at], out_lengths[at] = out_firsts[at - 1], out_lengths[at - 1]
                out[at] = out[at - 1]
                at -= 1
            out_firsts[at], out_lengths[at], out[at] = low - begin, high - low, sign * weight
            left_for, left_against = left_for - (sign > 0), left_against - (sign < 0)
            count += 1
        out_offsets[document + 1] = count
