"""Splitting documents into tokens, in one compiled pass over their UTF-8 bytes.

A token is known by its key, a 64-bit hash of its folded characters, so no string is ever built.
The rules are in `docs/method.md`.
"""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from glassgram.data.texts import Texts
from glassgram.runtime.jit import inlined, kernel
from glassgram.text.characters import (
    APOSTROPHE,
    FLAG,
    INVISIBLE,
    JOINER,
    LETTER,
    MARK,
    SPACE,
    SYMBOL,
    UNORDERED,
    characters,
    fold,
)

TOKENISER_VERSION = 1

SEED = np.uint64(0x243F6A8885A308D3)
MIX = np.uint64(0x9E3779B97F4A7C15)
POWERS = np.array([pow(int(MIX), n, 2**64) for n in range(64)], np.uint64)
_ONE, _EIGHT, _BYTES = np.uint64(1), np.uint64(8), np.uint64(0x0101010101010101)
# Turkish İ is looked up as i, so it must be when written as I and a dot above.
_DOT_ABOVE = 0x307 | UNORDERED
_LONG_NUMBER = 5
LONG_NUMBER = "0" * _LONG_NUMBER  # How the vocabulary spells them all.
_LONG_NUMBERS = re.compile(rf"[0-9]{{{_LONG_NUMBER},}}")


class Tokens(NamedTuple):
    """The tokens of several documents; document i has those from offsets[i] to offsets[i + 1]."""

    keys: np.ndarray
    starts: np.ndarray  # In bytes from the start of the document.
    ends: np.ndarray
    kinds: np.ndarray  # Of the first character.
    offsets: np.ndarray
    truncated: np.ndarray  # For each document: whether `max_tokens` cut it.

    def documents(self, positions: np.ndarray) -> np.ndarray:
        """The document of each token position."""
        return np.searchsorted(self.offsets, positions, "right") - 1

    def select(self, kept: np.ndarray) -> "Tokens":
        return self.take(np.flatnonzero(kept))

    def take(self, positions: np.ndarray) -> "Tokens":
        """`positions` ascend, and may repeat."""
        keys, starts, ends, kinds = (column[positions] for column in self[:4])
        offsets = np.searchsorted(positions, self.offsets)
        return Tokens(keys, starts, ends, kinds, offsets, self.truncated)

    def quote(self, texts: Texts, firsts: np.ndarray, lasts: np.ndarray) -> list[str]:
        """The text from each first token to its last."""
        base = texts.offsets[self.documents(firsts)]
        starts, ends = (base + self.starts[firsts]).tolist(), (base + self.ends[lasts]).tolist()
        return list(map(texts.decode, starts, ends))


def tokenise(texts: Texts, max_tokens: int | None = None) -> Tokens:
    room = int(texts.offsets[-1] - texts.offsets[0])
    columns = [np.empty(room, dtype) for dtype in (np.uint64, np.int32, np.int32, np.uint8)]
    offsets, truncated = np.zeros(len(texts) + 1, np.int64), np.zeros(len(texts), np.bool_)
    keys, starts, ends, kinds = columns
    _split(
        texts.data, texts.offsets, max_tokens or room, *characters(),
        keys, starts, ends, kinds, offsets, truncated,
    )  # fmt: skip
    count = offsets[-1]
    return Tokens(keys[:count], starts[:count], ends[:count], kinds[:count], offsets, truncated)


def by_cell(texts: Texts, tokens: Tokens) -> tuple[Texts, Tokens]:
    """The same tokens, with each cell as a document."""
    if not texts.fields:
        return texts, tokens
    bases = np.repeat(texts.offsets[:-1], np.diff(tokens.offsets))
    offsets = np.searchsorted(bases + tokens.starts, texts.cells)
    shifts = (np.repeat(texts.cells[:-1], np.diff(offsets)) - bases).astype(np.int32)
    moved = tokens._replace(starts=tokens.starts - shifts, ends=tokens.ends - shifts)
    return texts.by_cell(), moved._replace(offsets=offsets)


def word_keys(words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The positions of those `words` that are exactly one token, and their keys."""
    tokens = tokenise(Texts.of(words))
    single = np.flatnonzero(np.diff(tokens.offsets) == 1)
    return single, tokens.keys[tokens.offsets[single]]


def spelling(token: str) -> str:
    """The readable form of a token's key, as the vocabulary lists it."""
    return unicodedata.normalize("NFC", _LONG_NUMBERS.sub(LONG_NUMBER, _fold(token)))


def long_numbers(text: str) -> list[str]:
    """The runs of digits that keys do not tell apart."""
    return _LONG_NUMBERS.findall(_fold(text))


def mask_long_numbers(text: str) -> str:
    return re.sub(rf"\d{{{_LONG_NUMBER},}}", LONG_NUMBER, text)


def _fold(text: str) -> str:
    return text.lower() if text.isascii() else _strip_dots("".join(map(fold, text)))


def _strip_dots(folded: str) -> str:
    """Without any dot above that stands on an i."""
    kept, base = [], ""
    for char in folded:
        base = base if unicodedata.combining(char) else char
        if (base, char) != ("i", "\u0307"):
            kept.append(char)
    return "".join(kept)


@inlined
def decode_character(
    data: np.ndarray, at: np.uint64, end: np.uint64
) -> tuple[np.uint64, np.uint64]:
    """The code point at a position, and the next position. Broken bytes cannot lead past `end`."""
    code = np.int64(data[at])
    at += _ONE
    if code >= 0x80:
        following = 1 + (code >= 0xE0) + (code >= 0xF0)
        code &= 0x3F >> following
        while following and at < end:
            code = code << 6 | data[at] & 0x3F
            at += _ONE
            following -= 1
    return np.uint64(code if code < 0x110000 else 0xFFFD), at


@inlined
def _leading_letters(
    data: np.ndarray, at: np.uint64, key: np.uint64
) -> tuple[np.uint64, np.uint64]:
    """The key after the ASCII letters that the next eight bytes begin with, and their number.

    All eight are looked at together, since a CPU cannot guess where a word will end. A key is a
    polynomial in `MIX`, so the letters can be added in any order.
    """
    chunk = np.uint64(0)
    for i in range(8):
        chunk |= np.uint64(data[at + np.uint64(i)]) << np.uint64(8 * i)
    lower = (chunk | _BYTES * np.uint64(32)) & _BYTES * np.uint64(127)
    from_a, past_z = lower + _BYTES * np.uint64(128 - 97), lower + _BYTES * np.uint64(128 - 123)
    count = (
        np.uint64(trailing_zeros((chunk | past_z | ~from_a) & _BYTES * np.uint64(128))) // _EIGHT
    )
    half = (_EIGHT - count) * np.uint64(4)  # A shift by all 64 bits at once is undefined.
    letters, key = lower << half << half, key * POWERS[count]
    for i in range(8):
        key += (letters >> np.uint64(8 * i) & np.uint64(255)) * POWERS[8 - i]
    return key, count


@kernel
def _split(
    data: np.ndarray, bounds: np.ndarray, limit: int,
    kind_of: np.ndarray, changes: np.ndarray, fold_bounds: np.ndarray, folds: np.ndarray,
    keys: np.ndarray, starts: np.ndarray, ends: np.ndarray, kinds: np.ndarray,
    offsets: np.ndarray, truncated: np.ndarray,
) -> None:  # fmt: skip
    count = np.uint64(0)
    for document in range(len(bounds) - 1):
        begin, end = np.uint64(bounds[document]), np.uint64(bounds[document + 1])
        at, full = begin, count + np.uint64(limit)
        while at < end:
            start, key = at, SEED
            # Most of most text is ASCII letters followed by a space, which needs no tables.
            while at + _EIGHT <= end:
                key, letters = _leading_letters(data, at, key)
                at += letters
                if letters < _EIGHT:
                    break
            first = LETTER if at > start else SPACE  # Until the token has begun.
            last, digits, before_digits = first, 0, key
            on_i = at > start and data[at - _ONE] | 32 == 105
            while at < end and data[at] != 32:
                code, after = decode_character(data, at, end)
                kind = int(kind_of[code])
                if first == SPACE:
                    if kind == SPACE or kind >= INVISIBLE:
                        start = at = after
                        break
                    first = LETTER if kind == MARK else kind
                elif kind < MARK:
                    if first == LETTER and kind == APOSTROPHE and after < end:
                        joins = kind_of[decode_character(data, after, end)[0]] == LETTER
                    elif kind == FLAG:
                        joins = last == FLAG and at - start == 4
                    elif kind == SYMBOL:
                        joins = first == SYMBOL and last == JOINER
                    else:
                        joins = first == LETTER and kind == LETTER
                    if not joins:
                        break
                last, at = kind, after
                change = np.int64(changes[code])
                low, high = (fold_bounds[change - 1], fold_bounds[change]) if change else (0, 1)
                for place in range(low, high):
                    part = np.uint64(folds[place]) if change else code
                    digits = digits + 1 if 48 <= part <= 57 else 0
                    if digits == 1:
                        before_digits = key
                    if digits >= _LONG_NUMBER:
                        key = before_digits
                        for _ in range(_LONG_NUMBER):
                            key = (key + np.uint64(48)) * MIX
                    elif part >= UNORDERED:  # A sum is the same in any order.
                        if not (on_i and part == _DOT_ABOVE):
                            key += (part * MIX ^ SEED) * MIX
                    else:
                        key, on_i = (key + part) * MIX, part == 105
            if first != SPACE:
                if count == full:
                    truncated[document] = True
                    break
                keys[count], kinds[count] = key, first
                starts[count], ends[count] = start - begin, at - begin
                count += _ONE
            if at < end and data[at] == 32:
                at += _ONE
        offsets[document + 1] = count
