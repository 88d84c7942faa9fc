"""Attributions for any number of documents, computed a block at a time."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self, TypeVar

import numpy as np

from glassgram.data.texts import Texts
from glassgram.errors import check_choice, check_count
from glassgram.explain.reasons import ValuedTokens, find_reasons
from glassgram.explain.rules import METHODS, attribute
from glassgram.model.model import ForwardPass, Model
from glassgram.model.tasks.base import Task
from glassgram.runtime.threads import in_parallel
from glassgram.text.segmentation import Parse
from glassgram.text.spans import Spans, SpanTable, Words, concatenate, locate, part

if TYPE_CHECKING:
    import pandas as pd

Result = TypeVar("Result")

_REASON_BLOCK_BYTES = 250_000


@dataclass(frozen=True, eq=False, repr=False)
class Attributions:
    """For each document, score = baseline + Σ contributions + unplaced."""

    model: Model
    task: Task
    method: str
    texts: Texts
    target: np.ndarray  # The class explained.
    against: np.ndarray | None
    decisions: np.ndarray  # The predictions, as `task` encodes them.
    score: np.ndarray
    probability: np.ndarray  # Of the target.
    baseline: np.ndarray
    unplaced: np.ndarray  # What reaches no word.
    unknown_share: np.ndarray  # Of the tokens, those that the vocabulary lacks.
    truncated: np.ndarray  # Whether `max_tokens` cut the document short.
    word_columns: Words
    phrase_columns: Spans
    spellings: dict[int, str]  # By row, of the words that typos were read as.
    threads: int = 1
    first: int = 0  # After slicing, the first document's position in the input.

    @functools.cached_property
    def phrases(self) -> "pd.DataFrame":
        """Every window that a filter chose, in reading order. Phrases may overlap."""
        return self.locate(self.phrase_columns).frame()

    @functools.cached_property
    def words(self) -> "pd.DataFrame":
        """Every token, in reading order, with its share of the phrases that hold it."""
        return self.locate(self.word_columns.spans()).frame()

    @functools.cached_property
    def corrections(self) -> "pd.DataFrame":
        """The rows of `words` that were taken for typos, and the word that each was `read_as`."""
        found, spellings = self.typos()
        return found.frame().assign(read_as=np.array(spellings, object))

    def typos(self) -> tuple[SpanTable, list[str]]:
        words = self.word_columns
        at = np.flatnonzero(words.read_as)
        return self.locate(words.spans(at)), [self.spellings[r] for r in words.read_as[at].tolist()]

    def reasons(self, k: int = 5, side: str = "both") -> "pd.DataFrame":
        """Each document's weightiest clauses or phrases, at most `k`, strongest first. They never
        overlap.

        `side` is "both", or "for" or "against" the target.
        """
        return self.locate(self.reason_columns(k, side)).frame()

    def reason_columns(self, k: int = 5, side: str = "both") -> Spans:
        check_choice("side", side, ("both", "for", "against"))
        k = min(check_count("The number of reasons", k), 2**31)

        def choose(own: Attributions, parse: Parse, tokens: ValuedTokens) -> Spans:
            return find_reasons(parse, tokens).top(k, side).spans(tokens, own.word_columns)

        return concatenate(self.map_parsed(choose))

    def map_parsed(
        self, use: Callable[["Attributions", Parse, ValuedTokens], Result]
    ) -> list[Result]:
        """Pass each block of documents to `use`, with the structure of its sentences."""
        blocks = self.texts.blocks(_REASON_BLOCK_BYTES)

        def run(block: slice) -> Result:
            own = self if len(blocks) == 1 else self.part(block)
            parse = Parse.of(own.texts)
            return use(own, parse, ValuedTokens.of(parse, own.word_columns))

        return in_parallel(run, blocks, self.threads)

    def locate(self, spans: Spans) -> SpanTable:
        return locate(spans, self.word_columns, self.texts)

    def __len__(self) -> int:
        return len(self.score)

    def part(self, block: slice) -> Self:
        """A run of documents, without copying them."""
        arrays: dict[str, Any] = {
            k: v[block] for k, v in vars(self).items() if isinstance(v, np.ndarray)
        }
        words, phrases = part(self.word_columns, block), part(self.phrase_columns, block)
        arrays["first"], texts = self.first + block.start, self.texts.part(block)
        return replace(self, texts=texts, word_columns=words, phrase_columns=phrases, **arrays)


def explain(
    model: Model,
    texts: Texts,
    method: str = "phrases",
    target: Any = None,
    against: Any = None,
    threads: int = 1,
) -> Attributions:
    method, task = check_choice("method", method, METHODS), model.task
    asked = None if target is None else task.codes(target, len(texts), "target")
    rivals = None if against is None else task.codes(against, len(texts), "against")

    def explain_block(forward: ForwardPass) -> tuple[Any, ...]:
        scores = forward.scores()
        targets = task.top(scores) if asked is None else asked[forward.block]
        direction = task.direction(targets, None if rivals is None else rivals[forward.block])
        probability = task.probabilities(scores)[np.arange(len(scores)), targets]
        facts = targets, (scores * direction).sum(axis=1), probability, forward.unknown_share()
        attribution = attribute(method, forward, direction)
        return task.decide(scores), *facts, forward.tokens.truncated, *attribution

    *columns, words, phrases = zip(*model.map(texts, explain_block, threads), strict=True)
    decisions, targets, score, probability, unknown, truncated, baseline, unplaced = map(
        np.concatenate, columns
    )
    all_words, vocabulary = concatenate(words), model.encoder.vocabulary
    corrected = set(all_words.read_as[all_words.read_as > 0].tolist())
    return Attributions(
        model=model,
        task=task,
        method=method,
        texts=texts,
        target=task.classes[targets],
        against=None if rivals is None else task.classes[rivals],
        decisions=decisions,
        score=score,
        probability=probability,
        baseline=baseline,
        unplaced=unplaced,
        unknown_share=unknown,
        truncated=truncated,
        word_columns=all_words,
        phrase_columns=concatenate(phrases),
        spellings={row: vocabulary.words[row - 1] for row in corrected},
        threads=threads,
    )


def explain_predicted(
    model: Model,
    texts: Texts,
    method: str = "phrases",
    against: Any = None,
    threads: int = 1,
    at_least_one: bool = False,
    most: int | None = None,
) -> tuple[np.ndarray, Attributions]:
    """An attribution for each predicted label, and each one's document. With `at_least_one`, a
    document with no predicted label gets its top-scoring one. Of several labels a document, only
    about `most` in all are explained, evenly spread."""
    if not model.task.multilabel:
        return np.arange(len(texts)), explain(model, texts, method, None, against, threads)
    scores = model.scores(texts, threads)
    chosen = model.task.decide(scores)
    chosen[np.arange(len(texts)), model.task.top(scores)] |= at_least_one & ~chosen.any(axis=1)
    documents, codes = np.argwhere(chosen)[:: 1 + chosen.sum() // most if most else 1].T
    target = model.task.classes[codes]
    return documents, explain(model, texts.take(documents), method, target, against, threads)
