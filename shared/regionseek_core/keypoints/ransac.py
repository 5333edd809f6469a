"""Locally optimised RANSAC over matched keypoints, whose places and radii are complex numbers.

One match fixes a similarity transform, since a keypoint has a size and an angle (Philbin and others). The best
supported transforms are refitted as affine ones, which allows for a slanted view.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from regionseek_core.compiled import kernel
from regionseek_core.features import Floats
from regionseek_core.keypoints.extraction import UNITS

_HYPOTHESES, _REFITTED, _REFITS = 24, 3, 3
_FRAME_ERROR = 0.42  # of an inlier's radius, as a share of its length: about 24°, or a third of its size
_FIRST_SLACK = 0.18  # one match's transform errs by this share of the distance from it
_SLACK, _RADIUS_SLACK = 2.0 * UNITS, 0.12  # an inlier's place errs by so much, plus this share of its radius
_STIFFNESS = 0.5  # how firmly the frames hold a fit that the places leave open


@kernel
def _square(number: complex) -> float:
    return number.real**2 + number.imag**2


@kernel
def agreement(first: Any, second: Any, weights: Floats, seeds: int, slack: float) -> tuple[NDArray[np.bool_], Any]:
    """For each of the first `seeds` matches: the matches that fit its transform, and their total weight.

    `first` and `second` are (matches, 2) places and radii, and a place may err by `slack`.
    """
    turns = second[:, 1] / first[:, 1]
    agreeing, support = np.zeros((seeds, len(first)), np.bool_), np.zeros(seeds)
    for seed in range(seeds):
        for at in range(len(first)):
            if _square(turns[at] - turns[seed]) < _FRAME_ERROR**2 * _square(turns[seed]):
                reach = second[at, 0] - second[seed, 0]
                error = reach - (turns[at] + turns[seed]) / 2 * (first[at, 0] - first[seed, 0])
                if _square(error) < slack**2 + _FIRST_SLACK**2 * _square(reach):
                    agreeing[seed, at] = True
                    support[seed] += weights[at]
    return agreeing, support


@kernel
def ransac(first: Any, second: Any, weights: Floats) -> tuple[float, int, Any]:
    """The best fit's weight and number of inliers, and the fit: z goes to turn · z + shear · conj(z) + shift."""
    tried = min(len(first), _HYPOTHESES)
    lengths = np.sqrt(second[:, 1].real ** 2 + second[:, 1].imag ** 2)
    agreeing, support = agreement(first, second, weights, tried, _SLACK)
    best, best_inliers, best_fit = 0.0, 0, np.zeros(3, np.complex128)
    for _ in range(min(tried, _REFITTED)):
        seed = support.argmax()
        if support[seed] <= best:
            break
        inliers, support[seed], trust = agreeing[seed], 0, weights.copy()
        for _ in range(_REFITS):
            turn, shear, shift = _fit(first, second, inliers, trust)
            for at in range(len(first)):
                place, radius = first[at, 0], first[at, 1]
                error = _square(turn * place + shear * place.conjugate() + shift - second[at, 0])
                error /= (_SLACK + _RADIUS_SLACK * lengths[at]) ** 2
                twist = _square(turn * radius + shear * radius.conjugate() - second[at, 1])
                inliers[at] = error < 4 and twist < (_FRAME_ERROR * lengths[at]) ** 2
                trust[at] = weights[at] / (1 + error)
        weight = (trust * inliers).sum()
        if weight > best:
            best, best_inliers, best_fit = weight, inliers.sum(), np.array([turn, shear, shift])
    return best, best_inliers, best_fit


@kernel
def _fit(first: Any, second: Any, inliers: NDArray[np.bool_], weights: Floats) -> tuple[complex, complex, complex]:
    """Weighted least squares over the inliers' places and radii."""
    total, middle, other_middle = 1e-9, 0j, 0j
    for at in range(len(first)):
        weight = weights[at] * inliers[at]
        total, middle = total + weight, middle + weight * first[at, 0]
        other_middle += weight * second[at, 0]
    middle, other_middle = middle / total, other_middle / total
    spread, stiffness, skew, direct, crossed = 1e-9, 0.0, 0j, 0j, 0j
    for at in range(len(first)):
        if inliers[at]:
            weight, place, other = weights[at], first[at, 0] - middle, second[at, 0] - other_middle
            spread += weight * _square(place)
            stiffness += weight * _STIFFNESS * _square(first[at, 1])
            skew += weight * place * place
            direct += weight * (other * place.conjugate() + _STIFFNESS * second[at, 1] * first[at, 1].conjugate())
            crossed += weight * other * place
    spread += stiffness
    determinant = spread**2 - _square(skew)
    turn = (spread * direct - skew.conjugate() * crossed) / determinant
    shear = (spread * crossed - skew * direct) / determinant
    return turn, shear, other_middle - turn * middle - shear * middle.conjugate()
