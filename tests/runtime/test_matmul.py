import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from glassgram.runtime.matmul import combine, dense, multiply_rows, pack_panels

FLOAT32_TOLERANCE = 1e-4
FLOAT64_TOLERANCE = 1e-12
SHAPES = [(1, 1, 1), (5, 7, 15), (6, 16, 64), (49, 33, 65), (100, 70, 131)]


@pytest.mark.parametrize(("n", "inputs", "outputs"), SHAPES)
def test_chosen_rows_are_multiplied_and_no_others_are_touched(n, inputs, outputs):
    rng = np.random.default_rng(0)
    x, weights = (rng.standard_normal((rows, inputs), np.float32) for rows in (n, outputs))
    sources, targets = rng.permutation(n), 2 * np.arange(n)
    out = np.full((2 * n, outputs), 7, np.float32)
    multiply_rows(x, sources, pack_panels(weights), out, targets)
    assert_allclose(out[targets], x[sources].astype(float) @ weights.T, atol=FLOAT32_TOLERANCE)
    assert_array_equal(out[targets + 1], 7)


@pytest.mark.parametrize(("n", "inputs", "outputs"), SHAPES)
def test_a_dense_product_is_the_same_alone_or_in_a_batch(n, inputs, outputs):
    rng = np.random.default_rng(0)
    x, weights = rng.normal(size=(n, inputs)), rng.normal(size=(outputs, inputs))
    assert_allclose(dense(x, weights), x @ weights.T, atol=FLOAT64_TOLERANCE)
    assert_array_equal(dense(x, weights), [dense(row[None], weights)[0] for row in x])


@pytest.mark.parametrize(("n", "inputs", "outputs"), SHAPES)
def test_rows_are_combined_the_same_alone_or_in_a_batch(n, inputs, outputs):
    rng = np.random.default_rng(0)
    factors = rng.normal(size=(n, inputs)) * rng.integers(2, size=(n, inputs))
    rows = rng.normal(size=(inputs, outputs))
    assert_allclose(combine(factors, rows), factors @ rows, atol=FLOAT64_TOLERANCE)
    assert_array_equal(combine(factors, rows), [combine(f[None], rows)[0] for f in factors])
