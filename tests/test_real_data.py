"""The defaults on public data. These alone need the default word vectors."""

import numpy as np
import pytest
from sklearn.base import clone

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
