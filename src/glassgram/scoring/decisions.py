"""Predictions, review flags, reasons and codes, from one forward pass."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

import numpy as np

from glassgram import limits
from glassgram.data.texts import Texts
from glassgram.errors import check_count
from glassgram.explain.codes import code_block
from glassgram.explain.reasons import ValuedTokens, find_reasons
from glassgram.explain.rules import word_contributions
from glassgram.model.model import ForwardPass, Model
from glassgram.model.tasks.base import Task
from glassgram.scoring.policy import code_book, is_unsure, with_policy
from glassgram.text.segmentation import Parse
from glassgram.text.spans import SpanTable, locate

Result = TypeVar("Result")

NO_TEXT, UNKNOWN_WORDS, UNSURE = "no text", "mostly unknown words", "low confidence"
_FLAGS = np.array([None, UNSURE, UNKNOWN_WORDS, NO_TEXT], object)
_CODES = 4  # Unless a number of reasons is given.


class Quotations(NamedTuple):
    """Reasons or codes for some of a block's documents: by document, then strongest first."""

    spans: SpanTable
    labels: np.ndarray  # For each document, the class that they speak for.
    wanted: np.ndarray  # For each document, whether that class was predicted.
    codes: np.ndarray | None = None


class Decisions(NamedTuple):
    """For a block of documents. One without a token gets no prediction: it would be a guess."""

    model: Model
    scores: np.ndarray
    filled: np.ndarray
    review: np.ndarray  # None, or why a person should look.
    # With several labels a document, there is an entry for each one's first, second and so on.
    reasons: list[Quotations]
    codes: list[Quotations]
    unmapped_share: np.ndarray | None
    n_reasons: int
    n_codes: int


def decide(
    model: Model, texts: Texts, n_reasons: Any, use: Callable[[Decisions], Result], threads: int
) -> list[Result]:
    """Pass each block's decisions under the model's policy to `use`."""
    n_reasons, book = check_count("reasons", n_reasons, 0, limits.REASONS), code_book(model)
    n_codes = 0 if book is None else n_reasons or _CODES

    def decide_block(forward: ForwardPass) -> Decisions:
        scores, offsets = forward.scores(), forward.corpus.offsets
        filled = offsets[1:] > offsets[:-1]
        unknown = forward.unknown_share(punctuation=False) > 0.5
        review = _FLAGS[np.maximum(np.maximum(is_unsure(model, scores), 2 * unknown), 3 * ~filled)]
        reasons, codes, unmapped = [], [], None
        if n_reasons or n_codes:
            own = texts.part(forward.block)
            parse = Parse.of(own, None if model.encoder.drops_tokens else forward.tokens)
            for labels, wanted in _predicted(model.task, scores):
                words = word_contributions(forward, model.task.direction(labels))
                tokens = ValuedTokens.of(parse, words)
                if n_reasons:
                    spans = find_reasons(parse, tokens).top(n_reasons, "for").spans(tokens, words)
                    reasons.append(Quotations(locate(spans, words, own), labels, wanted))
                if book is not None:
                    spans, names, unmapped = code_block(own, words, parse, tokens, book, n_codes)
                    codes.append(Quotations(locate(spans, words, own), labels, wanted, names))
        return Decisions(
            model, scores, filled, review, reasons, codes, unmapped, n_reasons, n_codes
        )

    return model.map(texts, lambda forward: use(decide_block(forward)), threads)


def review_flags(model: Model, texts: Texts, threads: int) -> np.ndarray:
    plain = with_policy(model, codes={})
    return np.concatenate(decide(plain, texts, 0, lambda block: block.review, threads))


def _predicted(task: Task, scores: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each document's first predicted label, and whether it has one; then its second, and so on."""
    if not task.multilabel:
        yield task.top(scores), np.ones(len(scores), bool)
        return
    chosen = task.decide(scores)
    order, counts = np.argsort(~chosen, axis=1, kind="stable"), chosen.sum(axis=1)
    for rank in range(counts.max(initial=1)):
        yield order[:, rank], rank < counts
