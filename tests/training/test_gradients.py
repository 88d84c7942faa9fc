"""The backward pass against central differences of the reference's loss, in float64."""

from dataclasses import replace

import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose, assert_array_equal

from glassgram.data.examples import Examples
from glassgram.model.features.filters import FilterBank, Layout
from glassgram.model.heads import Layer, NetworkHead
from glassgram.model.tasks import make_task
from glassgram.runtime.threads import ThreadPool
from glassgram.text.encoder import Corpus
from glassgram.training.batches import make_batch
from glassgram.training.filter_learner import FilterLearner
from glassgram.training.head_learner import HeadLearner
from glassgram.training.optimisers import AdamW, RowAdagrad, RowAdam
from glassgram.training.penalty import Penalty
from glassgram.training.recipe import RECIPE

STEP = 1e-6
FLOAT32_TOLERANCE = {"rtol": 1e-4, "atol": 1e-5}
FLOAT64_TOLERANCE = 1e-12
N_WORDS = 9
# An empty text, one word, a repeated word and unknown tokens. No document holds word 4.
DOCUMENTS = [[1, 2, 3, 5, 6, 7], [], [8], [2, 0, 2, 9, 1], [0, 7]]


class Problem:
    """A small random network and a weighted batch. The float64 arrays may be changed in place."""

    def __init__(self, layout, dimension, hidden, classes, smoothing):
        self.layout, self.recipe = layout, replace(RECIPE, smoothing=smoothing)
        rng = np.random.default_rng(0)

        def draw(*shape):
            return (rng.normal(size=shape) / shape[-1] ** 0.25).astype(np.float32).astype(float)

        self.vectors = draw(N_WORDS + 1, dimension)
        self.vectors[0] = 0
        self.weights, self.biases = draw(layout.n_slots, dimension), draw(layout.n_filters)
        task, sizes = make_task(np.arange(classes)), [layout.n_filters, *hidden]
        outputs = [*hidden, task.n_outputs]
        self.layers = [Layer(draw(o, i), draw(o)) for i, o in zip(sizes, outputs, strict=True)]
        labels = np.arange(len(DOCUMENTS)) % classes
        self.task = task
        self.examples = Examples(labels, rng.uniform(0.2, 3, len(DOCUMENTS)))
        targets = (1 - smoothing) * np.eye(classes)[labels] + smoothing / classes
        self.targets = targets[:, 1:] if classes == 2 else targets

    def scores(self):
        filters = reference.filter_matrices(self.weights, self.layout.widths, self.layout.counts)
        network = reference.Network(self.vectors, filters, self.biases, self.layers)
        return np.array([reference.run(network, rows).scores for rows in DOCUMENTS])

    def loss(self):
        losses = list(map(reference.loss, self.scores(), self.targets))
        return np.mean(self.examples.weights * losses)

    def gradients(self):
        """Each parameter with the gradient that training computes for it."""
        arrays = (a.astype(np.float32) for a in (self.vectors, self.weights, self.biases))
        rows = np.concatenate(DOCUMENTS).astype(np.int32)
        corpus = Corpus(rows, np.cumsum([0, *map(len, DOCUMENTS)]))
        everything, rng = np.arange(len(DOCUMENTS)), np.random.default_rng(0)
        batch = make_batch(corpus, everything, N_WORDS + 1, 0.0, rng)
        with ThreadPool(2) as pool:
            learner = FilterLearner(FilterBank(self.layout, *arrays), N_WORDS, self.recipe, pool)
            pooled = learner.forward(batch)
            head_learner = HeadLearner(self.task, NetworkHead(tuple(self.layers)), self.recipe)
            head = head_learner.gradients(pooled.activations, self.examples)
            filters = learner.backward(batch, pooled, head.activations)
        dimension, by_word = self.vectors.shape[1], np.zeros_like(self.vectors)
        by_word[batch.words] = filters.vectors[:, :dimension]
        pairs = [
            (self.vectors[1:], by_word[1:]),
            (self.weights, filters.weights[:, :dimension]),
            (self.biases, filters.biases),
        ]
        for layer, gradient in zip(self.layers, head.layers, strict=True):
            pairs += zip(layer, gradient, strict=True)
        return pairs

    def slope(self, parameter, direction):
        start, losses = parameter.copy(), []
        for sign in (1, -1):
            parameter[...] = start + sign * STEP * direction
            losses.append(self.loss())
        parameter[...] = start
        return (losses[0] - losses[1]) / (2 * STEP)


@pytest.mark.parametrize("hidden", [(), (4,), (5, 4)])
@pytest.mark.parametrize(("classes", "smoothing"), [(2, 0.2), (3, 0.2)])
def test_every_partial_derivative_equals_its_finite_difference(hidden, classes, smoothing):
    problem = Problem(Layout((1, 3), (2, 2)), 2, hidden, classes, smoothing)
    for parameter, gradient in problem.gradients():
        units = np.eye(parameter.size).reshape(-1, *parameter.shape)
        expected = [problem.slope(parameter, unit) for unit in units]
        assert np.any(expected)
        assert_allclose(gradient.ravel(), expected, **FLOAT32_TOLERANCE)


@pytest.mark.parametrize(("hidden", "classes"), [((), 2), ((7,), 4)])
def test_slopes_equal_finite_differences_past_one_row_of_lanes(hidden, classes):
    problem, rng = (
        Problem(Layout((2, 5), (67, 3)), 70, hidden, classes, 0),
        np.random.default_rng(1),
    )
    for parameter, gradient in problem.gradients():
        for direction in rng.normal(size=(2, *parameter.shape)):
            expected = problem.slope(parameter, direction)
            assert_allclose(np.sum(gradient * direction), expected, **FLOAT32_TOLERANCE)


@pytest.mark.parametrize("classes", [2, 4])
def test_the_loss_equals_the_reference(classes):
    problem = Problem(Layout((2,), (3,)), 3, (), classes, 0.2)
    examples = problem.examples
    loss = problem.task.loss(
        problem.scores(), problem.task.targets(examples, 0.2), examples.weights
    )
    assert loss == pytest.approx(problem.loss(), abs=FLOAT64_TOLERANCE)


def test_adamw_takes_the_textbook_steps():
    rng = np.random.default_rng(0)
    parameter = rng.normal(size=(3, 4))
    optimiser, expected, mean, square = AdamW(parameter, 0.1, decay=0.3), parameter.copy(), 0, 0
    for t, gradient in enumerate(rng.normal(size=(5, 3, 4)), 1):
        optimiser.step(gradient, lr_factor=0.5)
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        expected -= 0.05 * (0.3 * expected + mean / (1 - 0.9**t) / np.sqrt(square / (1 - 0.999**t)))
    assert_allclose(parameter, expected, **FLOAT32_TOLERANCE)


def test_row_adam_is_adam_with_each_rows_mean_square():
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(3, 4)).astype(np.float32)
    optimiser, expected, mean, square = RowAdam(matrix, 0.1), matrix.astype(float), 0, 0
    for t, gradient in enumerate(rng.normal(size=(5, 3, 4)).astype(np.float32), 1):
        optimiser.step(gradient, lr_factor=0.5)
        mean = 0.9 * mean + 0.1 * gradient
        square = 0.999 * square + 0.001 * np.mean(gradient**2, axis=1, keepdims=True)
        expected -= 0.05 * mean / (1 - 0.9**t) / np.sqrt(square / (1 - 0.999**t))
    assert_allclose(matrix, expected, **FLOAT32_TOLERANCE)


def test_adagrad_moves_only_the_tuned_rows_of_the_batch():
    matrix = np.zeros((5, 2), np.float32)
    gradient = np.full((3, 2), [3, -3], np.float32)
    RowAdagrad(matrix, 3, rate=1.0, start=7.0).step(np.array([0, 2, 4]), gradient, lr_factor=1.0)
    assert_allclose(matrix[2], [-3 / 4, 3 / 4], **FLOAT32_TOLERANCE)
    assert_array_equal(matrix[[0, 1, 3, 4]], 0)


@pytest.mark.parametrize(("hidden", "classes"), [((), 2), ((), 3), ((5, 4), 3)])
def test_the_penalties_gradients_equal_finite_differences(hidden, classes):
    problem = Problem(Layout((1, 3), (2, 2)), 2, hidden, classes, 0.2)
    theta = np.random.default_rng(2).uniform(0.1, 2, (len(DOCUMENTS), 4))
    head, task = NetworkHead(tuple(problem.layers)), problem.task

    def penalty():
        direction = task.direction(task.top(head.scores(theta))) - (classes > 2) / classes
        contributions = head.local(theta, direction).weights * theta
        squares = sum(np.square(layer.weights).sum() for layer in head.layers)
        return 0.3 * np.abs(contributions).sum(axis=1).mean() + 0.1 * squares

    problem.loss = penalty
    plain, penalised = (
        HeadLearner(task, head, RECIPE, given).gradients(theta, problem.examples)
        for given in (Penalty(), Penalty(l2=0.1, activations=0.3))
    )
    pairs = [(theta, penalised.activations - plain.activations)]
    for layer, more, less in zip(head.layers, penalised.layers, plain.layers, strict=True):
        pairs.append((layer.weights, more.weights - less.weights))
    for parameter, gradient in pairs:
        units = np.eye(parameter.size).reshape(-1, *parameter.shape)
        assert_allclose(gradient.ravel(), [problem.slope(parameter, u) for u in units], atol=1e-6)
