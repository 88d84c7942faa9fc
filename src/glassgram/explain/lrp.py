"""Layer-wise relevance propagation with the ε rule (Arras et al. 2016).

A unit j with n inputs, output z_j and relevance R_j sends to input i

    (x_i·w_ij + (b_j + s_j) / n) / (z_j + s_j) · R_j,      s_j = ±ε with the sign of z_j.

ReLU passes relevance on, and max-pooling gives all of it to the winning window.
"""

import numpy as np

from glassgram.explain.scatter import Rule
from glassgram.model.heads import NetworkHead
from glassgram.model.model import Model, Reading
from glassgram.runtime.matmul import dense

EPSILON = 0.01


def lrp_rule(model: Model, reading: Reading, direction: np.ndarray) -> Rule:
    theta, biases = reading.activations, model.bank.biases
    relevance = _at_activations(model, theta, direction)
    active = theta > 0
    scale = relevance * active / (theta + np.float64(EPSILON))
    widths, starts = model.bank.layout.places[:, 0], reading.pooled.windows
    lengths = np.diff(reading.corpus.offsets)[:, None]
    real = np.minimum(starts + widths, lengths) - np.maximum(starts, 0)
    a_slot = scale * ((biases + np.float64(EPSILON)) / widths)
    unplaced = np.where(active, a_slot * (widths - real), relevance).sum(axis=1)
    return Rule(scale, a_slot * real, np.zeros(len(theta)), unplaced)


def _at_activations(model: Model, theta: np.ndarray, direction: np.ndarray) -> np.ndarray:
    """The explained score is one more unit on top. A merged head is its routed linear model."""
    head, values, below = model.head, [theta], []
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
        relevance = inputs * dense(ratio, layer.weights.T) + spread[:, None]
    return relevance


def _stabiliser(outputs: np.ndarray) -> np.ndarray:
    return np.where(outputs >= 0, EPSILON, -EPSILON)
