"""Which features of the counting term a document uses.

Feature 0 stands for none. Then come the common words; the combinations, which are pairs of those
and single ones after a negation; and the 4-grams of all other words.
"""

import functools
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from glassgram.runtime.jit import inlined, kernel
from glassgram.text.encoder import Corpus
from glassgram.text.key_index import KeyIndex
from glassgram.text.letters import is_rare
from glassgram.text.subwords import PER_WORD
from glassgram.text.tokeniser import MIX, SEED

SCOPE = 6  # The tokens after a negation that it reaches, unless one of them ends it.
NEGATES, ENDS_SCOPE = 1, 2


class Uses(NamedTuple):
    """Each use of a feature, in reading order. Cell i has offsets[i] to offsets[i + 1]."""

    offsets: np.ndarray
    features: np.ndarray
    tokens: np.ndarray  # Positions in the corpus; of a pair, its second token's.
    paired: np.ndarray


@dataclass(frozen=True, eq=False)
class FeatureSet:
    roles: np.ndarray  # For row 0 and each common word: `NEGATES`, `ENDS_SCOPE` or 0.
    combinations: KeyIndex

    @property
    def words(self) -> int:
        return len(self.roles) - 1

    @functools.cached_property
    def singles(self) -> np.ndarray:
        """rows × 2: each common word's feature as it stands, and in a negation's scope. There a
        word with no feature of its own counts for nothing."""
        rows = np.arange(len(self.roles), dtype=np.int32)
        found = self.combinations.rows(combination_keys(rows * 0, rows))
        negated = np.where(self.roles > 0, rows, (self.words + found) * (found > 0))
        return np.column_stack([rows, negated])

    @property
    def tables(self) -> tuple[np.ndarray, np.ndarray, int]:
        return self.roles, self.singles, len(self.combinations)

    def pairs(self, rows: np.ndarray, step: int = 1) -> np.ndarray:
        """For each token, the combination of the token `step` before it and itself."""
        keys = np.empty(len(rows), np.uint64)
        _pair_keys(rows, step, keys)
        return self.combinations.rows(keys)

    def uses(self, corpus: Corpus) -> Uses:
        corpus = corpus.by_cell()
        room = 2 * len(corpus.rows) + PER_WORD * np.count_nonzero(corpus.lines) + 1
        out = Uses(
            np.zeros(len(corpus.offsets), "i8"), *(np.empty(room, k) for k in ("i4", "i4", "?"))
        )
        _list_all(*corpus[:4], *self.tables, self.pairs(corpus.rows), *out)
        return Uses(out.offsets, *(column[: out.offsets[-1]] for column in out[1:]))


def combination_keys(firsts: Any, seconds: Any) -> Any:
    """An even hash of two rows, or of two arrays of them. A negated word has 0 as its first."""
    return ((SEED + np.uint64(firsts)) * MIX + np.uint64(seconds)) * MIX & ~np.uint64(1)


_combination_key = inlined(combination_keys)


@kernel
def _pair_keys(rows: np.ndarray, step: int, out: np.ndarray) -> None:
    out[:step] = 0
    seconds, rest = rows[step:], out[step:]
    for i in range(len(seconds)):
        rest[i] = _combination_key(rows[i], seconds[i])


@inlined
def next_reach(reach: int, role: int) -> int:
    return max(reach - 1, 0) * (role == 0) + SCOPE * (role == NEGATES)


@kernel
def mark_negated(rows: np.ndarray, offsets: np.ndarray, roles: np.ndarray, out: np.ndarray) -> None:
    for document in range(len(offsets) - 1):
        reach = 0
        for token in range(offsets[document], offsets[document + 1]):
            role = roles[rows[token]] if rows[token] < len(roles) else 0
            out[token], reach = reach > 0 and role == 0, next_reach(reach, role)


@inlined
def list_uses(
    rows: np.ndarray, lines: np.ndarray, subwords: np.ndarray,
    roles: np.ndarray, singles: np.ndarray, n_combinations: int, pairs: np.ndarray,
    first: int, end: int, previous: int, reach: int,
    features: np.ndarray, tokens: np.ndarray, paired: np.ndarray, count: np.uint64,
) -> np.uint64:  # fmt: skip
    """Append the uses of tokens `first` to `end`, given the row before them and the reach of an
    earlier negation."""
    words = len(roles) - 1
    for token in range(np.uint64(first), np.uint64(end)):
        row, role = rows[token], 0
        if not is_rare(row, words):
            features[count], tokens[count], paired[count] = words + pairs[token], token, True
            count += np.uint64((pairs[token] > 0) & (previous > 0))
            single, role = singles[np.uint32(row), np.uint8(reach > 0)], roles[np.uint32(row)]
            features[count], tokens[count], paired[count] = single, token, False
            count += np.uint64(single > 0)
        else:
            for k in range(PER_WORD):
                if not subwords[lines[token], k]:
                    break
                features[count] = words + n_combinations + subwords[lines[token], k]
                tokens[count], paired[count] = token, False
                count += np.uint64(1)
        previous, reach = row, next_reach(reach, role)
    return count


@kernel
def _list_all(
    rows: np.ndarray, offsets: np.ndarray, lines: np.ndarray, subwords: np.ndarray,
    roles: np.ndarray, singles: np.ndarray, n_combinations: int, pairs: np.ndarray,
    bounds: np.ndarray, features: np.ndarray, tokens: np.ndarray, paired: np.ndarray,
) -> None:  # fmt: skip
    for document in range(len(offsets) - 1):
        bounds[document + 1] = list_uses(
            rows, lines, subwords, roles, singles, n_combinations, pairs,
            offsets[document], offsets[document + 1], 0, 0,
            features, tokens, paired, np.uint64(bounds[document]),
        )  # fmt: skip
