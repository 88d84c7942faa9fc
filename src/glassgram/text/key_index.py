"""Finding 64-bit hashes in a list of them, by open addressing."""

import functools
from dataclasses import dataclass

import numpy as np

from glassgram.runtime.jit import inlined, kernel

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
    position plus one. Its lowest bit says that it is the home of a key that had to move on."""
    slots = np.zeros(1 << (spread * len(keys)).bit_length(), np.int32)
    _insert(keys, slots)
    return slots


def _find(keys: np.ndarray, slots: np.ndarray, wanted: np.ndarray) -> np.ndarray:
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
        slot = _slot(keys, slots, keys[i])
        if not slots[slot]:
            slots[slot], home = 2 * (i + 1), _home(slots, keys[i])
            slots[home] |= slot != home


@kernel
def _look_up(
    keys: np.ndarray, slots: np.ndarray, wanted: np.ndarray, found: np.ndarray, missed: np.ndarray
) -> None:
    """Most keys are settled at their home. Those passes have no branches, so the CPU fetches many
    slots at once."""
    for low in range(0, len(wanted), _AT_ONCE):
        own, out, count = wanted[low : low + _AT_ONCE], found[low : low + _AT_ONCE], np.uint64(0)
        for i in range(len(own)):
            out[i] = slots[_home(slots, own[i])]
        for i in range(len(own) if len(keys) else 0):
            row, shared = out[i] >> 1, out[i] & 1
            hit = keys[np.uint32(max(row - 1, 0))] == own[i]
            out[i], missed[count] = row * hit, i
            count += np.uint64(shared > hit)
        for i in missed[:count]:
            out[i] = row_of(keys, slots, own[i])
