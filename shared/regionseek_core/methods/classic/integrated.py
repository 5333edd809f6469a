"""Integrated region matching, which IRM, FIRM and DRM share.

Each region has a significance, at first its share of the image. The closest pair of regions is matched first and uses
up significance from both, so one region can match several. It is a greedy form of the earth mover's distance.
"""

from typing import NamedTuple

import numpy as np

from regionseek_core.compiled import kernel
from regionseek_core.features import Arrays, FeatureTable, Floats, Ints
from regionseek_core.methods.classic.distances import (
    NO_LIMIT,
    SelectedRegions,
    batches,
    distances_to,
    minimum_per_image,
    select,
    similarity,
)
from regionseek_core.methods.method import Matches
from regionseek_core.methods.query import Query, Source

_SPENT = 1e-7  # less significance than this is rounding error
_CLOSED = np.iinfo(np.int64).max  # the sort key of a pair that can no longer be matched


@kernel
def significance_matrix(distances: Floats, significance: Floats, selection: SelectedRegions, max_pairs: int) -> Floats:
    """FIRM's Eq. 5 to 7 and DRM's Table 1: the significance of each (query region, selected region) pair.

    In each image, the closest open pair takes the smaller of its two remaining significances, until the query or the
    image has none left or `max_pairs` are made. The result is then scaled to sum to 1 in that image.
    """
    count, starts = len(significance), selection.starts
    matrix, supply, demand = np.zeros_like(distances), significance.copy(), selection.shares.copy()
    # A key packs a pair's distance above its two indexes. The bits of a non-negative float sort as the float does,
    # so the smallest key gives both the closest pair and its indexes.
    bits = distances.view(np.int32)
    keys = np.empty(count * np.diff(starts).max() if len(starts) > 1 else 0, np.int64)
    for image in range(len(starts) - 1):
        first, regions = starts[image], starts[image + 1] - starts[image]
        for query_region in range(count):
            supply[query_region] = significance[query_region]
            for region in range(regions):
                key = np.int64(bits[query_region, first + region]) << 32 | query_region << 16 | region
                keys[query_region * regions + region] = key if supply[query_region] > 0 else _CLOSED
        total = np.float32(0)
        for _ in range(max_pairs):
            least = _CLOSED
            for pair in range(count * regions):
                least = min(least, keys[pair])
            if least == _CLOSED:
                break
            query_region, region = least >> 16 & 0xFFFF, least & 0xFFFF
            moved = min(supply[query_region], demand[first + region])
            matrix[query_region, first + region] = moved
            total += moved
            supply[query_region] -= moved
            demand[first + region] -= moved
            if supply[query_region] < _SPENT:
                for other in range(regions):
                    keys[query_region * regions + other] = _CLOSED
            if demand[first + region] < _SPENT:
                for other in range(count):
                    keys[other * regions + region] = _CLOSED
        inverse = np.float32(1) / total
        for query_region in range(count):
            for region in range(regions):
                matrix[query_region, first + region] *= inverse
    return matrix


@kernel
def _weighted_sums(weights: Floats, matrix: Floats, distances: Floats, starts: Ints) -> Floats:
    totals = np.empty(len(starts) - 1, np.float32)
    for image in range(len(totals)):
        total = np.float32(0)
        for place in range(starts[image], starts[image + 1]):
            for query_region in range(len(weights)):
                total += weights[query_region] * matrix[query_region, place] * distances[query_region, place]
        totals[image] = total
    return totals


class Matcher(NamedTuple):
    """Matches a query with images. The distance is Σᵢ Σⱼ wᵢ·sᵢⱼ·dᵢⱼ, where s is the significance matrix."""

    query_regions: Floats
    significance: Floats  # (query regions,) sums to 1 at most
    weights: Floats  # (query regions,) the w of the formula
    metric: Floats
    max_regions: int = NO_LIMIT  # of the other image, largest first; their areas are scaled to sum to 1
    max_pairs: int = NO_LIMIT

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Matcher:
        max_regions, max_pairs = arrays["limits"].tolist()
        return cls(
            arrays["query_regions"], arrays["significance"], arrays["weights"], arrays["metric"], max_regions, max_pairs
        )

    def arrays(self) -> Arrays:
        vectors = {"query_regions": self.query_regions, "significance": self.significance, "weights": self.weights}
        return {**vectors, "metric": self.metric, "limits": np.array([self.max_regions, self.max_pairs])}

    def distances(self, table: FeatureTable, rows: Ints) -> Floats:
        return self.distances_under(self.metric[None], table, rows)[0]

    def distances_under(self, metrics: Floats, table: FeatureTable, rows: Ints) -> Floats:
        """Match the images once under each metric, and return the (metrics, rows) distances."""
        totals = []
        for batch in batches(rows):
            selection = select(table, batch, self.max_regions)
            totals.append([self.selected_distances(metric, table, selection) for metric in metrics])
        return np.concatenate(totals, axis=1)

    def selected_distances(self, metric: Floats, table: FeatureTable, selection: SelectedRegions) -> Floats:
        distances, matrix = self.match(metric, table, selection)
        return _weighted_sums(self.weights[self._active], matrix, distances, selection.starts)

    def matches(self, table: FeatureTable, rows: Ints) -> Matches:
        """For each image and query region, the closest of the regions that were matched with it, if any was."""
        selection = select(table, rows, self.max_regions)
        distances, matrix = self.match(self.metric, table, selection)
        least, places = minimum_per_image(np.where(matrix > 0, distances, np.float32(np.inf)), selection.starts)
        position, query_region = np.nonzero(np.isfinite(least))
        region = selection.regions[places[position, query_region]] - table.starts[rows[position]]
        return Matches(position, self._active[query_region], region, similarity(least[position, query_region]))

    @property
    def _active(self) -> Ints:
        return self.significance.nonzero()[0]

    def match(self, metric: Floats, table: FeatureTable, selection: SelectedRegions) -> tuple[Floats, Floats]:
        active = self._active
        distances = distances_to(
            self.query_regions.take(active, axis=0), metric, table.regions, table.scale, selection.regions
        )
        return distances, significance_matrix(distances, self.significance[active], selection, self.max_pairs)


def total_significance(query: Query) -> float:
    """1 for a whole picture. For boxes it is their total area, so that they match only an equal share of a hit."""
    return min(1.0, float(query.features.areas.sum())) if query.has(Source.BOX) else 1.0


def explain(arrays: Arrays, table: FeatureTable, rows: Ints) -> Matches:
    return Matcher.from_arrays(arrays).matches(table, rows)
