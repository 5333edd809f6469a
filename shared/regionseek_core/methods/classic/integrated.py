"""Integrated region matching, which IRM, FIRM and DRM share: the closest pair first, each within its significance."""

from typing import NamedTuple

import numpy as np

from regionseek_core.compiled import kernel
from regionseek_core.features import Arrays, FeatureTable, Floats, Ints
from regionseek_core.methods.classic.distances import (
    NO_LIMIT,
    Selection,
    batches,
    distances_to,
    least_in_images,
    select,
    similarity,
)
from regionseek_core.methods.method import Matches
from regionseek_core.methods.query import Query, Source

_SPENT = 1e-7  # significance that is only rounding
_CLOSED = np.iinfo(np.int64).max


@kernel
def significance_matrix(distances: Floats, significance: Floats, selection: Selection, max_pairs: int) -> Floats:
    """FIRM's Eq. 5 to 7 and DRM's Table 1: (parts, selected regions) the significance that each pair is given.

    In each image, the closest open pair takes the smaller of the two significances that remain, until the query's or
    the image's is spent or `max_pairs` are made. The result is then scaled to sum to 1 in that image.
    """
    parts, starts = len(significance), selection.starts
    matrix, supply, demand = np.zeros_like(distances), significance.copy(), selection.shares.copy()
    # A pair's key is its distance's bits, which sort as it does, then its part and region: one minimum finds all three.
    bits = distances.view(np.int32)
    keys = np.empty(parts * np.diff(starts).max() if len(starts) > 1 else 0, np.int64)
    for image in range(len(starts) - 1):
        first, regions = starts[image], starts[image + 1] - starts[image]
        for part in range(parts):
            supply[part] = significance[part]
            for region in range(regions):
                key = np.int64(bits[part, first + region]) << 32 | part << 16 | region
                keys[part * regions + region] = key if supply[part] > 0 else _CLOSED
        total = np.float32(0)
        for _ in range(max_pairs):
            least = _CLOSED
            for pair in range(parts * regions):
                least = min(least, keys[pair])
            if least == _CLOSED:
                break
            part, region = least >> 16 & 0xFFFF, least & 0xFFFF
            moved = min(supply[part], demand[first + region])
            matrix[part, first + region] = moved
            total += moved
            supply[part] -= moved
            demand[first + region] -= moved
            if supply[part] < _SPENT:
                for other in range(regions):
                    keys[part * regions + other] = _CLOSED
            if demand[first + region] < _SPENT:
                for other in range(parts):
                    keys[other * regions + region] = _CLOSED
        inverse = np.float32(1) / total
        for part in range(parts):
            for region in range(regions):
                matrix[part, first + region] *= inverse
    return matrix


@kernel
def _weighted_sums(weights: Floats, matrix: Floats, distances: Floats, starts: Ints) -> Floats:
    totals = np.empty(len(starts) - 1, np.float32)
    for image in range(len(totals)):
        total = np.float32(0)
        for place in range(starts[image], starts[image + 1]):
            for part in range(len(weights)):
                total += weights[part] * matrix[part, place] * distances[part, place]
        totals[image] = total
    return totals


class Matcher(NamedTuple):
    """A query, ready to be matched. The distance is Σᵢ Σⱼ wᵢ·sᵢⱼ·dᵢⱼ, with the moved significance s summing to 1."""

    parts: Floats
    significance: Floats  # (parts,) sums to 1 at most
    weights: Floats  # (parts,) w
    metric: Floats
    max_regions: int = NO_LIMIT  # of the other image, largest first; their areas are scaled to sum to 1
    max_pairs: int = NO_LIMIT

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Matcher":
        max_regions, max_pairs = arrays["limits"].tolist()
        return cls(arrays["parts"], arrays["significance"], arrays["weights"], arrays["metric"], max_regions, max_pairs)

    def arrays(self) -> Arrays:
        vectors = {"parts": self.parts, "significance": self.significance, "weights": self.weights}
        return {**vectors, "metric": self.metric, "limits": np.array([self.max_regions, self.max_pairs])}

    def distances(self, table: FeatureTable, rows: Ints) -> Floats:
        return self.distances_under(self.metric[None], table, rows)[0]

    def distances_under(self, metrics: Floats, table: FeatureTable, rows: Ints) -> Floats:
        """(metrics, rows): a match of its own under each metric."""
        totals = []
        for batch in batches(rows):
            selection = select(table, batch, self.max_regions)
            totals.append([self.selected_distances(metric, table, selection) for metric in metrics])
        return np.concatenate(totals, axis=1)

    def selected_distances(self, metric: Floats, table: FeatureTable, selection: Selection) -> Floats:
        distances, matrix = self._match(metric, table, selection)
        return _weighted_sums(self.weights[self._active], matrix, distances, selection.starts)

    def matches(self, table: FeatureTable, rows: Ints) -> Matches:
        """Each part's closest pair, if it made one."""
        selection = select(table, rows, self.max_regions)
        distances, matrix = self._match(self.metric, table, selection)
        least, places = least_in_images(np.where(matrix > 0, distances, np.float32(np.inf)), selection.starts)
        position, part = np.nonzero(np.isfinite(least))
        region = selection.regions[places[position, part]] - table.starts[rows[position]]
        return Matches(position, self._active[part], region, similarity(least[position, part]))

    @property
    def _active(self) -> Ints:
        return self.significance.nonzero()[0]

    def _match(self, metric: Floats, table: FeatureTable, selection: Selection) -> tuple[Floats, Floats]:
        active = self._active
        distances = distances_to(self.parts.take(active, axis=0), metric, table.regions, table.scale, selection.regions)
        return distances, significance_matrix(distances, self.significance[active], selection, self.max_pairs)


def budget(query: Query) -> float:
    """The significance that the query has to spend. A box claims as much of a hit as it covers of its own picture."""
    return min(1.0, float(query.features.areas.sum())) if query.has(Source.BOX) else 1.0


def explain(arrays: Arrays, table: FeatureTable, rows: Ints) -> Matches:
    return Matcher.from_arrays(arrays).matches(table, rows)
