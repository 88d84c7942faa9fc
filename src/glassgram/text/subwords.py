"""Character 4-grams, by which the counting term reads a word that has no weight of its own."""

from dataclasses import dataclass

import numpy as np

from glassgram.data.texts import Texts
from glassgram.runtime.jit import kernel
from glassgram.text.characters import LETTER
from glassgram.text.key_index import KeyIndex
from glassgram.text.letters import Letters, letters_of
from glassgram.text.tokeniser import MIX, SEED, Tokens

PER_WORD = 16
_LENGTH = 4


@dataclass(frozen=True, eq=False)
class Subwords(KeyIndex):
    words: int  # Rows 1 to this of the vocabulary need none.

    def find(self, texts: Texts, tokens: Tokens, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each token's line of a table, and the table. A rare word's line has the rows of its
        4-grams here, then zeros. Other tokens have line 0, which is all zeros."""
        rare, lines = rare_words(tokens, rows, self.words), np.zeros(len(rows), np.int32)
        table = np.zeros((len(rare) + 1, PER_WORD), np.int32)
        if len(rare):
            lines[rare] = np.arange(1, len(table))
            _pack(self.rows(subword_keys(letters_of(texts, tokens, rare)).ravel()), table[1:])
        return lines, table


def rare_words(tokens: Tokens, rows: np.ndarray, words: int) -> np.ndarray:
    return np.flatnonzero(((rows == 0) | (rows > words)) & (tokens.kinds == LETTER))


def subword_keys(letters: Letters) -> np.ndarray:
    """words × `PER_WORD`: odd hashes of the first 4-grams, with a space at each end of the word;
    then zeros."""
    out = np.zeros((len(letters.offsets) - 1, PER_WORD), np.uint64)
    _hash(*letters, out)
    return out


@kernel
def _hash(codes: np.ndarray, offsets: np.ndarray, out: np.ndarray) -> None:
    for word in range(len(out)):
        begin, end = offsets[word], offsets[word + 1]
        for first in range(min(end - begin + 3 - _LENGTH, PER_WORD)):
            key = SEED
            for at in range(begin + first - 1, begin + first - 1 + _LENGTH):
                key = (key + np.uint64(codes[at] if begin <= at < end else 32)) * MIX
            out[word, first] = key | np.uint64(1)


@kernel
def _pack(found: np.ndarray, out: np.ndarray) -> None:
    for word in range(len(out)):
        count = 0
        for row in found[word * PER_WORD : (word + 1) * PER_WORD]:
            out[word, count] = row
            count += row > 0
