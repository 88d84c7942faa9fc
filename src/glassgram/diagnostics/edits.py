"""Small changes to documents, and which predictions they flip."""

import random
import re
from collections.abc import Callable

import numpy as np

from glassgram.model.model import Model
from glassgram.text.texts import Texts

# A finding may quote only what stands in this many documents.
QUOTABLE_DOCUMENTS = 5
_PROBE_DOCUMENTS = 1_000
_PROBE_BYTES = 1_000_000
# Thai, kana and Chinese characters stand without spaces, so each counts as a word.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+")


def some(texts: Texts, among: np.ndarray, seed: int, times: int = 1) -> np.ndarray:
    """A random few of the positions `among`, ascending: enough to measure a share, and cheap to
    score many times over."""
    order = np.random.default_rng(seed).permutation(among)[: times * _PROBE_DOCUMENTS]
    sizes = texts.offsets[order + 1] - texts.offsets[order]
    return np.sort(order[: np.searchsorted(sizes.cumsum(), times * _PROBE_BYTES) + 1])


def flipped(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Whether each document's decision differs; with several labels, in any of them."""
    changed = before != after
    return np.asarray(changed.any(axis=1) if changed.ndim == 2 else changed)


def share(flags: np.ndarray) -> float:
    return float(flags.mean()) if len(flags) else np.nan


def decided(model: Model, texts: Texts, threads: int) -> np.ndarray:
    return model.task.decide(model.scores(texts, threads))


def appended(texts: Texts, phrase: str) -> Texts:
    return Texts.of(f"{text} {phrase}" for text in texts)


def with_typos(text: str, rate: float, rng: random.Random) -> str:
    """Neighbouring characters change places in a share `rate` of the words."""

    def swap(word: re.Match[str]) -> tuple[int, int, str]:
        at = rng.randrange(word.start(), max(word.end() - 1, word.start() + 1))
        return at, at + 2, text[at : at + 2][::-1]

    return _edited(text, rate, rng, swap)


def with_words_dropped(text: str, rate: float, rng: random.Random) -> str:
    return _edited(text, rate, rng, lambda word: (word.start(), word.end(), ""))


def _edited(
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


def swapper(pairs: str) -> Callable[[str], str]:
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
