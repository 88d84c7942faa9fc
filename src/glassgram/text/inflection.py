"""One key for a word's plural, tenses and other inflected forms, by the rules in `languages/`."""

import functools
import re

import numpy as np

from glassgram.data.texts import Texts
from glassgram.text.characters import LETTER
from glassgram.text.tokeniser import Tokens, spelling, word_keys
from glassgram.text.word_classes import language_files

_LONGEST_WORD = 40  # Bytes. A longer token is left as it is.


def stem_keys(texts: Texts, tokens: Tokens, languages: np.ndarray) -> np.ndarray:
    """Like `tokens.keys`, given each document's language. Keys of two languages never agree."""
    by_token = np.repeat(languages, np.diff(tokens.offsets)).astype(np.uint64)
    keys, firsts, inverse = np.unique(tokens.keys + by_token, True, True)
    short = tokens.ends[firsts] - tokens.starts[firsts] <= _LONGEST_WORD
    words = np.flatnonzero((tokens.kinds[firsts] == LETTER) & short)
    at = firsts[words]
    single, stems = word_keys(list(map(stem, tokens.quote(texts, at, at), by_token[at].tolist())))
    keys[words[single]] = stems + by_token[at[single]]
    return keys[inverse]


@functools.lru_cache(100_000)
def stem(word: str, language: int) -> str:
    """Not always a word: "charges" and "charging" give "charg"."""
    rules, bases = _rules(language)
    word = spelling(word)
    word = bases.get(word, word)
    for pattern, replacement in rules:
        word = pattern.sub(replacement, word)
    return word


@functools.cache
def _rules(language: int) -> tuple[list[tuple[re.Pattern[str], str]], dict[str, str]]:
    given = language_files()[language].get("inflection", {})
    families = [family.split("/") for family in given.get("irregular", "").split()]
    bases = {form: family[0] for family in families for form in family}
    return [(re.compile(pattern), new) for pattern, new in given.get("rules", [])], bases
