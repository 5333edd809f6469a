"""Weighted Euclidean distances between regions. A `metric` holds one weight per feature, and zero ignores it."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from regionseek_core.compiled import kernel
from regionseek_core.features import Features, FeatureTable, Floats, Ints

NO_LIMIT = 1 << 30
_TILE = 128  # vectors
_BATCH = 1024  # images


def matching_metric(features: Features) -> Floats:
    """Weights of 1 for the features that regions are matched by, and 0 for the rest.

    A `classic-drm` region holds its matching features, followed by FeatureBoost's basis features, which are also those
    of the global embedding. In other profiles, regions are as wide as the global embedding and all features are used.
    """
    dimensions = features.regions.shape[1]
    return (np.arange(dimensions) < (dimensions - len(features.global_embedding) or dimensions)).astype(np.float32)


def basis_columns(features: Features) -> Ints:
    """The columns of a region's vector that FeatureBoost chooses from."""
    dimensions = features.regions.shape[1]
    return np.arange(dimensions - len(features.global_embedding), dimensions)


def similarity(distances: Floats) -> Floats:
    return np.reciprocal(1 + distances)


@kernel
def distances_to(queries: Floats, metric: Floats, stored: NDArray[Any], scale: float, chosen: Ints) -> Floats:
    """The distance from each query to each `chosen` row of `stored`: √Σ metric · (query − scale · stored)²."""
    columns = np.flatnonzero(metric)
    squares = np.zeros((len(queries), len(chosen)), np.float32)
    # A tile holds one feature of many vectors in a row, so that the inner loop is vectorised for any metric.
    tile = np.empty((len(columns), _TILE), np.float32)
    for first in range(0, len(chosen), _TILE):
        count = min(_TILE, len(chosen) - first)
        for place in range(count):
            row = chosen[first + place]
            for index in range(len(columns)):
                tile[index, place] = np.float32(scale) * np.float32(stored[row, columns[index]])
        for query in range(len(queries)):
            sums = squares[query, first : first + count]
            for index in range(len(columns)):
                value, weight = queries[query, columns[index]], metric[columns[index]]
                for place in range(count):
                    gap = tile[index, place] - value
                    sums[place] += weight * (gap * gap)
    return np.sqrt(squares)


class SelectedRegions(NamedTuple):
    """The stored regions that are matched. Image `i` owns those from `starts[i]` up to `starts[i + 1]`."""

    regions: Ints  # indexes into the table's regions
    starts: Ints
    shares: Floats  # areas, scaled to sum to 1 in each image


@kernel
def _largest(areas: Floats, starts: Ints, ends: Ints, limit: int) -> SelectedRegions:
    firsts = np.zeros(len(starts) + 1, np.int64)
    firsts[1:] = np.minimum(ends - starts, limit).cumsum()
    chosen, shares = np.empty(firsts[-1] + 1, np.int64), np.empty(firsts[-1], np.float32)
    for image in range(len(starts)):
        first, last = firsts[image], firsts[image + 1]
        for row in range(starts[image], ends[image]):  # insertion sort; slot `last` takes what does not fit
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
    return SelectedRegions(chosen[:-1], firsts, shares)


def select(table: FeatureTable, rows: Ints, limit: int = NO_LIMIT) -> SelectedRegions:
    """Select up to `limit` regions of each image, largest first."""
    return _largest(table.areas, table.starts[rows], table.starts[rows + 1], limit)


def batches(rows: Ints) -> list[Ints]:
    """Split the rows into batches whose distances fit in the CPU cache. No rows give one empty batch."""
    return [rows[first : first + _BATCH] for first in range(0, max(len(rows), 1), _BATCH)]


@kernel
def minimum_per_image(distances: Floats, starts: Ints) -> tuple[Floats, Ints]:
    """Reduce (query regions, selected regions) distances to each image's minimum and that minimum's column.

    Both results are (images, query regions).
    """
    least = np.empty((len(starts) - 1, len(distances)), np.float32)
    places = np.empty(least.shape, np.int64)
    for image in range(len(least)):
        for query_region in range(len(distances)):
            best = starts[image]
            for place in range(best + 1, starts[image + 1]):
                best = place if distances[query_region, place] < distances[query_region, best] else best
            least[image, query_region], places[image, query_region] = distances[query_region, best], best
    return least, places


def nearest_regions(query_regions: Floats, metric: Floats, table: FeatureTable, rows: Ints) -> tuple[Floats, Ints]:
    """Find each query region's nearest region in each image.

    Returns its distance and its index within the image, both as (rows, query regions).
    """
    selection = select(table, rows)
    distances = distances_to(query_regions, metric, table.regions, table.scale, selection.regions)
    least, places = minimum_per_image(distances, selection.starts)
    return least, selection.regions[places] - table.starts[rows, None]
