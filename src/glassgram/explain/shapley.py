"""Shapley values of the filters (after Zhao et al. 2020).

The players are the activations and the game is the head. One that is absent stands at its mean over
the training documents.
"""

import functools

import numpy as np

from glassgram.model.features.placement import Rule
from glassgram.model.heads import Layer, NetworkHead
from glassgram.model.merged import Head
from glassgram.model.model import ForwardPass
from glassgram.runtime.matmul import combine, dense

_PERMUTATIONS = 64
_MARGINALS = 8_192  # Few filters have rougher games, and can afford more permutations.


def shapley_rule(forward: ForwardPass, direction: np.ndarray) -> Rule:
    """A value is split by slot like w·θ; what it differs from that by is shared like a bias."""
    head, theta, mean = forward.model.head, forward.activations, forward.model.mean_activations
    weights = forward.model.linearise(theta, direction).weights
    if isinstance(head, NetworkHead) and not head.hidden:
        values = weights * (theta - mean)
    else:
        values = np.zeros(theta.shape)
        for i in range(len(theta)):
            values[i] = sample_shapley_values(head, theta[i], mean, direction[i])
    constant = values - weights * theta + weights * forward.biases
    baseline = dense(direction, head.scores(mean[None]))[:, 0]
    return Rule(weights, constant, baseline, (values * ~forward.active()).sum(axis=1))


def sample_shapley_values(
    head: Head, theta: np.ndarray, mean: np.ndarray, direction: np.ndarray
) -> np.ndarray:
    """Shapley values by permutation sampling. Each permutation's marginal contributions add up to
    the score less the baseline, so the sum is exact and only the shares are estimates."""
    orders = _permutations(len(theta))
    gains = np.diff([_scores_along(head, order, theta, mean, direction) for order in orders])
    return np.bincount(orders.ravel(), gains.ravel()) / len(orders)


@functools.lru_cache(maxsize=4)
def _permutations(n_filters: int) -> np.ndarray:
    """The same for every document, so that a batch changes nothing. Antithetic sampling (each also
    reversed) cancels the error from every interaction between two filters."""
    rows = np.tile(np.arange(n_filters), (max(_PERMUTATIONS, _MARGINALS // n_filters) // 2, 1))
    forwards = np.random.default_rng(0).permuted(rows, axis=1)
    return np.concatenate([forwards, forwards[:, ::-1]])


def _scores_along(
    head: Head, order: np.ndarray, theta: np.ndarray, mean: np.ndarray, direction: np.ndarray
) -> np.ndarray:
    """The score with none of the filters, then after adding each in turn."""
    if not isinstance(head, NetworkHead):
        arrived = np.argsort(order) < np.arange(len(order) + 1)[:, None]
        return dense(head.scores(np.where(arrived, theta, mean)), direction[None])[:, 0]
    first, *middle, last = head.layers
    top = Layer(
        combine(direction[None], last.weights), dense(direction[None], last.biases[None])[0]
    )
    # Adding a filter changes one input, so the first layer need not be computed again.
    changes = first.weights.T[order] * (theta - mean)[order, None]
    hidden = np.vstack([dense(mean[None], first.weights) + first.biases, changes]).cumsum(axis=0)
    return NetworkHead((*middle, top)).scores(np.maximum(hidden, 0, out=hidden))[:, 0]
