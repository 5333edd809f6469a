"""An inverted file of keypoints, which finds the images that hold a part of the query or hold it as a part.

A point's bucket is the first bits of its code, so nothing is trained and the index works from the first image on. It
is a log-structured merge of immutable segments, whose keys lengthen with their size so that buckets stay short.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from regionseek_core.compiled import kernel
from regionseek_core.features import Arrays, Floats, Ints
from regionseek_core.keypoints.extraction import Keypoints
from regionseek_core.keypoints.voting import KEY, Entries, entries_of, no_neighbours, probe, vote

INDEXED_POINTS = 256  # of each image, at 20 bytes each

_LEAST_KEY_BITS = 12
_BUCKET = 32  # entries, on average at most
_STOP_BUCKET = 2048
_PAIRED_BITS = 6
_MERGE_RATIO = 4  # a segment absorbs the next once that is a quarter of its size
_MOST_MERGED = 1 << 25  # entries, which bounds the memory that a merge takes
_EVERY_ROW = np.empty(0, np.uint8)


class _Segment(NamedTuple):
    entries: Entries  # by bucket
    starts: NDArray[np.uint32]  # (buckets + 1,)


class KeypointIndex:
    """Nothing is removed: a reader skips dead rows. Searches may run together, and changes alone."""

    def __init__(
        self, saved: Mapping[str, NDArray[Any]] | None = None, keep: Callable[[Entries], Entries] = np.asarray
    ) -> None:
        """`saved` is what `arrays` gave. `keep` gives each new segment's entries their home, such as a mapped file."""
        saved, self._keep = saved or {}, keep
        self._segments = [_Segment(saved[f"entries{n}"], saved[f"starts{n}"]) for n in range(len(saved) // 2)]

    def arrays(self) -> Arrays:
        return {f"{name}{n}": array for n, one in enumerate(self._segments) for name, array in one._asdict().items()}

    def add(self, images: Sequence[Keypoints], rows: Ints) -> None:
        parts = [entries_of(image, row, INDEXED_POINTS) for image, row in zip(images, rows.tolist(), strict=True)]
        if not (size := sum(map(len, parts))):
            return
        parts, kept = [np.concatenate(parts)], list(self._segments)
        while kept and (last := len(kept[-1].entries)) <= min(_MERGE_RATIO * size, _MOST_MERGED - size):
            parts.insert(0, kept.pop().entries)
            size += last
        entries, starts = _merged(parts, size)
        self._segments = [*kept, _Segment(self._keep(entries), starts)]

    def search(self, query: Keypoints, count: int, allowed: NDArray[np.uint8] | None = None) -> tuple[Ints, Floats]:
        """Up to `count` rows and their votes, the most first. `allowed` has a bit for each row."""
        points = entries_of(query, 0)
        nearest = no_neighbours(len(points))
        if allowed is None or len(allowed):
            for entries, starts in self._segments:
                flips = _flips((len(starts) - 2).bit_length())
                probe(
                    entries, starts, points, flips, _STOP_BUCKET, _EVERY_ROW if allowed is None else allowed, *nearest
                )
        rows, votes = vote(points, *nearest)
        return rows[:count], votes[:count]


@cache
def _flips(bits: int) -> Ints:
    """Multi-probing: no bit, each bit, and each pair of the least steady ones."""
    singles = [1 << bit for bit in range(bits)]
    return np.array([0, *singles, *map(sum, combinations(singles[bits - _PAIRED_BITS :], 2))])


def _merged(parts: list[Entries], size: int) -> _Segment:
    """A counting sort by bucket."""
    buckets = 1 << max(_LEAST_KEY_BITS, (size // _BUCKET).bit_length())
    starts, entries = np.zeros(buckets + 1, np.uint32), np.empty((size, parts[0].shape[1]), np.uint32)
    for part in parts:
        _count(part, starts[1:])
    np.cumsum(starts, out=starts)
    free = starts[:-1].copy()
    for part in parts:
        _scatter(part, free, entries)
    return _Segment(entries, starts)


@kernel
def _count(part: Entries, counts: NDArray[np.uint32]) -> None:
    for key in part[:, KEY]:
        counts[key & len(counts) - 1] += 1


@kernel
def _scatter(part: Entries, free: NDArray[np.uint32], entries: Entries) -> None:
    for at in range(len(part)):
        bucket = part[at, KEY] & len(free) - 1
        for column in range(part.shape[1]):
            entries[free[bucket], column] = part[at, column]
        free[bucket] += 1
