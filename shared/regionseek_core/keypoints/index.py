"""An inverted file of keypoints, which finds the images that hold a part of the query or hold it as a part.

A point's bucket is the first bits of its code, so nothing is trained and the index works from the first image on. It
is a log-structured merge of immutable segments. Keys lengthen as the index grows, so buckets stay short, and a search
reads about as many entries whatever its size.
"""

import threading
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import combinations, takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regionseek_core.features import Arrays, Floats, Ints
from regionseek_core.keypoints.extraction import Keypoints
from regionseek_core.keypoints.segments import Keep, Segment, joined, merged
from regionseek_core.keypoints.voting import entries_of, no_neighbours, probe, vote

INDEXED_POINTS = 256  # of each image, at 20 bytes each
LARGEST_SEGMENT = 1 << 31  # entries

_LEAST_KEY_BITS = 12
_BUCKET = 32  # entries of the whole index, on average at most
_CROWDED_BITS = 18  # codes crowd together, so past this a key needs a bit and a half to halve the usual bucket
_BUDGET = 4096  # entries of a segment that each point of a query may read
_PAIRED_BITS = 6
_MERGE_RATIO = 6  # a segment absorbs the later ones once they are a sixth of its size
_MERGED_BY_ADD = 1 << 17  # entries, which take a millisecond or two
_EVERY_ROW = np.empty(0, np.uint8)


class KeypointIndex:
    """Nothing is removed: a reader skips dead rows. Searches, an `add` and a `merge` may all run together."""

    def __init__(self, saved: Mapping[str, NDArray[Any]] | None = None, keep: Keep = joined) -> None:
        """`saved` is what `arrays` gave."""
        saved, self._keep = saved or {}, keep
        self._segments = [Segment(saved[f"entries{n}"], saved[f"starts{n}"]) for n in range(len(saved) // 2)]
        self._lock, self._held = threading.Lock(), set[int]()  # the ids of the segments that are being merged

    def arrays(self) -> Arrays:
        return {f"{name}{n}": array for n, one in enumerate(self._segments) for name, array in one._asdict().items()}

    def add(self, images: Sequence[Keypoints], rows: Ints) -> None:
        parts = [entries_of(image, row, INDEXED_POINTS) for image, row in zip(images, rows.tolist(), strict=True)]
        if size := sum(map(len, parts)):
            bits = _key_bits(size, size + _size(self._segments))
            segment = merged([Segment.unsorted(np.concatenate(parts))], bits, self._keep)
            with self._lock:
                self._segments = [*self._segments, segment]
            self.merge(_MERGED_BY_ADD)

    def merge(self, most: int = LARGEST_SEGMENT) -> None:
        """Merge the newest segments into one of at most so many entries. It stops at any that another merge holds."""
        with self._lock:
            free = [*takewhile(lambda each: id(each) not in self._held, reversed(self._segments))][::-1]
            if len(chosen := free[_first_to_merge([len(each.entries) for each in free], most) :]) < 2:
                return
            self._held.update(map(id, chosen))
        made = chosen
        try:
            made = [merged(chosen, _key_bits(_size(chosen), _size(self._segments)), self._keep)]
        finally:
            with self._lock:
                first = [*map(id, self._segments)].index(id(chosen[0]))
                self._segments = [*self._segments[:first], *made, *self._segments[first + len(chosen) :]]
                self._held.difference_update(map(id, chosen))

    def search(self, query: Keypoints, count: int, allowed: NDArray[np.uint8] | None = None) -> tuple[Ints, Floats]:
        """Up to `count` rows and their votes, the most first. `allowed` has a bit for each row."""
        points = entries_of(query, 0)
        nearest = no_neighbours(len(points))
        if allowed is None or len(allowed):
            for segment in self._segments:
                probe(
                    *segment,
                    points,
                    _flips(segment.bits),
                    _BUDGET,
                    _EVERY_ROW if allowed is None else allowed,
                    *nearest,
                )
        rows, votes = vote(points, *nearest)
        return rows[:count], votes[:count]


def _size(segments: Sequence[Segment]) -> int:
    return sum(len(each.entries) for each in segments)


def _key_bits(size: int, total: int) -> int:
    """A small segment has keys as long as a large one's if it can fill them, and so costs a search very little."""
    bits = (total // _BUCKET).bit_length()
    return max(_LEAST_KEY_BITS, min((size // 2).bit_length(), bits + max(0, bits - _CROWDED_BITS) // 2))


def _first_to_merge(sizes: Sequence[int], most: int) -> int:
    first, later = len(sizes), 0
    for place in reversed(range(len(sizes))):
        if sizes[place] <= min(_MERGE_RATIO * later, most - later):
            first = place
        later += sizes[place]
    return first


@cache
def _flips(bits: int) -> Ints:
    """Multi-probing, the likeliest first: no bit, each bit, and each pair of the least steady ones."""
    singles = [1 << bit for bit in range(bits)]
    return np.array([0, *singles, *map(sum, combinations(singles[:_PAIRED_BITS], 2))])
