from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import reference
from corpora import AWKWARD, reviews

from glassgram.data.texts import Texts
from glassgram.diagnostics.filters import filter_importance, filter_profiles
from glassgram.diagnostics.windows import winning_windows
from glassgram.errors import GlassgramError
from glassgram.model.heads import Layer, NetworkHead

FLOAT32 = 1e-4
FILTERS = slice(36)  # The activations that are not the counting term's.
TEXTS = reviews(200, 4, seed=1)[0]


def profiles(model, texts=TEXTS, **options):
    return filter_profiles(model, Texts.of(texts), **options)


def test_importance_is_the_mean_size_of_gradient_times_activation(classifier):
    model, step = classifier.model_, 1e-7
    theta = classifier.transform(TEXTS).astype(float)
    scores = model.task.class_scores(model.head.scores(theta))
    top, expected = (np.arange(len(theta)), scores.argmax(axis=1)), []
    for factors in 1 + step * np.eye(theta.shape[1])[FILTERS]:
        moved = model.task.class_scores(model.head.scores(theta * factors))
        expected.append(np.abs(moved - scores)[top].mean() / step)
    assert filter_importance(model, theta) == pytest.approx(expected, abs=FLOAT32)
    assert profiles(model).table["importance"].tolist() == pytest.approx(expected, abs=FLOAT32)


def test_a_filter_belongs_to_the_class_with_its_largest_weight(multiclass):
    table, weights = (
        profiles(multiclass.model_).table,
        multiclass.model_.head.layers[0].weights[:, FILTERS],
    )
    assert table["label"].tolist() == multiclass.classes_[weights.argmax(axis=0)].tolist()
    assert table["weight"].to_numpy() == pytest.approx(weights.max(axis=0))
    assert (
        table["active_share"].tolist()
        == (multiclass.transform(TEXTS)[:, FILTERS] > 0).mean(0).tolist()
    )


def test_the_threshold_is_the_lowest_activation_that_is_pure_enough(classifier):
    theta, predicted = classifier.transform(TEXTS)[:, FILTERS], classifier.predict(TEXTS)
    table = profiles(classifier.model_, purity=0.9).table
    for column, label, threshold in zip(theta.T, table["label"], table["threshold"], strict=True):
        pure = [t for t in column if t > 0 and (predicted[column >= t] == label).mean() >= 0.9]
        assert threshold == pytest.approx(min(pure, default=np.nan), nan_ok=True)
    assert table["threshold"].notna().any()


def test_phrases_are_the_strongest_and_are_counted_across_blocks(binary):
    texts = reviews(3000, seed=2)[0]
    assert len(Texts.of(texts).blocks()) > 2
    theta = binary.transform(texts)[:, FILTERS]
    phrases = profiles(binary.model_, texts, threads=2, n_phrases=4).phrases
    for j, column in enumerate(theta.T):
        rows = phrases[phrases["filter"] == j]
        expected = sorted(Counter(column[column > 0].tolist()).items(), reverse=True)[:4]
        assert list(zip(rows["activation"], rows["count"], strict=True)) == expected
    assert "really wonderful" in set(phrases["phrase"])


def test_slot_scores_are_each_words_product_with_its_slot(binary):
    model = binary.model_
    bank, phrases = model.bank, profiles(model).phrases
    totals = phrases["slot_scores"].map(sum) + bank.biases[phrases["filter"]]
    assert totals.to_numpy() == pytest.approx(phrases["activation"].to_numpy(), abs=FLOAT32)
    for row in phrases[phrases["slot_scores"].map(all)].itertuples():
        vectors = bank.vectors[reference.rows_of(model, row.phrase)]
        products = (vectors * bank.weights[bank.layout.slots(row.filter)]).sum(axis=1)
        assert row.slot_scores == pytest.approx(products, abs=FLOAT32)


def test_planted_dead_and_duplicate_filters_are_found(binary):
    model = binary.model_.without_counts()
    slots, biases = model.bank.weights.copy(), model.bank.biases.copy()
    slots[1], biases[1], biases[2] = 2 * slots[0], 2 * biases[0], -1e6
    weights = np.ones((1, len(biases)))
    weights[0, 3] = 0
    planted = replace(
        model,
        bank=replace(model.bank, weights=slots, biases=biases),
        head=NetworkHead((Layer(weights, np.zeros(1)),)),
    )
    table = profiles(planted).table
    assert table["dead"][:4].tolist() == [False, False, True, True]
    assert table["duplicate_of"][0] == 1
    assert table["duplicate_of"].isna()[2]
    assert table["top_phrases"][2] == ""


def test_awkward_texts_give_windows_that_are_in_them(binary):
    theta = binary.transform(AWKWARD)[:, FILTERS]
    documents, filters = np.indices(theta.shape).reshape(2, -1)
    windows = winning_windows(binary.model_, Texts.of(AWKWARD), documents, filters)
    assert [window is not None for window in windows] == (theta.ravel() > 0).tolist()
    assert all(w.text in AWKWARD[d] for d, w in zip(documents, windows, strict=True) if w)
    assert len(profiles(binary.model_, AWKWARD).table) == theta.shape[1]


def test_empty_texts_leave_every_filter_dead(binary):
    result = profiles(binary.model_, ["", " "])
    assert result.table["dead"].all()
    assert result.phrases.empty


def test_no_texts_are_refused(binary):
    with pytest.raises(GlassgramError, match="no texts"):
        profiles(binary.model_, texts=[])
