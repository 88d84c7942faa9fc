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
    `constant` among the window's real tokens. Those two are documents × activations; a `constant`
    of None is `scale` × the filter's bias. A sum of the counting term is split likewise, as if its
    window were the whole document.
    """

    scale: np.ndarray
    constant: np.ndarray | None
    baseline: np.ndarray
    unplaced: np.ndarray

    def for_cells(self, corpus: Corpus) -> "Rule":
        constant = None if self.constant is None else corpus.for_cells(self.constant)
        return self._replace(scale=corpus.for_cells(self.scale), constant=constant)


def scatter(
    bank: FilterBank, corpus: Corpus, pooled: Pooled, rule: Rule, counted: Placed | None
) -> tuple[np.ndarray, np.ndarray]:
    """Each token's total; and, as cells × filters, what each filter gave its window."""
    rows, offsets, *_ = corpus
    values = counted.by_word() if counted else np.zeros(len(rows))
    constant = np.empty((0, 0)) if rule.constant is None else rule.constant
    totals, n_filters = np.zeros(pooled.windows.shape), len(bank.biases)
    _scatter(
        bank.table(rows), rows, offsets, bank.layout.shape, bank.biases, *pooled, rule.scale,
        constant, np.empty(n_filters, np.uint32), np.empty((3, n_filters)), values, totals,
    )  # fmt: skip
    return values, totals


def gather_phrases(
    layout: Layout, corpus: Corpus, pooled: Pooled, totals: np.ndarray, counted: Placed | None
) -> Spans:
    """The `totals` of the filters that chose the same tokens and what was `counted` for those,
    added up."""
    offsets, widest = corpus.offsets, max(*layout.widths, 2)
    own, pairs = counted or np.empty((2, 0))
    room = min(totals.size + 2 * len(own), len(corpus.rows) * widest) + 1
    phrases = Spans(np.zeros_like(offsets), *(np.empty(room, kind) for kind in ("i4", "u1", "f8")))
    scratch = np.zeros(np.max(offsets[1:] - offsets[:-1], initial=1) * widest)
    _gather(offsets, layout.places, widest, pooled.windows, totals, own, pairs, scratch, *phrases)
    return Spans(phrases.offsets, *(column[: phrases.offsets[-1]].copy() for column in phrases[1:]))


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
    scale = rule.scale[:, : len(bank.biases)]
    constant = scale * bank.biases if rule.constant is None else rule.constant
    unscaled = rule._replace(scale=np.zeros_like(rule.scale), constant=constant)
    constants = scatter(bank, corpus, pooled, unscaled, counted)[0]
    moved, gradient = input_gradient(bank, corpus, pooled, scale)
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
    table: np.ndarray, rows: np.ndarray, offsets: np.ndarray, shape: np.ndarray,
    biases: np.ndarray, activations: np.ndarray, windows: np.ndarray,
    scale: np.ndarray, constant: np.ndarray, tokens: np.ndarray, scratch: np.ndarray,
    words: np.ndarray, totals: np.ndarray,
) -> None:  # fmt: skip
    """One slot of all filters of a width at a time. Silent filters and slots past the document's
    ends add 0, which is quicker than a branch."""
    shares, factors, terms = scratch[0], scratch[1], scratch[2]
    for document in range(len(offsets) - 1):
        begin, length = offsets[document], offsets[document + 1] - offsets[document]
        own, out, first, slot = rows[begin:], words[begin:], 0, np.uint64(0)
        for group in range(shape.shape[1] if length else 0):
            width, count = shape[0, group], shape[1, group]
            starts, theta = windows[document, first:], activations[document, first:]
            weights, sums = scale[document, first:], totals[document, first:]
            given, bias = constant[document, first:] if len(constant) else weights, biases[first:]
            for j in range(count):
                whole = given[j] if len(constant) else weights[j] * bias[j]
                shares[j] = whole / (min(starts[j] + width, length) - max(starts[j], 0))
            for k in range(width):
                for j in range(count):
                    inside = (starts[j] + k >= 0) & (starts[j] + k < length) & (theta[j] > 0)
                    tokens[j] = min(max(starts[j] + k, 0), length - 1)
                    factors[j], terms[j] = weights[j] * inside, shares[j] * inside
                for j in range(count):
                    value = factors[j] * table[np.uint32(own[tokens[j]]), slot] + terms[j]
                    out[tokens[j]] += value
                    sums[j], slot = sums[j] + value, slot + np.uint64(1)
            first += count


@kernel
def _gather(
    offsets: np.ndarray, places: np.ndarray, widest: int,
    windows: np.ndarray, totals: np.ndarray, own: np.ndarray, pairs: np.ndarray, sums: np.ndarray,
    phrase_offsets: np.ndarray, firsts: np.ndarray, lengths: np.ndarray, phrases: np.ndarray,
) -> None:  # fmt: skip
    count = np.uint64(0)
    for document in range(len(offsets) - 1):
        begin, length = offsets[document], offsets[document + 1] - offsets[document]
        for position in range(length if len(own) else 0):
            sums[position * widest] = own[begin + position]
            if position:
                sums[(position - 1) * widest + 1] = pairs[begin + position]
        for j in range(len(places) if length else 0):
            start = windows[document, j]
            low, high = max(start, 0), min(start + places[j, 0], length)
            sums[np.uint64(low * widest + high - low - 1)] += totals[document, j]
        for first in range(length):
            for extra in range(widest):
                place = np.uint64(first * widest + extra)
                firsts[count], lengths[count], phrases[count] = first, extra + 1, sums[place]
                count += np.uint64(sums[place] != 0)
                sums[place] = 0
        phrase_offsets[document + 1] = count
