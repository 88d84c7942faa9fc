"""The filter bank, and the kernel that finds each filter's winning window.

A filter is linear in each of its slots, so `table[word, slot]`, the product of a word's vector and
a slot's weights, is computed once. A window's score is then a sum of table entries.
"""

import functools
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from glassgram import limits
from glassgram.errors import GlassgramError, check_count
from glassgram.runtime.jit import inlined, kernel
from glassgram.runtime.matmul import multiply_rows, pack_panels
from glassgram.runtime.simd import (
    add,
    aligned_zeros,
    load,
    prefetch,
    round_up,
    splat,
    store,
    where_greater,
)
from glassgram.text.encoder import Corpus

LANES = 32  # Filters that are pooled together.
_LOOK_AHEAD = 64


class Pooled(NamedTuple):
    """Both are cells × filters. A document from one text column is one cell."""

    activations: np.ndarray  # θ, float32. A filter is silent (inactive) where it is 0.
    windows: np.ndarray  # The winning window's first position; negative if it hangs over the start.

    def keep_strongest(self, corpus: Corpus) -> "Pooled":
        """Silence each filter in all but the cell of a document where it is strongest."""
        if corpus.cells is not None:
            grouped = corpus.group_cells(self.activations)
            grouped *= grouped.argmax(axis=1)[:, None] == np.arange(corpus.cells_each)[:, None]
        return self

    def theta(self, corpus: Corpus) -> np.ndarray:
        """documents × filters."""
        if corpus.cells is None:
            return self.activations
        return np.asarray(corpus.group_cells(self.activations).max(axis=1))

    def in_documents(self, corpus: Corpus, values: np.ndarray) -> np.ndarray:
        """Of cells × filters, each document's value from the cell that the filter chose."""
        if corpus.cells is None:
            return values
        chosen = corpus.group_cells(self.activations).argmax(axis=1)[:, None]
        return np.take_along_axis(corpus.group_cells(values), chosen, axis=1)[:, 0]


@dataclass(frozen=True)
class Layout:
    """`counts[i]` filters of width `widths[i]`, and where their slots lie.

    Slots are numbered width by width; within a width, all first slots, then all second slots.
    """

    widths: tuple[int, ...]
    counts: tuple[int, ...]
    hanging: bool = True  # Whether a window may hang over a document's ends.

    @classmethod
    def even(cls, widths: tuple[int, ...], count: int) -> "Layout":
        return cls(widths, (count,) * len(widths))

    @property
    def n_filters(self) -> int:
        return sum(self.counts)

    @property
    def n_slots(self) -> int:
        return sum(width * count for width, count in zip(self.widths, self.counts, strict=True))

    @functools.cached_property
    def places(self) -> np.ndarray:
        """filters × 3: each filter's width, its first slot, and the step to its next slot."""
        rows, first = [], 0
        for width, count in zip(self.widths, self.counts, strict=True):
            rows += [(width, first + i, count) for i in range(count)]
            first += width * count
        return np.array(rows, np.int64)

    @functools.cached_property
    def shape(self) -> np.ndarray:
        """`widths` above `counts`, for kernels."""
        return np.array([self.widths, self.counts], np.int64)

    @functools.cached_property
    def groups(self) -> np.ndarray:
        """groups × 2: the first filter and the size of each run that is pooled in one pass."""
        ends = np.cumsum(self.counts)
        return np.array(
            [
                (first, min(LANES, end - first))
                for end, count in zip(ends, self.counts, strict=True)
                for first in range(end - count, end, LANES)
            ],
            np.int64,
        )

    def slots(self, index: int) -> np.ndarray:
        """One filter's slots, from left to right."""
        width, first, step = self.places[index]
        return first + step * np.arange(width)

    def check(self) -> None:
        """Refuse sizes past the limits, and widths that do not ascend."""
        for width, count in zip(self.widths, self.counts, strict=True):
            check_count("Each of widths", width, most=limits.WIDTH)
            check_count("n_filters", count)
        if not self.widths or any(a >= b for a, b in pairwise(self.widths)):
            raise GlassgramError(f"widths must be distinct, as in (1, 2, 3), not {self.widths}.")
        check_count(
            "The number of filters (n_filters × widths)", self.n_filters, most=limits.FILTERS
        )
        check_count("The sum of all filters' widths", self.n_slots, most=limits.SLOTS)

    def check_table(self, n_words: int) -> None:
        """Refuse a vocabulary whose table would be too large to reserve."""
        if n_words * self.n_slots > limits.TABLE_ENTRIES:
            raise GlassgramError(
                f"{n_words:,} words × {self.n_slots:,} slots passes the limit of "
                f"{limits.TABLE_ENTRIES:,}. Use fewer words, or fewer or narrower filters."
            )

    def empty(self, n_documents: int) -> Pooled:
        shape = (n_documents, self.n_filters)
        return Pooled(np.empty(shape, np.float32), np.empty(shape, np.int32))

    def pool(self, table: np.ndarray, biases: np.ndarray, corpus: Corpus, out: Pooled) -> Pooled:
        """θ_j = max(0, b_j + the best window's sum). `table` comes from `aligned_zeros`."""
        offsets, gap = corpus.offsets, max(self.widths) - 1
        entries = np.zeros(offsets[-1] - offsets[0] + gap * len(offsets) + _LOOK_AHEAD, np.int64)
        _find_winners(
            table, *corpus[:2], self.places, self.groups, self.hanging, biases, gap, entries, *out
        )
        return out


@dataclass(frozen=True, eq=False)
class FilterBank:
    """Word vectors (rows × dimension), slot weights (slots × dimension) and filter biases."""

    layout: Layout
    vectors: np.ndarray
    weights: np.ndarray
    biases: np.ndarray

    def pool(self, corpus: Corpus) -> Pooled:
        cells = corpus.by_cell()
        out = self.layout.empty(len(cells.offsets) - 1)
        return self.layout.pool(self.table(cells.rows), self.biases, cells, out).keep_strongest(
            corpus
        )

    def table(self, rows: np.ndarray) -> np.ndarray:
        """The table, with at least these rows filled in.

        Rows are computed when first needed, so loading is quick and unused words take no memory.
        Two threads may fill the same row, but with the same bits.
        """
        table, ready, panels = self._cache
        if not _all_ready(ready, rows):
            missing = np.unique(rows[~ready[rows]]).astype(np.int64)
            multiply_rows(self.vectors, missing, panels, table, missing)
            ready[missing] = True
        return table

    def subset(self, filters: np.ndarray) -> "FilterBank":
        """The bank of these filters alone, given in ascending order."""
        widths = self.layout.places[filters, 0]
        kept, counts = np.unique(widths, return_counts=True)
        slots = [np.transpose([self.layout.slots(j) for j in filters[widths == w]]) for w in kept]
        weights = self.weights[np.concatenate(slots, axis=None)]
        layout = Layout(tuple(kept.tolist()), tuple(counts.tolist()), self.layout.hanging)
        return FilterBank(layout, self.vectors, weights, self.biases[filters])

    @functools.cached_property
    def _cache(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        table = aligned_zeros(len(self.vectors), round_up(self.layout.n_slots))
        return table, np.zeros(len(table), np.bool_), pack_panels(self.weights)

    def __post_init__(self) -> None:
        self.layout.check_table(len(self.vectors) - 1)
        # Made now, since threads that each made their own would mix up their tables.
        _ = self._cache

    def __reduce__(self) -> tuple[Any, ...]:
        return FilterBank, (self.layout, self.vectors, self.weights, self.biases)


@kernel
def _all_ready(ready: np.ndarray, rows: np.ndarray) -> bool:
    result = True
    for i in range(len(rows)):
        result &= ready[np.uint32(rows[i])]
    return result


@inlined
def window_starts(width: int, length: int, hanging: bool) -> tuple[int, int]:
    """The range of a document's windows. Each holds a token. Even without `hanging`, a document
    shorter than the filter has one, filled up with zeros."""
    if length == 0:
        return 0, 0
    return (1 - width, length) if hanging else (0, max(length - width, 0) + 1)


@inlined
def _entry(table: np.ndarray, entries: np.ndarray, window: int, k: int, slot: int) -> Any:
    """The products of a window's token k with a run of slots. Rare words' rows must come from
    main memory, so the same run is requested for a token further on."""
    for line in range(0, LANES, 16):
        prefetch(table, entries[np.uint64(window + _LOOK_AHEAD)] + slot + line)
    return load(table, entries[np.uint64(window + k)] + slot, LANES)


@kernel
def _find_winners(
    table: np.ndarray, rows: np.ndarray, offsets: np.ndarray,
    places: np.ndarray, groups: np.ndarray, hanging: bool, biases: np.ndarray,
    gap: int, entries: np.ndarray, activations: np.ndarray, windows: np.ndarray,
) -> None:  # fmt: skip
    """Ties go to the earliest window.

    `entries` starts as zeros, and gets each token's place in the table, with `gap` tokens of row 0
    around each document.
    """
    n_filters = len(biases)
    for document in range(len(offsets) - 1):
        shift = (document + 1) * gap - offsets[0]
        for token in range(offsets[document], offsets[document + 1]):
            entries[np.uint64(token + shift)] = rows[np.uint64(token)] * table.shape[1]
    for document in range(len(offsets) - 1):
        begin = offsets[document] - offsets[0] + (document + 1) * gap
        length = offsets[document + 1] - offsets[document]
        for group in range(len(groups)):
            first, count = groups[group, 0], groups[group, 1]
            width, slot, step = places[first, 0], places[first, 1], places[first, 2]
            best, winner = splat(np.float32(-np.inf), LANES), splat(np.int32(0), LANES)
            low, high = window_starts(width, length, hanging)
            for start in range(low, high):
                at = begin + start
                total = _entry(table, entries, at, 0, slot)
                # The usual widths are spelled out, which lets the compiler make a loop for each.
                if width > 1:
                    total = add(total, _entry(table, entries, at, 1, slot + step))
                if width > 2:
                    total = add(total, _entry(table, entries, at, 2, slot + 2 * step))
                for k in range(3, width):
                    total = add(total, _entry(table, entries, at, k, slot + k * step))
                winner = where_greater(total, best, splat(np.int32(start), LANES), winner)
                best = where_greater(total, best, total, best)
            store(activations, document * n_filters + first, best, count)
            store(windows, document * n_filters + first, winner, count)
        for j in range(n_filters):
            activations[document, j] = max(activations[document, j] + biases[j], np.float32(0))
