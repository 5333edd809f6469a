"""The best images of a shard or of a whole collection, and the merging of one into the other."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from regionseek_core.features import FeatureTable, Floats, Ints, starts_of, take_runs
from regionseek_core.methods.method import Matches, Neighbours

_PER_MATCH = ("parts", "regions", "strengths", "boxes")


class Ranking(NamedTuple):
    """Images, best first, with their matches."""

    # An entry for each image:
    keys: Ints
    changes: Ints  # the change at which the shard last saw it
    scores: NDArray[np.float64]
    confidences: Floats  # NaN until calibrated
    verified: NDArray[np.bool_]  # geometry has shown that it holds the very thing in the query
    counts: Ints  # of its matches
    # An entry for each match, image after image:
    parts: Ints  # which of the query's regions it answers
    regions: Ints  # which of the image's regions it is
    strengths: Floats
    boxes: Floats  # (matches, 4) where the thing lies; NaN stands for the region's own bounds

    @classmethod
    def of(cls, keys: Ints, changes: Ints, scores: NDArray[np.float64], matches: Matches) -> Ranking:
        unknown, unverified = np.full(len(keys), np.nan, np.float32), np.zeros(len(keys), np.bool_)
        counts = np.bincount(matches.position, minlength=len(keys))
        boxes = np.full((len(matches.part), 4), np.nan, np.float32)
        return cls(keys, changes, scores, unknown, unverified, counts, *matches[1:], boxes)

    @classmethod
    def joined(cls, rankings: Sequence[Ranking]) -> Ranking:
        """One after another."""
        return rankings[0] if len(rankings) == 1 else cls._make(map(np.concatenate, zip(*rankings, strict=True)))

    @property
    def size(self) -> int:
        return len(self.keys)

    def take(self, positions: Ints | Sequence[int]) -> Ranking:
        images = np.asarray(positions, np.int64)
        _, matches = take_runs(starts_of(self.counts), images)
        arrays: dict[str, NDArray[Any]] = self._asdict()
        return Ranking(**{name: array[matches if name in _PER_MATCH else images] for name, array in arrays.items()})

    def between(self, start: int, end: int) -> Ranking:
        return self if not start and end >= self.size else self.take(np.arange(start, min(end, self.size)))


_NONE = np.empty(0, np.int64)
NOTHING = Ranking.of(_NONE, _NONE, np.empty(0), Matches(_NONE, _NONE, _NONE, np.empty(0, np.float32)))


def best(scores: NDArray[Any], keys: Ints, limit: int) -> Ints:
    """The positions of the highest scores. Ties go to the lower key, so that shards agree."""
    contenders = np.arange(len(scores))
    if len(scores) > limit:
        contenders = np.flatnonzero(scores >= np.partition(scores, -limit)[-limit])
    return contenders[np.lexsort((keys[contenders], -scores[contenders]))[:limit]]


def merge(rankings: Sequence[Ranking], limit: int) -> Ranking:
    """The best of several shards' rankings."""
    joined = Ranking.joined(rankings)
    return joined if len(rankings) == 1 else joined.take(best(joined.scores, joined.keys, limit))


def merge_neighbours(shards: Sequence[Neighbours | None], limit: int) -> Neighbours | None:
    found = [each for each in shards if each]
    if len(found) < 2:
        return found[0] if found else None
    keys, scores = np.concatenate([each.keys for each in found]), np.concatenate([each.scores for each in found])
    table = FeatureTable.of([each.table.row(row) for each in found for row in range(each.table.rows)])
    top = best(scores, keys, limit)
    return Neighbours(keys[top], scores[top], table.take(top))
