"""The kernels' building blocks, against numpy."""

import numpy as np
import pytest

from regionseek_core.compiled import stored_numbers
from regionseek_core.methods.adaptive.ridge import ridge
from regionseek_core.products import add_scaled, products


@pytest.mark.parametrize(("rows", "vectors", "width"), [(1, 1, 3), (4, 8, 64), (14, 27, 100), (3, 0, 5)])
def test_products_are_those_of_a_matrix_product(rows, vectors, width):
    one, other = (np.random.default_rng(n).standard_normal((n, width), np.float32) for n in (rows, vectors))
    np.testing.assert_allclose(products(one, other), one @ other.T, atol=1e-4)


def test_every_finite_half_precision_float_is_widened_exactly():
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    halves = halves[np.isfinite(halves)]
    total = np.zeros(len(halves), np.float32)
    add_scaled(total, 1.0, stored_numbers(halves))
    np.testing.assert_array_equal(total, halves.astype(np.float32))


def test_ridge_regression_reaches_the_closed_form():
    random = np.random.default_rng(0)
    inputs, centre = random.standard_normal((50, 6), np.float32) + 1, random.standard_normal(6, np.float32)
    targets, weights = random.random((2, 50), np.float32)
    centred = inputs - weights @ inputs / weights.sum()
    exact = np.linalg.solve(centred.T * weights @ centred + 2 * np.eye(6), centred.T * weights @ targets + 2 * centre)
    np.testing.assert_allclose(ridge(inputs, targets, weights, 2.0, centre, 0 * centre), exact, atol=1e-4)
