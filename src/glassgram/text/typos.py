"""Reading an unknown word as the commonest training word that is one edit away.

An edit adds, drops or changes a letter, or swaps two neighbours. Each training word is indexed as
it is, and with each letter in turn as a wildcard, so a look-up tries a few keys a letter.
"""

from typing import NamedTuple

import numpy as np

from glassgram.data.texts import Texts
from glassgram.runtime.jit import inlined, kernel
from glassgram.text.characters import LETTER
from glassgram.text.key_index import KeyIndex, expect, expect_key, row_of
from glassgram.text.letters import LONGEST, letters_between, letters_of
from glassgram.text.tokeniser import MIX, SEED, Tokens
from glassgram.text.vocabulary import Vocabulary

_SHORTEST, _SHORTEST_CAPITALISED = 4, 7
# Short words have many neighbours, so one of n letters may stand only for the commonest 2 × 4ⁿ.
_COMMONEST = 2 * 4 ** np.arange(16)
# A known word with one of these endings is no typo, and is read as that word: "faked", not "baked".
_ENDINGS = np.array([list(ending.encode()) for ending in ("  s", "  d", " ed", "ing")])
_ANY = np.uint64(1)  # No letter has this code.


class Speller(NamedTuple):
    vocabulary: KeyIndex
    allowed: np.ndarray  # By row of the vocabulary: whether a word may be read as it.
    variants: KeyIndex
    rows: np.ndarray  # By row of `variants`: the word's row in the vocabulary.

    @classmethod
    def of(cls, vocabulary: Vocabulary, n_words: int, allowed: np.ndarray) -> "Speller":
        """The first `n_words` are the training words. Of two that fit, the earlier wins."""
        words, chosen = vocabulary.words, np.flatnonzero(allowed[1 : n_words + 1])
        letters = letters_between(words.data, words.offsets[chosen], words.offsets[chosen + 1])
        sizes = np.diff(letters.offsets)
        counts = (sizes + 1) * (sizes >= _SHORTEST)
        keys = np.empty(counts.sum(), np.uint64)
        _list_keys(*letters, keys)
        rows = np.append(0, np.repeat(chosen + 1, counts)).astype(np.int32)
        return cls(vocabulary, allowed, KeyIndex(keys), rows)

    def correct(self, texts: Texts, tokens: Tokens, rows: np.ndarray) -> None:
        """Give rows to unknown words, but not to names, nor in a text of another language."""
        unknown = np.flatnonzero((rows == 0) & (tokens.kinds == LETTER))
        if len(unknown):
            found = np.zeros(len(unknown), np.int32)
            letters = letters_of(texts, tokens, unknown)
            tried = np.empty(4 * (LONGEST + 1), np.uint64)
            _nearest(*letters, self.variants.keys, self.variants.slots, self.rows, tried, found)
            known = self.vocabulary
            _find_bases(*letters, known.keys, known.slots, self.allowed, found)
            _accept(
                texts.data, texts.offsets, tokens.offsets, *tokens[1:4],
                unknown, letters.offsets, found, rows,
            )  # fmt: skip


@inlined
def _extend(key: np.uint64, codes: np.ndarray, low: int, high: int) -> np.uint64:
    for at in range(low, high):
        key = (key + np.uint64(codes[at])) * MIX
    return key


@kernel
def _list_keys(codes: np.ndarray, offsets: np.ndarray, keys: np.ndarray) -> None:
    count = 0
    for word in range(len(offsets) - 1):
        begin, end, head = offsets[word], offsets[word + 1], SEED
        if end - begin >= _SHORTEST:
            for at in range(begin, end):
                keys[count] = _extend((head + _ANY) * MIX, codes, at + 1, end)
                head, count = _extend(head, codes, at, at + 1), count + 1
            keys[count] = head
            count += 1


@kernel
def _nearest(
    codes: np.ndarray, offsets: np.ndarray, keys: np.ndarray, slots: np.ndarray,
    rows: np.ndarray, tried: np.ndarray, found: np.ndarray,
) -> None:  # fmt: skip
    """A word's keys are all listed in `tried` first, so that their slots are fetched together."""
    for word in range(len(found)):
        begin, end, head, count = offsets[word], offsets[word + 1], SEED, 0
        if end - begin < _SHORTEST:
            continue
        for at in range(begin, end + 1):
            wild, swapped = (head + _ANY) * MIX, head
            if at + 1 < end:
                swapped = _extend(_extend(head, codes, at + 1, at + 2), codes, at, at + 1)
            # A letter missing, a wrong one, one too many, and two in the wrong order.
            for key, rest in (wild, at), (wild, at + 1), (head, at + 1), (swapped, at + 2):
                tried[count] = _extend(key, codes, rest, end)
                expect(slots, tried[count])
                count += rest <= end
            head = _extend(head, codes, at, min(at + 1, end))
        for i in range(count):
            expect_key(keys, slots, tried[i])
        best = len(rows)
        for i in range(count):
            best = min(best, row_of(keys, slots, tried[i]) or best)
        best = row_of(keys, slots, head) or best  # Only its accents differ.
        if best < len(rows) and rows[best] <= _COMMONEST[min(end - begin, len(_COMMONEST) - 1)]:
            found[word] = rows[best]


@kernel
def _find_bases(
    codes: np.ndarray, offsets: np.ndarray, keys: np.ndarray, slots: np.ndarray,
    allowed: np.ndarray, found: np.ndarray,
) -> None:  # fmt: skip
    """A word's letters hash to its key in the vocabulary, if it has no accents."""
    for word in range(len(found)):
        begin, end = offsets[word], offsets[word + 1]
        for ending in _ENDINGS:
            cut, fits = end, end - begin > _SHORTEST
            for k in range(3 if fits else 0):
                cut -= ending[k] != 32
                fits &= (ending[k] == 32) | (ending[k] == codes[end - 3 + k])
            row = row_of(keys, slots, _extend(SEED, codes, begin, cut)) if fits else 0
            if allowed[row] and cut - begin >= _SHORTEST:
                found[word] = row
                break


@kernel
def _accept(
    data: np.ndarray, text_offsets: np.ndarray, offsets: np.ndarray,
    starts: np.ndarray, ends: np.ndarray, kinds: np.ndarray,
    unknown: np.ndarray, letter_offsets: np.ndarray, found: np.ndarray, rows: np.ndarray,
) -> None:  # fmt: skip
    """A word with a capital is a name, unless it is long and opens the text or is all capitals. A
    text is foreign if a third of its longer words, and at least two, are near to no known word."""
    last = 0
    for document in range(len(offsets) - 1):
        first, strange, words = last, 0, 0
        while last < len(unknown) and unknown[last] < offsets[document + 1]:
            token, size = unknown[last], letter_offsets[last + 1] - letter_offsets[last]
            at = text_offsets[document] + starts[token]
            name = _is_capital(data, at)
            if name and size >= _SHORTEST_CAPITALISED:
                name = token > offsets[document] and not _is_capital(data, at + 1)
            if name or (starts[token] > 0 and data[at - 1] == 64):  # After @.
                found[last] = 0
            else:
                strange += size >= _SHORTEST and not found[last]
            last += 1
        for token in range(offsets[document], offsets[document + 1] if strange > 1 else 0):
            words += kinds[token] == LETTER and ends[token] - starts[token] >= _SHORTEST
        if strange < 2 or 3 * strange < words:
            for i in range(first, last):
                rows[unknown[i]] = found[i]


@inlined
def _is_capital(data: np.ndarray, at: int) -> bool:
    """Of the letters of Latin-1, Greek or Cyrillic."""
    if data[at] < 0xC0 or at + 1 == len(data):
        return bool(65 <= data[at] <= 90)
    code = (data[at] & 0x3F) << 6 | data[at + 1] & 0x3F
    return bool(0xC0 <= code <= 0xDE or 0x391 <= code <= 0x3A9 or 0x400 <= code <= 0x42F)
