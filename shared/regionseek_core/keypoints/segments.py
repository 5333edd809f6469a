"""The immutable segments of the keypoint index, and their merging."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from regionseek_core.compiled import kernel
from regionseek_core.keypoints.voting import KEY, Entries

Starts = NDArray[np.uint32]
Keep = Callable[[Iterator[Entries]], Entries]
"""Joins the pieces of a new segment's entries in their home, such as a mapped file."""

_PIECE = 1 << 18  # entries that a merge sorts at once, on average


class Segment(NamedTuple):
    entries: Entries  # by bucket, which is the first `bits` bits of the key
    starts: Starts  # (buckets + 1,)

    @classmethod
    def unsorted(cls, entries: Entries) -> Segment:
        return cls(entries, np.array([0, len(entries)], np.uint32))

    @property
    def bits(self) -> int:
        return (len(self.starts) - 2).bit_length()

    def under(self, prefix: int, bits: int) -> Entries:
        """The entries whose keys start with these bits."""
        shift = self.bits - bits
        return self.entries[self.starts[prefix << shift] : self.starts[prefix + 1 << shift]]


def joined(pieces: Iterator[Entries]) -> Entries:
    """Keeps them in memory."""
    return np.concatenate([*pieces])


def merged(segments: Sequence[Segment], bits: int, keep: Keep) -> Segment:
    """A counting sort by bucket, for one prefix of the keys at a time, so that it takes little memory."""
    size, starts = sum(len(each.entries) for each in segments), np.zeros((1 << bits) + 1, np.uint32)
    prefix_bits = min((size // _PIECE).bit_length(), bits, *(each.bits for each in segments))

    def pieces() -> Iterator[Entries]:
        buckets = 1 << bits - prefix_bits
        for prefix in range(1 << prefix_bits):
            own = starts[prefix * buckets : (prefix + 1) * buckets + 1]
            yield _sorted([each.under(prefix, prefix_bits) for each in segments], 32 - bits, own)

    return Segment(keep(pieces()), starts)


def _sorted(parts: Sequence[Entries], shift: int, starts: Starts) -> Entries:
    """Fills in `starts`, of which only the first is set."""
    for part in parts:
        _count(part, shift, starts[1:])
    np.cumsum(starts, out=starts)
    free, entries = starts[:-1] - starts[0], np.empty((starts[-1] - starts[0], parts[0].shape[1]), np.uint32)
    for part in parts:
        _scatter(part, shift, free, entries)
    return entries


@kernel
def _count(part: Entries, shift: int, counts: Starts) -> None:
    for key in part[:, KEY]:
        counts[key >> shift & len(counts) - 1] += 1


@kernel
def _scatter(part: Entries, shift: int, free: Starts, entries: Entries) -> None:
    for at in range(len(part)):
        bucket = part[at, KEY] >> shift & len(free) - 1
        for column in range(part.shape[1]):
            entries[free[bucket], column] = part[at, column]
        free[bucket] += 1
