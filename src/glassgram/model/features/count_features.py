"""Which features of the counting term a document uses.

Feature 0 stands for none. Then come the common words; the combinations, which are pairs of those
and single ones after a negation; and the 4-grams of all other words.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from glassgram.runtime.jit import inlined, kernel
from glassgram.text.encoder import Corpus
from glassgram.text.key_index import KeyIndex, expect, expect_key, row_of
from glassgram.text.subwords import PER_WORD
from glassgram.text.tokeniser import MIX, SEED

SCOPE = 6  # The tokens after a negation that it reaches, unless one of them ends it.
NEGATES, ENDS_SCOPE = 1, 2
_LOOK_AHEAD = 20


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

    @property
    def tables(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.roles, self.combinations.keys, self.combinations.slots

    def uses(self, corpus: Corpus) -> Uses:
        corpus = corpus.by_cell()
        room = 2 * len(corpus.rows) + PER_WORD * np.count_nonzero(corpus.lines) + 1
        out = Uses(
            np.zeros(len(corpus.offsets), "i8"), *(np.empty(room, k) for k in ("i4", "i4", "?"))
        )
        _list_all(*corpus[:4], *self.tables, *out)
        return Uses(out.offsets, *(column[: out.offsets[-1]] for column in out[1:]))


def combination_keys(firsts: Any, seconds: Any) -> Any:
    """An even hash of two rows, or of two arrays of them. A negated word has 0 as its first."""
    return ((SEED + np.uint64(firsts)) * MIX + np.uint64(seconds)) * MIX & ~np.uint64(1)


_combination_key = inlined(combination_keys)


@inlined
def _next_reach(reach: int, role: int) -> int:
    return SCOPE if role == NEGATES else 0 if role == ENDS_SCOPE else max(reach - 1, 0)


@kernel
def mark_negated(rows: np.ndarray, offsets: np.ndarray, roles: np.ndarray, out: np.ndarray) -> None:
    for document in range(len(offsets) - 1):
        reach = 0
        for token in range(offsets[document], offsets[document + 1]):
            role = roles[rows[token]] if rows[token] < len(roles) else 0
            out[token], reach = reach > 0 and role == 0, _next_reach(reach, role)


@inlined
def list_uses(
    rows: np.ndarray, lines: np.ndarray, subwords: np.ndarray,
    roles: np.ndarray, keys: np.ndarray, slots: np.ndarray,
    context: int, first: int, end: int, deleted: int, in_place: bool,
    features: np.ndarray, tokens: np.ndarray, paired: np.ndarray, count: np.uint64,
) -> np.uint64:  # fmt: skip
    """Append the uses of tokens `first` to `end`, reading from `context` on. A negated word with
    no feature of its own counts for nothing."""
    words, previous, reach = len(roles) - 1, 0, 0
    for token in range(context, end):
        if token == deleted and not in_place:
            continue
        ahead = min(token + _LOOK_AHEAD, len(rows) - 1)
        expect(slots, _combination_key(rows[ahead - 1], rows[ahead]))
        ahead = min(token + _LOOK_AHEAD // 2, len(rows) - 1)
        expect_key(keys, slots, _combination_key(rows[ahead - 1], rows[ahead]))
        row = rows[np.uint64(token)] * (token != deleted)
        role = roles[np.uint64(row)] if row <= words else 0
        if token >= first and 0 < row <= words:
            pair = row_of(keys, slots, _combination_key(previous, row)) * (previous > 0)
            features[count], tokens[count], paired[count] = words + pair, token, True
            count += np.uint64(pair > 0)
            features[count], tokens[count], paired[count] = row, token, False
            if reach > 0 and role == 0:
                features[count] = words + row_of(keys, slots, _combination_key(0, row))
                count -= np.uint64(features[count] == words)
            count += np.uint64(1)
        elif token >= first and token != deleted:
            for k in range(PER_WORD):
                if not subwords[lines[token], k]:
                    break
                features[count] = words + len(keys) + subwords[lines[token], k]
                tokens[count], paired[count] = token, False
                count += np.uint64(1)
        previous, reach = row, _next_reach(reach, role)
    return count


@kernel
def _list_all(
    rows: np.ndarray, offsets: np.ndarray, lines: np.ndarray, subwords: np.ndarray,
    roles: np.ndarray, keys: np.ndarray, slots: np.ndarray,
    bounds: np.ndarray, features: np.ndarray, tokens: np.ndarray, paired: np.ndarray,
) -> None:  # fmt: skip
    for document in range(len(offsets) - 1):
        begin, end = offsets[document], offsets[document + 1]
        bounds[document + 1] = list_uses(
            rows, lines, subwords, roles, keys, slots, begin, begin, end, -1, False,
            features, tokens, paired, np.uint64(bounds[document]),
        )  # fmt: skip
