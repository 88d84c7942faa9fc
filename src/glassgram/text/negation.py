"""The scope of negations and hedges: the words whose meaning they change."""

import numpy as np

from glassgram.runtime.jit import inlined, kernel
from glassgram.text import word_classes as w
from glassgram.text.boundaries import CLAUSE, PAUSE

# A token has a bit for each that applies.
AFTER_NEGATION, BEFORE_NEGATION, AFTER_HEDGE = 1, 2, 4

_LONGEST_SCOPE = 24  # Tokens. Without punctuation, nothing else may end it.
_LONGEST_LIST, _NEAR = 10, 4
_ENDS_LIST = w.SUBJECT | w.AUXILIARY | w.COORDINATOR | w.NEGATION


def find_scopes(bits: np.ndarray, boundaries: np.ndarray) -> np.ndarray:
    """A scope runs to the end of the clause and through the clauses within it, as in "I don't think
    that it is good". In some languages it also runs back to the clause's start."""
    scopes = np.zeros(len(bits), np.uint8)
    _find(bits, boundaries, scopes)
    return scopes


@inlined
def _continues_list(bits: np.ndarray, boundaries: np.ndarray, first: int) -> bool:
    """Whether the comma before `first` is like the one in "not fresh, hot or tasty"."""
    for token in range(first, min(first + _LONGEST_LIST, len(bits))):
        if boundaries[token] < PAUSE or bits[token] & w.ALTERNATIVE:
            return boundaries[token] >= PAUSE
        if bits[token] & _ENDS_LIST:
            break
    return False


@kernel
def _find(bits: np.ndarray, boundaries: np.ndarray, scopes: np.ndarray) -> None:
    for cue in range(len(bits)):
        if not bits[cue] & (w.NEGATION | w.HEDGE) or bits[cue] & w.CONTINUES:
            continue
        flag = AFTER_NEGATION if bits[cue] & w.NEGATION else AFTER_HEDGE
        begun, interrupted = False, False
        for token in range(cue + 1, min(cue + 1 + _LONGEST_SCOPE, len(bits))):
            if boundaries[token] == PAUSE and bits[token - 1] & w.COMMA:
                # "not, in my view, good" goes on over two commas, but "No, it was good" does not.
                if not begun and boundaries[cue] > CLAUSE and not bits[token] & w.SUBJECT:
                    interrupted = not bits[cue] & w.NEGATES_BACKWARDS
                    if not interrupted:
                        break
                elif interrupted:
                    interrupted = False
                elif not _continues_list(bits, boundaries, token):
                    break
            elif boundaries[token] <= CLAUSE or (bits[token] & w.OPENER and token > cue + _NEAR):
                break
            scopes[token] |= flag
            begun |= not bits[token] & (w.SEPARATOR | w.AUXILIARY | w.CONTINUES)
        if bits[cue] & w.NEGATES_BACKWARDS and not bits[cue] & (w.DETERMINER | w.PREPOSITION):
            for token in range(cue, max(cue - _LONGEST_SCOPE, 0), -1):
                if boundaries[token] <= CLAUSE or bits[token - 1] & w.COMMA:
                    break
                scopes[token - 1] |= BEFORE_NEGATION
