"""What a file says about its picture: which way is up, when it was taken, and its keywords.

Tags are often broken in files whose pixels are fine. So each source is read apart from the others, and a broken one
gives what it can and never raises.
"""

import re
import struct
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from regionseek_core.imaging import directories
from regionseek_core.imaging.directories import Directory
from regionseek_core.imaging.fields import Metadata, to_metadata
from regionseek_core.imaging.xmp import read_xmp

IPTC_RESOURCE = 1028  # the id of a Photoshop image resource

_EXIF_PREFIX = re.compile(rb"(?:Exif\0\0){0,2}")
_IPTC_MARK, _IPTC_KEYWORD, _IPTC_EXTENDED = 0x1C, (2, 25), 0x8000
_MAX_RECORDS = 10_000
_MAX_TEXT_BYTES = 65_536


class Tags(NamedTuple):
    """The blocks of tags as the file stores them."""

    exif: bytes = b""  # a TIFF structure
    xmp: bytes = b""
    iptc: bytes = b""
    orientation: int = 0  # EXIF's 1 to 8, if the format has an orientation of its own that overrides the tags


def read_tags(tags: Tags) -> tuple[int, Metadata]:
    """The orientation, and the fields `taken` and `keywords` where the file has them."""
    first, xmp = exif_directory(tags.exif), read_xmp(tags.xmp)
    dates = [
        directory.value(tag, _MAX_TEXT_BYTES).decode("latin-1")
        for tag in (directories.DATE_TIME_ORIGINAL, directories.DATE_TIME_DIGITIZED)
        for directory in (*first.children(directories.EXIF_DIRECTORY), first)
    ]
    windows_keywords = first.value(directories.WINDOWS_KEYWORDS, _MAX_TEXT_BYTES).decode("utf-16-le", errors="ignore")
    keywords = [*xmp.keywords, *_iptc_keywords(tags.iptc), *windows_keywords.split(";")]
    xmp_orientation = int(xmp.orientation) if re.fullmatch("[1-8]", xmp.orientation) else 1
    orientation = tags.orientation or first.integer(directories.ORIENTATION, xmp_orientation)
    return orientation, to_metadata(dates + xmp.dates, keywords)


def exif_directory(exif: bytes) -> Directory:
    prefix = _EXIF_PREFIX.match(exif)
    return Directory(exif[prefix.end() :] if prefix else exif)


def photoshop_resources(block: bytes | memoryview) -> dict[int, bytes]:
    """Photoshop's image resources by their ids. A JPEG keeps its IPTC tags in one."""
    return dict(islice(_resources(block), _MAX_RECORDS))


def _resources(block: bytes | memoryview) -> Iterator[tuple[int, bytes]]:
    place = 0
    while place + 12 <= len(block):
        resource, name_length = struct.unpack_from(">HB", block, place + 4)
        start = place + 12 + name_length // 2 * 2  # the name and the value are each padded to an even length
        size = int.from_bytes(block[start - 4 : start])
        yield resource, bytes(block[start : start + size])
        place = start + size + size % 2


def _iptc_keywords(block: bytes) -> Iterator[str]:
    place = 0
    for _ in range(_MAX_RECORDS):
        if place + 5 > len(block) or block[place] != _IPTC_MARK:
            return
        record, dataset, size = struct.unpack_from(">BBH", block, place + 1)
        place += 5
        if size & _IPTC_EXTENDED:  # the rest of it says how many bytes the real size has
            digits = size - _IPTC_EXTENDED
            size, place = int.from_bytes(block[place : place + digits]), place + digits
        if (record, dataset) == _IPTC_KEYWORD and size <= _MAX_TEXT_BYTES:
            yield _iptc_text(block[place : place + size])
        place += size


def _iptc_text(word: bytes) -> str:
    """Writers seldom declare the character set."""
    try:
        return word.decode()
    except UnicodeDecodeError:
        return word.decode("cp1252", errors="replace")
