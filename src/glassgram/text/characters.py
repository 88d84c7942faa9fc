"""What the tokeniser knows of each character: its kind, and what it folds to for look-up."""

import functools
from pathlib import Path
from typing import NamedTuple

import numpy as np

SPACE = 0
LETTER = 1  # And digits.
UNSPACED = 2  # A letter of a script that is written without spaces.
SYMBOL = 3
FLAG = 4  # Half of a flag emoji.
PUNCTUATION = 5
APOSTROPHE = 6
# These continue whatever token stands before them.
MARK = 7
INVISIBLE = 8
JOINER = 9

# Set on a folded accent whose order among its neighbours carries no meaning.
UNORDERED = 1 << 24


class Characters(NamedTuple):
    """Code point c has kind `kinds[c]`. With `n = changes[c]` it folds to itself if n is 0, and
    otherwise to `folds[bounds[n - 1] : bounds[n]]`: case-folded, in Unicode's form NFKD."""

    kinds: np.ndarray
    changes: np.ndarray
    bounds: np.ndarray
    folds: np.ndarray


@functools.cache
def characters() -> Characters:
    with np.load(Path(__file__).with_name("unicode.npz")) as file:
        kinds, changed = file["kinds"], file["changed"]
        changes = np.zeros(len(kinds), np.uint16)
        changes[changed] = np.arange(1, len(changed) + 1)
        bounds = np.concatenate([[0], np.cumsum(file["lengths"], dtype=np.int64)])
        return Characters(kinds, changes, bounds, file["folds"])


@functools.cache
def fold(char: str) -> str:
    """What one character counts as in look-up."""
    _, changes, bounds, folds = characters()
    n = int(changes[ord(char)])
    return "".join(chr(c & ~UNORDERED) for c in folds[bounds[n - 1] : bounds[n]]) if n else char
