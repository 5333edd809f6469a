"""The segments that come before a JPEG's first scan (ITU-T T.81, annex B)."""

import re
import struct
from typing import NamedTuple

APP1, APP13 = 0xE1, 0xED
END_OF_IMAGE, START_OF_SCAN = b"\xff\xd9", b"\xff\xda"

_MARKER = re.compile(rb"\xff([\xc0-\xcf\xda-\xfe])")  # those that have a length; decoders skip anything else
_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_PROGRESSIVE, _LOSSLESS = 2, 3  # a frame marker's last two bits


class Segment(NamedTuple):
    marker: int
    start: int  # of the marker
    end: int


class Header(NamedTuple):
    segments: list[Segment]  # the last is the first scan's own header
    size: tuple[int, int]
    bits: int
    sampling: list[tuple[int, int]]  # each component's horizontal and vertical factor
    lossless: bool
    several_scans: bool

    def is_ordinary(self) -> bool:
        return self.bits == 8 and not self.lossless

    def coefficient_bytes(self) -> float:
        """For each pixel. With several scans, the decoder keeps all coefficients, however far it scales down."""
        across, down = (max(factors) for factors in zip(*self.sampling, strict=True))
        return 2 * sum(h * v for h, v in self.sampling) / (across * down) if self.several_scans else 0


def read_header(data: bytes, start: int = 0, most_segments: int = 4096, most_gap: int = 65_536) -> Header:
    """The header of the JPEG that begins at `start`. Raises ValueError if there is none.

    Up to `most_gap` bytes of padding or junk may lie between two segments.
    """
    segments, place = list[Segment](), start + 2
    while not segments or segments[-1].marker != START_OF_SCAN[1]:
        found = _MARKER.search(data, place, place + most_gap)
        if not found or len(segments) == most_segments:
            raise ValueError("no scan follows its header")
        place = found.end() + max(2, int.from_bytes(data[found.end() : found.end() + 2]))
        segments.append(Segment(found[1][0], found.start(), place))
    frames = [segment for segment in segments if segment.marker in _FRAMES]
    if len(frames) != 1 or place >= len(data) or len(frame := payload(data, frames[0])) < 9:
        raise ValueError("its frame header is missing or repeated")
    bits, height, width, components = struct.unpack_from(">BHHB", frame)
    sampling = [(factors >> 4, factors & 15) for factors in frame[7::3]]
    if len(sampling) != components or not all(map(all, sampling)):
        raise ValueError("its components are invalid")
    process, in_first_scan = frames[0].marker & 3, payload(data, segments[-1])[:1]
    several_scans = process == _PROGRESSIVE or in_first_scan != bytes([components])
    return Header(segments, (width, height), bits, sampling, process == _LOSSLESS, several_scans)


def payload(data: bytes, segment: Segment) -> bytes:
    return data[segment.start + 4 : segment.end]
