import pickle
from concurrent.futures import ThreadPoolExecutor
from copy import copy

import numpy as np
import pytest
import reference
from corpora import AWKWARD, SMALL, reviews
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, softmax

from glassgram import TextClassifier, load
from glassgram.data.texts import Texts

FLOAT32_TOLERANCE = 1e-4
FLOAT64_TOLERANCE = 1e-10
TEXTS = AWKWARD + reviews(20, 4, seed=1)[0]


def assert_equals_reference(classifier, texts):
    expected = [reference.forward(classifier.model_, text) for text in texts]
    scores = classifier.decision_function(texts).reshape(len(texts), -1)
    assert_allclose(scores, [e.scores for e in expected], atol=FLOAT32_TOLERANCE)
    activations = [e.activations for e in expected]
    assert_allclose(classifier.transform(texts), activations, atol=FLOAT32_TOLERANCE)


def test_scores_equal_the_papers_equations(classifier):
    assert_equals_reference(classifier, TEXTS)


@pytest.mark.parametrize(
    "shape",
    [
        {"widths": (5, 2), "n_filters": 17, "dimension": 7, "hidden": (3,)},
        {"widths": (1,), "n_filters": 1, "dimension": 1},
        {"widths": (1, 4), "n_filters": 70, "dimension": 67, "hidden": (9, 5, 4)},
    ],
)
def test_scores_equal_the_papers_equations_in_odd_shapes(shape):
    classifier = TextClassifier(**SMALL | shape | {"epochs": 3}).fit(*reviews(200, 3))
    assert_equals_reference(classifier, [text[:500] for text in TEXTS])


def test_probabilities_and_predictions_follow_from_the_scores(classifier):
    scores = classifier.decision_function(TEXTS)
    expected = expit(np.c_[-scores, scores]) if scores.ndim == 1 else softmax(scores, axis=1)
    assert_allclose(classifier.predict_proba(TEXTS), expected, atol=FLOAT64_TOLERANCE)
    assert_array_equal(classifier.predict(TEXTS), classifier.classes_[expected.argmax(axis=1)])


def test_logits_are_centred(deep_multiclass):
    assert_allclose(deep_multiclass.decision_function(TEXTS).sum(axis=1), 0, atol=FLOAT64_TOLERANCE)


def test_a_regions_linear_model_gives_the_score(classifier):
    head, theta = classifier.model_.head, classifier.transform(TEXTS)
    direction = np.random.default_rng(0).normal(size=(len(TEXTS), classifier.model_.task.n_outputs))
    weights, intercepts = head.local(theta, direction)
    expected = (head.scores(theta) * direction).sum(axis=1)
    assert_allclose(intercepts + (weights * theta).sum(axis=1), expected, atol=FLOAT64_TOLERANCE)


def test_an_empty_text_fires_no_filter(classifier):
    assert_array_equal(classifier.transform(["", " \n"]), 0)


def test_batch_order_and_threads_change_no_bit(classifier):
    texts = TEXTS + reviews(3_000, 4, seed=2)[0]
    assert len(Texts.of(texts).blocks()) > 3
    scores = classifier.decision_function(texts)
    assert_array_equal([classifier.decision_function([t])[0] for t in texts[:60]], scores[:60])
    order = np.random.default_rng(0).permutation(len(texts))
    assert_array_equal(classifier.decision_function([texts[i] for i in order]), scores[order])
    for n_jobs in (2, 5, -1, None):
        threaded = copy(classifier).set_params(n_jobs=n_jobs)
        assert_array_equal(threaded.decision_function(texts), scores)


def test_pickling_and_reloading_change_no_bit(classifier, tmp_path):
    classifier.save(tmp_path / "model")
    scores = classifier.decision_function(TEXTS)
    for restored in (load(tmp_path / "model"), pickle.loads(pickle.dumps(classifier))):
        # Alone and in reverse, so that the new table's rows are filled in other company.
        alone = [restored.decision_function([text])[0] for text in reversed(TEXTS)]
        assert_array_equal(alone[::-1], scores)


def test_threads_may_share_a_model_that_has_scored_nothing_yet(multiclass):
    fresh = pickle.loads(pickle.dumps(multiclass))
    with ThreadPoolExecutor(4) as pool:
        scores = list(pool.map(lambda text: fresh.decision_function([text])[0], TEXTS))
    assert_array_equal(scores, multiclass.decision_function(TEXTS))


def test_max_tokens_reads_only_the_start(tmp_path):
    TextClassifier(**SMALL, max_tokens=3).fit(*reviews(200)).save(tmp_path / "model")
    texts = ["it was not", "it was not good at all", "it was"]
    whole, cut, shorter = load(tmp_path / "model").decision_function(texts)
    assert whole == cut != shorter
