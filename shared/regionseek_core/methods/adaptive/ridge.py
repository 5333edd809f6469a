"""Weighted ridge regression with an intercept, by conjugate gradients."""

import numpy as np

from regionseek_core.compiled import kernel
from regionseek_core.features import Floats
from regionseek_core.products import add_scaled, product

_STEPS = 8  # inputs are of about unit length and the ridge is firm, so few are needed
_SOLVED = 1e-10


@kernel
def ridge(inputs: Floats, targets: Floats, weights: Floats, strength: float, centre: Floats, start: Floats) -> Floats:
    """Minimise the weighted squared errors plus `strength` times the coefficients' squared distance from `centre`.

    The search begins at `start`. The intercept is not returned.
    """
    mean, residual = np.zeros_like(start), np.zeros_like(start)
    for row in range(len(inputs)):
        add_scaled(mean, weights[row], inputs[row])
    mean /= weights.sum()
    add_scaled(residual, -1.0, _gradient(inputs, targets, weights, mean, strength, start))
    add_scaled(residual, strength, centre)
    solution, direction, left, none = start.copy(), residual.copy(), product(residual, residual), np.zeros_like(targets)
    for _ in range(_STEPS):
        if left < _SOLVED:
            break
        curvature = _gradient(inputs, none, weights, mean, strength, direction)
        step = left / product(direction, curvature)
        add_scaled(solution, step, direction)
        add_scaled(residual, -step, curvature)
        before, left = left, product(residual, residual)
        direction = residual + np.float32(left / before) * direction
    return solution


@kernel
def _gradient(inputs: Floats, targets: Floats, weights: Floats, mean: Floats, strength: float, at: Floats) -> Floats:
    """Of half the loss around a centre of zero. It reads the inputs once, since they outgrow a core's cache."""
    gradient, total = at * np.float32(strength), 0.0
    for row in range(len(inputs)):
        error = weights[row] * (product(at, inputs[row]) - targets[row])
        add_scaled(gradient, error, inputs[row])
        total += error
    add_scaled(gradient, -total, mean)
    return gradient
