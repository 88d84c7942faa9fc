"""The attribution methods, each a way to split one forward pass."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from glassgram.explain.lrp import lrp_rule
from glassgram.explain.shapley import shapley_rule
from glassgram.model.features.backward import ByDimension
from glassgram.model.features.placement import Rule
from glassgram.model.model import ForwardPass
from glassgram.text.spans import Spans, Words


class BlockAttribution(NamedTuple):
    """A block's scores as baseline + Σ words + unplaced."""

    baseline: np.ndarray
    unplaced: np.ndarray
    words: Words
    phrases: Spans


def phrase_rule(forward: ForwardPass, direction: np.ndarray) -> Rule:
    """score = b + Σ_j w_j·θ_j, and each term belongs to its filter's winning window (Zhao §3)."""
    weights, intercepts = forward.model.linearise(forward.activations, direction)
    return Rule(weights, None, intercepts, np.zeros(len(direction)))


def word_contributions(forward: ForwardPass, direction: np.ndarray) -> Words:
    """The words of `attribute` by "phrases", without the work of listing those."""
    return forward.place_on_words(phrase_rule(forward, direction))


_RULES: dict[str, Callable[[ForwardPass, np.ndarray], Rule]] = {
    "phrases": phrase_rule,
    "lrp": lrp_rule,
    "shap": shapley_rule,
}
METHODS = (*_RULES, "sensitivity")


def attribute(method: str, forward: ForwardPass, direction: np.ndarray) -> BlockAttribution:
    """`direction` is documents × outputs: the mix of the head's outputs to explain."""
    if method in _RULES:
        rule = _RULES[method](forward, direction)
        return BlockAttribution(rule.baseline, rule.unplaced, *forward.place(rule))
    # A squared gradient is no sum over filters, so sensitivity's phrases are single words.
    tokens, gradient = forward.input_gradient(direction)
    values = _count_sensitivity(forward, direction)
    values[tokens] += np.einsum("ij,ij->i", gradient, gradient)
    words = forward.words(values)
    phrases = words.spans(np.flatnonzero(values))
    return BlockAttribution(
        np.full(len(direction), np.nan), np.zeros(len(direction)), words, phrases
    )


def attribute_by_dimension(method: str, forward: ForwardPass, direction: np.ndarray) -> ByDimension:
    """The words' values of `attribute`, before they are added up over the vectors' dimensions."""
    if method in _RULES:
        return forward.place_by_dimension(_RULES[method](forward, direction))
    tokens, gradient = forward.input_gradient(direction)
    counted, dimension = _count_sensitivity(forward, direction), gradient.shape[1]
    every = np.union1d(tokens, np.flatnonzero(counted))
    values = np.repeat((counted[every, None] / dimension).astype(np.float32), dimension, axis=1)
    values[np.searchsorted(every, tokens)] += gradient * gradient
    return ByDimension(every, values)


def _count_sensitivity(forward: ForwardPass, direction: np.ndarray) -> np.ndarray:
    """The counting term reads no vector. A word's part c of it is taken as a product with a vector
    of D ones, whose squared gradient is c² / D."""
    weights = forward.model.linearise(forward.activations, direction).weights
    counted = forward.place_counts(weights)
    if counted is None:
        return np.zeros(len(forward.corpus.rows))
    return np.asarray(counted.by_word() ** 2 / forward.model.word_vectors.shape[1])
