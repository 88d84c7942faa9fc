"""The letters of chosen words, folded and without accents, for kernels that look inside a word."""

from typing import NamedTuple

import numpy as np

from glassgram.data.texts import Texts
from glassgram.runtime.jit import inlined, kernel
from glassgram.text.characters import LETTER, UNORDERED, characters
from glassgram.text.tokeniser import Tokens, decode_character

LONGEST = 40  # Bytes.


class Letters(NamedTuple):
    """Word i is `codes[offsets[i] : offsets[i + 1]]`. It is empty if it is very long or holds a
    digit."""

    codes: np.ndarray
    offsets: np.ndarray


class RareWords(NamedTuple):
    positions: np.ndarray  # Among all tokens, ascending.
    starts: np.ndarray  # In the texts' bytes.
    letters: Letters


def rare_words(texts: Texts, tokens: Tokens, rows: np.ndarray, n_common: int) -> RareWords:
    """The words that are unknown, or whose row is past the first `n_common`."""
    positions, starts, ends = np.empty((3, len(rows) + 1), np.int64)
    count = _find_rare(texts.offsets, *tokens[1:5], rows, n_common, positions, starts, ends)
    letters = letters_between(texts.data, starts[:count], ends[:count])
    return RareWords(positions[:count], starts[:count], letters)


@inlined
def is_rare(row: int, n_common: int) -> bool:
    return bool(np.uint32(row - 1) >= n_common)


def letters_between(data: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> Letters:
    out = Letters(np.empty(len(starts) * LONGEST, np.uint32), np.zeros(len(starts) + 1, np.int64))
    _fold(data, starts, ends, *characters()[1:], *out)
    return out


@kernel
def _find_rare(
    bounds: np.ndarray, token_starts: np.ndarray, token_ends: np.ndarray, kinds: np.ndarray,
    offsets: np.ndarray, rows: np.ndarray, n_common: int,
    positions: np.ndarray, starts: np.ndarray, ends: np.ndarray,
) -> int:  # fmt: skip
    count = 0
    for document in range(len(offsets) - 1):
        for token in range(np.uint64(offsets[document]), np.uint64(offsets[document + 1])):
            if is_rare(rows[token], n_common) and kinds[token] == LETTER:
                positions[count], starts[count] = token, bounds[document] + token_starts[token]
                ends[count] = bounds[document] + token_ends[token]
                count += 1
    return count


@kernel
def _fold(
    data: np.ndarray, starts: np.ndarray, ends: np.ndarray,
    changes: np.ndarray, bounds: np.ndarray, folds: np.ndarray,
    codes: np.ndarray, offsets: np.ndarray,
) -> None:  # fmt: skip
    for word in range(len(starts)):
        at, end, count = np.uint64(starts[word]), np.uint64(ends[word]), offsets[word]
        plain = ends[word] - starts[word] <= LONGEST
        while plain and at < end:
            code, at = decode_character(data, at, end)
            change = np.int64(changes[code])
            low, high = (bounds[change - 1], bounds[change]) if change else (0, 1)
            for place in range(low, high):
                part = np.uint64(folds[place]) if change else code
                plain = plain and not 48 <= part <= 57 and count - offsets[word] < LONGEST
                if plain and part < UNORDERED:
                    codes[count] = part
                    count += 1
        offsets[word + 1] = count if plain else offsets[word]
