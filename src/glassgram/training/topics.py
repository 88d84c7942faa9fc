"""Topic dimensions for the word vectors, by latent semantic analysis (LSA).

Pretrained vectors know a word's general sense, but not that "escrow" goes with mortgages here.
LSA of the training text does, in any language, and needs no labels.
"""

import numpy as np

from glassgram.data.sampling import within_budget
from glassgram.text.encoder import Corpus

_SAMPLE_TOKENS = 2_000_000


def topic_vectors(
    corpus: Corpus, among: np.ndarray, n_words: int, n_topics: int, rng: np.random.Generator
) -> np.ndarray:
    """From the documents `among`, for rows 1 to `n_words`: words × topics, with a mean square of 1
    in each word that occurs."""
    from scipy.sparse import csr_array
    from sklearn.preprocessing import normalize
    from sklearn.utils.extmath import randomized_svd
    from threadpoolctl import threadpool_limits

    order = rng.permutation(among)
    sample = within_budget(order, corpus.offsets, _SAMPLE_TOKENS)
    rows = np.concatenate([corpus.rows[corpus.offsets[i] : corpus.offsets[i + 1]] for i in sample])
    documents = np.repeat(np.arange(len(sample)), np.diff(corpus.offsets)[sample])
    own = (rows > 0) & (rows <= n_words)
    topics = np.zeros((n_words, n_topics), np.float32)
    if not own.any() or not n_topics:
        return topics
    cells = np.ones(own.sum(), np.float32), (documents[own], rows[own] - 1)
    counts = csr_array(cells, (len(sample), n_words))
    rarity = np.log1p(len(sample) / (1 + np.bincount(counts.indices, minlength=n_words)))
    counts.data = ((1 + np.log(counts.data)) * rarity[counts.indices]).astype(np.float32)
    with threadpool_limits(1, "blas"):  # The result's last bits vary with the thread count.
        seed = int(rng.integers(2**31))
        _, strengths, axes = randomized_svd(
            normalize(counts), n_topics, n_iter=2, random_state=seed
        )
    topics[:, : len(axes)] = normalize(axes.T * strengths) * np.sqrt(n_topics)
    return topics
