"""TIFF's image file directories (IFDs), which also hold the EXIF tags of other formats. Standard library only.

A value is read only when it is asked for. Libraries load them all, so that a small file whose thousands of entries
all point at one block takes gigabytes.
"""

import struct
import sys
from collections.abc import Iterator
from mmap import mmap

NEW_SUBFILE_TYPE = 254
WIDTH = 256
BITS = 258
COMPRESSION = 259
PHOTOMETRIC = 262
DESCRIPTION = 270
MAKE = 271
MODEL = 272
STRIP_OFFSETS = 273
ORIENTATION = 274
TILE_OFFSETS = 324
SUB_DIRECTORIES = 330
XMP = 700
COPYRIGHT = 33432
IPTC = 33723
EXIF_DIRECTORY = 34665
ICC_PROFILE = 34675
GPS_DIRECTORY = 34853
DATE_TIME_ORIGINAL = 36867
DATE_TIME_DIGITIZED = 36868
WINDOWS_KEYWORDS = 40094
DNG_VERSION = 50706

_MAX_DIRECTORIES = 10_000
_MAX_ENTRIES = 4096  # libtiff's limit
_MAX_NUMBERS = 1_100_000  # an offset and a length for each row of the tallest picture, and some more
_BIG_TIFF = 43
_BYTE_ORDERS = {b"II": "<", b"MM": ">"}
_TYPE_BYTES = {1: 1, 2: 1, 3: 2, 4: 4, 5: 8, 6: 1, 7: 1, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8, 13: 4, 16: 8, 17: 8, 18: 8}
_BYTE_TYPES = (1, 2, 7)
_LAYOUT_TAGS = (256, 257, 258, 259, 262, 277, 278, 322, 323)  # size, depth, coding, and the size of a strip or tile
_INTEGER_CODES = {1: "B", 3: "H", 4: "I", 8: "h", 9: "i", 13: "I", 16: "Q", 18: "Q"}
_FRACTION_CODES = {5: "II", 10: "ii"}
_THUMBNAIL_OR_MASK = 0b101  # bits of NewSubfileType


class Directory:
    """The directory at `offset` of a block that starts with a TIFF header, or else its first. A broken one is empty."""

    def __init__(self, block: bytes | mmap, offset: int | None = None) -> None:
        self._block, self._order = block, _BYTE_ORDERS.get(block[:2], "")
        big = self._integer("H", 2) == _BIG_TIFF
        self._pointer, self._pointer_bytes = ("Q", 8) if big else ("I", 4)
        self.offset = self._integer(self._pointer, self._pointer_bytes) if offset is None else offset
        count = self._integer("Q" if big else "H", self.offset) if self.offset else 0
        first, self._entry_bytes = self.offset + (8 if big else 2), 4 + 2 * self._pointer_bytes
        self._end = first + count * self._entry_bytes
        self._table_start, self._tags = first, tuple[int, ...]()
        if 0 < count <= _MAX_ENTRIES:
            whole = min(count, (len(block) - first) // self._entry_bytes)
            words = struct.unpack_from(f"{self._order}{whole * self._entry_bytes // 2}H", block, first)
            self._tags = words[:: self._entry_bytes // 2]

    def __contains__(self, tag: int) -> bool:
        return tag in self._tags

    def value(self, tag: int, most_bytes: int = sys.maxsize) -> bytes:
        """The tag's bytes as they are stored, or none if it is absent."""
        if (entry := self._entry(tag)) is None:
            return b""
        size, place = self._value_bytes(entry), entry + 4 + self._pointer_bytes
        if size > self._pointer_bytes:
            place = self._integer(self._pointer, place)
        return self._block[place : place + min(size, most_bytes)] if place + size <= len(self._block) else b""

    def integers(self, tag: int, most: int) -> list[int]:
        entry = self._entry(tag)
        if entry is None or not (code := _INTEGER_CODES.get(self._integer("H", entry + 2))):
            return []
        values = self.value(tag, most * struct.calcsize(code))
        return [number for (number,) in struct.iter_unpack(self._order + code, values)]

    def integer(self, tag: int, default: int = 0) -> int:
        return next(iter(self.integers(tag, 1)), default)

    def fractions(self, tag: int, most: int) -> list[float]:
        """Cameras write an unknown one as 0/0, which is read as 0."""
        entry = self._entry(tag)
        if entry is None or not (code := _FRACTION_CODES.get(self._integer("H", entry + 2))):
            return []
        pairs = struct.iter_unpack(self._order + code, self.value(tag, most * struct.calcsize(code)))
        return [numerator / denominator if denominator else 0.0 for numerator, denominator in pairs]

    def children(self, tag: int, most: int = 1) -> list[Directory]:
        return [Directory(self._block, offset) for offset in self.integers(tag, most)]

    def chain(self) -> Iterator[Directory]:
        """This directory and those that follow it. A loop ends the chain."""
        directory, seen = self, set[int]()
        while directory._tags and directory.offset not in seen and len(seen) < _MAX_DIRECTORIES:
            yield directory
            seen.add(directory.offset)
            directory = Directory(self._block, self._integer(self._pointer, directory._end))

    def is_page(self) -> bool:
        """False for a thumbnail, a level of a pyramid, or a mask."""
        return not self.integer(NEW_SUBFILE_TYPE) & _THUMBNAIL_OR_MASK

    def is_sound(self) -> bool:
        """Whether a library can load every value in bounded memory, and no two libraries will disagree on a size."""
        entries = range(self._table_start, self._end, self._entry_bytes)[: len(self._tags)]
        stored = [entry for entry in entries if self._value_bytes(entry) <= len(self._block)]
        numbers = sum(self._count(entry) for entry in stored if self._integer("H", entry + 2) not in _BYTE_TYPES)
        return (
            WIDTH in self
            and all(self._tags.count(tag) <= 1 for tag in _LAYOUT_TAGS)
            and sum(map(self._value_bytes, stored)) <= len(self._block) + _MAX_ENTRIES
            and numbers <= _MAX_NUMBERS
        )

    def _entry(self, tag: int) -> int | None:
        """Where the tag's entry starts in the block."""
        return self._table_start + self._tags.index(tag) * self._entry_bytes if tag in self._tags else None

    def _value_bytes(self, entry: int) -> int:
        return _TYPE_BYTES.get(self._integer("H", entry + 2), 0) * self._count(entry)

    def _count(self, entry: int) -> int:
        return self._integer(self._pointer, entry + 4)

    def _integer(self, code: str, place: int) -> int:
        """0 if it lies outside the block."""
        if not self._order or not 0 <= place <= len(self._block) - struct.calcsize(code):
            return 0
        return struct.unpack_from(self._order + code, self._block, place)[0]


def count_pages(tiff: bytes | mmap) -> int:
    return sum(directory.is_page() for directory in Directory(tiff).chain())
