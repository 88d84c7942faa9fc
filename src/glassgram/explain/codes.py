"""Reason codes: mapping reasons to a user's own codes."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from glassgram.data.texts import Texts
from glassgram.explain.attributions import Attributions
from glassgram.explain.code_book import CodeBook
from glassgram.explain.reasons import Reasons, ValuedTokens, find_reasons
from glassgram.text.boundaries import JOINED, SENTENCE
from glassgram.text.segmentation import Parse
from glassgram.text.spans import Spans, SpanTable, Words, concatenate, run_positions, run_sums

if TYPE_CHECKING:
    import pandas as pd

_REASONS = 10


class BlockCodes(NamedTuple):
    quotations: Spans
    codes: np.ndarray
    unmapped_share: np.ndarray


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
    def code(own: Attributions, parse: Parse, tokens: ValuedTokens) -> BlockCodes:
        return code_block(own.texts, own.word_columns, parse, tokens, book, most)

    parts, codes, shares = zip(*explanations.map_parsed(code), strict=True)
    spans, names = concatenate(parts), np.concatenate(codes)
    return CodedReasons(spans.offsets, names, explanations.locate(spans), np.concatenate(shares))


def code_block(
    texts: Texts, words: Words, parse: Parse, tokens: ValuedTokens, book: CodeBook, most: int
) -> BlockCodes:
    reasons, codes = assign_codes(texts, parse, tokens, book)
    mapped = np.flatnonzero(codes >= 0)
    pairs = reasons.documents[mapped] * len(book.codes) + codes[mapped]
    _, first, group = np.unique(pairs, return_index=True, return_inverse=True)
    totals = np.bincount(group, reasons.values[mapped]).astype(float)
    leaders = reasons.take(mapped[first])._replace(values=totals).ranked().top(most)
    by_first = np.empty(len(tokens.read), np.int64)
    by_first[reasons.firsts] = codes
    unmapped, whole = (
        np.bincount(reasons.documents, reasons.values * w, len(texts)) for w in (codes < 0, 1)
    )
    share = np.divide(unmapped, whole, out=np.ones(len(whole)), where=whole > 0)
    return BlockCodes(leaders.spans(tokens, words), book.codes[by_first[leaders.firsts]], share)


def assign_codes(
    texts: Texts, parse: Parse, tokens: ValuedTokens, book: CodeBook
) -> tuple[Reasons, np.ndarray]:
    """Each document's ten strongest reasons for the target, and the code of each or -1.

    A reason takes the code of its weightiest listed phrase that is whole, is not negated and
    itself favours the target. No reason is cut inside such a phrase.
    """
    firsts, ends, codes = book.find(texts, parse)
    weights = run_sums(tokens.values, firsts, ends)
    broken = run_sums(~tokens.read, firsts, ends)
    broken += run_sums(parse.boundaries == SENTENCE, firsts + 1, ends)
    usable = np.flatnonzero((weights > 0) & (broken == 0) & ~parse.negated(firsts, ends - 1))
    boundaries = parse.boundaries.copy()
    boundaries[run_positions(firsts[usable] + 1, ends[usable])] = JOINED
    reasons = find_reasons(parse._replace(boundaries=boundaries), tokens).top(_REASONS, "for")
    owners = np.full(len(tokens.read), -1)
    lengths = reasons.ends - reasons.firsts
    owners[run_positions(reasons.firsts, reasons.ends)] = np.repeat(range(len(lengths)), lengths)
    # A phrase's first or last token may be a mark that the reason has lost.
    holders = np.maximum(owners[firsts[usable]], owners[ends[usable] - 1])
    order = np.lexsort((-weights[usable], holders))
    holders, best = np.unique(holders[order], return_index=True)
    found = np.full(len(lengths) + 1, -1)  # The last is for phrases in no reason.
    found[holders] = codes[usable[order[best]]]
    return reasons, found[:-1]
