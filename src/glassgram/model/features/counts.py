"""The counting term: a linear model of a document's words, word pairs and rare words' 4-grams.

For each output it gives Σ_f √(uses of f / length) · weights[f]. These sums are further activations,
after the filters'. `count_features.py` says which features a document uses. With several text
columns each cell is counted on its own, so a word weighs more in a short one.
"""

import threading
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from glassgram.model.features.count_features import SCOPE, FeatureSet, Uses, list_uses, next_reach
from glassgram.runtime.jit import inlined, kernel, summing_kernel
from glassgram.runtime.simd import prefetch
from glassgram.text.encoder import Corpus
from glassgram.text.subwords import PER_WORD

_LOOK_AHEAD = 24


class _Tally(threading.local):
    """A count for each feature, which kernels leave at 0. To make one for each call would cost more
    than to score a document."""

    counts = np.zeros(0, np.int32)

    def of_size(self, n_features: int) -> np.ndarray:
        if len(self.counts) < n_features:
            self.counts = np.zeros(n_features, np.int32)
        return self.counts


_TALLY = _Tally()


class Placed(NamedTuple):
    """One value a token: from itself alone, and from the pair that ends on it."""

    own: np.ndarray
    pairs: np.ndarray

    def by_word(self) -> np.ndarray:
        """A pair's words get half each."""
        out = np.empty_like(self.own)
        _halve_pairs(*self, out)
        return out


@dataclass(frozen=True, eq=False)
class CountingTerm:
    features: FeatureSet
    padding: int  # A length is a text's tokens and this, or a very short text would count too much.
    weights: np.ndarray  # features × outputs, float32.

    def uses(self, corpus: Corpus) -> tuple[Uses, np.ndarray]:
        """And each one's share: 1 / √(its feature's uses × its cell's length)."""
        offsets = corpus.by_cell().offsets
        uses, lengths = self.features.uses(corpus), offsets[1:] - offsets[:-1]
        shares, counts = np.empty(len(uses.features), np.float32), _TALLY.of_size(len(self.weights))
        _share(lengths + self.padding, uses.offsets, uses.features, counts, shares)
        return uses, shares

    def sums(self, uses: Uses, shares: np.ndarray, cells_each: int = 1) -> np.ndarray:
        """documents × outputs, float32."""
        offsets = np.ascontiguousarray(uses.offsets[::cells_each])
        out = np.zeros((len(offsets) - 1, self.weights.shape[1]))
        _add_up(offsets, uses.features, shares, self.weights, out)
        return out.astype(np.float32)

    def place(self, uses: Uses, shares: np.ndarray, scale: np.ndarray, n_tokens: int) -> Placed:
        """Split Σ scale × sums among the tokens. `scale` ends in cells × outputs."""
        out = np.zeros((2, n_tokens))
        _place(*uses, shares, self.weights, scale, out)
        return Placed(*out)

    def leave_one_out(self, corpus: Corpus, in_place: bool) -> Iterator[np.ndarray]:
        """For each document, an array whose row t is the sums without token t. With `in_place` it
        keeps its position, and otherwise its neighbours meet."""
        uses, counts = self.features.uses(corpus), np.zeros(len(self.weights), np.int32)
        pairs, bridges = (self.features.pairs(corpus.rows, step) for step in (1, 2))
        room = (SCOPE + 2) * PER_WORD + 1
        scratch = np.empty(room, "i4"), np.empty(room, "i4"), np.empty(room, bool)
        for i, (low, high) in enumerate(pairwise(corpus.offsets)):
            own, out = (
                slice(*uses.offsets[i : i + 2]),
                np.empty((high - low, self.weights.shape[1])),
            )
            _sum_without(
                corpus.rows[low:high], corpus.lines[low:high], corpus.subwords,
                *self.features.tables, pairs[low:high], bridges[low:high],
                uses.features[own], uses.tokens[own] - low, self.weights, in_place,
                counts, *scratch, np.zeros(out.shape[1]), out,
            )  # fmt: skip
            yield (out / np.sqrt(max(high - low - (not in_place), 0) + self.padding)).astype("f4")


@kernel
def _share(
    lengths: np.ndarray, bounds: np.ndarray, features: np.ndarray,
    counts: np.ndarray, shares: np.ndarray,
) -> None:  # fmt: skip
    for document in range(len(lengths)):
        low, high = bounds[document], bounds[document + 1]
        own, out, length = features[low:high], shares[low:high], np.float32(lengths[document])
        for i in range(len(own)):
            counts[np.uint32(own[i])] += 1
        for i in range(len(own)):
            out[i] = counts[np.uint32(own[i])]
        for i in range(len(own)):
            counts[np.uint32(own[i])] = 0
        for i in range(len(own)):
            out[i] = np.float32(1) / np.sqrt(out[i] * length)


@kernel
def _add_up(
    bounds: np.ndarray, features: np.ndarray, shares: np.ndarray,
    weights: np.ndarray, out: np.ndarray,
) -> None:  # fmt: skip
    outputs, last = weights.shape[1], np.uint64(len(features) - 1)
    for document in range(len(out)):
        uses = range(np.uint64(bounds[document]), np.uint64(bounds[document + 1]))
        if outputs == 1:
            total = 0.0  # It stays in a register.
            for use in uses:
                total += np.float64(shares[use]) * weights[np.uint32(features[use]), 0]
            out[document, 0] = total
            continue
        for use in uses:
            prefetch(weights, features[min(use + np.uint64(_LOOK_AHEAD), last)] * outputs)
            feature, share = np.uint32(features[use]), np.float64(shares[use])
            for output in range(outputs):
                out[document, output] += share * weights[feature, output]


@summing_kernel
def _place(
    bounds: np.ndarray, features: np.ndarray, tokens: np.ndarray, paired: np.ndarray,
    shares: np.ndarray, weights: np.ndarray, scale: np.ndarray, out: np.ndarray,
) -> None:  # fmt: skip
    for document in range(len(scale)):
        factors = scale[document, scale.shape[1] - weights.shape[1] :]
        for use in range(np.uint64(bounds[document]), np.uint64(bounds[document + 1])):
            feature, total = np.uint32(features[use]), 0.0
            for output in range(len(factors)):
                total += factors[output] * weights[feature, output]
            out[np.uint8(paired[use]), np.uint32(tokens[use])] += total * shares[use]


@kernel
def _halve_pairs(own: np.ndarray, pairs: np.ndarray, out: np.ndarray) -> None:
    for token in range(len(own)):
        following = pairs[token + 1] if token + 1 < len(own) else 0.0
        out[token] = own[token] + (pairs[token] + following) / 2


@inlined
def _recount(
    features: np.ndarray, step: int, weights: np.ndarray, counts: np.ndarray, sums: np.ndarray
) -> None:
    """Add or remove a use of each feature, and keep `sums` at Σ √count · weights."""
    for feature in features:
        change = np.sqrt(counts[feature] + step) - np.sqrt(counts[feature])
        counts[feature] += step
        for output in range(len(sums)):
            sums[output] += change * weights[feature, output]


@kernel
def _sum_without(
    rows: np.ndarray, lines: np.ndarray, subwords: np.ndarray,
    roles: np.ndarray, singles: np.ndarray, n_combinations: int,
    pairs: np.ndarray, bridges: np.ndarray,
    features: np.ndarray, tokens: np.ndarray, weights: np.ndarray, in_place: bool,
    counts: np.ndarray, new: np.ndarray, places: np.ndarray, paired: np.ndarray,
    whole: np.ndarray, out: np.ndarray,
) -> None:  # fmt: skip
    """For one document, before the division by √length. `counts` and `whole` start as zeros.

    A token bears on the features of the next few, so those are listed again without it. Its
    neighbours' pair is in `bridges`.
    """
    unused, low, high, previous, reach = whole[:0], 0, 0, 0, 0
    _recount(features, 1, weights, counts, whole)
    for token in range(len(rows)):
        end = min(token + SCOPE + 2, len(rows))
        while low < len(tokens) and tokens[low] < token:
            low += 1
        while high < len(tokens) and tokens[high] < end:
            high += 1
        after = min(token + 1, len(rows) - 1)
        pair, pairs[after] = pairs[after], bridges[after]
        count = list_uses(
            rows, lines, subwords, roles, singles, n_combinations, pairs, token + 1, end,
            0 if in_place else previous, next_reach(reach, 0) if in_place else reach,
            new, places, paired, np.uint64(0),
        )  # fmt: skip
        pairs[after], previous = pair, rows[token]
        reach = next_reach(reach, roles[previous] if previous < len(roles) else 0)
        for output in range(len(whole)):
            out[token, output] = whole[output]
        _recount(features[low:high], -1, weights, counts, out[token])
        _recount(new[:count], 1, weights, counts, out[token])
        _recount(new[:count], -1, weights, counts, unused)
        _recount(features[low:high], 1, weights, counts, unused)
    _recount(features, -1, weights, counts, unused)
