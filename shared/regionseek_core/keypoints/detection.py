"""Lowe's keypoint detector: the extrema of a difference-of-Gaussians pyramid."""

from typing import NamedTuple

import cv2
import numpy as np

from regionseek_core.compiled import kernel
from regionseek_core.features import Floats, Ints

LEVELS = 3  # in each octave
BASE_BLUR = 1.2  # the Gaussian's deviation at an octave's first level, in that octave's pixels

_CAMERA_BLUR = 0.5  # what any picture is taken to have already
_LEAST_SIDE = 16
_LEAST_CONTRAST = 0.8  # grey levels
_EDGE_RATIO = 10.0  # the most that one curvature may exceed the other; a point on an edge slides along it
_BORDER = 3
_CELLS = 6  # a side, of the grid over which the chosen points are spread
_CROWDING = 0.5  # a point's worth falls by this power of its rank within its cell and octave


class Blobs(NamedTuple):
    octaves: Ints  # (n,)
    places: Floats  # (n, 3) x, y and level, in the octave's own pixels and levels

    def take(self, chosen: Ints) -> Blobs:
        return Blobs(self.octaves[chosen], self.places[chosen])


def pyramid(grey: Floats) -> list[Floats]:
    """For each octave, (LEVELS + 3, rows, columns) ever more blurred copies. Each octave halves the size."""
    blurs = BASE_BLUR * 2 ** (np.arange(LEVELS + 3) / LEVELS)
    steps = np.sqrt(np.diff(np.square([_CAMERA_BLUR, *blurs]))).tolist()
    octaves: list[Floats] = []
    base = _blurred(grey, steps[0], None)
    while min(base.shape) >= _LEAST_SIDE:
        stack = np.empty((len(blurs), *base.shape), np.float32)
        stack[0] = base
        for level in range(1, len(blurs)):
            _blurred(stack[level - 1], steps[level], stack[level])
        octaves.append(stack)
        base = stack[LEVELS, ::2, ::2]
    return octaves


def _blurred(plane: Floats, deviation: float, into: Floats | None) -> Floats:
    width = 2 * round(3 * deviation) + 1
    return np.asarray(cv2.GaussianBlur(plane, (width, width), deviation, dst=into), np.float32)


def detect(octaves: list[Floats], count: int) -> Blobs:
    """Up to `count` points, the best first. They are spread over places and sizes, so that any part has some."""
    found = [_extrema(stack) for stack in octaves]
    octave = np.repeat(np.arange(len(found)), [len(some) for some in found])
    points = np.concatenate([np.empty((0, 4), np.float32), *found])
    sizes = np.array([stack.shape[:0:-1] for stack in octaves]).reshape(-1, 2)[octave]
    column, row = (points[:, :2] * _CELLS / sizes).astype(np.int64).T
    cell = (octave * _CELLS + row) * _CELLS + column
    order = np.lexsort((-points[:, 3], cell))
    rank = np.arange(len(order)) - np.searchsorted(cell[order], cell[order])
    worth = points[order, 3] / (1 + rank) ** _CROWDING
    return Blobs(octave, points[:, :3]).take(order[np.argsort(-worth, kind="stable")[:count]])


@kernel
def _extrema(stack: Floats) -> Floats:
    """(n, 4) x, y, level and contrast."""
    _, rows, columns = stack.shape
    below, here, above = np.empty_like(stack[0]), stack[1] - stack[0], stack[2] - stack[1]
    found, count = np.empty((rows * columns // 16, 4), np.float32), 0
    peaks = np.zeros(columns, np.bool_)
    for level in range(1, LEVELS + 1):
        below, here, above = here, above, np.subtract(stack[level + 2], stack[level + 1], below)
        for y in range(_BORDER, rows - _BORDER):
            _mark_peaks(here[y - 1], here[y], here[y + 1], peaks)
            for x in range(_BORDER, columns - _BORDER):
                if peaks[x] and _exceeds(here[y, x], below, y, x) and _exceeds(here[y, x], above, y, x):
                    value = here[y, x]
                    xx, yy = here[y, x + 1] + here[y, x - 1] - 2 * value, here[y + 1, x] + here[y - 1, x] - 2 * value
                    xy = (here[y + 1, x + 1] + here[y - 1, x - 1] - here[y + 1, x - 1] - here[y - 1, x + 1]) / 4
                    determinant = xx * yy - xy * xy
                    if _EDGE_RATIO * (xx + yy) ** 2 >= (_EDGE_RATIO + 1) ** 2 * determinant or count == len(found):
                        continue
                    across, down = (here[y, x + 1] - here[y, x - 1]) / 2, (here[y + 1, x] - here[y - 1, x]) / 2
                    found[count, 0] = x - min(max((yy * across - xy * down) / determinant, -1), 1)
                    found[count, 1] = y - min(max((xx * down - xy * across) / determinant, -1), 1)
                    found[count, 2] = level - (above[y, x] - below[y, x]) / 2 / (above[y, x] + below[y, x] - 2 * value)
                    found[count, 3] = abs(value)
                    count += 1
    return found[:count].copy()


@kernel
def _mark_peaks(upper: Floats, row: Floats, lower: Floats, peaks: np.ndarray) -> None:
    """Mark the pixels of a row that are extrema among their eight neighbours. It has no branch, so it vectorises."""
    for x in range(len(row) - 2):
        value, high, low = row[x + 1], True, True
        for other in (upper[x], upper[x + 1], upper[x + 2], row[x]):
            high, low = high & (value > other), low & (value < other)
        for other in (lower[x], lower[x + 1], lower[x + 2], row[x + 2]):
            high, low = high & (value >= other), low & (value <= other)
        peaks[x + 1] = (high & (value > _LEAST_CONTRAST)) | (low & (value < -_LEAST_CONTRAST))


@kernel
def _exceeds(value: float, plane: Floats, y: int, x: int) -> bool:
    """Whether the value lies further from zero than the plane's nine pixels around (x, y), on its side."""
    for row in range(y - 1, y + 2):
        for column in range(x - 1, x + 2):
            if (value - plane[row, column]) * value <= 0:
                return False
    return True
