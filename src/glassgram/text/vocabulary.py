"""The words that a model knows, and finding them in training text."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from glassgram.data.texts import Texts
from glassgram.runtime.jit import inlined, kernel
from glassgram.runtime.threads import in_parallel
from glassgram.text.identifiers import identifier_mask
from glassgram.text.key_index import KeyIndex, factorise
from glassgram.text.tokeniser import LONG_NUMBER, Tokens, spelling, word_keys

# A rarer word may be a customer's name, and could not be learned anyway.
MIN_DOCUMENTS = 3
_COUNTING_BYTES = 2_000_000


@dataclass(frozen=True, eq=False)
class Vocabulary(KeyIndex):
    """Word i has key `keys[i]` and row i + 1 of the word vectors. Row 0 is for unknown tokens."""

    words: Texts


def frequent_words(
    texts: Texts, sources: np.ndarray, read: Callable[[Texts], Tokens], threads: int
) -> Vocabulary:
    """The words of at least `MIN_DOCUMENTS` different `sources`, the most widespread first. Uses
    in an identifier do not count, but for the one word that stands for all long numbers."""
    long_number = word_keys([LONG_NUMBER])[1][0]

    def find(part: Texts) -> Tokens:
        tokens = read(part)
        return tokens.select(~identifier_mask(part, tokens) | (tokens.keys == long_number))

    keys, starts, ends = frequent_keys(texts, sources, find, threads)
    words = map(texts.decode, starts.tolist(), ends.tolist())
    return Vocabulary(keys, Texts.of(map(spelling, words)))


def frequent_keys(
    texts: Texts, sources: np.ndarray, find: Callable[[Texts], Tokens], threads: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The keys that `find` gives in at least `MIN_DOCUMENTS` different `sources`, the most
    widespread first, and the bytes at which each one's first use starts and ends."""

    def count(block: slice) -> tuple[np.ndarray, ...]:
        part = texts.part(block)
        tokens = find(part)
        found, numbers = factorise(tokens.keys)
        counts, seen = np.zeros(len(found), np.int32), np.full((len(found), MIN_DOCUMENTS), -1)
        _count_documents(numbers, tokens.offsets, sources[block], counts, counts.copy(), seen)
        base = part.offsets[tokens.documents(found)]
        return (
            tokens.keys[found],
            counts,
            seen,
            base + tokens.starts[found],
            base + tokens.ends[found],
        )

    parts = in_parallel(count, texts.blocks(_COUNTING_BYTES), threads)
    keys, counts, seen, starts, ends = (np.concatenate(c) for c in zip(*parts, strict=True))
    first, numbers = factorise(keys)
    keys, all_seen = keys[first], np.full((len(first), MIN_DOCUMENTS), -1)
    _merge_sources(numbers, seen, all_seen)
    kept = np.flatnonzero(all_seen[:, -1] >= 0)
    # Ties go by key: the order of first uses would tell which words stood together.
    kept = kept[np.lexsort((keys[kept], -np.bincount(numbers, counts)[kept]))]
    return keys[kept], starts[first[kept]], ends[first[kept]]


@inlined
def _note(seen: np.ndarray, word: int, source: int) -> None:
    for k in range(seen.shape[1] if seen[word, -1] < 0 else 0):
        if seen[word, k] < 0 or seen[word, k] == source:
            seen[word, k] = source
            break


@kernel
def _merge_sources(words: np.ndarray, parts: np.ndarray, seen: np.ndarray) -> None:
    for i in range(len(words)):
        for source in parts[i]:
            _note(seen, words[i], source)


@kernel
def _count_documents(
    words: np.ndarray, offsets: np.ndarray, sources: np.ndarray,
    counts: np.ndarray, last_seen: np.ndarray, seen: np.ndarray,
) -> None:  # fmt: skip
    """`seen` starts as -1, and gets each word's first few different sources."""
    for document in range(1, len(offsets)):
        source = sources[document - 1]
        for token in range(offsets[document - 1], offsets[document]):
            word = words[token]
            counts[word] += last_seen[word] != document
            last_seen[word] = document
            _note(seen, word, source)
