"""Key phrases: the few words at the heart of a reason, by which reasons can be grouped."""

from typing import NamedTuple

import numpy as np

from glassgram.data.texts import Texts
from glassgram.explain.reasons import Reasons, ValuedTokens
from glassgram.text import word_classes as w
from glassgram.text.boundaries import ASIDE, JOINED
from glassgram.text.characters import PUNCTUATION, UNSPACED
from glassgram.text.inflection import stem_keys
from glassgram.text.segmentation import Parse
from glassgram.text.spans import run_positions, run_sums

_LONGEST, _MOST_WORDS = 7, 4  # Tokens; words, of which a compound is one.
_REACHES = np.array([(a, b) for a in range(_LONGEST) for b in range(1, _LONGEST - a + 1)])
_UNFINISHED = w.FUNCTION_WORD & ~(w.SUFFIX | w.PARTICLE)


class KeyPhrases(NamedTuple):
    """Several for each reason, which overlap."""

    reasons: np.ndarray  # Positions among the `Reasons`.
    stems: np.ndarray  # phrases × `_LONGEST`: keys, then zeros.
    words: np.ndarray
    values: np.ndarray
    starts: np.ndarray  # In the texts' bytes.
    ends: np.ndarray


def key_phrases(texts: Texts, parse: Parse, valued: ValuedTokens, reasons: Reasons) -> KeyPhrases:
    """The runs of whole, known words around each reason's weightiest word that favour the target.
    A negated one starts at its negation. A short reason with no words is its own key phrase."""
    tokens, bits = parse.tokens, parse.bits
    is_word = (tokens.kinds < PUNCTUATION) & (bits & w.SEPARATOR == 0)
    leads, closes = _compound_edges(parse, is_word)
    content = is_word & (bits & w.FUNCTION_WORD == 0) & valued.known
    ending = is_word & (bits & _UNFINISHED == 0) & valued.known
    hearts = _weightiest(np.where(ending, valued.values, -np.inf), reasons)
    owners = np.repeat(np.arange(len(hearts)), len(_REACHES))
    firsts, ends = (
        (hearts[:, None] + reach).ravel() for reach in (-_REACHES[:, 0], _REACHES[:, 1])
    )
    inside = (firsts >= reasons.firsts[owners]) & (ends <= reasons.ends[owners])
    owners, firsts, ends = owners[inside], firsts[inside], ends[inside]
    whole = (ends - firsts == (reasons.ends - reasons.firsts)[owners]) & ~is_word[hearts[owners]]
    opens = leads & (content | (bits & w.NEGATION > 0)) & (bits & w.CONTINUES == 0)
    shaped = opens[firsts] & (closes & ending)[ends - 1] & ~parse.negated(firsts, ends - 1)
    owners, firsts, ends = (column[shaped | whole] for column in (owners, firsts, ends))
    words = run_sums(leads * np.where(tokens.kinds == UNSPACED, 2 / 3, 1), firsts, ends)
    values = run_sums(valued.values, firsts, ends)
    kept = (words <= _MOST_WORDS) & (values > 0)
    kept &= run_sums(parse.boundaries <= ASIDE, firsts + 1, ends) == 0
    # One character is seldom a word.
    kept &= (tokens.kinds[firsts] != UNSPACED) | (ends - firsts > 1)
    owners, firsts, ends = owners[kept], firsts[kept], ends[kept]
    places = firsts[:, None] + np.arange(_LONGEST)
    stems = stem_keys(texts, tokens, parse.languages).take(places, mode="clip")
    base = texts.offsets[reasons.documents[owners]]
    edges = base + tokens.starts[firsts], base + tokens.ends[ends - 1]
    return KeyPhrases(owners, stems * (places < ends[:, None]), words[kept], values[kept], *edges)


def _compound_edges(parse: Parse, is_word: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whether each token is the first word of a compound such as "top-up", and whether the last.
    A word on its own is both."""
    words, (leads, closes) = np.flatnonzero(is_word), np.zeros((2, len(is_word)), bool)
    compounds = np.cumsum((parse.boundaries != JOINED) | (parse.bits & w.CONTINUES > 0))[words]
    leads[words], closes[words] = np.diff(compounds, prepend=-1), np.diff(compounds, append=-1)
    return leads, closes


def _weightiest(values: np.ndarray, reasons: Reasons) -> np.ndarray:
    positions, lengths = run_positions(reasons.firsts, reasons.ends), reasons.ends - reasons.firsts
    order = np.lexsort((-values[positions], np.repeat(np.arange(len(lengths)), lengths)))
    return positions[order[np.cumsum(lengths) - lengths]]
