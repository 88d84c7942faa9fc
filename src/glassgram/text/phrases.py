"""Finding given phrases in tokenised texts."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from glassgram.data.texts import Texts
from glassgram.text.tokeniser import LONG_NUMBER, Tokens, by_cell, long_numbers, tokenise


class Phrase(NamedTuple):
    keys: np.ndarray
    numbers: tuple[str, ...]  # Its long numbers, whose keys are all alike. 00000 matches any.


def parse_phrases(phrases: Sequence[str]) -> list[Phrase]:
    tokens = tokenise(Texts.of(phrases))
    keys = np.split(tokens.keys, tokens.offsets[1:-1])
    return [Phrase(k, tuple(long_numbers(text))) for k, text in zip(keys, phrases, strict=False)]


def occurrences(
    texts: Texts, tokens: Tokens, phrases: list[Phrase]
) -> Iterator[tuple[int, np.ndarray]]:
    """For each phrase that may occur: its number, and occurrences × its tokens' positions."""
    texts, tokens = by_cell(texts, tokens)
    first_keys = np.array([phrase.keys[0] for phrase in phrases], np.uint64)
    candidates = np.flatnonzero(np.isin(tokens.keys, first_keys))
    candidates = candidates[np.argsort(tokens.keys[candidates], kind="stable")]
    lows, highs = (
        np.searchsorted(tokens.keys[candidates], first_keys, s) for s in ("left", "right")
    )
    for number in np.flatnonzero(highs > lows).tolist():
        firsts, (keys, numbers) = candidates[lows[number] : highs[number]], phrases[number]
        ends = tokens.offsets[tokens.documents(firsts) + 1]
        positions = firsts[firsts + len(keys) <= ends, None] + np.arange(len(keys))
        positions = positions[(tokens.keys[positions] == keys).all(axis=1)]
        if set(numbers) - {LONG_NUMBER}:
            quoted = tokens.quote(texts, positions[:, 0], positions[:, -1])
            positions = positions[np.array([_has_numbers(text, numbers) for text in quoted], bool)]
        yield number, positions


def _has_numbers(text: str, numbers: tuple[str, ...]) -> bool:
    return all(a in (b, LONG_NUMBER) for a, b in zip(numbers, long_numbers(text), strict=False))
