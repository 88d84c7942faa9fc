"""Leave-one-out activations for every token, in a few passes over the document.

Without token t, a filter's best window is the best of those wholly before t, those wholly after it,
and the few that the deletion makes. The first two are running maxima.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from glassgram.model.features.counts import CountingTerm
from glassgram.model.features.filters import LANES, FilterBank, window_starts
from glassgram.runtime.jit import inlined, kernel
from glassgram.runtime.simd import add, aligned_zeros, load, splat, store, where_greater
from glassgram.text.encoder import Corpus

_ROWS_AT_ONCE = 512


def activations_without(
    bank: FilterBank, counts: CountingTerm | None, corpus: Corpus, in_place: bool
) -> Iterator[tuple[int, int, np.ndarray]]:
    """For runs of tokens: their document, the first one's position in it, and for each of them the
    document's activations without it."""
    cells, each, n_filters = corpus.by_cell(), corpus.cells_each, len(bank.biases)
    parts = [leave_one_out(bank, cells, in_place)]
    parts += [] if counts is None else [counts.leave_one_out(cells, in_place)]
    others = _other_cells(bank, counts, corpus) if each > 1 else None
    for cell, without in enumerate(zip(*parts, strict=True)):
        low, high = cells.offsets[cell : cell + 2]
        for first in range(0, high - low, _ROWS_AT_ONCE):
            rows = np.hstack([a[first : min(first + _ROWS_AT_ONCE, high - low)] for a in without])
            if others is not None:
                rows[:, :n_filters] = np.maximum(rows[:, :n_filters], others[cell, :n_filters])
                rows[:, n_filters:] += others[cell, n_filters:]
            yield cell // each, low - corpus.offsets[cell // each] + first, rows


def _other_cells(bank: FilterBank, counts: CountingTerm | None, corpus: Corpus) -> np.ndarray:
    """For each cell, the activations of the rest of its document."""
    cells, each = corpus.by_cell(), range(corpus.cells_each)
    theta = corpus.group_cells(bank.pool(cells).activations)
    parts = [np.stack([np.delete(theta, i, axis=1).max(axis=1) for i in each], axis=1)]
    if counts is not None:
        sums = corpus.group_cells(counts.sums(*counts.uses(cells)))
        parts.append(sums.sum(axis=1, keepdims=True) - sums)
    return np.concatenate(np.concatenate(parts, axis=2))


def leave_one_out(bank: FilterBank, corpus: Corpus, in_place: bool) -> Iterator[np.ndarray]:
    """For each document, an array whose row t is θ without token t. It is valid until the next.

    With `in_place` the token's vector becomes zero. Otherwise its neighbours meet.
    """
    layout, table = bank.layout, bank.table(corpus.rows)
    out = aligned_zeros(np.diff(corpus.offsets).max(initial=0), layout.n_filters)
    for start, end in pairwise(corpus.offsets):
        rows = corpus.rows[start:end]
        _pool_without(
            table, rows, layout.places, layout.groups, layout.hanging, in_place, bank.biases, out
        )
        yield out


@inlined
def _window(
    table: np.ndarray, rows: np.ndarray, place: tuple[int, int, int],
    start: int, deleted: int, in_place: bool,
) -> Any:  # fmt: skip
    """A window's sums in the document without token `deleted`, added in the usual order."""
    width, slot, step = place
    total = splat(np.float32(0), LANES)
    for k in range(width):
        at = start + k + (start + k >= deleted and not in_place)
        row = rows[at] if 0 <= at < len(rows) and at != deleted else 0
        total = add(total, load(table, row * table.shape[1] + slot + k * step, LANES))
    return total


@inlined
def _larger(a: Any, b: Any) -> Any:
    return where_greater(a, b, a, b)


@kernel
def _pool_without(
    table: np.ndarray, rows: np.ndarray, places: np.ndarray, groups: np.ndarray,
    hanging: bool, in_place: bool, biases: np.ndarray, out: np.ndarray,
) -> None:  # fmt: skip
    """out[t] is θ without token t."""
    length, n_filters = len(rows), len(biases)
    for group in range(len(groups)):
        first, count = groups[group, 0], groups[group, 1]
        width = places[first, 0]
        place = (width, places[first, 1], places[first, 2])
        low, high = window_starts(width, length, hanging)
        new_low, new_high = window_starts(width, length - (not in_place), hanging)
        before = after = splat(np.float32(-np.inf), LANES)
        for t in range(length):
            if low <= t - width < high:
                before = _larger(before, _window(table, rows, place, t - width, length, True))
            best = before
            for start in range(max(t - width + 1, new_low), min(t + 1, new_high)):
                best = _larger(best, _window(table, rows, place, start, t, in_place))
            store(out, t * n_filters + first, best, count)
        for t in range(length - 2, -1, -1):
            if t + 1 < high:
                after = _larger(after, _window(table, rows, place, t + 1, length, True))
            at = t * n_filters + first
            store(out, at, _larger(load(out, at, LANES), after), count)
    for t in range(length):
        for j in range(n_filters):
            out[t, j] = max(out[t, j] + biases[j], np.float32(0))
