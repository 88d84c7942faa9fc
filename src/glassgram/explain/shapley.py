"""Shapley values of the filters (after Zhao et al. 2020).

The players are the filters and the game is the head. A filter that is absent stands at its mean θ
over the training documents.
"""

import functools

import numpy as np

from glassgram.explain.scatter import Rule
from glassgram.model.heads import Layer, NetworkHead
from glassgram.model.merged import Head
from glassgram.model.model import Model, Reading
from glassgram.runtime.jit import kernel
from glassgram.runtime.matmul import dense

_ORDERS = 64
_ARRIVALS = 8_192  # Few filters have rougher games, and can afford more orders.


def shapley_rule(model: Model, reading: Reading, direction: np.ndarray) -> Rule:
    """A value is split by slot like w·θ; what it differs from that by is shared like a bias."""
    head, theta, mean = model.head, reading.activations, model.mean_activations
    weights = head.local(theta, direction).weights
    if isinstance(head, NetworkHead) and len(head.layers) == 1:
        values = weights * (theta - mean)
    else:
        values = np.zeros(theta.shape)
        for i in range(len(theta)):
            values[i] = sampled_values(head, theta[i], mean, direction[i])
    constant = values - weights * theta + weights * model.bank.biases
    baseline = dense(direction, head.scores(mean[None]))[:, 0]
    return Rule(weights, constant, baseline, (values * (theta == 0)).sum(axis=1))


def sampled_values(
    head: Head, theta: np.ndarray, mean: np.ndarray, direction: np.ndarray
) -> np.ndarray:
    """Each filter's mean gain as the filters arrive in seeded orders. Every order's gains add up to
    the score less the baseline, so the sum is exact and only the shares are estimates."""
    orders = _orders(len(theta))
    gains = np.diff([_scores_along(head, order, theta, mean, direction) for order in orders])
    return np.bincount(orders.ravel(), gains.ravel()) / len(orders)


@functools.lru_cache(maxsize=4)
def _orders(n_filters: int) -> np.ndarray:
    """The same for every document, so that a batch changes nothing. Each order also runs backwards,
    which cancels the error from every interaction between two filters."""
    rows = np.tile(np.arange(n_filters), (max(_ORDERS, _ARRIVALS // n_filters) // 2, 1))
    forwards = np.random.default_rng(0).permuted(rows, axis=1)
    return np.concatenate([forwards, forwards[:, ::-1]])


def _scores_along(
    head: Head, order: np.ndarray, theta: np.ndarray, mean: np.ndarray, direction: np.ndarray
) -> np.ndarray:
    """The score with none of the filters, then after each has arrived."""
    if not isinstance(head, NetworkHead):
        arrived = np.argsort(order) < np.arange(len(order) + 1)[:, None]
        return dense(head.scores(np.where(arrived, theta, mean)), direction[None])[:, 0]
    first, *middle, last = head.layers
    top = Layer(
        dense(direction[None], last.weights.T), dense(direction[None], last.biases[None])[0]
    )
    hidden = np.empty((len(order) + 1, len(first.biases)))
    _first_layer_along(*first, order, theta, mean, hidden)
    return NetworkHead((*middle, top)).scores(np.maximum(hidden, 0, out=hidden))[:, 0]


@kernel
def _first_layer_along(
    weights: np.ndarray, biases: np.ndarray, order: np.ndarray,
    theta: np.ndarray, mean: np.ndarray, out: np.ndarray,
) -> None:  # fmt: skip
    """An arrival changes one input, so the layer need not be computed again."""
    for unit in range(len(biases)):
        total = biases[unit]
        for j in range(len(mean)):
            total += weights[unit, j] * mean[j]
        out[0, unit] = total
    for step in range(len(order)):
        j = order[step]
        for unit in range(len(biases)):
            out[step + 1, unit] = out[step, unit] + weights[unit, j] * (theta[j] - mean[j])
