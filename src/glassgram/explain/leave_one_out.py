"""Every word's exact deletion effect, for the price of a few passes over the document.

Without token t, a filter's best window is the best of those wholly before t, those wholly after it,
and the few that the deletion makes. The first two are running maxima.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from glassgram.explain.scatter import words_of
from glassgram.explain.spans import Words, joined
from glassgram.model.filters import window_starts
from glassgram.model.model import Model, Reading
from glassgram.runtime.jit import inlined, kernel
from glassgram.runtime.lanes import add, aligned_zeros, load, splat, store, where_greater
from glassgram.runtime.matmul import dense
from glassgram.text.encoder import Corpus
from glassgram.text.texts import Texts

_ROWS_AT_ONCE = 512


def deletion_effects(
    model: Model, texts: Texts, direction: np.ndarray, in_place: bool, threads: int
) -> Words:
    """Each token's value is the score less the score without that token.

    With `in_place` its vector becomes zero and keeps its position. Otherwise its neighbours meet.
    """
    limit = model.encoder.max_tokens

    def effects(reading: Reading) -> Words:
        corpus = reading.corpus
        if limit and not in_place:  # A removal lets in the first token that was cut off.
            corpus = replace(model.encoder, max_tokens=limit + 1).encode(texts.part(reading.block))[
                1
            ]
        return words_of(
            reading, effects_in(model, reading, corpus, direction[reading.block], in_place)
        )

    return joined(model.read(texts, effects, threads))


def effects_in(
    model: Model, reading: Reading, corpus: Corpus, direction: np.ndarray, in_place: bool
) -> np.ndarray:
    """One value for each token of the reading. `corpus` is its documents, perhaps cut later."""
    (rows, offsets), own = corpus, reading.corpus.offsets
    table, scores = model.bank.table(rows), model.head.scores(reading.activations)
    room = aligned_zeros(np.diff(offsets).max(initial=0), model.bank.layout.n_filters)
    values = np.empty(own[-1])
    for i, mix in enumerate(direction):
        _without_each(model, table, rows[offsets[i] : offsets[i + 1]], in_place, room)
        out = values[own[i] : own[i + 1]]
        for first in range(0, len(out), _ROWS_AT_ONCE):
            some = slice(first, min(first + _ROWS_AT_ONCE, len(out)))
            out[some] = dense(scores[i] - model.head.scores(room[some]), mix[None])[:, 0]
    return values


def _without_each(
    model: Model, table: np.ndarray, rows: np.ndarray, in_place: bool, out: np.ndarray
) -> None:
    layout, biases = model.bank.layout, model.bank.biases
    _pool_without(table, rows, layout.places, layout.groups, layout.hanging, in_place, biases, out)


@inlined
def _window(
    table: np.ndarray, rows: np.ndarray, place: tuple[int, int, int],
    start: int, deleted: int, in_place: bool,
) -> Any:  # fmt: skip
    """A window's sums in the document without token `deleted`, added in the usual order."""
    width, slot, step = place
    total = splat(np.float32(0))
    for k in range(width):
        at = start + k + (start + k >= deleted and not in_place)
        row = rows[at] if 0 <= at < len(rows) and at != deleted else 0
        total = add(total, load(table, row * table.shape[1] + slot + k * step))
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
        before = after = splat(np.float32(-np.inf))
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
            store(out, at, _larger(load(out, at), after), count)
    for t in range(length):
        for j in range(n_filters):
            out[t, j] = max(out[t, j] + biases[j], np.float32(0))
