"""What a file says about its picture: which way is up, when, where and with what it was taken, and its words.

Tags are often broken in files whose pixels are fine. So each source is read apart from the others, and a broken one
gives what it can and never raises.
"""

import re
import struct
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from regionseek_core.imaging import directories
from regionseek_core.imaging.directories import Directory
from regionseek_core.imaging.fields import Metadata, Said, degrees
from regionseek_core.imaging.xmp import read_xmp

IPTC_RESOURCE = 1028  # the id of a Photoshop image resource

_EXIF_PREFIX = re.compile(rb"(?:Exif\0\0){0,2}")
_IPTC_MARK, _IPTC_EXTENDED = 0x1C, 0x8000
_IPTC_TEXTS = _IPTC_KEYWORD, _IPTC_COPYRIGHT, _IPTC_CAPTION = (2, 25), (2, 116), (2, 120)
_LATITUDE, _LONGITUDE = 2, 4  # tags of the GPS directory
_MAX_RECORDS = 10_000
_MAX_TEXT_BYTES = 65_536


class Tags(NamedTuple):
    """The blocks of tags as the file stores them."""

    exif: bytes = b""  # a TIFF structure
    xmp: bytes = b""
    iptc: bytes = b""
    orientation: int = 0  # EXIF's 1 to 8, if the format has an orientation of its own that overrides the tags
    # Canon's CR3 keeps these two directories of its EXIF in TIFF structures of their own.
    main: bytes = b""
    gps: bytes = b""


def read_tags(tags: Tags) -> tuple[int, Metadata]:
    """The orientation, and those of `fields.FIELDS` that the file has.

    The camera's own EXIF is trusted first for what it measured, and XMP for what people write.
    """
    first, (xmp, xmp_orientation), iptc = exif_directory(tags.exif), read_xmp(tags.xmp), _iptc(tags.iptc)
    main = Directory(tags.main) if tags.main else first
    places = [Directory(tags.gps)] if tags.gps else first.children(directories.GPS_DIRECTORY)
    dates = [
        directory.value(tag, _MAX_TEXT_BYTES).decode("latin-1")
        for tag in (directories.DATE_TIME_ORIGINAL, directories.DATE_TIME_DIGITIZED)
        for directory in (*first.children(directories.EXIF_DIRECTORY), first)
    ]
    windows_keywords = first.value(directories.WINDOWS_KEYWORDS, _MAX_TEXT_BYTES).decode("utf-16-le", errors="ignore")
    said = Said(
        dates=dates + xmp.dates,
        keywords=[*xmp.keywords, *iptc[_IPTC_KEYWORD], *windows_keywords.split(";")],
        cameras=[(_exif_text(main, directories.MAKE), _exif_text(main, directories.MODEL)), *xmp.cameras],
        copyrights=[*xmp.copyrights, *iptc[_IPTC_COPYRIGHT], _exif_text(main, directories.COPYRIGHT)],
        captions=[*xmp.captions, *iptc[_IPTC_CAPTION], _exif_text(main, directories.DESCRIPTION)],
        places=[(_coordinate(gps, _LATITUDE), _coordinate(gps, _LONGITUDE)) for gps in places] + xmp.places,
    )
    default = int(xmp_orientation) if re.fullmatch("[1-8]", xmp_orientation) else 1
    return tags.orientation or first.integer(directories.ORIENTATION, default), said.metadata()


def _exif_text(directory: Directory, tag: int) -> str:
    """A NUL ends the text, and whatever pads it may follow."""
    return _decoded(directory.value(tag, _MAX_TEXT_BYTES).partition(b"\0")[0])


def _coordinate(gps: Directory, tag: int) -> float:
    return degrees(gps.fractions(tag, 3), _exif_text(gps, tag - 1)[:1])  # the tag before it names the hemisphere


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


def _iptc(block: bytes) -> dict[tuple[int, int], list[str]]:
    """The texts by their record and dataset."""
    texts, place = defaultdict(list), 0
    for _ in range(_MAX_RECORDS):
        if place + 5 > len(block) or block[place] != _IPTC_MARK:
            break
        record, dataset, size = struct.unpack_from(">BBH", block, place + 1)
        place += 5
        if size & _IPTC_EXTENDED:  # the rest of it says how many bytes the real size has
            digits = size - _IPTC_EXTENDED
            size, place = int.from_bytes(block[place : place + digits]), place + digits
        if (record, dataset) in _IPTC_TEXTS and size <= _MAX_TEXT_BYTES:
            texts[record, dataset].append(_decoded(block[place : place + size]))
        place += size
    return texts


def _decoded(word: bytes) -> str:
    """Writers seldom declare the character set."""
    try:
        return word.decode()
    except UnicodeDecodeError:
        return word.decode("cp1252", errors="replace")
