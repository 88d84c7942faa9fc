"""Tokens that look like an identifier, or like a part of one.

A piece is a run of tokens with no space between them. These are identifiers:

- a piece with an @ before a word, as an e-mail address or a handle has;
- a piece with five or more digits, or a token with four that is not a year;
- a piece of six or more characters in which a token mixes letters and digits, as a password does;
- neighbouring pieces that each have digits, seven or more in all, as a spaced card number does.
"""

import functools
import re
from collections.abc import Iterable

import numpy as np

from glassgram.data.texts import Texts
from glassgram.runtime.jit import inlined, kernel
from glassgram.text.characters import LETTER, UNSPACED
from glassgram.text.tokeniser import Tokens, decode_character, tokenise

_PIECE_DIGITS, _TOKEN_DIGITS, _MIXED_LENGTH, _RUN_DIGITS = 5, 4, 6, 7


def identifier_mask(texts: Texts, tokens: Tokens) -> np.ndarray:
    """Whether each of the texts' tokens is part of an identifier. Punctuation never is."""
    out = np.zeros(len(tokens.keys), bool)
    _mark(texts.data, texts.offsets, *tokens[1:5], _digit_values(), out)
    return out & (tokens.kinds == LETTER)


def has_identifier(strings: Iterable[str]) -> np.ndarray:
    texts = Texts.of(strings)
    tokens = tokenise(texts)
    return np.diff(tokens.select(identifier_mask(texts, tokens)).offsets) > 0


@functools.cache
def _digit_values() -> np.ndarray:
    """By code point, in any script; -1 for all else."""
    values = np.full(0x110000, -1, np.int8)
    for digit in re.findall(r"\d", "".join(map(chr, range(0x20000)))):
        values[ord(digit)] = int(digit)
    return values


@inlined
def _measure(data: np.ndarray, start: int, end: int, values: np.ndarray) -> tuple[int, int, int]:
    """A token's characters, its digits, and the number that its first four digits make."""
    at, length, digits, number = np.uint64(start), 0, 0, 0
    while at < end:
        code, at = decode_character(data, at, np.uint64(end))
        length += 1
        if values[code] >= 0:
            number = 10 * number + values[code] if digits < _TOKEN_DIGITS else number
            digits += 1
    return length, digits, number


@kernel
def _mark(
    data: np.ndarray, bounds: np.ndarray, starts: np.ndarray, ends: np.ndarray,
    kinds: np.ndarray, offsets: np.ndarray, values: np.ndarray, out: np.ndarray,
) -> None:  # fmt: skip
    for document in range(len(offsets) - 1):
        base, token, end = bounds[document], offsets[document], offsets[document + 1]
        run_start, run_digits = token, 0
        while token < end:
            first, length, digits, mixed, found = token, 0, 0, False, False
            while token == first or (
                token < end
                and starts[token] == ends[token - 1]
                and kinds[token] != UNSPACED
                and kinds[token - 1] != UNSPACED
            ):
                if kinds[token] <= UNSPACED:
                    size, own, number = _measure(
                        data, base + starts[token], base + ends[token], values
                    )
                    length, digits, mixed = length + size, digits + own, mixed or 0 < own < size
                    found |= own >= _TOKEN_DIGITS and not 1900 <= number < 2100
                    found |= token > first and data[base + starts[token] - 1] == 64
                token += 1
            if found or digits >= _PIECE_DIGITS or (mixed and length >= _MIXED_LENGTH):
                out[first:token] = True
            if length and not digits:  # Punctuation alone, such as a dash, does not end a run.
                run_start, run_digits = token, 0
            run_digits += digits
            if run_digits >= _RUN_DIGITS:
                out[run_start:token] = True
                run_start = token
