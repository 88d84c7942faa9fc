"""A small set of words whose removal changes the prediction."""

import numpy as np
import pandas as pd

from glassgram.errors import GlassgramError
from glassgram.explain.leave_one_out import deletion_effects
from glassgram.explain.ordering import promise
from glassgram.explain.rules import split
from glassgram.explain.spans import Words, joined, locate
from glassgram.model.model import Model, Reading
from glassgram.text.texts import Texts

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
    targets = model.task.top(model.scores(texts, threads))
    removed: list[list[Span]] = [[] for _ in range(len(texts))]
    open_documents = np.arange(len(texts))
    for _ in range(most):
        trials = [(i, removed[i]) for i in open_documents.tolist()]
        current = _blanked(texts, trials)
        words = _promise(model, current, targets[open_documents], threads)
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
        _needed(model, texts, i, spans, targets[i]) if flipped[i] else []
        for i, spans in enumerate(removed)
    ]
    return _table(model, texts, targets, removed, threads)


def _blanked(texts: Texts, trials: list[tuple[int, list[Span]]]) -> Texts:
    """Documents with spans turned into spaces, which leaves every other token where it was."""
    copies = texts.take(document for document, _ in trials)
    data = copies.data.copy()
    for base, (_, spans) in zip(copies.offsets, trials, strict=False):
        for start, end in spans:
            data[base + start : base + end] = ord(" ")
    return Texts(data, copies.offsets)


def _top(
    model: Model, texts: Texts, trials: list[tuple[int, list[Span]]], threads: int
) -> np.ndarray:
    return model.task.top(model.scores(_blanked(texts, trials), threads))


def _promise(model: Model, texts: Texts, targets: np.ndarray, threads: int) -> Words:
    """How much each word props up the target's lead over the runner-up."""
    rivals = model.task.class_scores(model.scores(texts, threads)).copy()
    rivals[np.arange(len(texts)), targets] = -np.inf
    direction = model.task.direction(targets, rivals.argmax(axis=1))

    def shares(reading: Reading) -> Words:
        return split("phrases", model, reading, direction[reading.block]).words

    effects = deletion_effects(model, texts, direction, False, threads)
    return effects._replace(
        values=promise(effects.values, joined(model.read(texts, shares, threads)).values)
    )


def _needed(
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
        np.array([span for spans in removed for span in spans], "i4").reshape(-1, 2).T.copy()
    )
    words = Words(offsets, starts, ends, np.zeros(len(starts), "u1"), np.zeros(len(starts)))
    rows = locate(words.spans(), words, texts).rows()
    groups = [rows[offsets[i] : offsets[i + 1]] for i in range(len(texts))]
    after = _top(model, texts, list(enumerate(removed)), threads)
    columns = {
        "document": np.arange(len(texts)),
        "prediction": model.task.classes[targets],
        "flipped": after != targets,
        "new_prediction": model.task.classes[after],
        "words": [[row[3] for row in group] for group in groups],
        "spans": [[row[1:3] for row in group] for group in groups],
    }
    return pd.DataFrame(columns)
