import numpy as np
import pytest
import reference
from corpora import AWKWARD, SMALL, reviews

from glassgram import GlassgramError, TextClassifier

SUM_TOLERANCE = 1e-4
TEXTS = AWKWARD + reviews(60, 4, seed=5)[0]
COLUMNS = ["document", "start", "end", "text", "contribution"]


def totals(frame, n):
    return np.bincount(frame["document"], frame["contribution"], n)


def class_scores(classifier, texts):
    scores = classifier.decision_function(texts)
    return np.stack([-scores, scores], axis=1) if scores.ndim == 1 else scores


@pytest.mark.parametrize("view", ["phrases", "words"])
def test_contributions_sum_to_the_score(classifier, view):
    ex = classifier.explain(TEXTS)
    total = ex.baseline + totals(getattr(ex, view), len(TEXTS))
    np.testing.assert_allclose(total, ex.score, rtol=0, atol=SUM_TOLERANCE)
    assert not ex.unplaced.any()
    assert np.array_equal(ex.score, class_scores(classifier, TEXTS).max(axis=1))
    assert np.array_equal(ex.target, classifier.predict(TEXTS))
    assert np.array_equal(ex.probability, classifier.predict_proba(TEXTS).max(axis=1))


def test_offsets_index_the_untouched_text(classifier):
    ex = classifier.explain(TEXTS)
    for frame in (ex.phrases, ex.words, ex.reasons(5)):
        assert list(frame.columns) == COLUMNS
        spans = zip(frame["document"], frame["start"], frame["end"], strict=True)
        assert [TEXTS[d][start:end] for d, start, end in spans] == frame["text"].tolist()
        assert (frame["end"] > frame["start"]).all()


def test_each_term_goes_to_its_filters_window_and_its_slots(binary):
    text = "The waiter said it was not good, but then a true delight"
    network = reference.network_of(binary.model_)
    forward = reference.forward(binary.model_, text)
    ex = binary.explain([text], target="positive")
    starts, ends = ex.words["start"], ex.words["end"]
    phrases, words = {}, np.zeros(len(starts))
    for j in np.flatnonzero(forward.theta):
        weight, matrix, first = network.layers[0][0][0, j], network.filters[j], forward.windows[j]
        real = [t for t in range(first, first + len(matrix)) if 0 <= t < len(words)]
        span = starts[real[0]], ends[real[-1]]
        phrases[span] = phrases.get(span, 0) + weight * forward.activations[j]
        for t in real:
            product = matrix[t - first] @ forward.embedding[t]
            words[t] += weight * (product + network.biases[j] / len(real))
    counted = forward.counted * network.layers[0][0][0, -1]
    words += reference.by_word(counted)[:, 0]
    for paired, t, _ in np.argwhere(counted):
        span = starts[t - paired], ends[t]
        phrases[span] = phrases.get(span, 0) + counted[paired, t, 0]
    assert counted[1].any()
    found = ex.phrases.set_index(["start", "end"])["contribution"].to_dict()
    assert found == pytest.approx(phrases, abs=SUM_TOLERANCE)
    np.testing.assert_allclose(ex.words["contribution"], words, atol=SUM_TOLERANCE)


def test_target_and_against(classifier):
    texts, n = TEXTS[-20:], len(classifier.classes_)
    scores, rows = class_scores(classifier, texts), np.arange(20)
    each = classifier.explain(texts, target=classifier.classes_[rows % n])
    np.testing.assert_allclose(each.score, scores[rows, rows % n])
    first, second = classifier.classes_[:2]
    lead = classifier.explain(texts, target=first, against=second)
    probabilities = classifier.predict_proba(texts)
    np.testing.assert_allclose(lead.score, np.log(probabilities[:, 0] / probabilities[:, 1]))
    for ex in (each, lead):
        total = ex.baseline + totals(ex.phrases, 20)
        np.testing.assert_allclose(total, ex.score, atol=SUM_TOLERANCE)


def test_batch_and_threads_change_no_bit(classifier):
    texts = reviews(3000, 4, seed=2)[0]
    threaded = TextClassifier.from_model(classifier.model_).set_params(n_jobs=3).explain(texts)
    assert threaded.phrases.equals(classifier.explain(texts).phrases)
    alone = classifier.explain(texts[2500:2501])
    assert threaded[2500].words.equals(alone.words)
    assert threaded[-500].reasons().equals(alone.reasons())
    assert threaded[2500].baseline == alone.baseline[0]


def test_no_text_and_no_documents(classifier):
    empty = classifier.explain([""])[0]
    assert empty.score == pytest.approx(empty.baseline)
    assert empty.phrases.empty
    nothing = classifier.explain([])
    assert len(nothing) == 0
    assert list(nothing.reasons().columns) == list(nothing.words.columns) == COLUMNS


def test_unknown_share_and_truncation_are_reported():
    short = TextClassifier(**SMALL, max_tokens=4).fit(*reviews(200))
    ex = short.explain(["the zzz qqq soup was good", "the soup"])
    assert ex.unknown_share.tolist() == [0.5, 0]
    assert ex.truncated.tolist() == [True, False]
    assert "first 4 tokens" in repr(ex[0])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"target": "great"}, "'great', which is not one of the model's classes"),
        ({"against": ["positive"]}, "2 texts, but against has length 1"),
        ({"method": "magic"}, "method must be one of"),
    ],
)
def test_bad_arguments(binary, arguments, message):
    with pytest.raises(GlassgramError, match=message):
        binary.explain(["a", "b"], **arguments)
