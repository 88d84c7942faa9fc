"""The methods of explanation, each a way to split one forward pass."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from glassgram.explain.gradients import ByDimension, input_gradient, rule_by_dimension
from glassgram.explain.lrp import lrp_rule
from glassgram.explain.scatter import Rule, scatter, words_of
from glassgram.explain.shapley import shapley_rule
from glassgram.explain.spans import Spans, Words
from glassgram.model.model import Model, Reading


class Split(NamedTuple):
    """A block's scores as baseline + Σ words + unplaced."""

    baseline: np.ndarray
    unplaced: np.ndarray
    words: Words
    phrases: Spans


def phrase_rule(model: Model, reading: Reading, direction: np.ndarray) -> Rule:
    """score = b + Σ_j w_j·θ_j, and each term belongs to its filter's winning window (Zhao §3)."""
    weights, intercepts = model.head.local(reading.activations, direction)
    return Rule(weights, weights * model.bank.biases, intercepts, np.zeros(len(direction)))


_RULES: dict[str, Callable[[Model, Reading, np.ndarray], Rule]] = {
    "phrases": phrase_rule,
    "lrp": lrp_rule,
    "shap": shapley_rule,
}
METHODS = (*_RULES, "sensitivity")


def split(method: str, model: Model, reading: Reading, direction: np.ndarray) -> Split:
    """`direction` is documents × outputs: the mix of the head's outputs to explain."""
    if method in _RULES:
        rule = _RULES[method](model, reading, direction)
        return Split(rule.baseline, rule.unplaced, *scatter(model.bank, reading, rule))
    # A squared gradient is no sum over filters, so sensitivity's phrases are single words.
    tokens, gradient = _score_gradient(model, reading, direction)
    values = np.zeros(len(reading.corpus.rows))
    values[tokens] = np.einsum("ij,ij->i", gradient, gradient)
    words = words_of(reading, values)
    _, firsts, lengths, _ = words.spans()
    offsets = np.searchsorted(tokens, words.offsets)
    phrases = Spans(offsets, firsts[tokens], lengths[tokens], values[tokens])
    return Split(np.full(len(direction), np.nan), np.zeros(len(direction)), words, phrases)


def by_dimension(method: str, model: Model, reading: Reading, direction: np.ndarray) -> ByDimension:
    """The words' values of `split`, before they are added up over the vectors' dimensions."""
    if method in _RULES:
        return rule_by_dimension(model.bank, reading, _RULES[method](model, reading, direction))
    tokens, gradient = _score_gradient(model, reading, direction)
    return ByDimension(tokens, gradient * gradient)


def _score_gradient(model: Model, reading: Reading, direction: np.ndarray) -> ByDimension:
    weights = model.head.local(reading.activations, direction).weights
    return input_gradient(model.bank, reading, weights)
