import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
import reference
from corpora import AWKWARD, SMALL, reviews

from glassgram import SideBySide, TextClassifier
from glassgram.model.merged import MergedHead

SUM_TOLERANCE = 1e-4
SHAP_TOLERANCE = 0.08  # Of a document's largest value.
TEXT = "The waiter said it was not good, but then a true delight"
TEXTS = [*AWKWARD, *reviews(20, 4, seed=5)[0]]


def epsilon_rule(inputs, weights, bias, relevance):
    """One unit's messages to its inputs, as on the poster of Arras et al."""
    terms = inputs * weights + bias / inputs.size
    stabiliser = 0.01 if terms.sum() >= 0 else -0.01
    return (terms + stabiliser / inputs.size) / (terms.sum() + stabiliser) * relevance


def slow_lrp(model, text, output):
    """tokens × dimension, and what reached no word."""
    forward, layers = model_forward(model, text)
    values = [forward.activations]
    for weights, biases in layers[:-1]:
        values.append(np.maximum(weights @ values[-1] + biases, 0))
    relevance = np.zeros(len(layers[-1][1]))
    relevance[output] = reference.head(layers, forward.activations)[output]
    for (weights, biases), inputs in zip(layers[::-1], values[::-1], strict=True):
        relevance = sum(
            epsilon_rule(inputs, *unit) for unit in zip(weights, biases, relevance, strict=True)
        )
    n, counted = (
        len(forward.theta),
        reference.by_word(forward.counted),
    )
    words, unplaced = np.zeros(forward.embedding.shape), relevance[:n][forward.theta == 0].sum()
    for parts, share in zip(counted.T, relevance[n:], strict=True):
        words += epsilon_rule(parts, 1, 0, share)[:, None] / words.shape[1]
    network = reference.network_of(unmerged(model))
    for j in np.flatnonzero(forward.theta):
        positions = forward.windows[j] + np.arange(len(network.filters[j]))
        real = (positions >= 0) & (positions < len(words))
        window = forward.embedding[positions % len(words)] * real[:, None]
        messages = epsilon_rule(window, network.filters[j], network.biases[j], relevance[j])
        words[positions[real]] += messages[real]
        unplaced += messages[~real].sum()
    return words, unplaced


def unmerged(model):
    merged = isinstance(model.head, MergedHead)
    return replace(model, head=model.head.router.network) if merged else model


def model_forward(model, text):
    forward = reference.forward(unmerged(model), text)
    if not isinstance(model.head, MergedHead):
        return forward, model.head.layers
    cluster = model.head.router.route(forward.activations[None])[0]
    return forward, [(model.head.weights[cluster], model.head.intercepts[cluster])]


@pytest.mark.parametrize("text", [TEXT, "wonderful"])
def test_lrp_equals_the_rule_applied_unit_by_unit(any_head, text):
    one = any_head.explain([text], method="lrp", target=any_head.classes_[-1])[0]
    words, unplaced = slow_lrp(any_head.model_, text, output=-1)
    np.testing.assert_allclose(one.dimensions(), words, atol=SUM_TOLERANCE)
    np.testing.assert_allclose(one.words["contribution"], words.sum(axis=1), atol=SUM_TOLERANCE)
    assert one.unplaced == pytest.approx(unplaced, abs=SUM_TOLERANCE)
    assert one.baseline == 0


@pytest.mark.parametrize("method", ["phrases", "lrp", "shap"])
def test_the_score_is_conserved(any_head, method):
    ex = any_head.explain(TEXTS, method=method, against=any_head.classes_[0])
    for frame in (ex.words, ex.phrases):
        total = np.bincount(frame["document"], frame["contribution"], len(TEXTS))
        np.testing.assert_allclose(total + ex.baseline + ex.unplaced, ex.score, atol=SUM_TOLERANCE)


@pytest.mark.parametrize("method", ["phrases", "lrp", "shap", "sensitivity"])
def test_dimensions_add_up_to_words_and_a_batch_changes_nothing(any_head, method):
    ex = any_head.explain([*AWKWARD[:4], TEXT], method=method)
    for one in ex:
        np.testing.assert_allclose(
            one.dimensions().sum(axis=1), one.words["contribution"], rtol=1e-5, atol=SUM_TOLERANCE
        )
    assert ex[-1].words.equals(any_head.explain([TEXT], method=method).words)
    assert any_head.explain([], method=method).reasons().empty


def test_sensitivity_has_no_sign_and_no_baseline(any_head):
    ex = any_head.explain(TEXTS, method="sensitivity")
    assert np.isnan(ex.baseline).all()
    assert ex.words["contribution"].min() >= 0
    assert ex.phrases["contribution"].sum() == pytest.approx(ex.words["contribution"].sum())
    assert "no direction" in repr(ex[-1])


def exact_shapley(layers, theta, mean, output):
    n, values = len(theta), np.zeros(len(theta))
    subsets = list(itertools.product([False, True], repeat=n))
    worth = {s: reference.head(layers, np.where(s, theta, mean))[output] for s in subsets}
    for subset, j in itertools.product(subsets, range(n)):
        if not subset[j]:
            gain = worth[(*subset[:j], True, *subset[j + 1 :])] - worth[subset]
            values[j] += gain / (n * math.comb(n - 1, sum(subset)))
    return values


@pytest.mark.parametrize(("hidden", "tolerance"), [((), 1e-5), ((8, 5), SHAP_TOLERANCE)])
def test_shap_equals_brute_force_on_a_small_head(hidden, tolerance):
    texts, labels = reviews(600, 3)
    small = TextClassifier(**SMALL | {"n_filters": 8, "widths": (1,)}, hidden=hidden).fit(
        texts, labels
    )
    mean = small.transform(texts).mean(axis=0, dtype=float)
    for text in texts[:10]:
        forward = reference.forward(small.model_, text)
        values = exact_shapley(small.model_.head.layers, forward.activations, mean, output=1)
        one = small.explain([text], method="shap", target=small.classes_[1])[0]
        words = np.bincount(forward.windows, values[:8] * (forward.theta > 0), len(one.words))
        if len(values) > 8:  # The sums' values: each word's part, less an equal share of the mean.
            parts = reference.by_word(forward.counted)
            parts -= mean[8:] / len(words)
            words += parts @ small.model_.head.layers[0].weights[1, 8:]
        assert np.abs(one.words["contribution"] - words).max() < tolerance * np.abs(values).max()
        assert one.baseline == pytest.approx(reference.head(small.model_.head.layers, mean)[1])


def test_methods_side_by_side(binary):
    both = SideBySide(*(binary.explain([TEXT, "bad"], method=m) for m in ("phrases", "lrp")))
    page = both.to_html()
    assert (
        page.count("<code>phrases</code>") == page.count("<code>lrp</code>") == 3
    )  # The key, and two cards.
