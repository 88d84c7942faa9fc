"""The words that a model knows, and finding them in training text."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from glassgram.data.texts import Texts
from glassgram.runtime.jit import inlined, kernel
from glassgram.runtime.threads import in_parallel
from glassgram.text.identifiers import identifier_mask
from glassgram.text.tokeniser import LONG_NUMBER, Tokens, spelling, word_keys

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
    texts: Texts, sources: np.ndarray, read: Callable[[Texts], Tokens], threads: int
) -> Vocabulary:
    """The words of at least `MIN_DOCUMENTS` different `sources`, the most widespread first. Uses
    in an identifier do not count, but for the one word that stands for all long numbers."""
    long_number = word_keys([LONG_NUMBER])[1][0]

    def count(block: slice) -> tuple[np.ndarray, ...]:
        part = texts.part(block)
        tokens = read(part)
        tokens = tokens.select(~identifier_mask(part, tokens) | (tokens.keys == long_number))
        firsts = _find(tokens.keys, _index(tokens.keys, 1), tokens.keys)
        found = np.flatnonzero(firsts == np.arange(1, len(firsts) + 1))
        numbers = np.empty(len(firsts) + 1, np.int32)
        numbers[found + 1] = np.arange(len(found))
        counts, seen = np.zeros(len(found), np.int32), np.full((len(found), MIN_DOCUMENTS), -1)
        _count_documents(
            numbers[firsts], tokens.offsets, sources[block], counts, counts.copy(), seen
        )
        base = part.offsets[tokens.documents(found)]
        return (
            tokens.keys[found],
            counts,
            seen,
            base + tokens.starts[found],
            base + tokens.ends[found],
        )

    parts = in_parallel(count, texts.blocks(_COUNTING_BYTES), threads)
    keys, counts, seen, starts, ends = (np.concatenate(c) for c in zip(*parts, strict=True))
    keys, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    span = sources.max(initial=0) + 1
    pairs = np.unique((inverse[:, None] * span + seen)[seen >= 0])
    kept = np.flatnonzero(np.bincount(pairs // span, minlength=len(keys)) >= MIN_DOCUMENTS)
    kept = kept[np.argsort(-np.bincount(inverse, counts)[kept], kind="stable")]
    words = map(texts.decode, starts[first[kept]].tolist(), ends[first[kept]].tolist())
    return Vocabulary(Texts.of(map(spelling, words)), keys[kept])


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
    words: np.ndarray, offsets: np.ndarray, sources: np.ndarray,
    counts: np.ndarray, last_seen: np.ndarray, seen: np.ndarray,
) -> None:  # fmt: skip
    """`seen` starts as -1, and gets each word's first few different sources."""
    for document in range(1, len(offsets)):
        source = sources[document - 1]
        for token in range(offsets[document - 1], offsets[document]):
            word = words[token]
            counts[word] += last_seen[word] != document
            last_seen[word] = document
            for k in range(seen.shape[1] if seen[word, -1] < 0 else 0):
                if seen[word, k] < 0 or seen[word, k] == source:
                    seen[word, k] = source
                    break
