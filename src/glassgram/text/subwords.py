"""Character 4-grams, by which the counting term reads a word that has no weight of its own."""

from dataclasses import dataclass

import numpy as np

from glassgram.runtime.jit import kernel
from glassgram.text.key_index import KeyIndex
from glassgram.text.letters import Letters, RareWords, is_rare
from glassgram.text.tokeniser import MIX, SEED

PER_WORD = 16
_LENGTH = 4


@dataclass(frozen=True, eq=False)
class Subwords(KeyIndex):
    words: int  # Rows 1 to this of the vocabulary need none.

    def find(self, rare: RareWords, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each token's line of a table, and the table. A rare word's line has the rows of its
        4-grams here, then zeros. Other tokens have line 0, which is all zeros."""
        lines = np.zeros(len(rows), np.int32)
        table = np.zeros((len(rare.positions) + 1, PER_WORD), np.int32)
        if len(rare.positions):
            found = self.rows(subword_keys(rare.letters).ravel()).reshape(-1, PER_WORD)
            _fill(found, rare.positions, rows, self.words, lines, table)
        return lines, table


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
def _fill(
    found: np.ndarray, positions: np.ndarray, rows: np.ndarray, n_common: int,
    lines: np.ndarray, table: np.ndarray,
) -> None:  # fmt: skip
    for word in range(len(positions)):
        if is_rare(rows[positions[word]], n_common):  # Unless it was a typo for a common one.
            lines[positions[word]], count = word + 1, 0
            for row in found[word]:
                table[word + 1, count] = row
                count += row > 0
