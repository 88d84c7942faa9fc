"""Function words and punctuation marks, by what they say of a sentence's structure.

The lists are data: one file a language in `languages/`. A document is read in the language whose
lists hold most of its tokens. In a language without a file, only the marks are known.
"""

import functools
import tomllib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from glassgram.data.texts import Texts
from glassgram.runtime.jit import inlined, kernel
from glassgram.text.characters import PUNCTUATION, UNSPACED
from glassgram.text.key_index import KeyIndex
from glassgram.text.tokeniser import MIX, Tokens, tokenise

# A token has a bit for each class that it is in. The files name them in lower case.
NEGATION = 1 << 0
HEDGE = 1 << 1  # What follows is not asserted: "wish", "supposed".
CONTRAST = 1 << 2  # Joins two clauses, and belongs to neither: "but".
# Starts a clause that no earlier negation reaches: "because". If it is a subordinator too, as
# "until" is, a near one does.
OPENER = 1 << 3
COORDINATOR = 1 << 4  # Joins clauses or words: "and".
ALTERNATIVE = 1 << 5  # The same, but a negation carries over it: "or".
SUBORDINATOR = 1 << 6  # Starts a clause within another: "that", "if".
PREPOSITION = 1 << 7
DETERMINER = 1 << 8
SUBJECT = 1 << 9  # A pronoun that can start a clause.
OBJECT = 1 << 10  # A pronoun that can end one.
AUXILIARY = 1 << 11
MODIFIER = 1 << 12  # Belongs with the next word: "very".
SUFFIX = 1 << 13  # Belongs with the word before: "of", "up".
PARTICLE = 1 << 14  # Often ends a clause: "吧".
FUNCTION_WORD = (1 << 15) - 1 & ~HEDGE
ABBREVIATION = 1 << 15  # A full stop after it ends no sentence.
COMPOUND = 1 << 16  # Two tokens that count as one ordinary word: "at all".
PERIOD, STOP, COMMA, COLON, HYPHEN, DASH, BRACKET, CLOSING, QUOTE = (1 << n for n in range(17, 26))
SEPARATOR = (1 << 26) - PERIOD
CONTINUES = 1 << 26  # The second token of an entry.
NEGATES_BACKWARDS = 1 << 27  # A negation in a language where it may follow what it denies.
LINK = 1 << 28  # Says nothing when it starts a clause: "that".
_STARTS_PAIR = 1 << 29

_NAMES = {
    "negation": NEGATION, "hedge": HEDGE, "contrast": CONTRAST, "opener": OPENER,
    "coordinator": COORDINATOR, "alternative": ALTERNATIVE, "subordinator": SUBORDINATOR,
    "preposition": PREPOSITION, "determiner": DETERMINER, "subject": SUBJECT, "object": OBJECT,
    "auxiliary": AUXILIARY, "modifier": MODIFIER, "suffix": SUFFIX, "particle": PARTICLE,
    "abbreviation": ABBREVIATION, "compound": COMPOUND, "link": LINK,
}  # fmt: skip
# Look-up folds full-width marks into these.
_MARKS = {
    ".": PERIOD, "!?。…।؟": STOP, ",、،": COMMA, ":": COLON, "-": HYPHEN, ";—–•|~": DASH,
    "([【": BRACKET, ")]】": BRACKET | CLOSING, "\"'«»「」`*": QUOTE,
}  # fmt: skip
_LEAST_LISTED = 1 / 8  # Of a document's tokens. With fewer, it is in none of the languages.


class WordClasses(NamedTuple):
    bits: np.ndarray  # One a token.
    languages: np.ndarray  # One a document: its position in `language_files()`.


@functools.cache
def language_files() -> list[dict[str, Any]]:
    """English comes first, and wins ties."""
    paths = sorted(Path(__file__).with_name("languages").glob("*.toml"))
    paths.sort(key=lambda path: path.stem != "en")
    return [tomllib.loads(path.read_text("utf-8")) for path in paths]


def word_classes(tokens: Tokens) -> WordClasses:
    listed, table = _lists()
    out = WordClasses(np.empty(len(tokens.keys), np.int32), np.empty(len(tokens.truncated), "i4"))
    _classify(tokens.keys, tokens.offsets, listed.rows(tokens.keys), listed.keys, table, *out)
    return out


@inlined
def is_content(kind: int, bits: int) -> bool:
    """Whether a token is a word or symbol with a meaning of its own."""
    return (kind < PUNCTUATION) & (bits & (FUNCTION_WORD | SEPARATOR) == 0)


@functools.cache
def _lists() -> tuple[KeyIndex, np.ndarray]:
    """The entries' keys in ascending order, and their bits: a column for unlisted tokens and one
    for each entry, a row for each language and a last one for all others."""
    files, entries = language_files(), []
    for language, file in enumerate(files):
        backwards = NEGATES_BACKWARDS if file.get("negation_follows") else 0
        for name, words in file["words"].items():
            bits = _NAMES[name] | (backwards if name == "negation" else 0)
            entries += [(word.replace("_", " "), language, bits) for word in words.split()]
    for language in range(len(files) + 1):
        entries += [(mark, language, bits) for marks, bits in _MARKS.items() for mark in marks]
    words, languages, classes = zip(*entries, strict=True)
    tokens = tokenise(Texts.of(words))
    firsts, lasts = tokens.keys[tokens.offsets[:-1]], tokens.keys[tokens.offsets[1:] - 1]
    pairs = np.diff(tokens.offsets) > 1
    keys, rows = np.unique(
        [np.where(pairs, firsts * MIX + lasts, firsts), firsts], return_inverse=True
    )
    table = np.zeros((len(files) + 1, len(keys) + 1), np.int32)
    own, first = rows.reshape(2, -1) + 1
    np.bitwise_or.at(table, (languages, own), classes)
    np.bitwise_or.at(table, (languages, first), pairs * _STARTS_PAIR)
    # Texts mix scripts, and a short one may be taken for the wrong language.
    everywhere = np.bitwise_or.reduce(table)
    shared = everywhere & NEGATION > 0
    unspaced = tokens.kinds[tokens.offsets[:-1]] == UNSPACED
    shared[own[unspaced]] = shared[first[unspaced]] = True
    return KeyIndex(keys), np.where(shared & (table == 0), everywhere, table)


@kernel
def _classify(
    keys: np.ndarray, offsets: np.ndarray, rows: np.ndarray, listed: np.ndarray, table: np.ndarray,
    bits: np.ndarray, languages: np.ndarray,
) -> None:  # fmt: skip
    for document in range(len(offsets) - 1):
        begin, end, most = offsets[document], offsets[document + 1], -1
        for language in range(len(table) - 1):
            votes = 0
            for token in range(np.uint64(begin), np.uint64(end)):
                votes += table[language, np.uint32(rows[token])] & FUNCTION_WORD != 0
            if votes > most:
                languages[document], most = language, votes
        own = table[languages[document] if most >= int(_LEAST_LISTED * (end - begin)) else -1]
        token = begin
        while token < end:
            bits[token] = own[rows[token]]
            if bits[token] & _STARTS_PAIR and token + 1 < end:
                pair = keys[token] * MIX + keys[token + 1]
                at = min(np.searchsorted(listed, pair), len(listed) - 1)
                if listed[at] == pair and own[at + 1]:
                    bits[token], bits[token + 1] = own[at + 1], own[at + 1] | CONTINUES
                    token += 1
            token += 1
