"""Each keypoint's orientation, and its RootSIFT descriptor (Lowe; Arandjelović and Zisserman)."""

import cv2
import numpy as np

from regionseek_core.compiled import kernel
from regionseek_core.features import Floats, Ints
from regionseek_core.keypoints.detection import BASE_BLUR, LEVELS, Blobs

_CELLS, _DIRECTIONS = 4, 8  # a descriptor is (directions, cells down, cells across)
DIMENSIONS = _DIRECTIONS * _CELLS**2

_SAMPLES, _WINDOW = 16, 14.0  # a descriptor's gradients a side, and its width in units of the point's blur
_ORIENTATION_SAMPLES, _ORIENTATION_WINDOW = 11, 9.0
_ORIENTATION_BINS = 36
_SECOND_PEAK = 0.85  # a second orientation this strong makes a second keypoint
_CLIP = 0.2
_BATCH = 32  # points whose planes fit in the processor's cache


def _bell(samples: int, deviation: float) -> Floats:
    return np.exp(-0.5 * (np.linspace(-1, 1, samples, dtype=np.float32) / deviation) ** 2)


def _pooling() -> Floats:
    """(samples², cells²) weights: bilinear over the cells, under a Gaussian window."""
    offsets = (np.arange(_SAMPLES)[:, None] + 0.5) * _CELLS / _SAMPLES - np.arange(_CELLS) - 0.5
    axis = np.maximum(1 - np.abs(offsets), 0) * _bell(_SAMPLES, 1.0)[:, None]
    return np.kron(axis, axis).astype(np.float32)


_POOLING = _pooling()
_ORIENTATION_WEIGHTS = np.outer(*[_bell(_ORIENTATION_SAMPLES, 0.42)] * 2).ravel()
MIRRORED = np.arange(DIMENSIONS).reshape(_DIRECTIONS, _CELLS, _CELLS)[-np.arange(_DIRECTIONS), ::-1].ravel()
"""The order that turns a descriptor into that of the same point in the mirrored picture."""


def orient(octaves: list[Floats], blobs: Blobs) -> tuple[Blobs, Floats]:
    """The points, each once or twice and in the same order, and their angles in radians."""
    upright = np.zeros(len(blobs.octaves), np.float32)
    across, down = _gradients(octaves, blobs, upright, _ORIENTATION_SAMPLES, _ORIENTATION_WINDOW)
    strengths, directions = cv2.cartToPolar(across, down)
    owners, angles = _peaks(strengths * _ORIENTATION_WEIGHTS, directions)
    return blobs.take(owners), angles


def describe(octaves: list[Floats], blobs: Blobs, angles: Floats) -> Floats:
    """(points, DIMENSIONS) at unit length."""
    across, down = _gradients(octaves, blobs, angles, _SAMPLES, _WINDOW)
    planes = (_by_direction(across[at : at + _BATCH], down[at : at + _BATCH]) for at in range(0, len(angles), _BATCH))
    pooled = np.concatenate([batch.reshape(-1, _SAMPLES**2) @ _POOLING for batch in planes])
    histograms = pooled.reshape(-1, DIMENSIONS) + np.float32(1e-6)
    histograms = np.minimum(histograms, _CLIP * np.linalg.norm(histograms, axis=1, keepdims=True))
    return np.sqrt(histograms / histograms.sum(axis=1, keepdims=True))


def _gradients(octaves: list[Floats], blobs: Blobs, angles: Floats, samples: int, window: float) -> Floats:
    """(2, points, samples²) along and across each point's angle."""
    gradients = np.empty((2, len(angles), samples**2), np.float32)
    for octave, stack in enumerate(octaves):
        _sample(stack, np.flatnonzero(blobs.octaves == octave), blobs.places, angles, samples, window, gradients)
    return gradients


@kernel
def _sample(
    stack: Floats, points: Ints, places: Floats, angles: Floats, samples: int, window: float, gradients: Floats
) -> None:
    _, rows, columns = stack.shape
    side = samples + 2
    patch, steps = np.empty((side, side), np.float32), (np.arange(side) - (side - 1) / 2).astype(np.float32)
    zero, right, bottom = np.float32(0), np.float32(columns - 1.01), np.float32(rows - 1.01)
    for point in points:
        x, y, level = places[point]
        plane, spacing = stack[int(level - 0.5)], window / samples * BASE_BLUR * 2 ** (level / LEVELS)
        cos, sin = np.float32(spacing * np.cos(angles[point])), np.float32(spacing * np.sin(angles[point]))
        for row in range(side):
            for column in range(side):
                u = min(max(x + cos * steps[column] - sin * steps[row], zero), right)
                v = min(max(y + sin * steps[column] + cos * steps[row], zero), bottom)
                left, top = np.uint32(u), np.uint32(v)
                u, v = u - np.float32(left), v - np.float32(top)
                upper = plane[top, left] + u * (plane[top, left + np.uint32(1)] - plane[top, left])
                top += np.uint32(1)
                lower = plane[top, left] + u * (plane[top, left + np.uint32(1)] - plane[top, left])
                patch[row, column] = upper + v * (lower - upper)
        for row in range(samples):
            for column in range(samples):
                gradients[0, point, row * samples + column] = patch[row + 1, column + 2] - patch[row + 1, column]
                gradients[1, point, row * samples + column] = patch[row + 2, column + 1] - patch[row, column + 1]


@kernel
def _peaks(strengths: Floats, directions: Floats) -> tuple[Ints, Floats]:
    bins = _ORIENTATION_BINS
    owners, angles, count = np.empty(2 * len(strengths), np.int64), np.empty(2 * len(strengths), np.float32), 0
    votes, smooth = np.empty(bins, np.float32), np.empty(bins, np.float32)
    for point in range(len(strengths)):
        votes[:] = 0
        for sample in range(strengths.shape[1]):
            votes[int(directions[point, sample] * (bins / (2 * np.pi)) + 0.5) % bins] += strengths[point, sample]
        for _ in range(3):
            for at in range(bins):
                smooth[at] = votes[at - 1] + votes[at] + votes[(at + 1) % bins]
            votes, smooth = smooth, votes
        best, second = int(votes.argmax()), -1
        for at in range(bins):
            rival = _SECOND_PEAK * votes[best] if second < 0 else votes[second]
            if at != best and votes[at] > max(votes[at - 1], votes[(at + 1) % bins], rival):
                second = at
        for at in (best, second):
            if at >= 0:
                before, after = votes[at - 1], votes[(at + 1) % bins]
                shift = (before - after) / 2 / (before + after - 2 * votes[at] - 1e-6)
                owners[count], angles[count] = point, (at + shift) * 2 * np.pi / bins
                count += 1
    return owners[:count], angles[:count]


@kernel
def _by_direction(across: Floats, down: Floats) -> Floats:
    """(points, directions, samples): each gradient split between the two of eight directions that enclose it."""
    planes = np.empty((len(across), _DIRECTIONS, across.shape[1]), np.float32)
    for direction in range(_DIRECTIONS):
        angle = 2 * np.pi * direction / _DIRECTIONS
        cos, sin = np.float32(np.cos(angle)), np.float32(np.sin(angle))
        for point in range(len(across)):
            xs, ys, plane = across[point], down[point], planes[point, direction]
            for at in range(len(plane)):
                plane[at] = max(cos * xs[at] + sin * ys[at] - abs(cos * ys[at] - sin * xs[at]), np.float32(0))
    return planes
