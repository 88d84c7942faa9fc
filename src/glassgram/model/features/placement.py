"""Placing each filter's relevance on the tokens of its winning window."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from glassgram.model.features.backward import ByDimension, input_gradient
from glassgram.model.features.counts import Placed
from glassgram.model.features.filters import FilterBank, Layout, Pooled
from glassgram.runtime.jit import kernel
from glassgram.text.encoder import Corpus
from glassgram.text.spans import Spans


class Rule(NamedTuple):
    """How a method splits a block's scores.

    From each active filter, a word gets `scale` × its product with its slot, and an equal share of
    `constant` among the window's real tokens. Those two are documents × activations. A sum of the
    counting term is split likewise, as if its window were the whole document.
    """

    scale: np.ndarray
    constant: np.ndarray
    baseline: np.ndarray
    unplaced: np.ndarray


def scatter(
    bank: FilterBank, corpus: Corpus, pooled: Pooled, rule: Rule, counted: Placed | None
) -> tuple[np.ndarray, Spans]:
    """Each token's total, and each phrase's: the filters that chose the same tokens and what was
    `counted` for them, added up."""
    rows, offsets, *_ = corpus
    widest = max(*bank.layout.widths, 2)
    own, pairs = counted or np.empty((2, 0))
    room = min(pooled.activations.size + 2 * len(own), len(rows) * widest) + 1
    phrases = Spans(np.zeros_like(offsets), *(np.empty(room, kind) for kind in ("i4", "u1", "f8")))
    values = counted.by_word() if counted else np.zeros(len(rows))
    scratch = np.zeros(np.max(offsets[1:] - offsets[:-1], initial=0) * widest)
    _scatter(
        bank.table(rows), rows, offsets, bank.layout.places, widest, *pooled, *rule[:2],
        own, pairs, scratch, values, *phrases,
    )  # fmt: skip
    filled = (column[: phrases.offsets[-1]].copy() for column in phrases[1:])
    return values, Spans(phrases.offsets, *filled)


def join_cells(spans: Spans, corpus: Corpus) -> Spans:
    """Spans of cells, as those of their documents."""
    if corpus.cells is None:
        return spans
    before = corpus.cells[:-1] - corpus.for_cells(corpus.offsets[:-1])
    firsts = spans.firsts + np.repeat(before, np.diff(spans.offsets)).astype(np.int32)
    return spans._replace(offsets=spans.offsets[:: corpus.cells_each].copy(), firsts=firsts)


def scatter_by_dimension(
    bank: FilterBank, corpus: Corpus, pooled: Pooled, rule: Rule, counted: Placed | None
) -> ByDimension:
    """Each dimension's own product, and an equal share of the rest of its word's relevance."""
    unscaled = rule._replace(scale=np.zeros_like(rule.scale))
    constants = scatter(bank, corpus, pooled, unscaled, counted)[0]
    moved, gradient = input_gradient(bank, corpus, pooled, rule.scale[:, : len(bank.biases)])
    tokens = np.union1d(moved, np.flatnonzero(constants))
    dimension = gradient.shape[1]
    values = np.repeat((constants[tokens, None] / dimension).astype(np.float32), dimension, axis=1)
    values[np.searchsorted(tokens, moved)] += gradient * bank.vectors[corpus.rows[moved]]
    return ByDimension(tokens, values)


def slot_positions(layout: Layout, corpus: Corpus, pooled: Pooled) -> Iterator[np.ndarray]:
    """For each slot in turn, documents × filters: the position of the winning window's token
    there, or -1 past the filter's width or the document's ends."""
    widths, offsets = layout.places[:, 0], corpus.offsets[:, None]
    for slot in range(widths.max()):
        at = offsets[:-1] + pooled.windows + slot
        yield np.where((slot < widths) & (at >= offsets[:-1]) & (at < offsets[1:]), at, -1)


@kernel
def _scatter(
    table: np.ndarray, rows: np.ndarray, offsets: np.ndarray, places: np.ndarray, widest: int,
    activations: np.ndarray, windows: np.ndarray, scale: np.ndarray, constant: np.ndarray,
    own: np.ndarray, pairs: np.ndarray, sums: np.ndarray, words: np.ndarray,
    phrase_offsets: np.ndarray, firsts: np.ndarray, lengths: np.ndarray, phrases: np.ndarray,
) -> None:  # fmt: skip
    count = np.uint64(0)
    for document in range(len(offsets) - 1):
        begin, length = offsets[document], offsets[document + 1] - offsets[document]
        for position in range(length if len(own) else 0):
            sums[position * widest] = own[begin + position]
            if position:
                sums[(position - 1) * widest + 1] = pairs[begin + position]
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
