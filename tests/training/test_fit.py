import itertools
import signal
import threading

import numpy as np
import pytest
from corpora import AWKWARD, SMALL, reviews
from numpy.testing import assert_allclose, assert_array_equal

from glassgram import TextClassifier
from glassgram.model.storage import model_bytes
from glassgram.training import trainer

LEARNED = 0.97
PROBABILITY_TOLERANCE = 0.06
FLOAT32_TOLERANCE = 1e-5


def fitted(texts, labels, sample_weight=None, **changes):
    return TextClassifier(**SMALL | changes).fit(texts, labels, sample_weight)


def content(classifier):
    """The file's bytes, leaving out the parameters as they were given."""
    return model_bytes(classifier.model_.with_metadata(parameters={}))


def test_every_head_learns_phrases(classifier):
    assert classifier.score(*reviews(400, len(classifier.classes_), seed=1)) >= LEARNED


@pytest.mark.parametrize("hidden", [(), (14, 9)])
@pytest.mark.parametrize("classes", [2, 4])
def test_a_bare_phrase_is_told_from_its_words(classes, hidden):
    classifier = fitted(*reviews(3_000, classes), hidden=hidden)
    phrases = ["not good", "simply good", "not bad", "simply bad"]
    assert classifier.predict(phrases).tolist() == ["negative", "positive", "positive", "negative"]


def test_fifty_rows_are_enough_and_are_cross_validated():
    classifier = TextClassifier(vectors=None, random_state=0).fit(*reviews(50))
    assert classifier.model_.record["held_out"]["documents"] > 45
    assert classifier.score(*reviews(400, seed=1)) > 0.8


def test_awkward_texts_can_be_learned():
    labels = [i % 2 for i in range(1, len(AWKWARD))]
    classifier = fitted(AWKWARD[1:] * 3, labels * 3, epochs=40)
    assert classifier.predict(AWKWARD[3:7]).tolist() == labels[2:6]


@pytest.mark.parametrize("changes", [{}, {"hidden": (6,)}, {"freeze_vectors": True}])
def test_a_seed_gives_one_model_at_any_n_jobs(changes):
    data, changes = reviews(400, 3), changes | {"epochs": 2}
    first = content(fitted(*data, **changes))
    for n_jobs in (1, 2, 5):
        assert content(fitted(*data, **changes, n_jobs=n_jobs)) == first
    other = fitted(*data, **changes, random_state=1)
    assert other.model_.bank.weights.tobytes() not in first


def test_threads_and_the_progress_bar_do_not_change_the_file():
    plain, other = fitted(*reviews(100)), fitted(*reviews(100), n_jobs=2, verbose=True)
    assert model_bytes(plain.model_) == model_bytes(other.model_)


@pytest.mark.parametrize("source", [lambda: None, np.random.default_rng, np.random.RandomState])
def test_an_unseeded_fit_can_be_repeated_from_its_record(source):
    data = reviews(100)
    first, second = (fitted(*data, epochs=2, random_state=source()) for _ in range(2))
    seed = first.model_.record["seed"]
    assert seed != second.model_.record["seed"]
    assert content(fitted(*data, epochs=2, random_state=seed)) == content(first)


def test_fitting_again_starts_afresh():
    again = fitted(*reviews(100, 4), epochs=2).fit(*reviews(100))
    assert content(again) == content(fitted(*reviews(100), epochs=2))


def test_rows_of_weight_zero_might_as_well_be_absent():
    texts, labels = reviews(100)
    padded = fitted(texts + ["unwanted"] * 9, labels + labels[:9], [1] * 100 + [0] * 9, epochs=2)
    assert content(padded) == content(fitted(texts, labels, epochs=2))


def test_class_weights_are_sample_weights_by_label():
    texts, labels = reviews(100)
    weights = [3 if label == "positive" else 1 for label in labels]
    by_class = fitted(texts, labels, class_weight={"positive": 3}, epochs=2)
    assert content(by_class) == content(fitted(texts, labels, weights, epochs=2))
    assert content(by_class) != content(fitted(texts, labels, epochs=2))


@pytest.mark.parametrize(
    ("weights", "expected"),
    [
        ({}, 0.2),
        ({"class_weight": "balanced"}, 0.5),
        ({"class_weight": {1: 16}}, 0.8),
        ({"sample_weight": [1, 1, 1, 1, 6] * 600}, 0.6),
    ],
)
def test_without_evidence_a_probability_is_the_weighted_share(weights, expected):
    classifier = fitted(["the soup"] * 3_000, [0, 0, 0, 0, 1] * 600, epochs=3, **weights)
    probability = classifier.predict_proba(["the soup"])[0, 1]
    assert probability == pytest.approx(expected, abs=PROBABILITY_TOLERANCE)


def test_the_mean_activations_are_those_of_the_training_texts(binary):
    expected = binary.transform(reviews(600)[0]).mean(axis=0, dtype=float)
    assert_allclose(binary.model_.mean_activations, expected, atol=FLOAT32_TOLERANCE)


def test_the_unknown_words_vector_stays_zero(classifier):
    assert_array_equal(classifier.model_.bank.vectors[0], 0)


def test_progress_is_shown_on_standard_error_and_only_if_asked(capsys):
    quiet = fitted(*reviews(100), epochs=2)
    assert tuple(capsys.readouterr()) == ("", "")
    shown = fitted(*reviews(100), epochs=2, verbose=True)
    out, err = capsys.readouterr()
    assert out == ""
    assert "Training" in err
    assert "100%" in err
    assert content(shown) == content(quiet)


def test_an_interrupt_stops_the_networks_that_train_side_by_side(monkeypatch, request):
    steps, schedule = itertools.count(), trainer.schedule

    def interrupted(*arguments):
        for step in schedule(*arguments):
            # Not at once: Python misses a signal that comes just as a thread starts to wait.
            if next(steps) == 1_000:
                signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            yield step

    monkeypatch.setattr(trainer, "schedule", interrupted)
    # PySpark 3.5 leaves its own handler behind, and a background process has none.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, previous))
    with pytest.raises(KeyboardInterrupt):
        fitted(*reviews(100), epochs=5_000, n_jobs=2)
    assert next(steps) < 10_000  # What one network alone would take.


def test_holding_out_nearly_everything_still_trains():
    assert fitted(*reviews(24), validation_fraction=0.999).score(*reviews(24)) > 0.9
