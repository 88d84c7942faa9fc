"""The network of Zhao et al. 2021, sections 2.1 and 2.2, and the counting term, in float64 NumPy.

One document at a time, with no table and no kernel. It takes from glassgram only a model's numbers
and the tokeniser's look-up, which `tests/text` checks on its own.
"""

from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from glassgram.data.texts import Texts
from glassgram.model.features.count_features import ENDS_SCOPE, NEGATES, combination_keys


class Network(NamedTuple):
    vectors: np.ndarray  # words × dimension; row 0, for unknown tokens, is zero.
    filters: list[np.ndarray]  # W_j: width × dimension.
    biases: np.ndarray  # b_j.
    layers: list[tuple[np.ndarray, np.ndarray]]  # The head: (outputs × inputs, outputs) a layer.


class Forward(NamedTuple):
    embedding: np.ndarray  # X: tokens × dimension.
    theta: np.ndarray  # θ_j.
    activations: np.ndarray  # θ, then the sums of the counting term.
    counted: np.ndarray  # 2 × tokens × outputs: from each token alone, and from the pair it ends.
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


def count(model, text):
    """Each of a feature's u uses gives weights / √(u · length), which add up to √(u / length)."""
    rows, _, lines, subwords, _ = model.encoder.encode(Texts.of([text]))[1]
    term, out = model.counts, np.zeros((2, len(rows), model.n_counted))
    if term is None:
        return out
    words, uses = term.features.words, []
    roles = [term.features.roles[row] if row <= words else 0 for row in rows]
    combinations = {k: words + i for i, k in enumerate(term.features.combinations.keys.tolist(), 1)}
    pairs, negated = (
        combination_keys(firsts, rows).tolist() for firsts in (np.roll(rows, 1), 0 * rows)
    )
    for t, row in enumerate(rows):
        nearest = [ENDS_SCOPE, *filter(None, roles[max(t - 6, 0) : t])][-1]
        if not 0 < row <= words:
            uses += [
                (0, t, words + len(combinations) + part) for part in subwords[lines[t]] if part
            ]
        elif nearest == NEGATES and not roles[t]:
            uses.append((0, t, combinations.get(negated[t], 0)))
        else:
            uses.append((0, t, row))
        if t and rows[t - 1]:
            uses.append((1, t, combinations.get(pairs[t], 0)))
    totals = Counter(feature for *_, feature in uses)
    for kind, t, feature in uses:
        out[kind, t] += term.weights[feature] / np.sqrt(
            totals[feature] * (len(rows) + term.padding)
        )
    return out


def by_word(counted):
    """tokens × outputs. A pair's words get half each."""
    out = counted[0] + counted[1] / 2
    out[:-1] += counted[1, 1:] / 2
    return out


def run(network, rows, counted=None):
    """θ_j = max_i ReLU(W_j · X[i : i + h] + b_j), then the head. No tokens give θ = 0."""
    embedding, n = network.vectors[rows], len(network.filters)
    activations, windows, margins = np.zeros(n), np.zeros(n, int), np.full(n, np.inf)
    for j, matrix in enumerate(network.filters if len(rows) else []):
        sums = convolve(embedding, matrix)
        activations[j] = np.maximum(sums + network.biases[j], 0).max()
        windows[j] = sums.argmax() + 1 - len(matrix)  # argmax takes the earliest of equals.
        margins[j] = sums.max() - sums[sums < sums.max()].max(initial=-np.inf)
    inputs = activations if counted is None else np.append(activations, counted.sum(axis=(0, 1)))
    scores = head(network.layers, inputs)
    return Forward(embedding, activations, inputs, counted, windows, margins, scores)


def forward(model, text):
    """Everything that a `Model` should compute for one text."""
    return run(network_of(model), rows_of(model, text), count(model, text))


def loss(scores, target):
    """One document's cross-entropy. `target` holds a probability for each of `scores`."""
    if len(scores) == 1:
        scores, target = np.array([0, scores[0]]), np.array([1 - target[0], target[0]])
    return -target @ (scores - np.logaddexp.reduce(scores))
