"""The fix for a family of shortcuts, and what is left once it is applied."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd

from glassgram.data.texts import Texts
from glassgram.diagnostics.association import LabelledTokens
from glassgram.diagnostics.families import Family
from glassgram.diagnostics.probes import Probe, strengths
from glassgram.text.characters import LETTER
from glassgram.text.phrases import occurrences, parse_phrases
from glassgram.text.tokeniser import long_numbers, tokenise

_MOST_PIECES, _COMMONEST, _PIECES_LEFT, _JUDGED_DOCUMENTS = 24, 4, 3, 5_000
_HARMLESS = 0.005  # A share of flips.
_OWN_WORD, _OWN_SIGN = 0.9, 0.4  # The share of its uses in a family that makes a piece its own.


class Remedy(NamedTuple):
    entries: list[str]  # As `without` takes them.
    members: list[float]  # The flips that each given spelling still causes.
    # phrase, before, after: the flips from each piece that is ignored, and from the worst others.
    pieces: pd.DataFrame
    accuracy: tuple[float, float, int]  # Before, after, and on how many documents.


def find_remedy(
    probe: Probe, data: LabelledTokens, family: Family, spellings: list[str], in_depth: bool
) -> Remedy:
    """The family's own entry. A model also learns a family's pieces, such as the year of a date, so
    those that still flip predictions and are seldom used elsewhere are added."""
    if not in_depth:
        return Remedy([family.fix], [], pd.DataFrame(), (np.nan, np.nan, 0))
    evaluation, pieces = probe.evaluation, _pieces(probe, data, family, spellings)
    entries, fixed = [family.fix], probe.without([family.fix])
    for piece in sorted(pieces, key=len):
        if pieces[piece] and fixed.append(piece).flips >= _HARMLESS:
            entries.append(piece)
            fixed = probe.without(entries)
    flips = {piece: fixed.append(piece).flips for piece in pieces}
    left = Counter({piece: share for piece, share in flips.items() if piece not in entries})
    shown = [*entries[1:], *dict(left.most_common(_PIECES_LEFT))]
    rows = [(piece, probe.append(piece).flips, flips[piece]) for piece in shown]
    whole = Probe.of(evaluation, evaluation.sample, _JUDGED_DOCUMENTS).ignore(entries)
    labels = evaluation.labels[whole.documents]
    before, after = (evaluation.task.agree(d, labels).mean() for d in (whole.before, whole.after))
    return Remedy(
        entries,
        [fixed.append(spelling).flips for spelling in spellings],
        pd.DataFrame(rows, columns=["phrase", "before", "after"]).astype({"after": float}),
        (before, after, len(labels)),
    )


def _pieces(
    probe: Probe, data: LabelledTokens, family: Family, tried: list[str]
) -> dict[str, bool]:
    """The weightiest pieces and the commonest, and whether each is the family's own. A piece is a
    token, a pair with markup in it, or a token repeated around another, as in "00:00"."""
    counts = Counter(family.spellings)
    texts, inside = Texts.of(counts), Counter[str]()
    tokens, uses = tokenise(texts), list(counts.values())
    every = np.arange(len(tokens.keys))
    documents = tokens.documents(every)
    pairs = np.flatnonzero(documents[1:] == documents[:-1])
    repeats = np.flatnonzero(
        (documents[2:] == documents[:-2]) & (tokens.keys[2:] == tokens.keys[:-2])
    )
    for firsts, length in (every, 0), (pairs, 1), (repeats[tokens.kinds[repeats] == LETTER], 2):
        for piece, at in zip(tokens.quote(texts, firsts, firsts + length), firsts, strict=True):
            if (length != 1 or re.search(r"[<>{}\[\]&]", piece)) and not long_numbers(piece):
                inside[piece.lower()] += uses[documents[at]]
    names = [n for n, _ in inside.most_common(20 * _MOST_PIECES) if n not in map(str.lower, tried)]
    names = list(np.array(names, object)[probe.evaluation.quotable(names, data.texts)])
    order = np.argsort(-strengths(probe.evaluation.model, names), kind="stable")
    names = list(dict.fromkeys([*(names[i] for i in order[:_MOST_PIECES]), *names[:_COMMONEST]]))
    found = occurrences(data.texts, data.tokens, parse_phrases(names))
    shares = {names[i]: inside[names[i]] / max(len(positions), 1) for i, positions in found}
    return {n: share >= (_OWN_WORD if n.isalpha() else _OWN_SIGN) for n, share in shares.items()}
