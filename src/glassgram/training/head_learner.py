"""The head's gradients, penalties and optimiser steps."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from glassgram.data.examples import Examples
from glassgram.model.heads import Layer, NetworkHead
from glassgram.model.tasks.base import Task
from glassgram.runtime.matmul import combine, dense
from glassgram.training.optimisers import AdamW
from glassgram.training.penalty import NO_PENALTY, Penalty
from glassgram.training.recipe import HEAD_RECIPE, Recipe
from glassgram.training.schedule import schedule


class HeadGradients(NamedTuple):
    activations: np.ndarray
    layers: list[Layer]


class HeadLearner:
    def __init__(
        self,
        task: Task,
        start: NetworkHead,
        recipe: Recipe,
        penalty: Penalty = NO_PENALTY,
        ramp: int = 0,
    ) -> None:
        """The penalty grows to its full strength over the first `ramp` steps: fresh filters carry
        so little signal that it would switch every unit off for good."""
        self.recipe, self._penalty, self._ramp, self._taken = recipe, penalty, ramp, 0
        # The optimisers update these in place, so they must be in C order.
        layers = (Layer(weights.copy(), biases.copy()) for weights, biases in start.layers)
        self.task, self.head = task, NetworkHead(tuple(layers))
        self._steps = [
            (AdamW(weights, recipe.head_rate, recipe.decay), AdamW(biases, recipe.head_rate))
            for weights, biases in self.head.layers
        ]

    @property
    def progress(self) -> float:
        """From 0 to 1 over the ramp."""
        return min(1, self._taken / self._ramp) if self._ramp else 1

    def _penalty_on(self, depth: int) -> Penalty:
        own = self._penalty.on_layer(depth, len(self._steps))
        return Penalty(self.progress**3 * own.l1, self.progress**3 * own.l2)

    def gradients(self, activations: np.ndarray, examples: Examples) -> HeadGradients:
        """Of the batch's mean weighted loss, with smoothed labels, plus the smooth penalties."""
        values = self.head.forward(activations)
        targets = self.task.targets(examples, self.recipe.smoothing)
        slope = self.task.gradient(values[-1], targets, examples.weights)
        at_activations, *at_outputs = self.head.backward(values, slope)
        pairs = zip(at_outputs, values, strict=False)
        layers = [Layer(dense(out.T, given.T), out.sum(axis=0)) for out, given in pairs]
        for depth, layer in enumerate(self.head.layers):
            if l2 := self._penalty_on(depth).l2:
                layers[depth].weights[:] += 2 * l2 * layer.weights
        if self._penalty.activations:
            at_activations += self._contribution_penalty(values, layers)
        return HeadGradients(at_activations, layers)

    def _contribution_penalty(self, values: list[np.ndarray], layers: list[Layer]) -> np.ndarray:
        """The penalty on contributions to each document's top class. Adds its gradient to `layers`,
        and returns that at θ. Within a region w is a product of the layers' weights, so this is a
        backward pass through the head without its biases."""
        task, theta = self.task, values[0]
        direction = task.centre(task.direction(task.top(values[-1])), axis=1)
        weights, *at_outputs = self.head.backward(values, direction)
        slope = np.sign(weights) * (self.progress**3 * self._penalty.activations / len(theta))
        signal = slope * theta
        for depth, layer in enumerate(self.head.layers):
            layers[depth].weights[:] += combine(at_outputs[depth].T, signal)
            signal = dense(signal, layer.weights) * (values[depth + 1] > 0)
        return np.asarray(slope * weights)

    def step(self, gradients: HeadGradients, lr_factor: float) -> None:
        for depth, (weights, biases) in enumerate(self._steps):
            weights.step(gradients.layers[depth].weights, lr_factor, self._penalty_on(depth).l1)
            biases.step(gradients.layers[depth].biases, lr_factor)
        self._taken += 1


def random_head(sizes: list[int], rng: np.random.Generator) -> NetworkHead:
    """`sizes` are the filters, each hidden layer's units, and the outputs."""
    return NetworkHead(
        tuple(
            Layer(rng.uniform(-1, 1, (outputs, inputs)) / np.sqrt(inputs), np.zeros(outputs))
            for inputs, outputs in pairwise(sizes)
        )
    )


def refit_head(
    task: Task,
    start: NetworkHead,
    activations: np.ndarray,
    examples: Examples,
    rng: np.random.Generator,
    recipe: Recipe = HEAD_RECIPE,
    penalty: Penalty = NO_PENALTY,
) -> NetworkHead:
    """Train a head on frozen activations. The result is not yet calibrated."""
    learner = HeadLearner(task, start, recipe, penalty)
    for documents, lr_factor in schedule(np.arange(len(examples)), recipe.min_steps, recipe, rng):
        learner.step(learner.gradients(activations[documents], examples.take(documents)), lr_factor)
    return learner.head
