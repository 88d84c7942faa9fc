"""Reading an unknown word as the commonest training word that is one edit away.

An edit adds, drops or changes a letter, or swaps two neighbours. Each training word is indexed as
it is, and with each letter in turn as a wildcard, so a look-up tries a few keys a letter.
"""

from typing import NamedTuple

import numpy as np

from glassgram.data.texts import Texts
from glassgram.runtime.jit import inlined, kernel
from glassgram.text.characters import LETTER
from glassgram.text.key_index import KeyIndex, row_of
from glassgram.text.letters import LONGEST, Letters, RareWords, letters_between
from glassgram.text.tokeniser import MIX, POWERS, SEED, Tokens
from glassgram.text.vocabulary import Vocabulary

_SHORTEST, _SHORTEST_CAPITALISED = 4, 7
# Short words have many neighbours, so one of n letters may stand only for the commonest 2 × 4ⁿ.
_COMMONEST = 2 * 4 ** np.arange(16)
# A known word with one of these endings is no typo, and is read as that word: "faked", not "baked".
_ENDINGS = np.array([list(ending.encode()) for ending in ("  s", "  d", " ed", "ing")])
_ANY = np.uint64(1)  # No letter has this code.
_AT_ONCE, _MOST_EDITS = 2_048, 4 * LONGEST + 2  # Words; keys for each.
_PASSED_OVER = -1  # In place of the row that a word is read as.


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

    def correct(self, texts: Texts, tokens: Tokens, rare: RareWords, rows: np.ndarray) -> None:
        """Give rows to unknown words, but not to names, nor in a text of another language."""
        if not len(rare.positions):
            return
        found, known = np.empty(len(rare.positions), np.int32), self.vocabulary
        _pass_over(
            texts.data, tokens.offsets, tokens.starts, rows, *rare[:2], rare.letters.offsets, found
        )
        chosen = np.flatnonzero(found == 0)
        for low in range(0, len(chosen), _AT_ONCE):
            some = chosen[low : low + _AT_ONCE]
            found[some] = self._nearest(rare.letters, some)
        _find_bases(*rare.letters, known.keys, known.slots, self.allowed, found)
        _accept(*tokens[1:5], rare.positions, found, rows)

    def _nearest(self, letters: Letters, chosen: np.ndarray) -> np.ndarray:
        bounds, tried = np.zeros(len(chosen) + 1, "i8"), np.empty(len(chosen) * _MOST_EDITS, "u8")
        _list_edits(*letters, chosen, bounds, tried)
        found = np.zeros(len(chosen), np.int32)
        _choose(self.variants.rows(tried[: bounds[-1]]), bounds, self.rows, found)
        return found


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
def _pass_over(
    data: np.ndarray, offsets: np.ndarray, token_starts: np.ndarray, rows: np.ndarray,
    positions: np.ndarray, starts: np.ndarray, letter_offsets: np.ndarray, found: np.ndarray,
) -> None:  # fmt: skip
    """Mark known words, short ones and names. A word with a capital is a name, unless it is long
    and opens the text or is all capitals. So is a word after @."""
    document = 0
    for word in range(len(found)):
        token, at = positions[word], starts[word]
        while offsets[document + 1] <= token:
            document += 1
        size, name = letter_offsets[word + 1] - letter_offsets[word], _is_capital(data, at)
        if name and size >= _SHORTEST_CAPITALISED:
            name = token > offsets[document] and not _is_capital(data, at + 1)
        name = name or (token_starts[token] > 0 and data[at - 1] == 64)
        found[word] = _PASSED_OVER if name or rows[token] or size < _SHORTEST else 0


@kernel
def _list_edits(
    codes: np.ndarray, offsets: np.ndarray, chosen: np.ndarray, bounds: np.ndarray, keys: np.ndarray
) -> None:
    """Each word's own key, then its edits'. A key is a polynomial in `MIX`, so an edit's is made of
    the `head` before it and the `tail` after it."""
    for i in range(len(chosen)):
        word, tried = codes[offsets[chosen[i]] : offsets[chosen[i] + 1]], keys[bounds[i] :]
        size, head = len(word), SEED
        tried[0] = whole = _extend(SEED, word, 0, size)
        for at in range(size):
            letter, power = np.uint64(word[at]), POWERS[size - at - 1]
            wild, longer = (head + _ANY) * MIX, (head + letter) * MIX
            tail, following = whole - longer * power, np.uint64(word[min(at + 1, size - 1)])
            tried[4 * at + 1] = (wild + letter) * MIX * power + tail  # A letter is missing,
            tried[4 * at + 2] = wild * power + tail  # wrong,
            tried[4 * at + 3] = head * power + tail  # too many,
            tried[4 * at + 4] = whole + (following - letter) * (power * MIX - power)  # or swapped.
            head = longer
        tried[4 * size + 1], bounds[i + 1] = (whole + _ANY) * MIX, bounds[i] + 4 * size + 2


@kernel
def _choose(variants: np.ndarray, bounds: np.ndarray, rows: np.ndarray, found: np.ndarray) -> None:
    for i in range(len(found)):
        own, best = variants[bounds[i] : bounds[i + 1]], len(rows)
        for variant in own:
            best = min(best, variant or best)
        best = own[0] or best  # Only its accents differ.
        if best < len(rows) and rows[best] <= _COMMONEST[min(len(own) // 4, len(_COMMONEST) - 1)]:
            found[i] = rows[best]


@kernel
def _find_bases(
    codes: np.ndarray, offsets: np.ndarray, keys: np.ndarray, slots: np.ndarray,
    allowed: np.ndarray, found: np.ndarray,
) -> None:  # fmt: skip
    """A word's letters hash to its key in the vocabulary, if it has no accents."""
    for word in range(len(found)):
        begin, end = offsets[word], offsets[word + 1]
        if found[word] == _PASSED_OVER:
            continue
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
    starts: np.ndarray, ends: np.ndarray, kinds: np.ndarray, offsets: np.ndarray,
    positions: np.ndarray, found: np.ndarray, rows: np.ndarray,
) -> None:  # fmt: skip
    """A text is foreign if a third of its longer words, and at least two, are near to no known
    word."""
    last = 0
    for document in range(len(offsets) - 1):
        first, strange, words = last, 0, 0
        while last < len(positions) and positions[last] < offsets[document + 1]:
            strange, last = strange + (found[last] == 0), last + 1
        if strange > 1:
            for token in range(np.uint64(offsets[document]), np.uint64(offsets[document + 1])):
                words += (kinds[token] == LETTER) & (ends[token] - starts[token] >= _SHORTEST)
        if strange < 2 or 3 * strange < words:
            for i in range(first, last):
                rows[positions[i]] += max(found[i], 0)


@inlined
def _is_capital(data: np.ndarray, at: int) -> bool:
    """Of the letters of Latin-1, Greek or Cyrillic."""
    if data[at] < 0xC0 or at + 1 == len(data):
        return bool(65 <= data[at] <= 90)
    code = (data[at] & 0x3F) << 6 | data[at + 1] & 0x3F
    return bool(0xC0 <= code <= 0xDE or 0x391 <= code <= 0x3A9 or 0x400 <= code <= 0x42F)
