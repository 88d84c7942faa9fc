import numpy as np
import pytest
from corpora import SMALL, reviews
from numpy.testing import assert_allclose

from glassgram import TextClassifier
from glassgram.training.calibration import HeldOut, fit_scaling
from glassgram.training.job import read_examples

SAMPLING_TOLERANCE = 0.08
CONFIDENCE_TOLERANCE = 0.03


@pytest.mark.parametrize("shift", [[0.7], [0.5, -0.1, -0.4]])
def test_a_known_scale_and_shift_are_recovered(shift):
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(20_000, len(shift)))
    logits = 2 * scores + shift
    if len(shift) == 1:
        logits = np.c_[np.zeros(len(logits)), logits]
    labels = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)  # A draw from the softmax.
    task, examples = read_examples(labels, len(labels))
    found = fit_scaling(task, HeldOut.of(examples, scores, 0.0))
    assert_allclose([found.scale, *found.shift], [2, *shift], atol=SAMPLING_TOLERANCE)


@pytest.mark.parametrize("classes", [2, 3])
def test_confidence_matches_the_share_of_labels_that_are_right(classes):
    texts, labels = reviews(5_000, classes)
    # Spread evenly over the other classes, as one scale can only match noise that is.
    noisy = [
        labels[i - 1 - i % 2 * (classes - 2)] if i % 7 == 0 else y for i, y in enumerate(labels)
    ]
    parameters = SMALL | {"epochs": 8, "validation_fraction": 0.4}
    classifier = TextClassifier(**parameters).fit(texts, noisy)
    confidence = classifier.predict_proba(reviews(500, classes, seed=1)[0]).max(axis=1).mean()
    assert confidence == pytest.approx(6 / 7, abs=CONFIDENCE_TOLERANCE)
    held_out = classifier.model_.record["held_out"]
    assert held_out["accuracy"] == pytest.approx(6 / 7, abs=CONFIDENCE_TOLERANCE)


def test_calibration_undoes_the_doubt_that_label_smoothing_adds():
    plain, calibrated = (
        TextClassifier(**SMALL, counts=False, validation_fraction=share).fit(*reviews(600))
        for share in (0, 0.1)
    )
    texts = reviews(200, seed=1)[0]
    before, after = (c.predict_proba(texts).max(axis=1).mean() for c in (plain, calibrated))
    assert "held_out" not in plain.model_.record
    assert before + CONFIDENCE_TOLERANCE < after < 1
