"""The letters of chosen words, folded and without accents, for kernels that look inside a word."""

from typing import NamedTuple

import numpy as np

from glassgram.data.texts import Texts
from glassgram.runtime.jit import kernel
from glassgram.text.characters import UNORDERED, characters
from glassgram.text.tokeniser import Tokens, decode_character

LONGEST = 40  # Bytes.


class Letters(NamedTuple):
    """Word i is `codes[offsets[i] : offsets[i + 1]]`. It is empty if it is very long or holds a
    digit."""

    codes: np.ndarray
    offsets: np.ndarray


def letters_of(texts: Texts, tokens: Tokens, positions: np.ndarray) -> Letters:
    base = texts.offsets[tokens.documents(positions)]
    return letters_between(
        texts.data, base + tokens.starts[positions], base + tokens.ends[positions]
    )


def letters_between(data: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> Letters:
    out = Letters(np.empty(len(starts) * LONGEST, np.uint32), np.zeros(len(starts) + 1, np.int64))
    _fold(data, starts, ends, *characters()[1:], *out)
    return out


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
