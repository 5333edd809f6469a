"""Searching one segment of the keypoint index, and turning the neighbours found into votes for rows.

An entry is five 32-bit numbers: two words of a code's steady half, one of its negated half, the row, and the frame.
The first word is the key. Its bits are reversed, so that the steadiest is the highest and a bucket is a prefix.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from regionseek_core.compiled import kernel, prefetch
from regionseek_core.features import Floats, Ints
from regionseek_core.keypoints.codes import popcount
from regionseek_core.keypoints.extraction import Keypoints
from regionseek_core.keypoints.ransac import agreement

Entries = NDArray[np.uint32]
KEY, STEADY, NEGATED, ROW, FRAME = range(5)
NEIGHBOURS = 24  # kept for each point of the query

_CODE_WORDS = [0, 1, 4]  # of a code's eight 32-bit words
_MOST_DISTANCE = 22  # bits of 96
_SIZE_STEPS = 16  # in an octave
_SEEDS = 8
_SLACK = 3.0  # in 255ths of the longer side
_REVERSED = np.packbits(np.unpackbits(np.arange(256, dtype=np.uint8)), bitorder="little")  # each byte's bits
_PREFETCHED = 24  # entries of a bucket


def entries_of(keypoints: Keypoints, row: int, count: int | None = None) -> Entries:
    """The entries of the best `count` points. A frame's bytes are x, y, the logarithm of the radius, and the angle."""
    x, y, across, down = keypoints.frames[:count].T * np.float32(255 / keypoints.size.max())
    size = _SIZE_STEPS * np.log2(np.maximum(np.hypot(across, down), 1))
    frames = np.rint(np.column_stack([x, y, size, np.arctan2(down, across) * (128 / np.pi)])).astype(np.int32)
    words = keypoints.codes[:count].view("<u4")[:, _CODE_WORDS]
    words[:, KEY] = _REVERSED[words[:, KEY].astype("<u4").view(np.uint8)].view(">u4")
    return np.column_stack([words, np.full(len(x), row, np.uint32), frames.astype(np.uint8).view("<u4")])


def no_neighbours(points: int) -> tuple[NDArray[np.int32], Entries]:
    """Room for each point's neighbours, nearest first: their distances, and their entries."""
    return np.full((points, NEIGHBOURS), _MOST_DISTANCE + 1, np.int32), np.zeros((points, NEIGHBOURS, 5), np.uint32)


@kernel
def _spend(spans: Ints, budget: int) -> None:
    """Empty the buckets that the budget does not cover. The likeliest come first; a very long one is a stop word."""
    for span in spans:
        if span[1] - span[0] > budget:
            span[1] = span[0]
        budget -= span[1] - span[0]


@kernel
def probe(
    entries: Entries,
    starts: Any,
    query: Entries,
    flips: Ints,
    budget: int,
    allowed: NDArray[np.uint8],
    distances: NDArray[np.int32],
    neighbours: Entries,
) -> None:
    """Improve the neighbours from the buckets whose key is a point's own with each of `flips` applied.

    Each point reads at most `budget` entries. `allowed` has a bit for each row, or is empty for all.
    """
    shift, spans = 32 - popcount(len(starts) - 2), np.empty((len(query), len(flips), 2), np.int64)
    for point in range(len(query)):
        for number, flip in enumerate(flips):
            bucket = query[point, KEY] >> shift ^ flip
            spans[point, number, 0], spans[point, number, 1] = starts[bucket], starts[bucket + 1]
    for point in range(len(query)):
        _spend(spans[point], budget)
    for point in range(len(query)):
        key, steady, negated = query[point, KEY], query[point, STEADY], query[point, NEGATED]
        ahead = spans[min(point + 1, len(query) - 1)]
        worst = distances[point, -1]
        for number in range(len(flips)):
            prefetch(entries[ahead[number, 0] : min(ahead[number, 1], ahead[number, 0] + _PREFETCHED)])
            start, end = spans[point, number, 0], spans[point, number, 1]
            bucket_entries = entries[start:end]
            for at in range(end - start):
                differing = popcount(negated ^ bucket_entries[at, NEGATED])
                distance = popcount(key ^ bucket_entries[at, KEY]) + popcount(steady ^ bucket_entries[at, STEADY])
                distance += min(differing, 32 - differing)
                if distance >= worst:
                    continue
                row, place = bucket_entries[at, ROW], NEIGHBOURS - 1
                if len(allowed) and not (row >> 3 < len(allowed) and allowed[row >> 3] >> (row & 7) & 1):
                    continue
                while place and distances[point, place - 1] > distance:
                    place -= 1
                    distances[point, place + 1] = distances[point, place]
                    for column in range(5):
                        neighbours[point, place + 1, column] = neighbours[point, place, column]
                distances[point, place] = distance
                for column in range(5):
                    neighbours[point, place, column] = bucket_entries[at, column]
                worst = distances[point, -1]


def vote(query: Entries, distances: NDArray[np.int32], neighbours: Entries) -> tuple[Ints, Floats]:
    """The rows in which several neighbours agree on one transform, and the weight of those neighbours."""
    points, places = np.nonzero(distances <= _MOST_DISTANCE)
    # A neighbour counts for more the nearer it is than the point's others, so a common pattern says little.
    weights = (distances[points, -1] - distances[points, places]).astype(np.float32) ** 0.5 / (1 + places) ** 0.25
    found = neighbours[points, places]
    mirrored = np.bitwise_count(found[:, NEGATED] ^ query[points, NEGATED]) > 16
    groups = found[:, ROW].astype(np.int64) * 2 + mirrored
    order = np.argsort(groups << 10 | (1023 - weights * 200).astype(np.int64))
    groups, scores = _tally(
        groups[order], points[order], query[:, FRAME].copy(), found[order, FRAME], weights[order].astype(np.float32)
    )
    order = np.argsort(-scores, kind="stable")
    rows = groups[order] // 2
    firsts = np.sort(np.unique(rows, return_index=True)[1])
    return rows[firsts], scores[order][firsts]


@kernel
def _tally(groups: Ints, points: Ints, query_frames: Any, frames: Any, weights: Floats) -> tuple[Ints, Floats]:
    """Neighbours come sorted by group (a row, plain or mirrored), the heaviest first. A point votes once in a group."""
    voted, scores, count = np.empty(len(groups), np.int64), np.empty(len(groups), np.float32), 0
    first, second = np.empty((len(groups), 2), np.complex128), np.empty((len(groups), 2), np.complex128)
    last_group, kept_weights, start = np.full(len(query_frames), -1), np.empty(len(groups), np.float32), 0
    for end in range(1, len(groups) + 1):
        if end < len(groups) and groups[end] == groups[start]:
            continue
        group, kept = groups[start], 0
        for at in range(start, end if end - start > 1 else start):
            if last_group[points[at]] != group:
                last_group[points[at]], kept_weights[kept] = group, weights[at]
                first[kept, 0], first[kept, 1] = _unpacked(query_frames[points[at]], group % 2)
                second[kept, 0], second[kept, 1] = _unpacked(frames[at], 0)
                kept += 1
        if kept > 1:
            agreeing, support = agreement(first[:kept], second[:kept], kept_weights[:kept], min(kept, _SEEDS), _SLACK)
            best = support.argmax()
            if agreeing[best].sum() > 1:
                voted[count], scores[count] = group, support[best]
                count += 1
        start = end
    return voted[:count], scores[:count]


_RADII = 2 ** (np.arange(256) / _SIZE_STEPS)
_TURNS = np.exp(1j * np.pi / 128 * np.arange(256))


@kernel
def _unpacked(frame: int, mirrored: int) -> tuple[complex, complex]:
    place, radius = complex(frame & 255, frame >> 8 & 255), _RADII[frame >> 16 & 255] * _TURNS[frame >> 24]
    return (-place.conjugate(), -radius.conjugate()) if mirrored else (place, radius)
