import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose, assert_array_equal

from glassgram.model.features.filters import FilterBank, Layout
from glassgram.text.encoder import Corpus

FLOAT32_TOLERANCE = 1e-4
SHAPES = [
    ((1,), (1,), 1),
    ((1, 2, 3), (16, 16, 16), 32),
    ((2, 5), (17, 3), 7),
    ((1, 4), (70, 131), 67),
    ((64,), (5,), 3),
]


def pooled_both_ways(widths, counts, dimension, draw):
    """The kernel's result and the reference's, for a bank whose numbers come from `draw`."""
    layout, rng = Layout(widths, counts), np.random.default_rng(0)
    shapes = [(30, dimension), (layout.n_slots, dimension), layout.n_filters]
    vectors, weights, biases = (draw(rng, shape).astype(np.float32) for shape in shapes)
    vectors[0] = 0
    documents = [rng.integers(0, 30, n, np.int32) for n in (0, 1, 2, 3, 0, 5, 40, 200, 1)]
    corpus = Corpus(np.concatenate(documents), np.cumsum([0, *map(len, documents)]))
    network = reference.Network(
        vectors.astype(float),
        reference.filter_matrices(weights.astype(float), widths, counts),
        biases.astype(float),
        [(np.ones((1, layout.n_filters)), np.zeros(1))],
    )
    expected = [reference.run(network, rows) for rows in documents]
    return FilterBank(layout, vectors, weights, biases).pool(corpus), expected


@pytest.mark.parametrize(("widths", "counts", "dimension"), SHAPES)
def test_activations_equal_the_reference(widths, counts, dimension):
    pooled, expected = pooled_both_ways(widths, counts, dimension, lambda r, s: r.normal(size=s))
    assert_allclose(pooled.activations, [e.activations for e in expected], atol=FLOAT32_TOLERANCE)


@pytest.mark.parametrize(("widths", "counts", "dimension"), SHAPES)
def test_the_earliest_of_the_best_windows_wins(widths, counts, dimension):
    # Small whole numbers are added without rounding, and often tie.
    pooled, expected = pooled_both_ways(
        widths, counts, dimension, lambda r, s: r.integers(-1, 2, s)
    )
    assert_array_equal(pooled.activations, [e.activations for e in expected])
    assert_array_equal(pooled.windows, [e.windows for e in expected])


def test_a_worked_example():
    """Words 1 and 2 have vectors 1 and -2; the filter is (-1, 3) with bias -1."""
    numbers = ([[0], [1], [-2]], [[-1], [3]], [-1])
    bank = FilterBank(Layout((2,), (1,)), *(np.array(n, np.float32) for n in numbers))
    documents = [[1], [2], [1, 2, 1], [0], []]
    rows = np.concatenate(documents).astype(np.int32)
    pooled = bank.pool(Corpus(rows, np.cumsum([0, *map(len, documents)])))
    assert pooled.activations[:, 0].tolist() == [3 - 1, 2 - 1, 2 + 3 - 1, 0, 0]
    assert pooled.windows[:3, 0].tolist() == [-1, 0, 1]
