"""Heuristics for data-set artefacts: text that is not ordinary language. None is proof."""

import functools
import math
import re
from collections import Counter
from dataclasses import dataclass
from enum import Enum

import numpy as np

from glassgram.model.model import Model
from glassgram.text.characters import PUNCTUATION
from glassgram.text.tokeniser import Tokens, spelling, word_keys
from glassgram.text.vectors import unlisted_rows

_MARKUP = re.compile(r"[<>{}\[\]|\\=_]|[#@&%]\w|\w/\w+/\w")
_CODE = re.compile(r"\d{3}|[^\W\d]\d")
_SHORTEST_STEM = 4
_STEM_SHARE = 0.6
_GRAM = 4
_BEYOND_CHANCE = 3
_DRAWS = 200
# In a smaller vocabulary, every word is spelt unlike the others.
_ENOUGH_WORDS = 1_000


class Artefact(Enum):
    MARKUP, CODE, UNLISTED, MISSPELT, FIXED = range(5)


@dataclass(frozen=True, eq=False)
class ArtefactDetector:
    model: Model

    def detect(self, text: str) -> Artefact | None:
        """From the way that `text` is written."""
        if _MARKUP.search(text):
            return Artefact.MARKUP
        if _CODE.search(text):
            return Artefact.CODE
        word = spelling(text)
        if len(word) < _GRAM or not word.isalpha() or self._has_stem(word):
            return None
        rows = self.model.encoder.vocabulary.rows(word_keys([word])[1]).tolist()
        if not any(rows):
            return None
        if self._unlisted is not None:
            return Artefact.UNLISTED if rows[0] in self._unlisted else None
        own = [self._grams[gram] <= 1 for gram in _grams(word)]
        return (
            Artefact.MISSPELT
            if len(self._words) >= _ENOUGH_WORDS and 2 * sum(own) >= len(own)
            else None
        )

    def _has_stem(self, word: str) -> bool:
        """Whether most of it is another word, as in "flavourless" and "inedible"."""
        sizes = range(max(_SHORTEST_STEM, math.ceil(_STEM_SHARE * len(word))), len(word))
        return any(word[:n] in self._words or word[-n:] in self._words for n in sizes)

    @functools.cached_property
    def _unlisted(self) -> set[int] | None:
        return unlisted_rows(self.model.metadata.unlisted)

    @functools.cached_property
    def _words(self) -> set[str]:
        return set(self.model.encoder.vocabulary.words)

    @functools.cached_property
    def _grams(self) -> Counter[str]:
        return Counter(gram for word in self._words for gram in _grams(word))


def fits_sentences(tokens: Tokens, uses: np.ndarray, seed: int = 0) -> bool:
    """Whether the same words keep standing beside a phrase, as they do beside a name or a technical
    term. Beside a stray token they repeat only by chance. `uses` is occurrences × positions."""
    documents = tokens.documents(uses[:, 0])
    lows, highs = tokens.offsets[documents], tokens.offsets[documents + 1]
    around = np.concatenate([np.arange(*span) for span in set(zip(lows, highs, strict=True))])
    around, rng = np.setdiff1d(around, uses), np.random.default_rng(seed)
    sides = uses[uses[:, 0] > lows, 0] - 1, uses[uses[:, -1] + 1 < highs, -1] + 1
    for side in sides:
        size = min(len(side), len(around))
        draws = [_repeats(tokens, rng.choice(around, size, replace=False)) for _ in range(_DRAWS)]
        if _repeats(tokens, side) > max(*draws, _BEYOND_CHANCE * np.mean(draws)):
            return True
    return False


def _repeats(tokens: Tokens, positions: np.ndarray) -> float:
    """The chance that two of these positions hold the same word."""
    words = tokens.keys[positions][tokens.kinds[positions] < PUNCTUATION]
    counts = np.unique(words, return_counts=True)[1]
    return float(counts @ (counts - 1)) / max(len(positions) * (len(positions) - 1), 1)


def _grams(word: str) -> set[str]:
    padded = f" {word} "
    return {padded[i : i + _GRAM] for i in range(len(padded) - _GRAM + 1)}
