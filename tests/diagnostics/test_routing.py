import numpy as np
import pytest

from glassgram.diagnostics.routing import find_threshold
from glassgram.errors import GlassgramError
from glassgram.model.tasks import make_task
from glassgram.model.tasks.base import sigmoid

SCORES = np.array([[5.0], [-4], [3], [2], [2], [1]])


def route(labels, target):
    return find_threshold(make_task(np.array([0, 1])), SCORES, np.array(labels), target, None)


def test_the_lowest_threshold_that_reaches_the_target_never_splits_a_tie():
    strict, loose = (route([1, 0, 1, 1, 0, 0], target) for target in (0.9, 0.8))
    assert (strict.threshold, strict.coverage, strict.accuracy) == (sigmoid(3.0), 0.5, 1)
    assert (loose.documents, loose.accuracy) == (5, 0.8)
    assert strict.curve["accuracy"].tolist() == pytest.approx([1, 1, 1, 0.8, 4 / 6])


def test_an_unreachable_target_covers_nothing():
    assert route([0, 1, 0, 0, 0, 0], 0.9).coverage == 0


def test_the_target_may_be_perfection_but_not_nothing(binary):
    assert route([1, 0, 1, 1, 0, 0], 1).coverage == 0.5
    for target in (0, 95, "high"):
        with pytest.raises(GlassgramError, match="above 0 and at most 1"):
            binary.routing(["fine soup"], ["positive"], accuracy=target)


def test_review_flags(binary, multilabel):
    texts = ["really wonderful", " ", "qq, ww, zz, soup!", "the soup"]
    threshold = binary.predict_proba(texts[:1]).max()
    assert binary.review(texts) == [None, "no text", "mostly unknown words", None]
    assert binary.review(texts, below=threshold)[::3] == [None, "low confidence"]
    assert multilabel.review(["arrived late"], below=1) == ["low confidence"]


def draw(rng, n):
    """Scores that are calibrated, and labels drawn from them."""
    scores = rng.normal(0, 4, (n, 1))
    return scores, (rng.random(n) < sigmoid(scores[:, 0])).astype(int)


def test_the_target_holds_on_new_rows_as_often_as_promised():
    rng, task, held = np.random.default_rng(0), make_task(np.array([0, 1])), {None: [], 0.9: []}
    for _ in range(100):
        chosen_on, (scores, labels) = draw(rng, 1500), draw(rng, 1500)
        for confidence, outcomes in held.items():
            passed = (
                task.confidence(scores)
                >= find_threshold(task, *chosen_on, 0.95, confidence).threshold
            )
            outcomes.append(task.correct(scores, labels)[passed].mean() >= 0.95)
    assert np.mean(held[None]) < 0.7 < 0.85 <= np.mean(held[0.9])


def test_a_class_that_cannot_be_trusted_gets_its_own_threshold():
    task, scores = make_task(np.array(["a", "b"])), np.repeat([[-3.0], [4.0]], [950, 50], axis=0)
    labels = np.repeat([0, 1], [975, 25])
    shared, own = (find_threshold(task, scores, labels, 0.95, 0.9, by) for by in (False, True))
    assert shared.classes["precision"].tolist() == [1, 0.5]
    assert (own.threshold, own.never_passed, own.coverage) == (
        {"a": sigmoid(3.0), "b": 1},
        ["b"],
        0.95,
    )
