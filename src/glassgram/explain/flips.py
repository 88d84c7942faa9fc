"""Counterfactuals: a small set of words whose removal changes the prediction."""

from itertools import pairwise

import numpy as np
import pandas as pd

from glassgram.data.texts import Texts
from glassgram.errors import GlassgramError
from glassgram.explain.attributions import explain
from glassgram.explain.deletion import deletion_effects, deletion_priority
from glassgram.model.model import Model
from glassgram.text.spans import Words, locate

Span = tuple[int, int]  # In bytes from the start of the document.


def flipping_words(model: Model, texts: Texts, most: int, threads: int) -> pd.DataFrame:
    """Remove words greedily until the prediction changes, then put back those that were not needed.

    The set is verified by rescoring, and no single word of it can be spared. It may not be the
    smallest there is.
    """
    if model.task.multilabel:
        raise GlassgramError(
            "flipping_words is for one label a document. For one of several labels, use "
            "deletion_effects or what_if with target=."
        )
    targets = model.decide(texts, threads)
    removed: list[list[Span]] = [[] for _ in range(len(texts))]
    open_documents = np.arange(len(texts))
    for _ in range(most):
        trials = [(i, removed[i]) for i in open_documents.tolist()]
        current = _blank(texts, trials)
        words = _priorities(model, current, targets[open_documents], threads)
        for (_, spans), low, high in zip(trials, words.offsets, words.offsets[1:], strict=False):
            if high - low > 1:  # With no words left there would be no evidence, not a flip.
                best = low + words.values[low:high].argmax()
                spans.append((int(words.starts[best]), int(words.ends[best])))
        standing = _top(model, texts, trials, threads) == targets[open_documents]
        open_documents = open_documents[standing & (np.diff(words.offsets) > 2)]
        if not len(open_documents):
            break
    flipped = _top(model, texts, list(enumerate(removed)), threads) != targets
    removed = [
        _minimise(model, texts, i, spans, targets[i]) if flipped[i] else []
        for i, spans in enumerate(removed)
    ]
    return _table(model, texts, targets, removed, threads)


def _blank(texts: Texts, trials: list[tuple[int, list[Span]]]) -> Texts:
    """Documents with spans turned into spaces."""
    copies = texts.take(document for document, _ in trials)
    each = zip(copies.offsets, trials, strict=False)
    return copies.blank((base + a, base + b) for base, (_, spans) in each for a, b in spans)


def _top(
    model: Model, texts: Texts, trials: list[tuple[int, list[Span]]], threads: int
) -> np.ndarray:
    return model.decide(_blank(texts, trials), threads)


def _priorities(model: Model, texts: Texts, targets: np.ndarray, threads: int) -> Words:
    """How much each word supports the target's lead over the runner-up."""
    rivals = model.task.class_scores(model.scores(texts, threads)).copy()
    rivals[np.arange(len(texts)), targets] = -np.inf
    pair = targets, rivals.argmax(axis=1)
    target, against = (model.task.classes[codes] for codes in pair)
    shares = explain(model, texts, "phrases", target, against, threads).word_columns.values
    effects = deletion_effects(model, texts, model.task.direction(*pair), False, threads)
    return effects._replace(values=deletion_priority(effects.values, shares))


def _minimise(
    model: Model, texts: Texts, document: int, spans: list[Span], target: int
) -> list[Span]:
    while True:
        trials = [(document, spans[:i] + spans[i + 1 :]) for i in range(len(spans))]
        spare = np.flatnonzero(_top(model, texts, trials, 1) != target)
        if not len(spare):
            return sorted(spans)
        spans = trials[spare[-1]][1]


def _table(
    model: Model, texts: Texts, targets: np.ndarray, removed: list[list[Span]], threads: int
) -> pd.DataFrame:
    offsets = np.cumsum([0, *map(len, removed)])
    starts, ends = (
        np.array([s for spans in removed for s in spans], np.int32).reshape(-1, 2).T.copy()
    )
    chosen = Words(offsets, starts, ends, *np.zeros((3, len(starts))))
    found = locate(chosen.spans(), chosen, texts)
    places = found.start.tolist(), found.end.tolist()
    spans = list(zip(*([] if found.field is None else [found.field]), *places, strict=True))
    words, edges = list(found.text), list(pairwise(offsets))
    after = _top(model, texts, list(enumerate(removed)), threads)
    columns = {
        "document": np.arange(len(texts)),
        "prediction": model.task.classes[targets],
        "flipped": after != targets,
        "new_prediction": model.task.classes[after],
        "words": [words[low:high] for low, high in edges],
        "spans": [spans[low:high] for low, high in edges],
    }
    return pd.DataFrame(columns)
