"""The 97 features from which FeatureBoost chooses, and which DRM's coarse step compares (section 5.1)."""

import cv2
import numpy as np
from numpy.typing import NDArray

from regionseek_core.compiled import kernel
from regionseek_core.features import Floats
from regionseek_core.fields.classic import canvas
from regionseek_core.fields.classic.canvas import BLOCK, Masks, Pixels

Doubles = NDArray[np.float64]

BINS = 64
GREY_LEVELS = 16
DIRECTIONS = ((0, 1), (1, 1), (1, 0), (1, -1))  # (down, right) to the other pixel of a pair
# The families, in order: 64 bins of a histogram, 9 colour moments, 8 of co-occurrence, 16 colour texture moments.
# Divisors that give each family about the same spread over photographs, however many features it has.
UNITS = np.concatenate(
    [
        np.full(BINS, 1.2),
        np.full(9, 0.3),
        [0.2, 3, 1.8, 0.2, 0.015, 0.7, 0.1, 0.08],
        [4, *[0.2] * 7, 2, *[0.25] * 7],
    ]
)


def _templates() -> Floats:
    """The eight 3 × 3 filters of the local Fourier transform, which runs around a pixel's eight neighbours."""
    angles = np.arange(8) * np.pi / 4
    waves = [np.cos(0 * angles), np.cos(4 * angles)]
    waves += [wave(turns * angles) for turns in (1, 2, 3) for wave in (np.cos, np.sin)]
    templates = np.zeros((8, 3, 3), np.float32)
    templates[:, [0, 0, 0, 1, 2, 2, 2, 1], [0, 1, 2, 2, 2, 1, 0, 0]] = np.round(waves, 7)
    return templates


TEMPLATES = _templates()


def hsi(pixels: Pixels) -> Floats:
    """(3, rows, columns): hue, saturation and intensity, each from 0 to 1. Greys have hue 0."""
    red, green, blue = np.ascontiguousarray(np.moveaxis(pixels, -1, 0), np.float32)
    total = red + green + blue
    hue = np.arctan2(np.float32(np.sqrt(3)) * (green - blue), 2 * red - green - blue) / np.float32(2 * np.pi)
    saturation = (total - 3 * np.minimum(np.minimum(red, green), blue)) / np.maximum(total, 1)
    return np.stack([hue - np.floor(hue), saturation, total / (3 * 255)])


@kernel
def count_intensities(bins: NDArray[np.uint8], masks: Masks) -> tuple[Doubles, Doubles]:
    """For each mask, the intensity histogram (BINS,) and the co-occurrence counts (directions, levels, levels)."""
    rows, columns = bins.shape
    histograms = np.zeros((len(masks), BINS))
    pairs = np.zeros((len(masks), len(DIRECTIONS), GREY_LEVELS, GREY_LEVELS))
    bins_per_level = BINS // GREY_LEVELS
    for region in range(len(masks)):
        for y in range(rows):
            for x in range(columns):
                if not masks[region, y // BLOCK, x // BLOCK]:
                    continue
                histograms[region, bins[y, x]] += 1
                for direction, (down, right) in enumerate(DIRECTIONS):
                    if y + down < rows and 0 <= x + right < columns:
                        level, other = bins[y, x] // bins_per_level, bins[y + down, x + right] // bins_per_level
                        pairs[region, direction, level, other] += 1
    return histograms, pairs


def cumulative_histogram(counts: Doubles) -> Doubles:
    """Smooth with (1, 2, 1) / 4, then accumulate to 1."""
    padded = np.concatenate([counts[:, :1], counts, counts[:, -1:]], axis=1)
    cumulative = (padded[:, :-2] + 2 * counts + padded[:, 2:]).cumsum(axis=1)
    return cumulative / cumulative[:, -1:]


def cooccurrence_statistics(pairs: Doubles) -> Doubles:
    """Energy, contrast, entropy and correlation: their means over the directions, then their deviations."""
    joint = pairs + pairs.swapaxes(-1, -2)
    joint /= joint.sum(axis=(-1, -2), keepdims=True)
    levels = np.arange(joint.shape[-1])
    marginal = joint.sum(axis=-1)
    variance = marginal @ levels**2 - (marginal @ levels) ** 2
    energy = (joint**2).sum(axis=(-1, -2))
    contrast = (joint * (levels[:, None] - levels) ** 2).sum(axis=(-1, -2))
    entropy = -(joint * np.log(np.where(joint > 0, joint, 1))).sum(axis=(-1, -2))
    correlation = 1 - contrast / np.maximum(2 * variance, 1e-9)  # holds for a symmetric matrix; 1 when flat
    statistics = np.stack([energy, contrast, entropy, correlation], axis=-1)
    return np.hstack([statistics.mean(axis=1), statistics.std(axis=1)])


def moments(powers: Doubles) -> Doubles:
    """From means of x, x² and x³ on the last axis: the mean, the deviation and the cube root of the third moment."""
    mean, square, cube = np.moveaxis(powers, -1, 0)
    deviation = np.sqrt(np.maximum(square - mean**2, 0))
    return np.stack([mean, deviation, np.cbrt(cube - 3 * mean * square + 2 * mean**3)], axis=-1)


@kernel
def block_powers(planes: Floats) -> Doubles:
    """(block rows, block columns, planes, 3): the means of |x|, x² and |x|³ in each block."""
    count, rows, columns = planes.shape
    powers = np.zeros((rows // BLOCK, columns // BLOCK, count, 3))
    for plane in range(count):
        for row in range(rows // BLOCK):
            for column in range(columns // BLOCK):
                first = second = third = 0.0
                for y in range(BLOCK):
                    for x in range(BLOCK):
                        value = np.float64(abs(planes[plane, BLOCK * row + y, BLOCK * column + x]))
                        first, second, third = first + value, second + value**2, third + value**3
                powers[row, column, plane, 0] = first / BLOCK**2
                powers[row, column, plane, 1] = second / BLOCK**2
                powers[row, column, plane, 2] = third / BLOCK**2
    return powers


class Basis:
    def __init__(self, pixels: Pixels) -> None:
        colour = hsi(pixels)
        responses = [cv2.filter2D(colour[0], -1, template) for template in TEMPLATES]
        self._powers = block_powers(np.stack([*colour, *responses]))
        self._bins = np.minimum(colour[2] * BINS, BINS - 1).astype(np.uint8)

    def under(self, masks: Masks) -> Floats:
        """The (masks, 97) features of the pixels under each mask, divided by UNITS."""
        histograms, pairs = count_intensities(self._bins, masks)
        planes = moments(canvas.means_under(masks, self._powers).reshape(len(masks), -1, 3))
        colour, texture = planes[:, :3].reshape(len(masks), -1), planes[:, 3:]
        families = [cumulative_histogram(histograms), colour, cooccurrence_statistics(pairs)]
        return (np.hstack([*families, texture[..., 0], texture[..., 1]]) / UNITS).astype(np.float32)
