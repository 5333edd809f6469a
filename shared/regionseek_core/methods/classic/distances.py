"""Distances between vectors under a metric: one weight per feature, zero for those that take no part."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from regionseek_core.compiled import kernel
from regionseek_core.features import Features, FeatureTable, Floats, Ints

NO_LIMIT = 1 << 30
_TILE = 128  # vectors
_BATCH = 1024  # images


def matching_metric(features: Features) -> Floats:
    """Euclidean distance over the features that regions are matched by.

    A region's vector ends with the global features, which are the basis. What comes before them is for matching;
    where nothing does, the basis serves for both.
    """
    dimensions = features.regions.shape[1]
    return (np.arange(dimensions) < (dimensions - len(features.global_embedding) or dimensions)).astype(np.float32)


def basis_columns(features: Features) -> Ints:
    dimensions = features.regions.shape[1]
    return np.arange(dimensions - len(features.global_embedding), dimensions)


def similarity(distances: Floats) -> Floats:
    return np.reciprocal(1 + distances)


@kernel
def distances_to(parts: Floats, metric: Floats, stored: NDArray[Any], scale: float, chosen: Ints) -> Floats:
    """(parts, chosen): √Σ metric · (part − scale · stored)²."""
    columns = np.flatnonzero(metric)
    squares = np.zeros((len(parts), len(chosen)), np.float32)
    # A tile holds one feature of many vectors in a row, so that the inner loop is vectorised for any metric.
    tile = np.empty((len(columns), _TILE), np.float32)
    for first in range(0, len(chosen), _TILE):
        count = min(_TILE, len(chosen) - first)
        for place in range(count):
            row = chosen[first + place]
            for index in range(len(columns)):
                tile[index, place] = np.float32(scale) * np.float32(stored[row, columns[index]])
        for part in range(len(parts)):
            sums = squares[part, first : first + count]
            for index in range(len(columns)):
                value, weight = parts[part, columns[index]], metric[columns[index]]
                for place in range(count):
                    gap = tile[index, place] - value
                    sums[place] += weight * (gap * gap)
    return np.sqrt(squares)


class Selection(NamedTuple):
    """The regions that take part in matching. Image `i` owns those from `starts[i]` up to `starts[i + 1]`."""

    regions: Ints  # into the table's
    starts: Ints
    shares: Floats  # areas, scaled to sum to 1 in each image


@kernel
def _largest(areas: Floats, starts: Ints, ends: Ints, limit: int) -> Selection:
    firsts = np.zeros(len(starts) + 1, np.int64)
    firsts[1:] = np.minimum(ends - starts, limit).cumsum()
    chosen, shares = np.empty(firsts[-1] + 1, np.int64), np.empty(firsts[-1], np.float32)
    for image in range(len(starts)):
        first, last = firsts[image], firsts[image + 1]
        for row in range(starts[image], ends[image]):  # an insertion sort, whose overflow lands on the next slot
            place = min(first + row - starts[image], last)
            while place > first and areas[chosen[place - 1]] < areas[row]:
                chosen[place] = chosen[place - 1]
                place -= 1
            chosen[place] = row
        covered = 0.0
        for place in range(first, last):
            covered += areas[chosen[place]]
        for place in range(first, last):
            shares[place] = areas[chosen[place]] / covered
    return Selection(chosen[:-1], firsts, shares)


def select(table: FeatureTable, rows: Ints, limit: int = NO_LIMIT) -> Selection:
    """Each image's largest regions, in falling order."""
    return _largest(table.areas, table.starts[rows], table.starts[rows + 1], limit)


def batches(rows: Ints) -> list[Ints]:
    """At least one batch, each small enough for its distances to stay in the cache."""
    return [rows[first : first + _BATCH] for first in range(0, max(len(rows), 1), _BATCH)]


@kernel
def least_in_images(distances: Floats, starts: Ints) -> tuple[Floats, Ints]:
    """(images, parts) twice: the least of (parts, selected regions) distances in each image, and its place."""
    least = np.empty((len(starts) - 1, len(distances)), np.float32)
    places = np.empty(least.shape, np.int64)
    for image in range(len(least)):
        for part in range(len(distances)):
            best = starts[image]
            for place in range(best + 1, starts[image + 1]):
                best = place if distances[part, place] < distances[part, best] else best
            least[image, part], places[image, part] = distances[part, best], best
    return least, places


def nearest_regions(parts: Floats, metric: Floats, table: FeatureTable, rows: Ints) -> tuple[Floats, Ints]:
    """(rows, parts) twice: the distance from each part to its nearest region in each image, and that one's number."""
    selection = select(table, rows)
    distances = distances_to(parts, metric, table.regions, table.scale, selection.regions)
    least, places = least_in_images(distances, selection.starts)
    return least, selection.regions[places] - table.starts[rows, None]
