import random

import numpy as np
import pytest
import reference
from corpora import FILLER, SMALL, reviews
from numpy.testing import assert_allclose

from glassgram import GlassgramError, TextClassifier, limits, load
from glassgram.data.examples import Examples
from glassgram.data.texts import Texts
from glassgram.model.features.count_features import combination_keys
from glassgram.model.tasks import make_task
from glassgram.text.letters import letters_between
from glassgram.text.subwords import subword_keys
from glassgram.training import counting
from glassgram.training.calibration import HeldOut, calibrate
from glassgram.training.initialisation import initialise
from glassgram.training.job import Job
from glassgram.training.settings import Settings

QUICK = SMALL | {"epochs": 3}


def votes(n, seed):
    """Both cues stand in every text, and the commoner one decides. No window holds two."""
    rng, texts, labels = random.Random(seed), [], []
    for _ in range(n):
        labels.append(rng.choice(["debt", "mortgage"]))
        cues = ["debt", "mortgage"] + [labels[-1]] * rng.randint(3, 5)
        rng.shuffle(cues)
        texts.append(" ".join(f"the the {cue} the the {rng.choice(FILLER)}" for cue in cues))
    return texts, labels


def test_counting_sees_what_the_maximum_cannot():
    with_counts, without = (
        TextClassifier(**QUICK, counts=counts).fit(*votes(600, 0)).score(*votes(300, 1))
        for counts in (None, False)
    )
    assert with_counts > 0.97
    assert without < 0.85


def test_a_negation_changes_what_the_next_words_count_for():
    rng, texts, labels = random.Random(0), [], []
    for _ in range(600):
        negated, word = rng.random() < 0.5, rng.choice(["good", "bad"])
        gap = " ".join(rng.choices(FILLER[:12], k=4))
        texts.append(f"not {gap} {word}" if negated else f"not {gap[:3]}. {gap} {word}")
        labels.append(negated == (word == "bad"))
    classifier = TextClassifier(**QUICK, widths=(1,)).fit(texts, labels)
    asked = [
        "not the a we it good",
        "not the a we it bad",
        "not. the a we it good",
        "not. the a we it bad",
    ]
    assert classifier.predict(asked).tolist() == [False, True, True, False]


def test_an_unseen_word_is_read_by_its_parts(multiclass):
    words = multiclass.explain(["overinvoiced", "qqqqq"], target="billing").words
    assert words["contribution"][0] > words["contribution"][1] + 0.1


def test_the_weights_solve_the_ridge_regression(monkeypatch):
    monkeypatch.setattr(counting, "_ITERATIONS", 80)
    texts, labels = reviews(60, 3)
    settings = Settings.of(TextClassifier(**SMALL).get_params())
    job = Job.of(Texts.of(texts), labels, np.linspace(0.5, 2, 60), settings)
    start, rows = initialise(job), np.arange(10, 60)
    problem = counting.CountingProblem.of(job, start, 1, lambda: None)
    targets, weights = job.task.targets(job.examples)[rows], job.examples.weights[rows]
    variances = counting.prior_variances(
        problem.values[rows], problem.term, targets, weights[:, None]
    )
    (cue, filler), basis = reference.rows_of(problem, "charged the"), problem.basis.toarray()
    assert variances[cue] > 2 * variances[filler]
    basis *= variances.T**0.5
    inputs = problem.values.toarray()[rows] @ basis
    gram = inputs.T * weights @ inputs + counting._RIDGE * np.eye(len(basis))
    centred = targets - np.average(targets, 0, weights)
    expected = basis @ np.linalg.solve(gram, inputs.T * weights @ centred)
    assert_allclose(
        problem.solve(job.task, rows, job.examples, lambda: None).weights, expected, atol=1e-3
    )


def test_a_term_that_gains_nothing_is_dropped_unless_it_was_asked_for():
    rng, task = np.random.default_rng(0), make_task(np.array([0, 1]))
    labels = rng.integers(2, size=2_000)
    signs, examples = 2.0 * labels[:, None] - 1, Examples(labels, np.ones(2_000))
    held_out = HeldOut.of(examples, signs + rng.normal(size=signs.shape), 0.0)
    useful, useless = (
        held_out._replace(counted=k * signs + rng.normal(size=signs.shape)) for k in (1, -0.1)
    )
    assert calibrate(task, useful, optional_counts=True).count_weight == pytest.approx(2.6, abs=0.4)
    assert calibrate(task, useless, optional_counts=True).count_weight == 0
    assert calibrate(task, useless).count_weight > 0


def test_when_it_is_on(binary, deep_binary, deep_counting):
    assert [c.model_.n_counted for c in (binary, deep_binary, deep_counting)] == [1, 0, 3]
    assert binary.select_filters(3, *reviews(200, seed=4)).transform(["a"]).shape == (1, 3)
    with pytest.raises(GlassgramError, match="max_regions"):
        TextClassifier(hidden=(4,), max_regions=2, counts=True).fit(*reviews(40))
    with pytest.raises(GlassgramError, match="counts must be"):
        TextClassifier(counts="yes").fit(*reviews(40))


def test_hidden_layers_add_the_sums_unchanged_also_when_merged_and_saved(deep_counting, tmp_path):
    texts, labels = reviews(300, 3, seed=2)
    model, theta = deep_counting.model_, deep_counting.transform(texts).astype(float)
    moved = theta + np.eye(theta.shape[1])[-1]
    change = model.head.scores(moved) - model.head.scores(theta)
    assert_allclose(change / change[0, -1], [[-0.5, -0.5, 1]] * 300)
    assert_allclose(
        model.head.scores(theta[:1])[0], reference.forward(model, texts[0]).scores, atol=1e-4
    )
    deep_counting.merge_regions(texts, labels, n_regions=2).save(tmp_path / "merged")
    assert load(tmp_path / "merged").score(texts, labels) > 0.95


def test_only_pairs_and_parts_that_three_writers_used_outside_identifiers_are_stored():
    texts, labels = reviews(300)
    extra = (
        ["evening parcel zebediah"] * 2 + ["menu parcel quorn"] * 3 + ["soup@parcel.marlowe"] * 9
    )
    texts = [f"{text} , {own} ." for text, own in zip(texts, extra, strict=False)] + texts[14:]
    texts = [f"{text} marlowe" if i in (20, 21) else text for i, text in enumerate(texts)]
    model = TextClassifier(**QUICK, counts=True).fit(texts, labels).model_

    def has_pair(text):
        rows = reference.rows_of(model, text)
        assert rows.all()
        return (
            model.counts.features.combinations.rows(combination_keys(rows[:1], rows[1:])).item() > 0
        )

    def has_parts(word):
        texts = Texts.of([word])
        keys = subword_keys(letters_between(texts.data, texts.offsets[:1], texts.offsets[1:]))
        return model.encoder.subwords.rows(keys.ravel()).any()

    assert list(map(has_pair, ["menu parcel", "evening parcel", "@ parcel"])) == [
        True,
        False,
        False,
    ]
    assert list(map(has_parts, ["quorn", "zebediah", "marlowe"])) == [True, False, False]


def test_features_keep_to_their_limit(monkeypatch):
    monkeypatch.setattr(limits, "COUNT_WEIGHTS", 200)
    classifier = TextClassifier(**QUICK, counts=True).fit(*reviews(300, 4))
    assert classifier.model_.counts.weights.size == 200
    expected = reference.forward(classifier.model_, "the wrong invoice").scores
    assert_allclose(classifier.decision_function(["the wrong invoice"])[0], expected, atol=1e-4)
