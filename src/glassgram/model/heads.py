"""Heads: from activations θ to scores.

Every head is linear within a region, so it can say for each document which weights w and intercept
b give its score as b + w·θ (Zhao et al. 2021, equation 1).
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from glassgram.model.tasks.base import Task
from glassgram.runtime.matmul import combine, dense


class Layer(NamedTuple):
    weights: np.ndarray  # outputs × inputs, float64
    biases: np.ndarray


class Linear(NamedTuple):
    """One linear model for each document."""

    weights: np.ndarray  # documents × filters
    intercepts: np.ndarray


class LinearModels(NamedTuple):
    """One linear model for each region."""

    weights: np.ndarray  # regions × outputs × filters
    intercepts: np.ndarray  # regions × outputs


@dataclass(frozen=True, eq=False)
class NetworkHead:
    """Linear layers with ReLU between them. A single layer is the linear head."""

    layers: tuple[Layer, ...]

    @property
    def n_outputs(self) -> int:
        return len(self.layers[-1].biases)

    @property
    def hidden(self) -> tuple[int, ...]:
        """The units in each hidden layer."""
        return tuple(len(layer.biases) for layer in self.layers[:-1])

    def forward(self, activations: np.ndarray) -> list[np.ndarray]:
        """Each layer's input, then the scores."""
        values = [activations]
        for layer in self.layers:
            out = dense(values[-1], layer.weights)
            out += layer.biases
            values.append(out if len(values) == len(self.layers) else np.maximum(out, 0, out=out))
        return values

    def backward(self, values: list[np.ndarray], gradient: np.ndarray) -> list[np.ndarray]:
        """Given a gradient at the scores: the gradient at θ, then at each layer's linear output."""
        gradients = [gradient]
        for depth in reversed(range(len(self.layers))):
            below = combine(gradients[0], self.layers[depth].weights)
            gradients.insert(0, below * (values[depth] > 0) if depth else below)
        return gradients

    def scores(self, activations: np.ndarray) -> np.ndarray:
        """documents × outputs."""
        return self.forward(activations)[-1]

    def patterns(self, activations: np.ndarray) -> np.ndarray:
        """documents × bytes: which hidden units are on, layer after layer, as packed bits."""
        hidden = self.forward(activations)[1:-1]
        on = [values > 0 for values in hidden] or [np.zeros((len(activations), 1), bool)]
        return np.packbits(np.hstack(on), axis=1)

    def linear_models(self, patterns: np.ndarray) -> LinearModels:
        """The linear model of each of these patterns' regions: with the pattern as a 0/1 diagonal
        D, one hidden layer gives w = W₂DW₁ and b = W₂Db₁ + b₂, and more layers chain."""
        on = np.unpackbits(patterns, axis=1)
        end = sum(self.hidden)
        weights, intercepts = (np.repeat(a[None], len(patterns), axis=0) for a in self.layers[-1])
        for layer in reversed(self.layers[:-1]):
            start = end - len(layer.biases)
            rows = (weights * on[:, None, start:end]).reshape(-1, end - start)
            intercepts += dense(rows, layer.biases[None]).reshape(intercepts.shape)
            weights = combine(rows, layer.weights).reshape(*intercepts.shape, len(layer.weights.T))
            end = start
        return LinearModels(weights, intercepts)

    def local(self, activations: np.ndarray, direction: np.ndarray) -> Linear:
        """The linear model of `scores · direction` in each document's region."""
        values = self.forward(activations) if len(self.layers) > 1 else [activations]
        weights, *gradients = self.backward(values, direction)
        pairs = zip(gradients, self.layers, strict=True)
        intercepts = sum(dense(gradient, layer.biases[None]) for gradient, layer in pairs)
        return Linear(weights, np.ravel(intercepts))

    def rescale(self, scale: np.ndarray | float, shift: np.ndarray | float) -> "NetworkHead":
        """The head whose scores are scale × these + shift."""
        weights, biases = self.layers[-1]
        last = Layer(np.reshape(scale, (-1, 1)) * weights, scale * biases + shift)
        return NetworkHead((*self.layers[:-1], last))

    def with_added_inputs(self, weight: float) -> "NetworkHead":
        """The head with one more input for each output, which adds `weight` × itself to it. In a
        hidden layer it takes two units, one for each sign."""
        layers, carried = [], np.eye(self.n_outputs)
        signs = np.vstack([carried, -carried])
        for weights, biases in self.layers[:-1]:
            units = signs @ carried
            left = np.pad(weights, ((0, len(units)), (0, 0)))
            right = np.pad(units, ((len(weights), 0), (0, 0)))
            layers.append(Layer(np.hstack([left, right]), np.pad(biases, (0, len(units)))))
            carried = signs.T
        weights, biases = self.layers[-1]
        return NetworkHead((*layers, Layer(np.hstack([weights, weight * carried]), biases)))

    def centre(self, task: Task) -> "NetworkHead":
        """The head whose logits, if they compete, add up to 0."""
        last = Layer(*(task.centre(values, 0) for values in self.layers[-1]))
        return NetworkHead((*self.layers[:-1], last))
