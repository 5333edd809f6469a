"""WebP, through libwebp."""

import struct
from io import BytesIO

from PIL.WebPImagePlugin import WebPImageFile

from regionseek_core.imaging.readers.source import Loaded, Source
from regionseek_core.imaging.shrinking import Size, shrink_image
from regionseek_core.imaging.tags import Tags

_PIXEL_BYTES = 16  # libwebp's two canvases, a copy of one, and Pillow's picture
_SIDE_MASK = 0x3FFF


def open_webp(data: bytes) -> Source:
    return Source(_size(data), _PIXEL_BYTES, lambda: _load(data))


def _size(data: bytes) -> Size:
    """Read from the first chunk, since opening the file allocates its canvases."""
    match data[12:16]:
        case b"VP8X":
            return int.from_bytes(data[24:27], "little") + 1, int.from_bytes(data[27:30], "little") + 1
        case b"VP8L":
            (sides,) = struct.unpack_from("<I", data, 21)
            return (sides & _SIDE_MASK) + 1, (sides >> 14 & _SIDE_MASK) + 1
        case b"VP8 ":
            width, height = struct.unpack_from("<HH", data, 26)
            return width & _SIDE_MASK, height & _SIDE_MASK
    raise ValueError("it does not start with a header")


def _load(data: bytes) -> Loaded:
    file = WebPImageFile(BytesIO(data))
    tags = Tags(file.info.get("exif", b""), file.info.get("xmp", b""))
    return Loaded(shrink_image(file), file.info.get("icc_profile"), tags)
