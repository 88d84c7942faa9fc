"""The figure that a fit records is true of new rows, and so is its confidence."""

import random
from itertools import product

import numpy as np
import pytest
from corpora import SMALL
from scipy.stats import binomtest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from glassgram import TextClassifier
from glassgram.model.tasks import make_task
from glassgram.training.calibration import HeldOut, calibrate
from glassgram.training.validation import cross_fit_decisions, measure

WORDS = list(map("".join, product("bcdfghjklm", "aeiou", "nprst")))


def noise(n, seed):
    """Labels that can be memorised, but not predicted."""
    rng = random.Random(seed)
    return [" ".join(rng.choices(WORDS, k=20)) for _ in range(n)], rng.choices("ab", k=n)


def check_figure(classifier, truth):
    low, high = classifier.model_.record["held_out"]["interval"]
    assert low <= truth <= high


@pytest.mark.parametrize("changes", [{}, {"hidden": (8,), "max_regions": 4}])
def test_copies_and_near_copies_do_not_flatter(changes):
    texts, labels = noise(400, 0)
    texts = [*texts, *texts, *(f"{text} thanks" for text in texts)]
    classifier = TextClassifier(**SMALL | changes).fit(texts, labels * 3)
    assert roc_auc_score(labels * 3, classifier.decision_function(texts)) > 0.6  # It memorises.
    check_figure(classifier, 0.5)
    assert classifier.model_.record["held_out"]["documents"] <= 400
    # From 0.54 to 0.62 over seeds, where one split of 80 rows calibrates it.
    assert classifier.predict_proba(noise(500, 1)[0]).max(axis=1).mean() < 0.65


def test_unlabelled_copies_of_held_out_rows_stay_out_too():
    texts, labels = noise(400, 0)
    teacher = make_pipeline(CountVectorizer(), KNeighborsClassifier(1)).fit(texts, labels)
    check_figure(TextClassifier(**SMALL).fit(texts, labels, unlabelled=texts, teacher=teacher), 0.5)


def test_the_figure_follows_the_class_weights():
    def skewed(n, seed):
        """The rare class always has the cue, and so has a fifth of the other."""
        texts, rng = noise(n, seed)[0], random.Random(seed)
        labels = [i % 20 == 0 for i in range(n)]
        cued = [label or rng.random() < 0.2 for label in labels]
        return [f"{t} cue" if c else t for t, c in zip(texts, cued, strict=True)], labels

    for class_weight, expected in (None, 0.95), ("balanced", 0.81):
        classifier = TextClassifier(**SMALL | {"epochs": 12}, class_weight=class_weight).fit(
            *skewed(4_000, 0)
        )
        truth = classifier.score(*skewed(4_000, 1))
        assert truth == pytest.approx(expected, abs=0.04)
        check_figure(classifier, truth)


@pytest.mark.parametrize("n", [100, 250])
def test_a_small_fit_that_is_always_right_is_sure(n):
    def easy(n, seed):
        texts, labels = noise(n, seed)
        return [f"{t[:24]} cue{label}" for t, label in zip(texts, labels, strict=True)], labels

    classifier, test = TextClassifier(vectors=None, random_state=0).fit(*easy(n, 0)), easy(500, 1)
    accuracy, confidence = classifier.score(*test), classifier.predict_proba(test[0]).max(axis=1)
    assert accuracy > 0.97
    assert confidence.mean() == pytest.approx(accuracy, abs=0.04)


def test_thresholds_are_not_judged_on_the_rows_that_chose_them():
    rng = np.random.default_rng(0)
    task, scores = make_task(np.arange(60), np.full(60, 0.5)), rng.normal(size=(2, 150, 60)) - 2
    labels = rng.random(scores.shape) < 0.5 / (1 + np.exp(-scores))
    held_out = HeldOut.of(task.weigh(labels[0], None), scores[0], 0.0)
    found = calibrate(task, held_out)
    own, truth = (
        found.task.f1(found.apply(s, 0), y, "micro") for s, y in zip(scores, labels, strict=True)
    )
    recorded = measure(task, labels[0], cross_fit_decisions(task, held_out))
    assert recorded.interval[0] < truth < recorded.interval[1] < own
    assert recorded.support == labels[0].sum(axis=0).tolist()


def test_an_interval_from_cross_validation_is_half_as_wide_again():
    recorded = TextClassifier(**SMALL).fit(*noise(300, 0)).model_.record["held_out"]
    plain = binomtest(round(300 * recorded["accuracy"]), 300).proportion_ci(method="wilson")
    ratio = np.ptp(recorded["interval"]) / np.ptp(plain)
    assert ratio == pytest.approx(np.sqrt(1 + 300 / 240), abs=0.03)
