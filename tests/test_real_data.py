"""The defaults on public data. These alone need the default word vectors."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.metrics import roc_auc_score

from glassgram import TextClassifier

MOST_CALIBRATION_ERROR = 0.03
BINS = 15


def calibration_error(confidence, correct):
    """The mean gap between confidence and accuracy, over documents in equal-width bins."""
    bins = np.minimum(confidence * BINS, BINS - 1).astype(int)
    return np.abs(np.bincount(bins, confidence - correct)).sum() / len(bins)


@pytest.mark.parametrize(("name", "least_accuracy"), [("yelp", 0.950), ("banking77", 0.915)])
def test_the_defaults_are_accurate_and_calibrated(shared_data, name, least_accuracy):
    train, test = shared_data(name, "train"), shared_data(name, "test")
    classifier = TextClassifier(random_state=0).fit(train["text"], train["label"])
    correct = classifier.predict(test["text"]) == test["label"].to_numpy()
    error = calibration_error(classifier.predict_proba(test["text"]).max(axis=1), correct)
    figures = f"{name}: accuracy {correct.mean():.4f}, calibration error {error:.4f}"
    print(figures)
    assert correct.mean() >= least_accuracy, figures
    assert error < MOST_CALIBRATION_ERROR, figures


def test_a_head_with_hundreds_of_regions_is_simplified_at_little_cost(shared_data):
    train, test = shared_data("yelp", "train"), shared_data("yelp", "test")
    paper = TextClassifier(n_filters=50, hidden=(30,), random_state=0)
    network = clone(paper).fit(train["text"], train["label"])
    few = paper.set_params(max_regions=10).fit(train["text"], train["label"])
    accuracy = network.score(test["text"], test["label"])
    assert len(network.regions(train["text"])) > 200
    for simple in (few, network.merge_regions(train["text"], train["label"])):
        assert len(simple.regions(train["text"])) <= 10
        assert simple.score(test["text"], test["label"]) >= accuracy - 0.005


@pytest.mark.parametrize(
    ("name", "english"), [("de_germeval18", False), ("zh_waimai", False), ("cfpb", True)]
)
def test_the_default_vectors_are_only_used_for_english(shared_data, name, english):
    train = shared_data(name, "train").sample(400, random_state=0)
    fitted = TextClassifier(epochs=1, validation_fraction=0).fit(train["text"], train["label"])
    assert (fitted.model_.record["vectors"] is not None) == english


def test_thirty_negative_reviews_among_six_thousand_are_learned(shared_data):
    train, test = (
        shared_data("yelp", "train").sample(frac=1, random_state=0),
        shared_data("yelp", "test"),
    )
    (_, negative), (_, positive) = train.groupby("label")
    train = pd.concat([positive[:6_000], negative[:30]])
    classifier = TextClassifier(random_state=0).fit(train["text"], train["label"])
    assert roc_auc_score(test["label"], classifier.decision_function(test["text"])) >= 0.89
    assert classifier.predict_proba(positive["text"][6_000:])[:, 0].mean() < 0.02


def test_sentences_that_each_stand_twice_give_a_true_figure(shared_data):
    train, test = (
        shared_data("sst2", "train").sample(2_000, random_state=0),
        shared_data("sst2", "test"),
    )
    train = pd.concat([train, train])
    classifier = TextClassifier(random_state=0).fit(train["text"], train["label"])
    low, high = classifier.model_.record["held_out"]["interval"]
    assert low <= classifier.score(test["text"], test["label"]) <= high


def test_a_comment_without_evidence_gets_no_rare_emotion(shared_data):
    train = shared_data("goemotions", "train")[:3_000]
    classifier = TextClassifier(random_state=0).fit(train["text"], train["labels"])
    *blank, dull = classifier.predict_labels(["", "qqqzzz", "dull"])
    assert {label for row in blank for label in row} <= {"neutral"}
    assert len(dull) <= 3
