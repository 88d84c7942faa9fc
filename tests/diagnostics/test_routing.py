import numpy as np
import pytest

from glassgram.diagnostics.routing import find_threshold
from glassgram.errors import GlassgramError
from glassgram.model.tasks import make_task
from glassgram.model.tasks.base import sigmoid

SCORES = np.array([[5.0], [-4], [3], [2], [2], [1]])


def route(labels, target):
    return find_threshold(make_task(np.array([0, 1])), SCORES, np.array(labels), target)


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
