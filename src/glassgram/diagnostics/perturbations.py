"""Text perturbations, and the predictions that they flip."""

import random
import re
import unicodedata
from collections.abc import Callable

import numpy as np

from glassgram.data.texts import Texts

PROBE_DOCUMENTS = 1_000  # Enough to measure a share, and cheap to score many times over.
_OPENING = 100  # Characters.
# Thai, kana and Chinese characters stand without spaces, so each counts as a word.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+")


def mean_or_nan(flags: np.ndarray) -> float:
    return float(flags.mean()) if len(flags) else np.nan


def append_phrase(texts: Texts, phrase: str) -> Texts:
    rows = map(texts.row, range(len(texts)))
    return Texts.of_rows(([*row[:-1], f"{row[-1]} {phrase}"] for row in rows), texts.fields)


def with_typos(text: str, rate: float, rng: random.Random) -> str:
    """Neighbouring characters change places in a share `rate` of the words."""

    def swap(word: re.Match[str]) -> tuple[int, int, str]:
        at = rng.randrange(word.start(), max(word.end() - 1, word.start() + 1))
        return at, at + 2, text[at : at + 2][::-1]

    return _edit_words(text, rate, rng, swap)


def with_words_dropped(text: str, rate: float, rng: random.Random) -> str:
    return _edit_words(text, rate, rng, lambda word: (word.start(), word.end(), ""))


def _edit_words(
    text: str, rate: float, rng: random.Random,
    edit: Callable[[re.Match[str]], tuple[int, int, str]],
) -> str:  # fmt: skip
    pieces, done = [], 0
    for word in _WORD.finditer(text):
        if rng.random() < rate and word.start() >= done:
            start, end, replacement = edit(word)
            pieces += [text[done:start], replacement]
            done = end
    return "".join([*pieces, text[done:]])


def term_swapper(pairs: str) -> Callable[[str], str]:
    """Exchanges the terms of each pair in "he/she man/woman", in any case, as whole words."""
    other: dict[str, str] = {}
    for pair in pairs.split():
        first, second = pair.split("/")
        other = {first: second, second: first} | other
    spaced = "|".join(term for term in other if term.isascii())
    # 他 is also half of 其他, "other".
    unspaced = "".join(f"|(?<!其){term}" for term in other if not term.isascii())
    pattern = re.compile(rf"\b(?ai:{spaced})\b{unspaced}")
    return lambda text: pattern.sub(lambda term: other[term[0].lower()], text)


def is_mostly_latin(texts: list[str]) -> bool:
    """Whether in most documents most of the opening letters are Latin."""

    def latin(text: str) -> bool:
        names = [unicodedata.name(c, "") for c in text[:_OPENING] if c.isalpha()]
        return 2 * sum(name.startswith("LATIN") for name in names) >= len(names)

    return 2 * sum(map(latin, texts)) >= len(texts)
