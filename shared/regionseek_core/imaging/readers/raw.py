"""Camera RAW files, by the largest preview that the camera embedded. The sensor's data is not developed.

Each maker points at its previews in its own way, but nearly all are plain JPEGs. Looking for those also works for
cameras that no table knows yet.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from regionseek_core.errors import UnreadableImage
from regionseek_core.imaging import directories
from regionseek_core.imaging.directories import Directory
from regionseek_core.imaging.readers import jpeg, jpeg_header, tiff
from regionseek_core.imaging.readers.source import Loaded, Source
from regionseek_core.imaging.tags import Tags

_JPEG_START = re.compile(rb"\xff\xd8\xff[\xc0\xc4\xdb\xdd\xe0-\xef\xfe]")
_CR3_BLOCK = {name: re.compile(name + rb"(?=II\*\0|MM\0\*)") for name in (b"CMT1", b"CMT2", b"CMT4")}
_SENSOR_DATA = (32803, 34892)  # the photometric interpretations of a mosaic and of linear raw data
_PICTURE_DATA = (2, 6)  # RGB and YCbCr
_JPEG_COMPRESSIONS = (6, 7)
_MAX_JPEGS, _MAX_DIRECTORIES = 4096, 16
_MAX_SEGMENTS, _MAX_GAP = 32, 256  # a camera's JPEGs are tidy, and false starts must be given up quickly
_HEADER_BYTES = 1024 * 1024


def holds_sensor_data(tiff_file: bytes) -> bool:
    """Most RAW files are TIFFs whose first picture is only a thumbnail."""
    first = Directory(tiff_file)
    return (
        directories.DNG_VERSION in first
        or (directories.SUB_DIRECTORIES in first and not (first.is_page() and directories.WIDTH in first))
        or any(each.integer(directories.PHOTOMETRIC) in _SENSOR_DATA for each in _directories(tiff_file))
    )


def open_raw(data: bytes) -> Source:
    previews = [*_jpeg_previews(data), *_uncompressed_previews(data)]
    if not previews:
        raise UnreadableImage("The RAW file has no embedded preview that can be read. Export it as a JPEG first.")
    largest = max(previews, key=lambda preview: preview.size[0] * preview.size[1])

    def load() -> Loaded:
        image, profile, tags, _ = largest.load()
        return Loaded(image, profile, _camera_tags(data, tags))

    return replace(largest, load=load)


def _directories(data: bytes) -> list[Directory]:
    chain = list(islice(Directory(data).chain(), _MAX_DIRECTORIES))
    return chain + [child for each in chain for child in each.children(directories.SUB_DIRECTORIES, _MAX_DIRECTORIES)]


def _jpeg_previews(data: bytes) -> Iterator[Source]:
    # A lossy DNG keeps its sensor data in ordinary JPEG tiles.
    sensor_tiles = {
        offset
        for each in _directories(data)
        if each.integer(directories.PHOTOMETRIC) in _SENSOR_DATA
        for tag in (directories.STRIP_OFFSETS, directories.TILE_OFFSETS)
        for offset in each.integers(tag, _MAX_JPEGS)
    }
    starts = (found.start() for found in _JPEG_START.finditer(data) if found.start() not in sensor_tiles)
    for start in islice(starts, _MAX_JPEGS):
        with suppress(ValueError):
            header = jpeg_header.read_header(data, start, _MAX_SEGMENTS, _MAX_GAP)
            if header.is_ordinary() and len(header.sampling) == 3:  # a grey one is a mask or a gain map
                yield jpeg.open_jpeg(data, start)


def _uncompressed_previews(data: bytes) -> Iterator[Source]:
    for each in _directories(data)[: 2 * _MAX_DIRECTORIES]:
        is_picture = each.integer(directories.PHOTOMETRIC) in _PICTURE_DATA and each.integer(directories.BITS) == 8
        if is_picture and each.integer(directories.COMPRESSION) not in _JPEG_COMPRESSIONS:
            with suppress(Exception):  # another preview may be intact
                yield tiff.open_tiff(data, each)


def _camera_tags(data: bytes, of_preview: Tags) -> Tags:
    """The tags are in the file's own TIFF structure, in boxes of a Canon CR3, or else in the preview."""
    main, exif, gps = (_cr3_block(data, name) for name in _CR3_BLOCK)
    first = Directory(main or data)
    if directories.ORIENTATION not in first and directories.EXIF_DIRECTORY not in first:
        return of_preview
    xmp, iptc = first.value(directories.XMP) or of_preview.xmp, first.value(directories.IPTC) or of_preview.iptc
    return Tags(exif or data, xmp, iptc, first.integer(directories.ORIENTATION), main, gps)


def _cr3_block(data: bytes, name: bytes) -> bytes:
    found = _CR3_BLOCK[name].search(data, 0, _HEADER_BYTES)
    return data[found.end() : found.end() + _HEADER_BYTES] if found else b""
