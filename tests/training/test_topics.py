import numpy as np

from glassgram.text.encoder import Corpus
from glassgram.training.topics import topic_vectors


def test_words_that_share_documents_point_the_same_way():
    rng = np.random.default_rng(0)
    rows = np.concatenate([rng.integers(1, 6, 8) + 5 * (i % 2) for i in range(200)])
    rows[::7] = 99  # A pretrained word that is rare here must leave no trace.
    topics = topic_vectors(
        Corpus(rows.astype("i4"), np.arange(201) * 8), np.arange(200), 10, 2, rng
    )
    np.testing.assert_allclose(
        topics @ topics.T / 2, np.kron(np.eye(2), np.ones((5, 5))), atol=0.01
    )
