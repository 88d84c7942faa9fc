"""Documents as sums of their word vectors, weighted by relevance (Arras et al. 2016)."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.decomposition import PCA
from sklearn.neighbors import NearestNeighbors

from glassgram.data.texts import Texts, as_column, as_list
from glassgram.errors import GlassgramError, check_choice, check_count, check_length
from glassgram.explain.rules import METHODS, attribute, attribute_by_dimension
from glassgram.model.model import ForwardPass, Model
from glassgram.text.encoder import Corpus

CONTROLS = ("uniform", "tfidf")
_SPLITS = 10
_MOST_NEIGHBOURS = 30


class ExplanatoryPower(NamedTuple):
    accuracy: float  # The mean over the splits, at the best k.
    deviation: float
    k: int


def document_vectors(
    model: Model, texts: Texts, weighting: str = "lrp", elementwise: bool = False, threads: int = 1
) -> np.ndarray:
    """documents × dimension: Σ_t R_t·x_t at unit length, or zeros where no word has any weight.

    R is a method's relevance for the predicted class; `elementwise` takes it for each dimension
    apart. The controls weigh all of a word's dimensions alike, and tf-idf is counted on `texts`.
    """
    if check_choice("weighting", weighting, (*METHODS, *CONTROLS)) in CONTROLS:
        corpus = model.encoder.corpus(texts, threads)
        weights = _idf(corpus) if weighting == "tfidf" else np.ones(len(corpus.rows))
        sums = _weighted_sums(model.word_vectors, corpus, weights)
    else:
        sums = np.concatenate(
            model.map(texts, lambda r: _relevant_sums(model, r, weighting, elementwise), threads)
        )
    lengths = np.linalg.norm(sums.astype(np.float64), axis=1, keepdims=True)
    return np.divide(sums, lengths, out=sums, where=lengths > 0)


def document_map(vectors: np.ndarray) -> np.ndarray:
    """documents × 2: the first two principal components."""
    vectors = _check_vectors(vectors)
    if not np.ptp(vectors, axis=0).any():
        return np.zeros((len(vectors), 2))
    return np.asarray(PCA(2, svd_solver="covariance_eigh").fit_transform(vectors))


def explanatory_power(vectors: np.ndarray, labels: Any, seed: int = 0) -> ExplanatoryPower:
    """How well one half's labels are told by their k nearest neighbours in the other half, over
    ten random splits, for the best k up to 30. A tied vote goes to the label that sorts first."""
    vectors = _check_vectors(vectors)
    codes, classes = pd.factorize(pd.Series(as_list(as_column(labels, "labels"))), sort=True)
    check_length("labels", len(codes), len(vectors))
    if codes.min() < 0:
        raise GlassgramError(f"Row {codes.argmin()} of labels is missing. Leave it out.")
    random = np.random.default_rng(check_count("seed", seed, least=0))
    accuracies = np.empty((_SPLITS, min(_MOST_NEIGHBOURS, len(codes) // 2)))
    search = NearestNeighbors(n_neighbors=accuracies.shape[1], algorithm="brute")
    for row in accuracies:
        known, asked = np.split(random.permutation(len(codes)), [len(codes) // 2])
        nearest = search.fit(vectors[known]).kneighbors(vectors[asked], return_distance=False)
        votes = np.zeros((len(asked), len(classes)), np.int8)
        for k, voters in enumerate(codes[known][nearest].T):
            votes[np.arange(len(asked)), voters] += 1
            row[k] = np.mean(votes.argmax(axis=1) == codes[asked])
    best = int(accuracies.mean(axis=0).argmax())
    return ExplanatoryPower(
        float(accuracies[:, best].mean()), float(accuracies[:, best].std()), best + 1
    )


def _relevant_sums(
    model: Model, forward: ForwardPass, method: str, elementwise: bool
) -> np.ndarray:
    direction = model.task.direction(model.task.top(forward.scores()))
    if not elementwise:
        weights = attribute(method, forward, direction).words.values
        return _weighted_sums(model.word_vectors, forward.corpus, weights)
    tokens, values = attribute_by_dimension(method, forward, direction)
    products = values * model.word_vectors[forward.corpus.rows[tokens]]
    owners = Corpus(np.arange(len(tokens)), np.searchsorted(tokens, forward.corpus.offsets))
    return _weighted_sums(products, owners, np.ones(len(tokens)))


def _weighted_sums(vectors: np.ndarray, corpus: Corpus, weights: np.ndarray) -> np.ndarray:
    shape = len(corpus.offsets) - 1, len(vectors)
    return np.asarray(csr_array((weights.astype(np.float32), *corpus[:2]), shape) @ vectors)


def _idf(corpus: Corpus) -> np.ndarray:
    """Each token's 1 + ln((1 + documents) / (1 + documents that have its word))."""
    shape = len(corpus.offsets) - 1, corpus.rows.max(initial=0) + 1
    uses = csr_array((np.ones(len(corpus.rows)), *corpus[:2]), shape, copy=True)
    uses.sum_duplicates()
    return np.asarray(1 + np.log((1 + shape[0]) / (1 + np.bincount(uses.indices)[corpus.rows])))


def _check_vectors(vectors: np.ndarray) -> np.ndarray:
    vectors = np.asarray(vectors, np.float64)
    if vectors.ndim != 2 or min(vectors.shape) < 2 or not np.isfinite(vectors).all():
        raise GlassgramError(
            "vectors must be finite, with at least two documents and two dimensions, as "
            f"document_vectors gives them. These have the shape {vectors.shape}."
        )
    return vectors
