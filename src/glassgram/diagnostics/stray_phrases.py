"""Phrases that lean to one label, and are no part of the sentences around them.

An honest cue is woven into its sentence: the same few words keep standing beside it. A sign-off, a
template or a stray token is not. Its neighbours belong to each other, or it has none.
"""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from glassgram.diagnostics.association import LabelledTokens, associate
from glassgram.text.tokeniser import by_cell, word_keys

_STOPS, _OTHER_MARKS = ".,;:!?…。、，()", "\"'“”‘’-–—"
_SEED_WORDS, _LONGEST = 3, 60
_LEAST_LEAN, _CHANCE = 0.6, 1e-3
_MOST_SEEDS = 5_000
_AGREEMENT = 0.8  # A phrase grows by a word that follows so many of its uses.
_NOVELTY = 5.0  # How readily a woven phrase takes a new neighbour.
_STRAY_NATS, _WOVEN_NATS = 2.8, -1.0
_NEARLY_ALL, _STOCK_WORDS, _MANY_USES = 0.85, 5, 15
_SUPPORT, _LEAST_SUPPORT = 4, 0.15  # Times a class's usual share of a word's uses; a share.
_STOP, _NUMBER = 0, 1  # Among the words: punctuation or the edge of a text; any number.


class Repeat(NamedTuple):
    """A phrase, in which any number stands for any other. Shares count one use more, against."""

    firsts: np.ndarray  # For each use, its first token and its last.
    lasts: np.ndarray
    words: int
    alone: float  # The share of uses with punctuation or an edge on both sides.
    at_edge: float  # The share that open, or the share that close, a text.
    whole: float  # The share that leave hardly any other text.
    loose: float  # In nats a use: how much better its neighbours fit each other than they fit it.
    supported: bool  # Whether one of its words leans to the same label elsewhere.

    def sign(self) -> str | None:
        """What shows that it is stray, if anything."""
        many = len(self.firsts) >= _MANY_USES
        if self.loose >= _STRAY_NATS and (many or not self.supported):
            return "stands anywhere in a sentence, with no tie to its neighbours"
        if self.whole > 0.5 or self.loose < _WOVEN_NATS:
            return None
        # A few honest uses may all end their sentences, as "everywhere" does.
        apart = self.alone >= 0.5 or many or self.words >= _STOCK_WORDS
        if self.at_edge >= _NEARLY_ALL and apart and not self.supported:
            return "nearly always opens or closes the text"
        if self.alone >= _NEARLY_ALL and self.words >= _STOCK_WORDS:
            return "is a stock sentence, repeated word for word"
        return None


class _Bigrams(NamedTuple):
    """A model of the word that comes next, with Witten-Bell smoothing."""

    pairs: np.ndarray
    counts: np.ndarray
    totals: np.ndarray
    kinds: np.ndarray

    @classmethod
    def of(cls, given: np.ndarray, following: np.ndarray, size: int) -> "_Bigrams":
        pairs, counts = np.unique(given * size + following, return_counts=True)
        totals, kinds = (np.bincount(pairs // size, w, size) for w in (counts, None))
        return cls(np.append(pairs, size * size), np.append(counts, 0), totals, kinds + 1)

    def probability(
        self, given: np.ndarray, following: np.ndarray, prior: np.ndarray
    ) -> np.ndarray:
        asked = given * len(self.totals) + following
        at = np.searchsorted(self.pairs, asked)
        counts, kinds = self.counts[at] * (self.pairs[at] == asked), self.kinds[given]
        return np.asarray((counts + kinds * prior) / (self.totals[given] + kinds))


class _ClassModel(NamedTuple):
    counts: np.ndarray  # Of each word.
    share: float  # Of all words.
    bigrams: list[_Bigrams]  # Forwards and backwards.


@dataclass(frozen=True, eq=False)
class Wording:
    """All documents' words, numbered from 1 and laid end to end, without sentence marks."""

    data: LabelledTokens
    words: np.ndarray
    tokens: np.ndarray  # Each one's position among all tokens.
    documents: np.ndarray
    opens: np.ndarray  # Before each word and after the last: whether a cell starts,
    stops: np.ndarray  # and whether that or punctuation or a line break stands there.

    @classmethod
    def of(cls, data: LabelledTokens) -> "Wording":
        (cells, tokens), keys = by_cell(data.texts, data.tokens), data.tokens.keys
        cell = np.repeat(np.arange(len(cells)), np.diff(tokens.offsets))
        starts, ends = cells.offsets[cell] + tokens.starts, cells.offsets[cell] + tokens.ends
        stop, other = (np.isin(keys, word_keys(list(m))[1]) for m in (_STOPS, _OTHER_MARKS))
        at = np.flatnonzero(~stop & ~other)
        numeric = (cells.data[starts[at]] - 48 < 10) | (cells.data[ends[at] - 1] - 48 < 10)
        words = _NUMBER + pd.factorize(np.append(np.uint64(0), keys[at] * ~numeric))[0][1:]
        lines = np.searchsorted(np.flatnonzero(cells.data == 10), starts[at])
        opens = np.append(np.diff(cell[at], prepend=-1) > 0, True)
        stops = opens | np.append(np.diff(stop.cumsum()[at] + lines, prepend=0) > 0, True)
        return cls(data, words, at, data.tokens.documents(at), opens, stops)

    def repeats(self) -> Iterator[Repeat]:
        """Each phrase that leans to a label, at its full length."""
        seen = set()
        for starts, length, code in self._seeds():
            starts, length = self._grow(starts, length)
            if (name := self.words[starts[0] :][:length].tobytes()) not in seen:
                seen.add(name)
                yield self._measure(starts, length, code)

    def _seeds(self) -> Iterator[tuple[np.ndarray, int, int]]:
        """Runs of up to three words, the most surprising first."""
        starts, kinds, tables, uses = np.arange(len(self.words)), self.words, [], []
        for length in range(1, _SEED_WORDS + 1):
            table = associate(kinds, self.documents[starts], self.data)
            leaning = table[(table["lean"] >= _LEAST_LEAN) & (table["chance"] < _CHANCE)]
            tables.append(leaning.assign(length=length))
            own = np.flatnonzero(np.isin(kinds, leaning.index))
            own = own[np.argsort(kinds[own], kind="stable")]
            uses.append((kinds[own], starts[own]))
            longer = np.isin(kinds, table.index) & ~self.opens[starts + length]
            starts = starts[longer]
            kinds = pd.factorize(kinds[longer] * self._size + self.words[starts + length])[0]
        seeds = pd.concat(tables).sort_values("chance", kind="stable").head(_MOST_SEEDS)
        for seed in seeds.itertuples():
            kinds, starts = uses[seed.length - 1]
            low, high = np.searchsorted(kinds, [seed.Index, seed.Index + 1])
            yield starts[low:high], seed.length, seed.code

    def _grow(self, starts: np.ndarray, length: int) -> tuple[np.ndarray, int]:
        for leftwards in True, False:
            while length < _LONGEST:
                edges = starts if leftwards else starts + length
                beside = self.words.take(edges - leftwards, mode="clip") * ~self.opens[edges]
                usual = np.partition(beside, len(beside) // 2)[len(beside) // 2]
                if not usual or np.mean(beside == usual) < _AGREEMENT:
                    break
                starts, length = starts[beside == usual] - leftwards, length + 1
        return starts, length

    def _measure(self, starts: np.ndarray, length: int, code: int) -> Repeat:
        ends = starts + length
        left = self.words[starts - 1] * ~self.stops[starts]
        right = self.words.take(ends, mode="clip") * ~self.stops[ends]
        gains = np.append(self._gain(left, right, code, 0), self._gain(right, left, code, 1))
        uses = len(starts) + 1
        return Repeat(
            self.tokens[starts],
            self.tokens[ends - 1],
            length,
            alone=np.sum(self.stops[starts] & self.stops[ends]) / uses,
            at_edge=max(self.opens[starts].sum(), self.opens[ends].sum()) / uses,
            whole=np.sum(self._lengths[self.documents[starts]] < length + 2) / uses,
            loose=gains.sum() / uses,
            supported=self._is_supported(starts, length, code),
        )

    def _is_supported(self, starts: np.ndarray, length: int, code: int) -> bool:
        own, uses = np.unique(self.words[starts[0] :][:length], return_counts=True)
        ours, usual = self._class_model(code)[:2]
        labelled = self.data.labels[self.documents[starts], code].sum()
        hits, others = ours[own] - uses * labelled, self._counts[own] - uses * len(starts)
        hits = hits * (own != _NUMBER)
        least = min(max(_SUPPORT * usual, _LEAST_SUPPORT), usual + _LEAST_LEAN * (1 - usual))
        return bool(np.any((hits >= max(3, len(starts) / 2)) & (hits >= least * others)))

    def _gain(self, given: np.ndarray, other: np.ndarray, code: int, way: int) -> np.ndarray:
        """For each neighbour that is a word: its log-probability given the neighbour on the other
        side, less that given the phrase's other uses."""
        given, other = given[other != _STOP], other[other != _STOP]
        prior = self._counts[other] / len(self.words)
        spliced = self._class_model(None).bigrams[way].probability(given, other, prior)
        spliced = self._class_model(code).bigrams[way].probability(given, other, spliced)
        _, kind, counts = np.unique(other, return_inverse=True, return_counts=True)
        woven = (counts[kind] - 1 + _NOVELTY * prior) / (len(other) - 1 + _NOVELTY)
        return np.asarray(np.log(spliced / woven))

    @functools.cached_property
    def _size(self) -> int:
        return int(self.words.max(initial=0)) + 1

    @functools.cached_property
    def _counts(self) -> np.ndarray:
        return np.bincount(self.words)

    @functools.cached_property
    def _lengths(self) -> np.ndarray:
        return np.bincount(self.documents)

    @functools.cached_property
    def _models(self) -> dict[int | None, _ClassModel]:
        return {}

    def _class_model(self, code: int | None) -> _ClassModel:
        """Of one class's documents, or of all."""
        if code not in self._models:
            at = np.arange(len(self.words))
            at = at if code is None else at[self.data.labels[self.documents, code]]
            before = self.words[at - 1] * ~self.stops[at]
            after = self.words.take(at + 1, mode="clip") * ~self.stops[at + 1]
            bigrams = [_Bigrams.of(given, self.words[at], self._size) for given in (before, after)]
            counts = np.bincount(self.words[at], minlength=self._size)
            self._models[code] = _ClassModel(counts, len(at) / len(self.words), bigrams)
        return self._models[code]
