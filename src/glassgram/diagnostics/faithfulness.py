"""Faithfulness of attributions: whether they add up, and deletion tests.

The curves are those of Arras et al. 2016; comprehensiveness and sufficiency are from DeYoung et al.
2020. A word is deleted in place, by zeroing its vector and not counting it, so its neighbours do
not meet. Functions that take `relevance` judge any source of it: one value a token of `corpus`.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from glassgram.data.texts import Texts
from glassgram.errors import GlassgramError, check_choice, check_count
from glassgram.explain.attributions import Attributions, explain
from glassgram.explain.rules import METHODS
from glassgram.model.model import Model
from glassgram.runtime.threads import in_parallel
from glassgram.text.encoder import Corpus, sums_by_document

RANDOM = "random"
DEFAULT_METHODS = ("phrases", "lrp", "sensitivity")
TOP_PERCENTS = (1, 5, 10, 20, 50)


class Experiment(NamedTuple):
    correct: bool  # Whether it takes the documents that the model gets right, or the others.
    true_class: bool  # Whether words are ranked for the true class, or for the predicted one.
    sign: int  # 1 deletes the most relevant words first, -1 the least.


EXPERIMENTS = {
    "correct": Experiment(True, True, 1),
    "wrong_true": Experiment(False, True, -1),
    "wrong_predicted": Experiment(False, False, 1),
}


class Rescored(NamedTuple):
    """Both are documents × steps."""

    predicted: np.ndarray  # Positions in the classes.
    probability: np.ndarray  # Of the document's target.


class Faithfulness(NamedTuple):
    comprehensiveness: float  # p(x) − p(x without its top words). Higher is better.
    sufficiency: float  # p(x) − p(only its top words). Lower is better.


def sum_errors(explained: Attributions) -> np.ndarray:
    """How far each score is from its baseline plus its phrases and what is unplaced."""
    phrases = sums_by_document(explained.phrase_columns.values, explained.phrase_columns.offsets)
    return np.abs(explained.score - explained.baseline - phrases - explained.unplaced)


def deletion_curves(
    model: Model,
    texts: Texts,
    labels: np.ndarray,
    methods: Sequence[str] = DEFAULT_METHODS,
    max_words: int = 50,
    min_tokens: int = 100,
    seed: int = 0,
    threads: int = 1,
) -> pd.DataFrame:
    """Accuracy after deleting 0 to `max_words` words, in each of `EXPERIMENTS` that has documents
    of at least `min_tokens` tokens. `labels` are positions in the classes."""
    if model.task.multilabel:
        raise GlassgramError("Deletion curves need one label a document. Use faithfulness instead.")
    methods = _with_control(methods)
    lengths = np.diff(model.encoder.corpus(texts, threads).offsets)
    long = lengths >= check_count("min_tokens", min_tokens, least=0)
    if not long.any():
        raise GlassgramError(
            f"No text has min_tokens={min_tokens} tokens; the longest has "
            f"{lengths.max(initial=0):,}. Lower min_tokens, or give longer texts."
        )
    predicted = model.task.top(model.scores(texts, threads))
    rows = []
    for name, experiment in EXPERIMENTS.items():
        chosen = np.flatnonzero(long & ((predicted == labels) == experiment.correct))
        if not len(chosen):
            continue
        part, targets = texts.take(chosen), (labels if experiment.true_class else predicted)[chosen]
        corpus = model.encoder.corpus(part, threads)
        for method in methods:
            values = experiment.sign * word_relevance(model, part, targets, method, seed, threads)
            curve = accuracy_curve(model, corpus, values, labels[chosen], max_words, threads)
            rows += [(name, method, k, accuracy, len(chosen)) for k, accuracy in enumerate(curve)]
    return pd.DataFrame(rows, columns=["experiment", "method", "deleted", "accuracy", "documents"])


def faithfulness(
    model: Model,
    texts: Texts,
    methods: Sequence[str] = DEFAULT_METHODS,
    seed: int = 0,
    threads: int = 1,
) -> pd.DataFrame:
    """Each method's comprehensiveness and sufficiency for the predicted class."""
    methods, corpus = _with_control(methods), model.encoder.corpus(texts, threads)
    targets = model.task.top(model.scores(texts, threads))
    rows = []
    for method in methods:
        relevance = word_relevance(model, texts, targets, method, seed, threads)
        rows.append((method, *faithfulness_of(model, corpus, relevance, targets, threads)))
    return pd.DataFrame(rows, columns=["method", *Faithfulness._fields])


def word_relevance(
    model: Model, texts: Texts, targets: np.ndarray, method: str, seed: int = 0, threads: int = 1
) -> np.ndarray:
    """One value a token for each document's target, from a method of `explain` or "random"."""
    if method == RANDOM:
        random = np.random.default_rng(check_count("seed", seed, least=0))
        return random.random(len(model.encoder.corpus(texts, threads).rows))
    explanations = explain(model, texts, method, model.task.classes[targets], threads=threads)
    return explanations.word_columns.values


def accuracy_curve(
    model: Model,
    corpus: Corpus,
    relevance: np.ndarray,
    labels: np.ndarray,
    max_words: int = 50,
    threads: int = 1,
) -> np.ndarray:
    """Item k is the accuracy without each document's k most relevant words."""
    steps = np.arange(check_count("max_words", max_words) + 1)
    counts = np.broadcast_to(steps, (len(corpus.offsets) - 1, len(steps)))
    predicted = rescore(model, corpus, relevance, labels, counts, threads=threads).predicted
    return np.asarray(np.mean(predicted == labels[:, None], axis=0))


def faithfulness_of(
    model: Model, corpus: Corpus, relevance: np.ndarray, targets: np.ndarray, threads: int = 1
) -> Faithfulness:
    """Averaged over documents, and over their `TOP_PERCENTS` of words, rounded up."""
    counts = -(-np.diff(corpus.offsets)[:, None] * np.array([0, *TOP_PERCENTS]) // 100)
    without = rescore(model, corpus, relevance, targets, counts, threads=threads).probability
    only = rescore(model, corpus, relevance, targets, counts[:, 1:], True, threads).probability
    whole = without[:, :1]
    return Faithfulness(float(np.mean(whole - without[:, 1:])), float(np.mean(whole - only)))


def rescore(
    model: Model,
    corpus: Corpus,
    relevance: np.ndarray,
    targets: np.ndarray,
    counts: np.ndarray,
    keep: bool = False,
    threads: int = 1,
) -> Rescored:
    """Score document i without its `counts[i, step]` most relevant words or, if `keep`, with only
    those. Of equally relevant words, the earlier goes first."""
    _check(corpus, relevance)
    out = Rescored(np.empty(counts.shape, np.int64), np.empty(counts.shape))

    def score_versions(document: int) -> None:
        # One document's versions are scored in a row, while its words are in the CPU's cache.
        tokens = slice(*corpus.offsets[document : document + 2])
        ranks = np.argsort(np.argsort(-relevance[tokens], kind="stable"))
        kept = (ranks < counts[document, :, None]) == keep
        versions = corpus.repeat(document, len(kept))
        scores = model.score_corpus(versions.mask(kept.ravel()))
        out.predicted[document] = model.task.top(scores)
        out.probability[document] = model.task.probabilities(scores)[:, targets[document]]

    in_parallel(score_versions, range(len(counts)), threads)
    return out


def _check(corpus: Corpus, relevance: np.ndarray) -> None:
    if len(corpus.offsets) == 1:
        raise GlassgramError("There are no texts to delete words from. Give at least one.")
    if relevance.shape != corpus.rows.shape or not np.isfinite(relevance).all():
        raise GlassgramError(
            f"relevance must hold one finite number for each of the {len(corpus.rows):,} tokens."
        )


def _with_control(methods: Sequence[str]) -> list[str]:
    names = methods if np.iterable(methods) and not isinstance(methods, str) else [methods]
    checked = [check_choice("Each of methods", name, (*METHODS, RANDOM)) for name in names]
    return list(dict.fromkeys([*checked, RANDOM]))
