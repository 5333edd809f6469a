"""PNG. Pillow gets only the chunks that hold pixels, since it refuses a file over a large or damaged comment."""

import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO

from PIL.PngImagePlugin import PngImageFile

from regionseek_core.imaging.colour import MAX_PROFILE_BYTES
from regionseek_core.imaging.readers.source import PILLOW_PIXEL_BYTES, Loaded, Source
from regionseek_core.imaging.shrinking import shrink_image
from regionseek_core.imaging.tags import Tags
from regionseek_core.imaging.xmp import MAX_XMP_BYTES

_HEADER_END = 33  # the signature and the IHDR chunk
_PIXEL_CHUNKS = (b"PLTE", b"tRNS", b"IDAT")
_TEXT_CHUNKS = (b"tEXt", b"zTXt", b"iTXt")
_XMP, _HEX_EXIF = b"XML:com.adobe.xmp", b"Raw profile type exif"  # ImageMagick writes the second
_END_CHUNK = b"\0\0\0\0IEND\xaeB`\x82"
_GREY, _PALETTE = 0, 3  # colour types
_MAX_CHUNKS = 1_000_000
_MAX_HEX_BYTES = 1024 * 1024


def open_png(data: bytes) -> Source:
    name, width, height, bits, colour_type = struct.unpack_from(">4sIIBB", data, 12)
    if name != b"IHDR":
        raise ValueError("it does not start with a header")
    pixel_bytes = max(1, bits // 8) if colour_type in (_GREY, _PALETTE) else PILLOW_PIXEL_BYTES
    return Source((width, height), pixel_bytes, lambda: _load(data))


def _load(data: bytes) -> Loaded:
    pixels, blocks = BytesIO(), dict[bytes, tuple[bytes, memoryview]]()
    pixels.write(data[:_HEADER_END])
    for name, chunk in _chunks(data):
        if name in _PIXEL_CHUNKS:
            pixels.write(chunk)
        elif name in (b"iCCP", b"eXIf"):
            blocks.setdefault(name, (name, chunk[8:-4]))
        elif name in _TEXT_CHUNKS and (keyword := bytes(chunk[8:88]).partition(b"\0")[0]) in (_XMP, _HEX_EXIF):
            blocks.setdefault(keyword, (name, chunk[8:-4]))
    pixels.write(_END_CHUNK)
    pixels.seek(0)
    with pixels:
        image = shrink_image(PngImageFile(pixels))

    def content(key: bytes, most: int) -> bytes:
        return _content(*blocks[key], most) if key in blocks else b""

    exif = bytes(blocks[b"eXIf"][1]) if b"eXIf" in blocks else _from_hex(content(_HEX_EXIF, _MAX_HEX_BYTES))
    return Loaded(image, content(b"iCCP", MAX_PROFILE_BYTES) or None, Tags(exif, content(_XMP, MAX_XMP_BYTES)))


def _chunks(data: bytes) -> Iterator[tuple[bytes, memoryview]]:
    """The name and all the bytes of each chunk after the header."""
    place, view = _HEADER_END, memoryview(data)
    for _ in range(_MAX_CHUNKS):
        if place + 8 > len(data):
            return
        length, name = struct.unpack_from(">I4s", data, place)
        if name == b"IEND":
            return
        if name in _PIXEL_CHUNKS and place + 8 + length > len(data):
            raise ValueError("it ends before its last pixels")
        yield name, view[place : place + length + 12]
        place += length + 12
    raise ValueError(f"it has over {_MAX_CHUNKS:,} chunks")


def _content(name: bytes, chunk: memoryview, most: int) -> bytes:
    """Up to `most` bytes of what follows the keyword in a text or profile chunk."""
    rest = bytes(chunk[:most]).partition(b"\0")[2]
    if name == b"iTXt":  # a flag, a method, a language and a translated keyword come first
        compressed, rest = rest[:1] == b"\1", rest[2:].split(b"\0", 2)[-1]
    else:
        compressed, rest = (False, rest) if name == b"tEXt" else (True, rest[1:])
    with suppress(zlib.error):
        return zlib.decompressobj().decompress(rest, most) if compressed else rest
    return b""


def _from_hex(text: bytes) -> bytes:
    """The digits follow an empty line, a name and a length."""
    with suppress(ValueError):
        return bytes.fromhex(text.split(b"\n", 3)[-1].decode())
    return b""
