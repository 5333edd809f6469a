"""Weighted ridge regression with an intercept, by conjugate gradients."""

import numpy as np

from regionseek_core.features import Floats

_STEPS = 8  # inputs are of about unit length and the ridge is firm, so few are needed
_SOLVED = 1e-10


def ridge(inputs: Floats, targets: Floats, weights: Floats, strength: float, centre: Floats, start: Floats) -> Floats:
    """Minimise the weighted squared errors plus `strength` times the coefficients' squared distance from `centre`.

    The search begins at `start`. The intercept is not returned.
    """
    shares, firmness = weights / weights.sum(), np.float32(strength)

    def pull(errors: Floats) -> Floats:
        return (weights * (errors - shares @ errors)) @ inputs

    solution = start
    direction = residual = pull(targets - inputs @ start) + firmness * (centre - start)
    left = residual @ residual
    for _ in range(_STEPS):
        if left < _SOLVED:
            break
        curvature = pull(inputs @ direction) + firmness * direction
        step = np.float32(left / (direction @ curvature))
        solution, residual = solution + step * direction, np.subtract(residual, step * curvature, dtype=np.float32)
        before, left = left, residual @ residual
        direction = residual + np.float32(left / before) * direction
    return solution
