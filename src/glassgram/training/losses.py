"""Cross-entropy, for a softmax over the outputs or for outputs that are each a log-odds."""

import numpy as np

from glassgram.model.task import sigmoid, softmax


def cross_entropy(
    scores: np.ndarray, targets: np.ndarray, weights: np.ndarray, exclusive: bool
) -> float:
    """The mean over documents of weight × loss. `targets` are probabilities."""
    if exclusive:
        shifted = scores - scores.max(axis=1, keepdims=True)
        losses = targets * (np.log(np.exp(shifted).sum(axis=1, keepdims=True)) - shifted)
    else:
        losses = np.logaddexp(0, scores) - targets * scores
    return float(np.mean(weights * losses.sum(axis=1)))


def cross_entropy_gradient(
    scores: np.ndarray, targets: np.ndarray, weights: np.ndarray, exclusive: bool
) -> np.ndarray:
    """The gradient of `cross_entropy` at the scores."""
    probabilities = softmax(scores) if exclusive else sigmoid(scores)
    return (probabilities - targets) * (weights[:, None] / len(scores))
