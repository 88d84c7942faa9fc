"""Explaining any number of documents, a block at a time."""

from typing import Any

import numpy as np

from glassgram.errors import check_choice
from glassgram.explain.explanations import Explanations
from glassgram.explain.rules import METHODS, split
from glassgram.explain.spans import joined
from glassgram.model.model import Model, Reading
from glassgram.text.texts import Texts


def explain_predicted(
    model: Model, texts: Texts, method: str = "phrases", threads: int = 1
) -> tuple[np.ndarray, Explanations]:
    """For a multi-label task: an explanation for each predicted label, and each one's document."""
    documents, codes = np.nonzero(model.task.decide(model.scores(texts, threads)))
    target = model.task.classes[codes]
    return documents, explain(model, texts.take(documents), method, target, None, threads)


def explain(
    model: Model,
    texts: Texts,
    method: str = "phrases",
    target: Any = None,
    against: Any = None,
    threads: int = 1,
) -> Explanations:
    method, task = check_choice("method", method, METHODS), model.task
    asked = None if target is None else task.codes(target, len(texts), "target")
    rivals = None if against is None else task.codes(against, len(texts), "against")

    def explain_block(reading: Reading) -> tuple[Any, ...]:
        scores = model.head.scores(reading.activations)
        targets = task.top(scores) if asked is None else asked[reading.block]
        direction = task.direction(targets, None if rivals is None else rivals[reading.block])
        probability = task.probabilities(scores)[np.arange(len(scores)), targets]
        facts = targets, (scores * direction).sum(axis=1), probability, reading.unknown_share()
        return *facts, reading.tokens.truncated, *split(method, model, reading, direction)

    *columns, words, phrases = zip(*model.read(texts, explain_block, threads), strict=True)
    targets, score, probability, unknown, truncated, baseline, unplaced = map(
        np.concatenate, columns
    )
    return Explanations(
        model=model,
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
