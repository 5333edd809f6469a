"""The assignment of points to their nearest centres, and the summed distance that every optimiser minimises."""

import math
from dataclasses import dataclass
from functools import cached_property

import faiss
import numpy as np

from regionseek_core.compiled import kernel
from regionseek_core.features import Floats, Ints

_PAIRS_AT_ONCE = 2**18
_FUSED_DIMENSIONS = 32  # up to this width, FAISS uses its own fused kernels on large batches instead of BLAS
# A point on its centre would get an infinite weight, and pin the centre there.
_LEAST_SHARE_OF_MEAN_DISTANCE = 0.1


def nearest(points: Floats, centres: Floats) -> Ints:
    """The index of each point's nearest centre."""
    if points.shape[1] <= _FUSED_DIMENSIONS and points.size >= faiss.cvar.distance_compute_blas_threshold:
        faiss.omp_set_num_threads(1)
        return faiss.knn(points, centres, 1)[1][:, 0]
    # NumPy's matrix product is several times quicker than that of the old BLAS in FAISS's wheels.
    half_squares, step = np.square(centres).sum(axis=1) / 2, math.ceil(_PAIRS_AT_ONCE / len(centres))
    labels = np.empty(len(points), np.int64)
    for start in range(0, len(points), step):
        closeness = points[start : start + step] @ centres.T
        closeness -= half_squares
        labels[start : start + step] = closeness.argmax(axis=1)
    return labels


@dataclass(frozen=True, eq=False)
class Partition:
    points: Floats  # (points, dimensions)
    centres: Floats  # (centres, dimensions)
    labels: Ints  # (points,) each point's nearest centre
    distances: Floats  # (points,) Euclidean, to that centre

    @classmethod
    def around(cls, centres: Floats, points: Floats) -> Partition:
        labels = nearest(points, centres)
        return cls(points, centres, labels, _distances(points, centres, labels))

    @cached_property
    def total(self) -> float:
        return float(self.distances.sum(dtype=np.float64))

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.labels, minlength=len(self.centres))

    def moved(self, centres: Floats) -> Partition:
        """The partition around `centres`, computed incrementally: the cost grows with the number that changed."""
        differs = (centres != self.centres).any(axis=1)
        changed = np.flatnonzero(differs)
        if len(changed) == 0:
            return self
        if 2 * len(changed) > len(centres):
            return Partition.around(centres, self.points)
        # A point whose centre stayed can only move to one that changed.
        rival = Partition.around(centres[changed], self.points)
        won = rival.distances < self.distances
        labels = np.where(won, changed[rival.labels], self.labels)
        distances = np.minimum(rival.distances, self.distances)
        orphans = np.flatnonzero(differs[self.labels] & ~won)
        if len(orphans):
            adopted = Partition.around(centres, self.points.take(orphans, axis=0))
            labels[orphans], distances[orphans] = adopted.labels, adopted.distances
        return Partition(self.points, centres, labels, distances)

    def joined(self, other: Partition) -> Partition:
        """The partition of the same points around both sets of centres, which needs no search."""
        labels = np.where(other.distances < self.distances, other.labels + len(self.centres), self.labels)
        centres = np.concatenate([self.centres, other.centres])
        return Partition(self.points, centres, labels, np.minimum(self.distances, other.distances))

    def means(self) -> Floats:
        """Lloyd's step, which lowers the sum of squared distances."""
        return self._averages(np.ones_like(self.distances))

    def medians(self) -> Floats:
        """Weiszfeld's step towards each cluster's geometric median, which lowers the sum of distances."""
        if self.total == 0:
            return self.centres
        least = np.float32(_LEAST_SHARE_OF_MEAN_DISTANCE * self.total / len(self.points))
        return self._averages(least / self.distances.clip(min=least))

    def _averages(self, weights: Floats) -> Floats:
        """Each cluster's weighted mean. An empty cluster moves to one of the points farthest from their centres."""
        sums = _weighted_sums(self.points, self.labels, weights, len(self.centres))
        masses = np.bincount(self.labels, weights, len(self.centres))[:, None]
        centres = np.divide(sums, masses, out=self.centres.copy(), where=masses > 0)
        empty = np.flatnonzero(masses == 0)[: len(self.points)]
        if len(empty):
            centres[empty] = self.points[np.argpartition(self.distances, -len(empty))[-len(empty) :]]
        return centres


@kernel
def squared_distance(first: Floats, second: Floats) -> np.float32:
    total = np.float32(0)
    for axis in range(len(first)):
        gap = first[axis] - second[axis]
        total += gap * gap
    return total


@kernel
def _distances(points: Floats, centres: Floats, labels: Ints) -> Floats:
    """Exact distances. FAISS computes |a|² − 2ab + |b|², which rounds too much to compare close solutions."""
    distances = np.empty(len(points), np.float32)
    for point in range(len(points)):
        distances[point] = np.sqrt(squared_distance(points[point], centres[labels[point]]))
    return distances


@kernel
def _weighted_sums(points: Floats, labels: Ints, weights: Floats, count: int) -> Floats:
    sums = np.zeros((count, points.shape[1]), np.float32)
    for point in range(len(points)):
        row, weight = sums[labels[point]], weights[point]
        for axis in range(points.shape[1]):
            row[axis] += weight * points[point, axis]
    return sums
