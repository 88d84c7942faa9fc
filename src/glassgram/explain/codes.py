"""Reason codes: mapping reasons to a user's own codes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from glassgram.errors import GlassgramError
from glassgram.explain.attributions import Attributions
from glassgram.text.encoder import sums_by_document
from glassgram.text.phrases import Phrase, occurrences, parse_phrases
from glassgram.text.spans import Spans, SpanTable
from glassgram.text.tokeniser import LONG_NUMBER

if TYPE_CHECKING:
    import pandas as pd


_REASONS = 10


@dataclass(frozen=True, eq=False)
class CodeBook:
    """Phrase i belongs to `codes[owners[i]]`. Longer phrases come later."""

    phrases: list[Phrase]
    owners: np.ndarray
    codes: np.ndarray

    @classmethod
    def of(cls, given: Any) -> "CodeBook":
        """From a dict of phrase to code, or a table with the columns phrase and code."""
        if isinstance(given, CodeBook):
            return given
        if isinstance(given, Mapping):
            return cls.from_pairs(list(given.items()))
        if not {"phrase", "code"} <= set(getattr(given, "columns", ())):
            raise GlassgramError(
                "Give codes as a dict of phrase to code, or a table of phrase and code."
            )
        return cls.from_pairs(list(zip(given["phrase"], given["code"], strict=True)))

    @classmethod
    def from_pairs(cls, pairs: list[tuple[Any, Any]]) -> "CodeBook":
        owners: dict[tuple[bytes, tuple[str, ...]], str] = {}
        phrases = parse_phrases([phrase if isinstance(phrase, str) else "" for phrase, _ in pairs])
        for (phrase, code), (keys, numbers) in zip(pairs, phrases, strict=True):
            if not len(keys) or not isinstance(code, str | int | np.integer) or code == "":
                raise GlassgramError(
                    f"Each phrase needs words and a code, unlike {phrase!r}: {code!r}."
                )
            if (other := owners.setdefault((keys.tobytes(), numbers), str(code))) != str(code):
                raise GlassgramError(f"{phrase!r} has two codes, {other!r} and {code!r}. Keep one.")
        if not owners:
            raise GlassgramError(
                "There are no reason codes. Give at least one phrase and its code."
            )
        ordered = sorted(owners, key=lambda phrase: (len(phrase[0]), LONG_NUMBER not in phrase[1]))
        codes, positions = np.unique(
            np.array([owners[k] for k in ordered], object), return_inverse=True
        )
        return cls([Phrase(np.frombuffer(k, np.uint64), n) for k, n in ordered], positions, codes)


class CodedReasons(NamedTuple):
    """Each document's codes, strongest first; document i has rows offsets[i] to offsets[i + 1]."""

    offsets: np.ndarray
    codes: np.ndarray
    quotations: SpanTable  # A code's strongest reason, with the total of all its reasons.
    unmapped_share: np.ndarray  # One a document: how much of its reasons' total has no code.

    @property
    def table(self) -> "pd.DataFrame":
        """document, code, start, end, text, contribution."""
        frame = self.quotations.frame()
        frame.insert(1, "code", self.codes)
        return frame


def coded_reasons(explanations: Attributions, book: CodeBook, most: int) -> CodedReasons:
    """Each of a document's ten strongest reasons for the target takes the code of the weightiest
    word in it that is part of a listed phrase and itself favours the target."""
    reasons = explanations.reason_columns(_REASONS, "for")
    documents = np.repeat(np.arange(len(explanations)), np.diff(reasons.offsets))
    codes = _codes_of(explanations, book, reasons, documents)
    mapped = np.flatnonzero(codes >= 0)
    pairs = documents[mapped] * len(book.codes) + codes[mapped]
    _, first, group = np.unique(pairs, return_index=True, return_inverse=True)
    leaders, totals = mapped[first], np.bincount(group, reasons.values[mapped]).astype(float)
    order = np.lexsort((-totals, documents[leaders]))
    ranked = documents[leaders[order]]
    order = order[np.arange(len(order)) - np.searchsorted(ranked, ranked) < most]
    leaders = leaders[order]
    offsets = np.searchsorted(documents[leaders], np.arange(len(explanations) + 1))
    spans = Spans(offsets, reasons.firsts[leaders], reasons.lengths[leaders], totals[order])
    unmapped, whole = (
        sums_by_document(reasons.values * w, reasons.offsets) for w in (codes < 0, 1)
    )
    share = np.divide(unmapped, whole, out=np.ones(len(whole)), where=whole > 0)
    return CodedReasons(offsets, book.codes[codes[leaders]], explanations.locate(spans), share)


def _codes_of(
    explanations: Attributions, book: CodeBook, reasons: Spans, documents: np.ndarray
) -> np.ndarray:
    """Each reason's code, or -1."""
    tokens, values = (
        explanations.model.encoder.encode(explanations.texts)[0],
        explanations.word_columns.values,
    )
    owners = np.full(len(values), -1)
    for number, positions in occurrences(explanations.texts, tokens, book.phrases):
        owners[positions] = book.owners[number]
    steps = np.minimum(np.arange(reasons.lengths.max(initial=1)), reasons.lengths[:, None] - 1)
    inside = (tokens.offsets[documents] + reasons.firsts)[:, None] + steps
    weights = np.where(owners[inside] >= 0, values[inside], 0)
    best = inside[np.arange(len(inside)), weights.argmax(axis=1)]
    return np.where(weights.max(axis=1) > 0, owners[best], -1)
