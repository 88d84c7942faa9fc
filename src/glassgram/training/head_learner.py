"""The head while it is being trained."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from glassgram.model.heads import Layer, NetworkHead
from glassgram.runtime.matmul import dense
from glassgram.training.examples import Examples
from glassgram.training.losses import cross_entropy_gradient
from glassgram.training.optimisers import AdamW
from glassgram.training.penalty import NO_PENALTY, Penalty
from glassgram.training.recipe import Recipe


class HeadGradients(NamedTuple):
    activations: np.ndarray
    layers: list[Layer]


class HeadLearner:
    def __init__(
        self, start: NetworkHead, recipe: Recipe, penalty: Penalty = NO_PENALTY, ramp: int = 0
    ) -> None:
        """The penalty grows to its full strength over the first `ramp` steps: fresh filters carry
        so little signal that it would switch every unit off for good."""
        self.recipe, self._penalty, self._ramp, self._taken = recipe, penalty, ramp, 0
        self.head = NetworkHead(tuple(Layer(w.copy(), b.copy()) for w, b in start.layers))
        self._steps = [
            (AdamW(weights, recipe.head_rate, recipe.decay), AdamW(biases, recipe.head_rate))
            for weights, biases in self.head.layers
        ]

    def _penalty_on(self, depth: int) -> Penalty:
        strength = min(1, self._taken / self._ramp) ** 3 if self._ramp else 1
        own = self._penalty.on_layer(depth, len(self._steps))
        return Penalty(strength * own.l1, strength * own.l2)

    def gradients(self, activations: np.ndarray, examples: Examples) -> HeadGradients:
        """Of the batch's mean weighted loss, with smoothed labels, plus the L2 penalty."""
        values = self.head.forward(activations)
        targets = examples.targets(self.recipe.smoothing)
        slope = cross_entropy_gradient(
            values[-1], targets, examples.weights, examples.task.exclusive
        )
        at_activations, *at_outputs = self.head.backward(values, slope)
        pairs = zip(at_outputs, values, strict=False)
        layers = [Layer(dense(out.T, given.T), out.sum(axis=0)) for out, given in pairs]
        for depth, layer in enumerate(self.head.layers):
            if l2 := self._penalty_on(depth).l2:
                layers[depth].weights[:] += 2 * l2 * layer.weights
        return HeadGradients(at_activations, layers)

    def learn(
        self, activations: np.ndarray, examples: Examples, pace: float, rng: np.random.Generator
    ) -> np.ndarray:
        """Take one step, with dropout on θ, and return the gradient at θ."""
        keep = 1 - self.recipe.activation_dropout
        mask = (rng.random(activations.shape, np.float32) < keep) / keep
        gradients = self.gradients(activations * mask, examples)
        for depth, (weights, biases) in enumerate(self._steps):
            weights.step(gradients.layers[depth].weights, pace, self._penalty_on(depth).l1)
            biases.step(gradients.layers[depth].biases, pace)
        self._taken += 1
        return gradients.activations * mask


def random_head(sizes: list[int], rng: np.random.Generator) -> NetworkHead:
    """`sizes` are the filters, each hidden layer's units, and the outputs."""
    return NetworkHead(
        tuple(
            Layer(rng.uniform(-1, 1, (outputs, inputs)) / np.sqrt(inputs), np.zeros(outputs))
            for inputs, outputs in pairwise(sizes)
        )
    )
