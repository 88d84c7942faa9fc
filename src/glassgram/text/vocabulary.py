"""The words that a model knows, and finding them in training text."""

import functools
from dataclasses import dataclass

import numpy as np

from glassgram.data.texts import Texts
from glassgram.runtime.jit import inlined, kernel
from glassgram.runtime.threads import in_parallel
from glassgram.text.ignored import NOTHING, Ignored
from glassgram.text.tokeniser import spelling

# A rarer word may be a customer's name, and could not be learned anyway.
MIN_DOCUMENTS = 3
_COUNTING_BYTES = 2_000_000
_CROWD = 256


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Word i has key `keys[i]` and row i + 1 of the word vectors. Row 0 is for unknown tokens."""

    words: Texts
    keys: np.ndarray

    def __len__(self) -> int:
        return len(self.keys)

    def rows(self, keys: np.ndarray) -> np.ndarray:
        """The row of each key, as int32."""
        return _find(self.keys, self._slots, keys)

    def is_well_hashed(self) -> bool:
        """Whether the keys are distinct, and spread as hashes are. Look-up crawls if they crowd."""
        keys, mask = np.sort(self.keys), (1 << (4 * len(self)).bit_length()) - 1
        room = np.sort(keys >> 36 & mask).astype(np.int64) - np.arange(len(keys))
        displaced = np.maximum.accumulate(room) - room
        return bool((keys[1:] != keys[:-1]).all() and displaced.max() < _CROWD)

    @functools.cached_property
    def _slots(self) -> np.ndarray:
        return _index(self.keys, 4)


def frequent_words(
    texts: Texts, max_tokens: int | None, threads: int, ignored: Ignored = NOTHING
) -> Vocabulary:
    """The words of at least `MIN_DOCUMENTS` documents, the most widespread first."""

    def count(block: slice) -> tuple[np.ndarray, ...]:
        part = texts.part(block)
        tokens = ignored.tokens(part, max_tokens)
        firsts = _find(tokens.keys, _index(tokens.keys, 1), tokens.keys)
        counts = np.zeros(len(firsts) + 1, np.int32)
        _count_documents(firsts, tokens.offsets, counts, np.zeros_like(counts))
        found = np.flatnonzero(counts[1:])
        base = part.offsets[tokens.documents(found)]
        spans = base + tokens.starts[found], base + tokens.ends[found]
        return tokens.keys[found], counts[found + 1], *spans

    parts = in_parallel(count, texts.blocks(_COUNTING_BYTES), threads)
    keys, counts, starts, ends = (np.concatenate(column) for column in zip(*parts, strict=True))
    keys, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    totals = np.bincount(inverse, counts)
    kept = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals >= MIN_DOCUMENTS)]
    spans = zip(starts[first[kept]].tolist(), ends[first[kept]].tolist(), strict=True)
    return Vocabulary(Texts.of(spelling(texts.decode(*span)) for span in spans), keys[kept])


def _index(keys: np.ndarray, spread: int) -> np.ndarray:
    """A hash table of each distinct key's first position plus one; over `spread` slots a key."""
    slots = np.zeros(1 << (spread * len(keys)).bit_length(), np.int32)
    _insert(keys, slots)
    return slots


def _find(keys: np.ndarray, slots: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    found = np.empty(len(wanted), np.int32)
    _look_up(keys, slots, wanted, found)
    return found


@inlined
def _slot(keys: np.ndarray, slots: np.ndarray, key: np.uint64) -> np.uint64:
    """Where `key` is in the table, or the free place where it belongs."""
    mask = np.uint64(len(slots) - 1)
    slot = key >> np.uint64(36) & mask
    while slots[slot] and keys[np.uint64(slots[slot] - 1)] != key:
        slot = slot + np.uint64(1) & mask
    return slot


@kernel
def _insert(keys: np.ndarray, slots: np.ndarray) -> None:
    for i in range(len(keys)):
        slot = _slot(keys, slots, keys[i])
        if not slots[slot]:
            slots[slot] = i + 1


@kernel
def _look_up(keys: np.ndarray, slots: np.ndarray, wanted: np.ndarray, found: np.ndarray) -> None:
    for i in range(len(wanted)):
        found[i] = slots[_slot(keys, slots, wanted[i])]


@kernel
def _count_documents(
    words: np.ndarray, offsets: np.ndarray, counts: np.ndarray, last_seen: np.ndarray
) -> None:
    for document in range(1, len(offsets)):
        for token in range(offsets[document - 1], offsets[document]):
            word = words[token]
            counts[word] += last_seen[word] != document
            last_seen[word] = document
