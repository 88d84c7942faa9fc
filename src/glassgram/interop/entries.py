"""Matching the entries of another program's vocabulary to glassgram's tokens."""

import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np

from glassgram import limits
from glassgram.data.texts import Texts, as_column, as_list, as_texts
from glassgram.errors import GlassgramError, check_choice, check_count, format_values
from glassgram.text.tokeniser import spelling, tokenise, word_keys
from glassgram.text.vocabulary import Vocabulary


def tokens(texts: Any) -> list[list[str]]:
    """Each text's tokens, spelled as glassgram looks them up. A network that was trained on these
    reads every text the same way after it is imported."""
    texts = as_texts(texts)
    found = tokenise(texts)
    every = np.arange(len(found.keys))
    written = found.quote(texts, every, every)
    words = [spelling(word) for word in written]
    # A few spellings are not one token themselves: "½" is spelled "1⁄2". Those stay as written.
    single, keys = word_keys(words)
    for i in np.setdiff1d(np.arange(len(words)), single[keys == found.keys[single]]):
        words[i] = written[i]
    return [words[found.offsets[i] : found.offsets[i + 1]] for i in range(len(texts))]


def entry_rows(vocabulary: Any, n_rows: int) -> dict[str, int]:
    """Each entry's row, by ascending row, from a dict or from a list in the rows' order."""
    if isinstance(vocabulary, Mapping):
        pairs = list(vocabulary.items())
    else:
        words = as_list(as_column(vocabulary, "vocabulary"))
        pairs = [(word, row) for row, word in enumerate(words)]
    rows: dict[str, int] = {}
    for word, row in pairs:
        if not (isinstance(word, str) and isinstance(row, numbers.Integral)):
            raise GlassgramError(f"vocabulary must map strings to rows, not {word!r} to {row!r}.")
        if not 0 <= int(row) < n_rows:
            raise GlassgramError(
                f"vocabulary gives {word!r} row {row}, but the embedding has {n_rows:,} rows. "
                "Pass the vocabulary that the network was trained with."
            )
        if rows.setdefault(word, int(row)) != row:
            raise GlassgramError(f"vocabulary lists {word!r} twice. Pass a dict of entry to row.")
    return dict(sorted(rows.items(), key=lambda pair: pair[1]))


def match_entries(
    rows: dict[str, int], vectors: np.ndarray, collisions: str, split_entries: str
) -> tuple[Vocabulary, list[int]]:
    """Our vocabulary, and the row of `vectors` that each of its words takes."""
    check_choice("collisions", collisions, ("refuse", "first", "lower"))
    check_choice("split_entries", split_entries, ("refuse", "drop"))
    words = list(rows)
    single, keys = word_keys(words)
    if len(single) < len(words) and split_entries == "refuse":
        split = [words[i] for i in np.setdiff1d(np.arange(len(words)), single)]
        raise GlassgramError(
            f"These entries are not one token to glassgram, so it could never look them up: "
            f"{format_values(split)}. Pass split_entries='drop' to read such text token by token."
        )
    groups: dict[int, list[str]] = {}
    for i, key in zip(single.tolist(), keys.tolist(), strict=True):
        groups.setdefault(key, []).append(words[i])
    check_count("The number of words in vocabulary", len(groups), most=limits.WORDS - 1)
    clashes = [
        "/".join(group)
        for group in groups.values()
        if any((vectors[rows[word]] != vectors[rows[group[0]]]).any() for word in group[1:])
    ]
    if clashes and collisions == "refuse":
        raise GlassgramError(
            f"These entries are one word to glassgram but have different vectors: "
            f"{format_values(clashes)}. Pass collisions='lower' to keep the lower-case entry, "
            "or 'first' to keep the one with the lowest row."
        )
    kept = [
        min(group, key=lambda word: collisions == "lower" and word != word.lower())
        for group in groups.values()
    ]
    # An entry may have spaces around its one token.
    spellings = Texts.of(spelling(word.strip()) for word in kept)
    return Vocabulary(np.array(list(groups), np.uint64), spellings), [rows[word] for word in kept]
