"""The methods of explanation, each a way to split one forward pass."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from glassgram.errors import check_choice
from glassgram.explain.explanations import Explanations
from glassgram.explain.scatter import Rule, scatter
from glassgram.explain.spans import Spans, Words, joined
from glassgram.model.model import Model, Reading
from glassgram.text.texts import Texts


class Split(NamedTuple):
    """A block's scores as baseline + Σ words + unplaced."""

    baseline: np.ndarray
    unplaced: np.ndarray
    words: Words
    phrases: Spans


def by_phrases(model: Model, reading: Reading, direction: np.ndarray) -> Split:
    """score = b + Σ_j w_j·θ_j, and each term belongs to its filter's winning window (Zhao §3)."""
    weights, intercepts = model.head.local(reading.activations, direction)
    rule = Rule(weights, weights * model.bank.biases)
    return Split(intercepts, np.zeros(len(direction)), *scatter(model.bank, reading, rule))


METHODS: dict[str, Callable[[Model, Reading, np.ndarray], Split]] = {"phrases": by_phrases}


def explain(
    model: Model,
    texts: Texts,
    method: str = "phrases",
    target: Any = None,
    against: Any = None,
    threads: int = 1,
) -> Explanations:
    split, task = METHODS[check_choice("method", method, list(METHODS))], model.task
    asked = None if target is None else task.codes(target, len(texts), "target")
    rivals = None if against is None else task.codes(against, len(texts), "against")

    def explain_block(reading: Reading) -> tuple[Any, ...]:
        scores = model.head.scores(reading.activations)
        targets = task.top(scores) if asked is None else asked[reading.block]
        direction = task.direction(targets, None if rivals is None else rivals[reading.block])
        probability = task.probabilities(scores)[np.arange(len(scores)), targets]
        facts = targets, (scores * direction).sum(axis=1), probability, reading.unknown_share()
        return *facts, reading.tokens.truncated, *split(model, reading, direction)

    *columns, words, phrases = zip(*model.read(texts, explain_block, threads), strict=True)
    targets, score, probability, unknown, truncated, baseline, unplaced = map(
        np.concatenate, columns
    )
    return Explanations(
        method=method,
        texts=texts,
        target=task.classes[targets],
        against=None if rivals is None else task.classes[rivals],
        score=score,
        probability=probability,
        baseline=baseline,
        unplaced=unplaced,
        unknown_share=unknown,
        truncated=truncated,
        word_columns=joined(words),
        phrase_columns=joined(phrases),
        threads=threads,
    )
