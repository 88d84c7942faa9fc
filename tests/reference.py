"""The network of Zhao et al. 2021, sections 2.1 and 2.2, in plain float64 NumPy.

One document at a time, with no table and no kernel. It takes from glassgram only a model's numbers
and the tokeniser's look-up, which `tests/text` checks on its own.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from glassgram.data.texts import Texts


class Network(NamedTuple):
    vectors: np.ndarray  # words × dimension; row 0, for unknown tokens, is zero.
    filters: list[np.ndarray]  # W_j: width × dimension.
    biases: np.ndarray  # b_j.
    layers: list[tuple[np.ndarray, np.ndarray]]  # The head: (outputs × inputs, outputs) a layer.


class Forward(NamedTuple):
    embedding: np.ndarray  # X: tokens × dimension.
    activations: np.ndarray  # θ_j.
    windows: np.ndarray  # Each winning window's first position; negative if it hangs over.
    margins: np.ndarray  # Its lead over the next different sum. Rounding can undo a tiny one.
    scores: np.ndarray  # One for two classes, else one a class.


def filter_matrices(weights, widths, counts):
    """Each filter's W_j. Rows are stored width by width: all first slots, then all second ones."""
    filters, first = [], 0
    for width, count in zip(widths, counts, strict=True):
        block = weights[first : first + width * count].reshape(width, count, -1)
        filters += [block[:, j] for j in range(count)]
        first += width * count
    return filters


def network_of(model):
    """The numbers of a `Model`, such as `classifier.model_`."""
    bank = model.bank
    return Network(
        bank.vectors.astype(np.float64),
        filter_matrices(bank.weights.astype(np.float64), bank.layout.widths, bank.layout.counts),
        bank.biases.astype(np.float64),
        [tuple(layer) for layer in model.head.layers],
    )


def rows_of(model, text):
    """Each token's row of the word vectors."""
    return model.encoder.encode(Texts.of([text]))[1].rows


def convolve(embedding, matrix):
    """W_j · X[i : i + h] for every window that holds a token, from i = 1 - h. Zeros lie beyond."""
    width = len(matrix)
    padded = np.pad(embedding, ((width - 1, width - 1), (0, 0)))
    return np.einsum("idk,kd->i", sliding_window_view(padded, width, axis=0), matrix)


def head(layers, activations):
    """Linear layers with ReLU between them."""
    values = activations
    for weights, biases in layers[:-1]:
        values = np.maximum(weights @ values + biases, 0)
    weights, biases = layers[-1]
    return weights @ values + biases


def run(network, rows):
    """θ_j = max_i ReLU(W_j · X[i : i + h] + b_j), then the head. No tokens give θ = 0."""
    embedding, n = network.vectors[rows], len(network.filters)
    activations, windows, margins = np.zeros(n), np.zeros(n, int), np.full(n, np.inf)
    for j, matrix in enumerate(network.filters if len(rows) else []):
        sums = convolve(embedding, matrix)
        activations[j] = np.maximum(sums + network.biases[j], 0).max()
        windows[j] = sums.argmax() + 1 - len(matrix)  # argmax takes the earliest of equals.
        margins[j] = sums.max() - sums[sums < sums.max()].max(initial=-np.inf)
    return Forward(embedding, activations, windows, margins, head(network.layers, activations))


def forward(model, text):
    """Everything that a `Model` should compute for one text."""
    return run(network_of(model), rows_of(model, text))


def loss(scores, target):
    """One document's cross-entropy. `target` holds a probability for each of `scores`."""
    if len(scores) == 1:
        scores, target = np.array([0, scores[0]]), np.array([1 - target[0], target[0]])
    return -target @ (scores - np.logaddexp.reduce(scores))
