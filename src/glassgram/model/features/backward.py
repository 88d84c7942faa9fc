"""The backward pass through the filters.

Only a filter's winning window gets gradient, so the gradient at the table is sparse: one entry for
each slot of each active filter of each document, however long the document is. With G that matrix
(words × slots), the slot weights' gradient is Gᵀ·vectors and the word vectors' is G·weights.
"""

from typing import NamedTuple

import numpy as np

from glassgram.model.features.filters import FilterBank, Layout, Pooled
from glassgram.runtime.jit import kernel
from glassgram.runtime.simd import (
    CAPACITY,
    MOST_LANES,
    load,
    multiply_add,
    pad_columns,
    splat,
    store,
)
from glassgram.text.encoder import Corpus

_LANES = min(CAPACITY // 2, MOST_LANES)


class Sparse(NamedTuple):
    """A matrix in compressed rows. A column may stand in a row more than once."""

    bounds: np.ndarray
    columns: np.ndarray
    values: np.ndarray

    def transpose(self, n_columns: int) -> "Sparse":
        out = Sparse(np.zeros(n_columns + 2, np.int64), *map(np.empty_like, self[1:]))
        _transpose(*self, *out)
        return out._replace(bounds=out.bounds[:-1])

    def times(self, dense: np.ndarray, rows: np.ndarray, out: np.ndarray) -> np.ndarray:
        """self @ dense[rows], in the first rows of `out`. `dense` comes from `pad_columns`."""
        _multiply(*self, dense, rows, out)
        return out[: len(self.bounds) - 1]


class ByDimension(NamedTuple):
    """Only for tokens in a winning window: all others have zeros."""

    tokens: np.ndarray  # Ascending positions among all of the corpus's tokens.
    values: np.ndarray  # tokens × dimension


def input_gradient(
    bank: FilterBank, corpus: Corpus, pooled: Pooled, at_activations: np.ndarray
) -> ByDimension:
    """The gradient at each token's vector, from the gradient at θ."""
    rows, offsets, *_ = corpus
    # Numbered by position, so that two uses of one word stay apart.
    positions = Corpus(np.arange(1, len(rows) + 1, dtype=np.int32), offsets)
    gradient = at_activations * (pooled.activations > 0)
    by_slot = table_gradient(bank.layout, positions, pooled.windows, gradient)
    by_token = by_slot.transpose(len(rows) + 1)
    used = np.flatnonzero(np.diff(by_token.bounds))
    by_token = by_token._replace(bounds=np.append(by_token.bounds[used], by_token.bounds[-1]))
    weights = pad_columns(bank.weights)
    out = np.empty((len(used), weights.shape[1]), np.float32)
    by_token.times(weights, np.arange(len(weights)), out)
    return ByDimension(used - 1, out[:, : bank.weights.shape[1]])


def table_gradient(
    layout: Layout, corpus: Corpus, windows: np.ndarray, gradient: np.ndarray
) -> Sparse:
    """Gᵀ (slots × words), from the gradient at θ, which must be 0 for silent filters."""
    room = len(gradient) * layout.n_slots + 1
    out = Sparse(np.zeros(layout.n_slots + 1, np.int64), np.empty(room, "u4"), np.empty(room, "f4"))
    by_filter = windows.T.copy(), gradient.T.astype(np.float32, order="C")
    _collect(*corpus[:2], layout.shape, *by_filter, *out)
    return out


@kernel
def _collect(
    rows: np.ndarray, offsets: np.ndarray, shape: np.ndarray,
    windows: np.ndarray, gradient: np.ndarray,
    bounds: np.ndarray, columns: np.ndarray, values: np.ndarray,
) -> None:  # fmt: skip
    count, slot, first = np.uint64(0), 0, 0
    for group in range(shape.shape[1]):
        for k in range(shape[0, group]):
            for j in range(first, first + shape[1, group]):
                for document in range(len(offsets) - 1):
                    token = offsets[document] + windows[j, document] + k
                    if offsets[document] <= token < offsets[document + 1]:
                        row, value = rows[np.uint64(token)], gradient[j, document]
                        columns[count], values[count] = row, value
                        count += np.uint64((row != 0) & (value != 0))
                slot += 1
                bounds[slot] = count
        first += shape[1, group]


@kernel
def _transpose(
    bounds: np.ndarray, columns: np.ndarray, values: np.ndarray,
    new_bounds: np.ndarray, new_columns: np.ndarray, new_values: np.ndarray,
) -> None:  # fmt: skip
    for entry in range(bounds[-1]):
        new_bounds[columns[entry] + np.uint64(2)] += 1
    for row in range(2, len(new_bounds)):
        new_bounds[row] += new_bounds[row - 1]
    for row in range(len(bounds) - 1):
        for entry in range(np.uint64(bounds[row]), np.uint64(bounds[row + 1])):
            cursor = columns[entry] + np.uint64(1)
            place = np.uint64(new_bounds[cursor])
            new_columns[place], new_values[place] = row, values[entry]
            new_bounds[cursor] += 1


@kernel
def _multiply(
    bounds: np.ndarray, columns: np.ndarray, values: np.ndarray,
    dense: np.ndarray, rows: np.ndarray, out: np.ndarray,
) -> None:  # fmt: skip
    width = dense.shape[1]
    for row in range(len(bounds) - 1):
        for part in range(0, width, _LANES):
            total = splat(np.float32(0), _LANES)
            for entry in range(np.uint64(bounds[row]), np.uint64(bounds[row + 1])):
                lanes = load(dense, rows[columns[entry]] * width + part, _LANES)
                total = multiply_add(splat(values[entry], _LANES), lanes, total)
            store(out, row * width + part, total, _LANES)
