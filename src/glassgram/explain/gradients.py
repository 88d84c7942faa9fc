"""Relevance by dimension of the word vectors."""

from typing import NamedTuple

import numpy as np

from glassgram.explain.scatter import Rule, scatter
from glassgram.model.filters import FilterBank
from glassgram.model.model import Reading
from glassgram.runtime.lanes import widened
from glassgram.text.encoder import Corpus
from glassgram.training.sparse import table_gradient


class ByDimension(NamedTuple):
    """Only for tokens in a winning window: all others have zeros."""

    tokens: np.ndarray  # Ascending positions among all of the reading's tokens.
    values: np.ndarray  # tokens × dimension


def input_gradient(bank: FilterBank, reading: Reading, at_activations: np.ndarray) -> ByDimension:
    """The gradient at each token's vector, from the gradient at θ."""
    rows, offsets = reading.corpus
    # Numbered by position, so that two uses of one word stay apart.
    positions = Corpus(np.arange(1, len(rows) + 1, dtype=np.int32), offsets)
    gradient = at_activations * (reading.activations > 0)
    by_slot = table_gradient(bank.layout, positions, reading.pooled.windows, gradient)
    by_token = by_slot.transposed(len(rows) + 1)
    used = np.flatnonzero(np.diff(by_token.bounds))
    by_token = by_token._replace(bounds=np.append(by_token.bounds[used], by_token.bounds[-1]))
    weights = widened(bank.weights)
    out = np.empty((len(used), weights.shape[1]), np.float32)
    by_token.times(weights, np.arange(len(weights)), out)
    return ByDimension(used - 1, out[:, : bank.weights.shape[1]])


def rule_by_dimension(bank: FilterBank, reading: Reading, rule: Rule) -> ByDimension:
    """Each dimension's own product, and an equal share of its word's part of the constants."""
    constants = scatter(bank, reading, rule._replace(scale=np.zeros_like(rule.scale)))[0].values
    moved, gradient = input_gradient(bank, reading, rule.scale)
    tokens = np.union1d(moved, np.flatnonzero(constants))
    dimension = gradient.shape[1]
    values = np.repeat((constants[tokens, None] / dimension).astype(np.float32), dimension, axis=1)
    values[np.searchsorted(tokens, moved)] += gradient * bank.vectors[reading.corpus.rows[moved]]
    return ByDimension(tokens, values)
