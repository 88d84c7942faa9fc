"""Grouping reasons by key phrase: what most often decides for each class."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from glassgram.explain.attributions import Attributions
from glassgram.explain.code_book import CodeBook
from glassgram.explain.codes import assign_codes
from glassgram.explain.key_phrases import KeyPhrases, key_phrases
from glassgram.explain.reasons import ValuedTokens, find_reasons
from glassgram.text.printable import one_line
from glassgram.text.segmentation import Parse

TOP_REASONS_SAMPLE = 20_000  # Predictions that are enough to explain.
_REASONS_A_DOCUMENT = 6
_WORD_BONUS = 0.5  # For a second word: "credit report" says more than "credit".
_REPEAT_DISCOUNT = 0.25  # On a document's other reasons, once one of them is in a group.


class ReasonGroup(NamedTuple):
    label: Any
    phrase: str  # Its commonest spelling.
    documents: int
    contribution: float  # The mean of its reasons.
    example: int  # The document where it counts most.
    gain: float  # What it added to the class's earlier groups.


def top_reasons(
    explanations: Attributions, most: int = 10, book: CodeBook | None = None
) -> pd.DataFrame:
    """Up to `most` groups for each target class, as the columns of `ReasonGroup`, in the order of
    their gain. With `book`, only of the reasons that get none of its codes."""
    phrases, documents, values = _candidates(explanations, book)
    labels, targets = np.unique(explanations.target, return_inverse=True)
    kinds = np.unique(
        phrases.stems.view(f"V{phrases.stems.strides[0]}").ravel(), return_inverse=True
    )[1]
    totals, classes = np.bincount(kinds, phrases.values), targets[documents[phrases.reasons]]
    order = np.argsort(classes, kind="stable")
    groups = []
    for label, rows in zip(
        labels.tolist(), np.split(order, np.cumsum(np.bincount(classes))), strict=False
    ):
        own = KeyPhrases(*(column[rows] for column in phrases))
        for members, gain in islice(_cover(own, kinds[rows], totals, documents), most):
            edges = own.starts[members].tolist(), own.ends[members].tolist()
            spellings = Counter(map(str.lower, map(explanations.texts.decode, *edges)))
            reasons = own.reasons[members]
            groups.append(
                ReasonGroup(
                    label,
                    one_line(spellings.most_common(1)[0][0]),
                    len(np.unique(documents[reasons])),
                    values[reasons].mean(),
                    documents[reasons[values[reasons].argmax()]],
                    gain,
                )
            )
    table = pd.DataFrame(groups, columns=ReasonGroup._fields)
    return table.astype({"documents": int, "contribution": float, "example": int, "gain": float})


def _candidates(
    explanations: Attributions, book: CodeBook | None
) -> tuple[KeyPhrases, np.ndarray, np.ndarray]:
    """The key phrases of all documents' top reasons; each reason's document and contribution."""

    def find(own: Attributions, parse: Parse, tokens: ValuedTokens) -> tuple[Any, ...]:
        if book is None:
            reasons = find_reasons(parse, tokens)
        else:
            reasons, codes = assign_codes(own.texts, parse, tokens, book)
            reasons = reasons.take(codes < 0)
        reasons = reasons.top(_REASONS_A_DOCUMENT, "for")
        return len(own), reasons, key_phrases(own.texts, parse, tokens, reasons)

    parts, n_documents, n_reasons = [], 0, 0
    for size, reasons, phrases in explanations.map_parsed(find):
        numbered = phrases._replace(reasons=phrases.reasons + n_reasons)
        parts.append((*numbered, reasons.documents + n_documents, reasons.values))
        n_documents, n_reasons = n_documents + size, n_reasons + len(reasons.values)
    *columns, documents, values = map(np.concatenate, zip(*parts, strict=True))
    return KeyPhrases(*columns), documents, values


def _cover(
    phrases: KeyPhrases, kinds: np.ndarray, totals: np.ndarray, documents: np.ndarray
) -> Iterator[tuple[np.ndarray, float]]:
    """Greedy set cover of one class's reasons. Gives each group's key phrases, and its gain.

    A phrase gains its contribution to reasons in no group yet, times this class's share of its
    `totals` in all classes. It may not be part of an earlier group's phrase, or hold one.
    """
    distinct, kinds = np.unique(kinds, return_inverse=True)
    purity = np.bincount(kinds, phrases.values) / totals[distinct]
    weights = phrases.values * purity[kinds] * (1 + _WORD_BONUS * (phrases.words > 1.5))
    owners, chosen = documents[phrases.reasons], list[bytes]()
    while weights.any():
        gains = np.bincount(kinds, weights)
        members = np.flatnonzero((kinds == gains.argmax()) & (weights > 0))
        stems = np.trim_zeros(phrases.stems[members[0]]).tobytes()
        weights[members] = 0
        if not any(stems in other or other in stems for other in chosen):
            chosen.append(stems)
            weights[np.isin(owners, owners[members])] *= _REPEAT_DISCOUNT
            weights[np.isin(phrases.reasons, phrases.reasons[members])] = 0
            yield members, float(gains.max())
