"""Layer-wise relevance propagation with the ε rule (Arras et al. 2016).

A unit j with n inputs, output z_j and relevance R_j sends to input i

    (x_i·w_ij + (b_j + s_j) / n) / (z_j + s_j) · R_j,      s_j = ±ε with the sign of z_j.

ReLU passes relevance on, and max-pooling gives all of it to the winning window.
"""

import numpy as np

from glassgram.model.features.placement import Rule
from glassgram.model.heads import NetworkHead
from glassgram.model.merged import Head
from glassgram.model.model import ForwardPass
from glassgram.runtime.matmul import combine, dense

EPSILON = 0.01


def lrp_rule(forward: ForwardPass, direction: np.ndarray) -> Rule:
    theta, biases = forward.activations, forward.biases
    relevance = _at_activations(forward.model.head, theta, direction)
    active, stabiliser = forward.active(), _stabiliser(theta)
    scale = relevance * active / (theta + stabiliser)
    constant, filled = scale * (biases + stabiliser), forward.filled_shares()
    unplaced = np.where(active, constant * (1 - filled), relevance).sum(axis=1)
    return Rule(scale, constant * filled, np.zeros(len(theta)), unplaced)


def _at_activations(head: Head, theta: np.ndarray, direction: np.ndarray) -> np.ndarray:
    """The explained score is one more unit on top. A merged head is its routed linear model."""
    values, below = [theta], []
    if isinstance(head, NetworkHead):
        values, below = head.forward(theta)[:-1], list(head.layers[:-1])
        head = NetworkHead(head.layers[-1:])
    weights, intercepts = head.local(values[-1], direction)
    terms = values[-1] * weights
    score = terms.sum(axis=1) + intercepts
    spread = (intercepts + _stabiliser(score)) / terms.shape[1]
    relevance = (terms + spread[:, None]) * (score / (score + _stabiliser(score)))[:, None]
    for layer, inputs in zip(below[::-1], values[-2::-1], strict=True):
        outputs = dense(inputs, layer.weights) + layer.biases
        ratio = relevance / (outputs + _stabiliser(outputs))
        spread = (ratio * (layer.biases + _stabiliser(outputs))).sum(axis=1) / inputs.shape[1]
        relevance = inputs * combine(ratio, layer.weights) + spread[:, None]
    return relevance


def _stabiliser(outputs: np.ndarray) -> np.ndarray:
    return np.where(outputs >= 0, EPSILON, -EPSILON)
