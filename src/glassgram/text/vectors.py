"""The vocabulary and word vectors that a fit starts from."""

from dataclasses import dataclass

import numpy as np

from glassgram.data.texts import Texts
from glassgram.errors import GlassgramError
from glassgram.text.characters import UNSPACED
from glassgram.text.pretrained import Pretrained
from glassgram.text.tokeniser import tokenise
from glassgram.text.vocabulary import MIN_DOCUMENTS, Vocabulary

_FRESH_DEVIATION = 0.3
_COMMONEST = 300


@dataclass(frozen=True, eq=False)
class WordVectors:
    """Row 0 is zero. Rows 1 to `n_frequent` are the training words, the only ones a fit may tune.

    The source's other words follow in its own order, whether or not the training text had them, so
    a saved model does not reveal a rare word.
    """

    vocabulary: Vocabulary
    vectors: np.ndarray
    n_frequent: int


def initial_vectors(
    frequent: Vocabulary, pretrained: Pretrained | None, dimension: int, rng: np.random.Generator
) -> WordVectors:
    if pretrained is None:
        if not len(frequent):
            raise GlassgramError(
                f"No word occurs in {MIN_DOCUMENTS} or more documents that are not copies of each "
                "other, so there is nothing to learn from. Add documents, or use pretrained "
                "vectors."
            )
        vocabulary, vectors = frequent, np.zeros((len(frequent) + 1, dimension), np.float32)
    else:
        vocabulary, vectors = _with_pretrained(frequent, pretrained, dimension)
    fresh = 1 + np.flatnonzero(~vectors[1 : len(frequent) + 1].any(axis=1))
    vectors[fresh] = _FRESH_DEVIATION * rng.standard_normal((len(fresh), vectors.shape[1]), "f4")
    return WordVectors(vocabulary, vectors, len(frequent))


def is_foreign(frequent: Vocabulary, pretrained: Pretrained) -> bool:
    """Whether the source lacks most of the text's commonest words. Its vectors then carry nothing
    that helps, and would make the model seem to know words that it does not."""
    tokens = tokenise(frequent.words.part(slice(0, min(len(frequent), _COMMONEST))))
    words = tokens.keys[tokens.kinds <= UNSPACED]
    return len(words) >= _COMMONEST // 2 and bool(
        np.mean(pretrained.vocabulary.rows(words) == 0) > 0.5
    )


def _with_pretrained(
    frequent: Vocabulary, pretrained: Pretrained, dimension: int
) -> tuple[Vocabulary, np.ndarray]:
    known = pretrained.vocabulary
    rows = known.rows(frequent.keys)
    own = pretrained.vectors[rows - 1]
    unlisted = np.flatnonzero(rows == 0)
    own[unlisted] = pretrained.compose([frequent.words[i] for i in unlisted.tolist()])
    others = np.flatnonzero(frequent.rows(known.keys) == 0)
    words = Texts.concatenate([frequent.words, known.words.take(others)])
    raw = np.concatenate([np.zeros((1, own.shape[1]), "f4"), own, pretrained.vectors[others]])
    vocabulary = Vocabulary(np.concatenate([frequent.keys, known.keys[others]]), words)
    return vocabulary, _standardise(raw, pretrained.vectors, dimension)


def _standardise(raw: np.ndarray, reference: np.ndarray, dimension: int) -> np.ndarray:
    """Centre, scale to unit length, keep the leading principal components, and scale to a mean
    variance of 1. Every statistic comes from `reference`, none from the training text."""
    from threadpoolctl import threadpool_limits

    def directions(vectors: np.ndarray) -> np.ndarray:
        centred = vectors - mean
        centred /= np.sqrt(np.einsum("ij,ij->i", centred, centred))[:, None] + np.float32(1e-12)
        return centred

    mean = reference.mean(axis=0)
    sample = directions(reference[:50_000])
    with threadpool_limits(1, "blas"):  # The result's last bits vary with the thread count.
        variances, axes = np.linalg.eigh((sample.T @ sample).astype(np.float64) / len(sample))
        variances, axes = variances[::-1][:dimension], axes[:, ::-1][:, :dimension]
        vectors = directions(raw) @ (axes / np.sqrt(variances.mean() + 1e-12)).astype(np.float32)
    vectors[~raw.any(axis=1)] = 0
    return vectors
