"""The counting term: a linear model of a document's words, word pairs and rare words' 4-grams.

For each output it gives Σ_f √(uses of f / length) · weights[f]. These sums are further activations,
after the filters'. `count_features.py` says which features a document uses. With several text
columns each cell is counted on its own, so a word weighs more in a short one.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from glassgram.model.features.count_features import SCOPE, FeatureSet, Uses, list_uses
from glassgram.runtime.jit import kernel
from glassgram.runtime.simd import prefetch_item
from glassgram.text.encoder import Corpus
from glassgram.text.subwords import PER_WORD
from glassgram.text.tokeniser import MIX

_LOOK_AHEAD = 24


class Placed(NamedTuple):
    """One value a token: from itself alone, and from the pair that ends on it."""

    own: np.ndarray
    pairs: np.ndarray

    def by_word(self) -> np.ndarray:
        """A pair's words get half each."""
        return self.own + (self.pairs + np.roll(self.pairs, -1)) / 2


@dataclass(frozen=True, eq=False)
class CountingTerm:
    features: FeatureSet
    padding: int  # A length is a text's tokens and this, or a very short text would count too much.
    weights: np.ndarray  # features × outputs, float32.

    def uses(self, corpus: Corpus) -> tuple[Uses, np.ndarray]:
        """And each one's share: 1 / √(its feature's uses × its cell's length)."""
        offsets = corpus.by_cell().offsets
        uses, lengths = self.features.uses(corpus), offsets[1:] - offsets[:-1]
        longest = int(np.max(uses.offsets[1:] - uses.offsets[:-1], initial=0))
        tally, places = np.zeros((2 << longest.bit_length(), 2), "i4"), np.empty(longest, "u4")
        shares = np.empty(len(uses.features), np.float32)
        _share(lengths + self.padding, uses.offsets, uses.features, tally, places, shares)
        return uses, shares

    def sums(self, uses: Uses, shares: np.ndarray, cells_each: int = 1) -> np.ndarray:
        """documents × outputs, float32."""
        offsets = np.ascontiguousarray(uses.offsets[::cells_each])
        out = np.zeros((len(offsets) - 1, self.weights.shape[1]))
        _add_up(offsets, uses.features, shares, self.weights, out)
        return out.astype(np.float32)

    def place(self, uses: Uses, shares: np.ndarray, scale: np.ndarray, n_tokens: int) -> Placed:
        """Split Σ scale × sums among the tokens. `scale` is cells × outputs."""
        out, scale = Placed(*np.zeros((2, n_tokens))), np.ascontiguousarray(scale, np.float64)
        _place(*uses, shares, self.weights, scale, *out)
        return out

    def leave_one_out(self, corpus: Corpus, in_place: bool) -> Iterator[np.ndarray]:
        """For each document, an array whose row t is the sums without token t. With `in_place` it
        keeps its position, and otherwise its neighbours meet."""
        uses, counts = self.features.uses(corpus), np.zeros(len(self.weights), np.int32)
        room = (SCOPE + 2) * PER_WORD + 1
        scratch = np.empty(room, "i4"), np.empty(room, "i4"), np.empty(room, bool)
        for i, (low, high) in enumerate(pairwise(corpus.offsets)):
            own, out = (
                slice(*uses.offsets[i : i + 2]),
                np.empty((high - low, self.weights.shape[1])),
            )
            _sum_without(
                corpus.rows[low:high], corpus.lines[low:high], corpus.subwords,
                *self.features.tables,
                uses.features[own], uses.tokens[own] - low, self.weights, in_place,
                counts, *scratch, np.zeros(out.shape[1]), out,
            )  # fmt: skip
            yield (out / np.sqrt(max(high - low - (not in_place), 0) + self.padding)).astype("f4")


@kernel
def _share(
    lengths: np.ndarray, bounds: np.ndarray, features: np.ndarray,
    tally: np.ndarray, places: np.ndarray, shares: np.ndarray,
) -> None:  # fmt: skip
    """`tally` is a hash table of feature and count, which starts and ends empty."""
    mask = np.uint64(len(tally) - 1)
    for document in range(len(lengths)):
        low, high = bounds[document], bounds[document + 1]
        own, out = features[low:high], shares[low:high]
        for i in range(len(own)):
            place = np.uint64(own[i]) * MIX >> np.uint64(32) & mask
            while (tally[place, 0] != 0) & (tally[place, 0] != own[i]):
                place = place + np.uint64(1) & mask
            tally[place, 0], places[i] = own[i], place
            tally[place, 1] += 1
        for i in range(len(own)):
            out[i] = tally[places[i], 1]
        for i in range(len(own)):
            tally[places[i], 0] = tally[places[i], 1] = 0
        length = np.float32(lengths[document])
        for i in range(len(own)):
            out[i] = np.float32(1) / np.sqrt(out[i] * length)


@kernel
def _add_up(
    bounds: np.ndarray, features: np.ndarray, shares: np.ndarray,
    weights: np.ndarray, out: np.ndarray,
) -> None:  # fmt: skip
    outputs, last = weights.shape[1], len(features) - 1
    for document in range(len(out)):
        total = 0.0  # One output's sum stays in a register.
        for use in range(bounds[document], bounds[document + 1]):
            prefetch_item(weights, features[np.uint64(min(use + _LOOK_AHEAD, last))] * outputs)
            feature, share = np.uint32(features[np.uint64(use)]), np.float64(shares[np.uint64(use)])
            total += share * weights[feature, 0]
            for output in range(outputs if outputs > 1 else 0):
                out[document, output] += share * weights[feature, output]
        out[document, 0] = total


@kernel
def _place(
    bounds: np.ndarray, features: np.ndarray, tokens: np.ndarray, paired: np.ndarray,
    shares: np.ndarray, weights: np.ndarray, scale: np.ndarray, own: np.ndarray, pairs: np.ndarray,
) -> None:  # fmt: skip
    for document in range(len(scale)):
        for use in range(np.uint64(bounds[document]), np.uint64(bounds[document + 1])):
            feature, total = np.uint32(features[use]), 0.0
            for output in range(weights.shape[1]):
                total += scale[document, output] * weights[feature, output]
            pairs[np.uint32(tokens[use])] += total * shares[use] * paired[use]
            own[np.uint32(tokens[use])] += total * shares[use] * (not paired[use])


@kernel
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
    roles: np.ndarray, keys: np.ndarray, slots: np.ndarray,
    features: np.ndarray, tokens: np.ndarray, weights: np.ndarray, in_place: bool,
    counts: np.ndarray, new: np.ndarray, places: np.ndarray, paired: np.ndarray,
    whole: np.ndarray, out: np.ndarray,
) -> None:  # fmt: skip
    """For one document, before the division by √length. `counts` and `whole` start as zeros.

    A token bears on the features of the next few, so those are listed again without it.
    """
    unused, low, high = whole[:0], 0, 0
    _recount(features, 1, weights, counts, whole)
    for token in range(len(rows)):
        end = min(token + SCOPE + 2, len(rows))
        while low < len(tokens) and tokens[low] < token:
            low += 1
        while high < len(tokens) and tokens[high] < end:
            high += 1
        count = list_uses(
            rows, lines, subwords, roles, keys, slots, max(token - SCOPE, 0), token, end,
            token, in_place, new, places, paired, np.uint64(0),
        )  # fmt: skip
        for output in range(len(whole)):
            out[token, output] = whole[output]
        _recount(features[low:high], -1, weights, counts, out[token])
        _recount(new[:count], 1, weights, counts, out[token])
        _recount(new[:count], -1, weights, counts, unused)
        _recount(features[low:high], 1, weights, counts, unused)
    _recount(features, -1, weights, counts, unused)
