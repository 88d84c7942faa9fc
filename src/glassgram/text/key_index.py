"""Finding 64-bit hashes in a list of them, by open addressing."""

import functools
from dataclasses import dataclass

import numpy as np

from glassgram.runtime.jit import inlined, kernel
from glassgram.runtime.simd import prefetch

_CROWD, _AT_ONCE, _SPREAD = 256, 1024, 2


@dataclass(frozen=True, eq=False)
class KeyIndex:
    """Key i has row i + 1. Any other key has row 0."""

    keys: np.ndarray

    def __len__(self) -> int:
        return len(self.keys)

    def rows(self, keys: np.ndarray) -> np.ndarray:
        """The row of each key, as int32."""
        return _find(self.keys, self.slots, keys)

    def is_well_hashed(self) -> bool:
        """Whether the keys are distinct, and spread as hashes are. Look-up crawls if they crowd."""
        keys, mask = np.sort(self.keys), (1 << (_SPREAD * len(self)).bit_length()) - 1
        room = np.sort(keys >> 36 & mask).astype(np.int64) - np.arange(len(keys))
        displaced = np.maximum.accumulate(room) - room
        return bool((keys[1:] != keys[:-1]).all() and displaced.max(initial=0) < _CROWD)

    @functools.cached_property
    def slots(self) -> np.ndarray:
        return _index(self.keys, _SPREAD)


def factorise(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each distinct key first stands, and each key's number in that list."""
    rows = _find(keys, _index(keys, 1), keys)
    is_first = rows == np.arange(1, len(keys) + 1, dtype=np.int32)
    return np.flatnonzero(is_first), np.cumsum(is_first, dtype=np.int32)[rows - 1] - 1


@inlined
def _home(slots: np.ndarray, key: np.uint64) -> np.uint64:
    return key >> np.uint64(36) & np.uint64(len(slots) - 1)


@inlined
def row_of(keys: np.ndarray, slots: np.ndarray, key: np.uint64) -> int:
    """For kernels, given a `KeyIndex`'s arrays."""
    return slots[_slot(keys, slots, key)] >> 1


def _index(keys: np.ndarray, spread: int) -> np.ndarray:
    """A hash table with over `spread` slots a key. A slot holds twice a row, which is a key's first
    position plus one. Its lowest bit says that some key found it taken, and moved on."""
    slots = np.zeros(1 << (spread * len(keys)).bit_length(), np.int32)
    _insert(keys, slots)
    return slots


def _find(keys: np.ndarray, slots: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    if not len(keys):
        return np.zeros(len(wanted), np.int32)
    found = np.empty(len(wanted), np.int32)
    _look_up(keys, slots, wanted, found, np.empty(_AT_ONCE, np.uint32))
    return found


@inlined
def _slot(keys: np.ndarray, slots: np.ndarray, key: np.uint64) -> np.uint64:
    """Where `key` is in the table, or the free place where it belongs."""
    mask = np.uint64(len(slots) - 1)
    slot = _home(slots, key)
    while slots[slot] and keys[np.uint64((slots[slot] >> 1) - 1)] != key:
        slot = slot + np.uint64(1) & mask
    return slot


@kernel
def _insert(keys: np.ndarray, slots: np.ndarray) -> None:
    for i in range(len(keys)):
        slot, last = _home(slots, keys[i]), _slot(keys, slots, keys[i])
        if not slots[last]:
            slots[last] = 2 * (i + 1)
            while slot != last:
                slots[slot] |= 1
                slot = slot + np.uint64(1) & np.uint64(len(slots) - 1)


@inlined
def _probe(
    keys: np.ndarray, slots: np.ndarray, wanted: np.ndarray, found: np.ndarray,
    left: np.ndarray, count: np.uint64, step: np.uint64,
) -> np.uint64:  # fmt: skip
    """Try one more slot for the `count` keys that are `left`, which at first are all, and return
    how many are then left. There is no branch to guess, so the CPU fetches many at once."""
    kept, mask = np.uint64(0), np.uint64(len(slots) - 1)
    for n in range(count):
        i = left[n] if step else n
        found[i] = slots[_home(slots, wanted[i]) + step & mask]
        prefetch(keys, (found[i] >> 1) - 1)
    for n in range(count):
        i = left[n] if step else n
        row, passed = found[i] >> 1, found[i] & 1
        hit = keys[np.uint32(max(row - 1, 0))] == wanted[i]
        found[i], left[kept] = row * hit, i
        kept += np.uint64(passed > hit)
    return kept


@kernel
def _look_up(
    keys: np.ndarray, slots: np.ndarray, wanted: np.ndarray, found: np.ndarray, left: np.ndarray
) -> None:
    for low in range(0, len(wanted), _AT_ONCE):
        own, out, step = wanted[low : low + _AT_ONCE], found[low : low + _AT_ONCE], np.uint64(0)
        count = _probe(keys, slots, own, out, left, np.uint64(len(own)), step)
        while count:
            step += np.uint64(1)
            count = _probe(keys, slots, own, out, left, count, step)
