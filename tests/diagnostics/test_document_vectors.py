import numpy as np
import pytest
from corpora import AWKWARD, reviews
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import KNeighborsClassifier

from glassgram.data.texts import as_texts
from glassgram.diagnostics.document_vectors import document_map, document_vectors, explanatory_power
from glassgram.errors import GlassgramError
from glassgram.explain.rules import METHODS, attribute_by_dimension

ROUNDING = 1e-4
TEXTS = as_texts(reviews(20, 2, seed=3)[0])


def unit(vectors):
    """Where every hidden unit is off there is no gradient, and the vector stays zero."""
    norms = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return pytest.approx(vectors / np.where(norms > 0, norms, 1), abs=ROUNDING)


@pytest.mark.parametrize("method", ["lrp", "sensitivity"])
def test_vectors_are_sums_weighted_by_relevance(classifier, method):
    model = classifier.model_
    by_word, by_element = (document_vectors(model, TEXTS, method, e) for e in (False, True))
    for i, text in enumerate(TEXTS):
        [reading] = model.map(as_texts([text]), lambda reading: reading, 1)
        words = model.bank.vectors[reading.corpus.rows]
        relevance = classifier.explain([text], method=method).word_columns.values
        assert by_word[i] == unit(relevance @ words)
        direction = model.task.direction(model.task.codes(classifier.predict([text]), 1))
        tokens, values = attribute_by_dimension(method, reading, direction)
        assert by_element[i] == unit((values * words[tokens]).sum(axis=0))


@pytest.mark.parametrize("weighting", ["uniform", "tfidf"])
def test_controls_agree_with_scikit_learn(binary, weighting):
    model = binary.model_
    rows, offsets, *_ = model.encoder.corpus(TEXTS, 1)
    counter = TfidfVectorizer(analyzer=list, use_idf=weighting == "tfidf")
    weights = counter.fit_transform(np.split(rows, offsets[1:-1]))
    expected = weights @ model.bank.vectors[sorted(counter.vocabulary_)]
    assert document_vectors(model, TEXTS, weighting) == unit(expected)


@pytest.mark.parametrize("elementwise", [False, True])
@pytest.mark.parametrize("weighting", [*METHODS, "uniform", "tfidf"])
def test_lengths_are_one_or_zero(binary, weighting, elementwise):
    vectors = document_vectors(binary.model_, as_texts(AWKWARD), weighting, elementwise, threads=2)
    lengths = np.linalg.norm(vectors, axis=1)
    assert lengths[[0, 1, 2, -1]] == pytest.approx([0, 0, 1, 1], abs=ROUNDING)
    assert document_vectors(binary.model_, as_texts([]), weighting, elementwise).shape == (0, 20)


def test_the_map_is_the_first_two_components():
    vectors = np.random.default_rng(0).normal(3, [1, 5, 2, 9], (50, 4))
    left, sizes, _ = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)
    assert abs(document_map(vectors)) == pytest.approx(abs(left * sizes)[:, :2], abs=ROUNDING)
    assert not document_map(np.ones((3, 4))).any()


def test_explanatory_power_equals_one_classifier_for_each_k():
    labels, random = np.array(list("cab") * 9), np.random.default_rng(5)
    vectors = np.random.default_rng(0).normal(np.tile(np.eye(3), (9, 1)), 0.6)
    scores = np.empty((10, 13))
    for row in scores:
        known, asked = np.split(random.permutation(27), [13])
        for k in range(13):
            voter = KNeighborsClassifier(k + 1).fit(vectors[known], labels[known])
            row[k] = voter.score(vectors[asked], labels[asked])
    best = scores.mean(axis=0).argmax()
    expected = scores[:, best].mean(), scores[:, best].std(), best + 1
    assert tuple(explanatory_power(vectors, labels, seed=5)) == pytest.approx(expected)


def test_bad_input_is_named(binary):
    with pytest.raises(GlassgramError, match="weighting must be one of"):
        document_vectors(binary.model_, TEXTS, "idf")
    with pytest.raises(GlassgramError, match="at least two documents"):
        document_map(np.ones((1, 5)))
    with pytest.raises(GlassgramError, match="labels has length 2"):
        explanatory_power(np.eye(3), ["a", "b"])
    with pytest.raises(GlassgramError, match="Row 1 of labels is missing"):
        explanatory_power(np.eye(3), ["a", None, "b"])
