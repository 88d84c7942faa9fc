"""From each filter's relevance to the words of its winning window."""

from typing import NamedTuple

import numpy as np

from glassgram.explain.spans import Spans, Words
from glassgram.model.filters import FilterBank
from glassgram.model.model import Reading
from glassgram.runtime.jit import kernel


class Rule(NamedTuple):
    """How a method splits a block's scores.

    From each active filter, a word gets `scale` × its product with its slot, and an equal share of
    `constant` among the window's real tokens. Those two are documents × filters.
    """

    scale: np.ndarray
    constant: np.ndarray
    baseline: np.ndarray
    unplaced: np.ndarray


def scatter(bank: FilterBank, reading: Reading, rule: Rule) -> tuple[Words, Spans]:
    """Each token's total, and each phrase's: the filters that chose the same tokens, added up."""
    rows, offsets = reading.corpus
    widest = max(bank.layout.widths)
    room = min(reading.activations.size, len(rows) * widest) + 1
    phrases = Spans(np.zeros_like(offsets), *(np.empty(room, kind) for kind in ("i4", "u1", "f8")))
    values = np.zeros(len(rows))
    scratch = np.zeros(np.max(offsets[1:] - offsets[:-1], initial=0) * widest)
    _scatter(
        bank.table(rows), rows, offsets, bank.layout.places, widest, *reading.pooled, *rule[:2],
        scratch, values, *phrases,
    )  # fmt: skip
    filled = (column[: phrases.offsets[-1]].copy() for column in phrases[1:])
    return words_of(reading, values), Spans(phrases.offsets, *filled)


def words_of(reading: Reading, values: np.ndarray) -> Words:
    """The columns are copied, so that the tokeniser's spare room around them is freed."""
    _, starts, ends, kinds, offsets, _ = reading.tokens
    return Words(offsets, starts.copy(), ends.copy(), kinds.copy(), values)


@kernel
def _scatter(
    table: np.ndarray, rows: np.ndarray, offsets: np.ndarray, places: np.ndarray, widest: int,
    activations: np.ndarray, windows: np.ndarray, scale: np.ndarray, constant: np.ndarray,
    sums: np.ndarray, words: np.ndarray,
    phrase_offsets: np.ndarray, firsts: np.ndarray, lengths: np.ndarray, phrases: np.ndarray,
) -> None:  # fmt: skip
    count = np.uint64(0)
    for document in range(len(offsets) - 1):
        begin, length = offsets[document], offsets[document + 1] - offsets[document]
        for j in range(len(places)):
            if activations[document, j] > 0:
                start = windows[document, j]
                low, high = max(start, 0), min(start + places[j, 0], length)
                share, total = constant[document, j] / (high - low), 0.0
                for position in range(low, high):
                    token = np.uint64(begin + position)
                    slot = np.uint64(places[j, 1] + (position - start) * places[j, 2])
                    value = scale[document, j] * table[np.uint32(rows[token]), slot] + share
                    words[token] += value
                    total += value
                sums[np.uint64(low * widest + high - low - 1)] += total
        for first in range(length):
            for extra in range(widest):
                place = np.uint64(first * widest + extra)
                firsts[count], lengths[count], phrases[count] = first, extra + 1, sums[place]
                count += np.uint64(sums[place] != 0)
                sums[place] = 0
        phrase_offsets[document + 1] = count
