"""Geometric verification of two pictures: their keypoints' nearest codes, RANSAC, and then their sketches."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from regionseek_core.compiled import kernel
from regionseek_core.features import Floats, Ints, Runs
from regionseek_core.keypoints.codes import HALF_BITS, Codes, popcount
from regionseek_core.keypoints.extraction import Keypoints
from regionseek_core.keypoints.ransac import ransac
from regionseek_core.keypoints.sketches import SIDE, Sketch, correlations

_MOST_DISTANCE = 72  # bits of 256
_CLEAR_LEAD = 16.0  # bits by which a match must beat the runner-up to have its full weight
_LEAST_WEIGHT = 0.1
_LEAST_ALIGNING = 1.5  # a weight below which the transform is not worth comparing sketches under

_INDEX_BITS = 16
_INDEX_MASK = (1 << _INDEX_BITS) - 1


class Match(NamedTuple):
    inliers: int
    weight: float  # the inliers, each counted by how distinctive it is, from 0 to 1
    transform: Floats  # (2, 3) from fractions of the query to fractions of the other picture
    brightness: float  # the correlation of the two sketches where they overlap; near 1 only for the same picture
    colour: float  # the same for their colours

    @property
    def box(self) -> Floats:
        """Where the query lies in the other picture: left, top, right and bottom, as fractions."""
        return boxes_of(self.transform)


def boxes_of(transforms: Floats) -> Floats:
    """`Match.box` for one transform or several."""
    corners = transforms @ np.array([[0, 1, 0, 1], [0, 0, 1, 1], [1, 1, 1, 1]], np.float32)
    return np.concatenate([corners.min(axis=-1), corners.max(axis=-1)], axis=-1).clip(0, 1)


class Matches(NamedTuple):
    """A query's match with each of several pictures, as an array for each part of a `Match`."""

    inliers: Ints
    weights: NDArray[np.float64]
    transforms: Floats
    brightness: NDArray[np.float64]
    colour: NDArray[np.float64]

    def at(self, position: int) -> Match:
        inliers, weight, transform, brightness, colour = (each[position] for each in self)
        return Match(int(inliers), float(weight), transform, float(brightness), float(colour))

    def take(self, positions: Ints) -> Matches:
        return Matches._make(each[positions] for each in self)


def match(query: Keypoints, other: Keypoints) -> Match:
    """The best transform from the query, as it is or mirrored, into the other picture."""
    return match_each(query, runs_of([other])).at(0)


def runs_of(pictures: Sequence[Keypoints]) -> dict[str, Runs]:
    return dict(zip(Keypoints._fields, map(Runs.of, zip(*pictures, strict=True)), strict=True))


def match_each(query: Keypoints, others: Mapping[str, Runs]) -> Matches:
    """`others` holds the arrays of several pictures' `Keypoints`."""
    codes, frames, sizes, sketches = (others[name] for name in Keypoints._fields)
    # A query's arrays may be read-only, for which numba would compile everything again.
    own = Keypoints._make(map(np.array, query))
    return Matches(*_match_each(*own, codes.values, frames.values, codes.starts, sizes.values, sketches.values))


@kernel
def _match_each(
    codes: Codes,
    frames: Any,
    size: Any,
    sketch: Sketch,
    all_codes: Codes,
    all_frames: Any,
    starts: Ints,
    sizes: Any,
    sketches: Sketch,
) -> tuple[Any, ...]:
    count = len(starts) - 1
    inliers, transforms = np.empty(count, np.int64), np.empty((count, 2, 3), np.float32)
    weights, brightness, colour = np.empty(count), np.zeros(count), np.zeros(count)
    for at in range(count):
        points, other_size = slice(starts[at], starts[at + 1]), sizes[2 * at : 2 * at + 2]
        found = _match(codes, frames, size, all_codes[points], all_frames[points], other_size)
        inliers[at], weights[at], transforms[at] = found
        if weights[at] >= _LEAST_ALIGNING:
            brightness[at], colour[at] = correlations(sketch, sketches[at * SIDE : (at + 1) * SIDE], transforms[at])
    return inliers, weights, transforms, brightness, colour


@kernel
def _match(
    codes: Codes, frames: Any, size: Any, other_codes: Codes, other_frames: Any, other_size: Any
) -> tuple[int, float, Floats]:
    pairs, mirrored, weights = _nearest(codes, other_codes)
    best, best_inliers, best_fit, best_side = 0.0, 0, np.zeros(3, np.complex128), False
    for side in (False, True):
        chosen = np.flatnonzero(mirrored == side)
        if weights[chosen].sum() <= best:
            continue
        chosen = chosen[np.argsort(-weights[chosen])]
        first, second = _complex(frames, pairs[chosen, 0], side), _complex(other_frames, pairs[chosen, 1], False)
        weight, inliers, fit = ransac(first, second, weights[chosen])
        if weight > best:
            best, best_inliers, best_fit, best_side = weight, inliers, fit, side
    turn, shear, shift = best_fit
    across, down = (turn + shear) * size[0] * (-1 if best_side else 1), (turn - shear) * 1j * size[1]
    transform = np.array([[across.real, down.real, shift.real], [across.imag, down.imag, shift.imag]], np.float32)
    transform /= other_size.reshape(2, 1)
    return best_inliers, best, transform


@kernel
def _nearest(codes: Codes, others: Codes) -> tuple[Ints, NDArray[np.bool_], Floats]:
    """(matches, 2) pairs of points, whether each matched mirrored, and its weight. No point is in two pairs."""
    count, mirror = len(others), np.int32(HALF_BITS)
    first, second, third, fourth = others[:, 0].copy(), others[:, 1].copy(), others[:, 2].copy(), others[:, 3].copy()
    far, near = np.int32(1 << 30), np.int32((_MOST_DISTANCE + 1) << _INDEX_BITS)
    keys, numbers = np.empty(count, np.int32), np.arange(count, dtype=np.int32)
    suitors, leads = np.full(count, far), np.zeros(count, np.int32)
    for point in range(len(codes)):
        a, b, c, d, best = codes[point, 0], codes[point, 1], codes[point, 2], codes[point, 3], far
        for at in range(count):
            steady = np.int32(popcount(a ^ first[at]) + popcount(b ^ second[at]))
            negated = np.int32(popcount(c ^ third[at]) + popcount(d ^ fourth[at]))
            keys[at] = key = np.int32((steady + min(negated, np.int32(mirror - negated))) << _INDEX_BITS | numbers[at])
            best = min(best, key)
        if best < near:
            at, runner_up = int(best & _INDEX_MASK), np.int32(HALF_BITS << _INDEX_BITS)
            keys[at] = far
            for rival in range(count):
                runner_up = min(runner_up, keys[rival])
            if best - at + point < suitors[at]:
                suitors[at], leads[at] = best - at + point, (runner_up >> _INDEX_BITS) - (best >> _INDEX_BITS)
    matched = np.flatnonzero(suitors < far)
    pairs = np.empty((len(matched), 2), np.int64)
    mirrored, weights = np.empty(len(matched), np.bool_), np.empty(len(matched), np.float32)
    for number, other in enumerate(matched):
        point = suitors[other] & _INDEX_MASK
        pairs[number, 0], pairs[number, 1] = point, other
        differing = popcount(codes[point, 2] ^ third[other]) + popcount(codes[point, 3] ^ fourth[other])
        mirrored[number] = 2 * differing > mirror
        weights[number] = min(max(leads[other] / _CLEAR_LEAD, _LEAST_WEIGHT), 1)
    return pairs, mirrored, weights


@kernel
def _complex(frames: Any, points: Ints, mirrored: bool) -> Any:
    """(points, 2) each one's place and radius."""
    numbers, sign = np.empty((len(points), 2), np.complex128), -1.0 if mirrored else 1.0
    for number, point in enumerate(points):
        numbers[number, 0] = complex(sign * frames[point, 0], frames[point, 1])
        numbers[number, 1] = complex(sign * frames[point, 2], frames[point, 3])
    return numbers
