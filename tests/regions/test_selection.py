import numpy as np
import pytest
from corpora import reviews

from glassgram import GlassgramError


def test_the_kept_filters_are_unchanged_and_still_classify(classifier):
    n = len(classifier.classes_)
    texts, labels = reviews(600, n)
    small = classifier.select_filters(18, texts, labels)
    kept = small.model_.record["filters"]
    assert np.array_equal(small.transform(texts), classifier.transform(texts)[:, kept])
    assert small.score(*reviews(200, n, seed=1)) > 0.9


def test_filters_carry_over_to_another_tasks_labels(multiclass):
    texts, labels = reviews(600, 4)
    is_complaint = [label in ("billing", "delivery") for label in labels]
    other = multiclass.select_filters(8, texts, is_complaint)
    assert other.classes_.tolist() == [False, True]
    assert other.score(texts, is_complaint) > 0.9
    with pytest.raises(GlassgramError, match="from 1 to 36"):
        multiclass.select_filters(37, texts, labels)
