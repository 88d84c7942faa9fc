import random
from itertools import product

import numpy as np
from corpora import FILLER, SMALL, reviews
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer

from glassgram import TextClassifier
from glassgram.model.tasks import make_task

MARKS = list(map("".join, product("bcdfghjklm", "aeiou", "nprst", "aeio")))
NO_EVIDENCE = ["", "qqqzzz", "the"]


def marked(n, seed):
    """Two labels of a thousand a row, each with its own word."""
    rng = random.Random(seed)
    labels = [rng.sample(MARKS, 2) for _ in range(n)]
    return [" ".join(rng.sample([*row, *rng.choices(FILLER, k=8)], 10)) for row in labels], labels


def test_a_thousand_labels_with_eight_rows_each_are_learned():
    classifier = TextClassifier(vectors=None, random_state=0).fit(*marked(4_000, 0))
    texts, labels = marked(1_000, 1)
    truth = MultiLabelBinarizer(classes=classifier.classes_).fit_transform(labels)
    assert f1_score(truth, classifier.predict(texts), average="micro") >= 0.95
    assert classifier.predict_labels(NO_EVIDENCE) == [[], [], []]


def test_a_rare_class_is_found_but_not_without_evidence():
    texts, labels = reviews(3_000)
    rare = [f"{text} courier never came" for text in texts[:12]]
    classifier = TextClassifier(**SMALL | {"epochs": 5}).fit(
        texts + rare, labels + ["delivery"] * 12
    )
    assert classifier.predict(["Our courier never came, it was not bad"]).tolist() == ["delivery"]
    assert classifier.predict_proba(NO_EVIDENCE)[:, 0].max() < 0.05


def test_a_threshold_is_raised_above_a_rare_labels_score_without_evidence():
    task = make_task(np.arange(2), np.full(2, 0.1))
    examples = task.weigh(np.arange(100)[:, None] < [5, 50], None)
    blank = np.zeros((1, 2))
    assert task.require_evidence(blank, examples).decide(blank).tolist() == [[False, True]]
