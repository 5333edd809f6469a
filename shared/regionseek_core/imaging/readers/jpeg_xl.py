"""JPEG XL, through libjxl."""

import struct
from collections.abc import Iterator
from contextlib import suppress

import imagecodecs
import numpy as np

from regionseek_core.imaging import video_colour
from regionseek_core.imaging.colour import Profile
from regionseek_core.imaging.readers import jpeg, jpeg_xl_header
from regionseek_core.imaging.readers.jpeg_xl_header import ALPHA, Header
from regionseek_core.imaging.readers.source import Loaded, Source
from regionseek_core.imaging.shrinking import Layout, shrink_samples
from regionseek_core.imaging.tags import Tags
from regionseek_core.imaging.xmp import MAX_XMP_BYTES

_MAX_BOXES = 100_000
_CHANNEL_BYTES = 8  # in modular mode, the costliest, libjxl keeps whole channels of 32-bit numbers


def open_jpeg_xl(data: bytes) -> Source:
    header = jpeg_xl_header.read_header(_codestream(data))
    frames = 2 if header.animated else 1  # the first may be kept for the next to draw on
    return Source(header.size, _CHANNEL_BYTES * (3 + len(header.extra_channels)) * frames, lambda: _load(data, header))


def _load(data: bytes, header: Header) -> Loaded:
    if any(name == b"jbrd" for name, _ in _boxes(data)):  # a recompressed JPEG, whose ICC profile is wanted
        with suppress(imagecodecs.JpegxlError):  # editing the file's tags can make it impossible to restore
            return jpeg.open_jpeg(bytes(imagecodecs.jpegxl_decode_jpeg(data, numthreads=1))).load()
    codestream = _codestream(data)
    samples = np.atleast_3d(imagecodecs.jpegxl_decode(codestream, 0, keeporientation=True, numthreads=1))
    colours = samples.shape[2] - len(header.extra_channels)
    layout = Layout(
        "L" if colours < 3 else "RGB",
        white=1 if samples.dtype.kind == "f" else 2**header.bits - 1,
        alpha=colours + header.extra_channels.index(ALPHA) if ALPHA in header.extra_channels else None,
        matte=0 if header.premultiplied else None,
    )
    image = shrink_samples(samples, layout)
    exif = _tag_box(data, b"Exif")
    exif = exif[4 + int.from_bytes(exif[:4]) :]  # it starts with the offset of its TIFF header
    return Loaded(image, _profile(codestream), Tags(exif, _tag_box(data, b"xml "), orientation=header.orientation))


def _profile(codestream: bytes) -> Profile:
    """Of the samples that libjxl returns."""
    info = imagecodecs.jpegxl_info(codestream)
    if info["transfer"] in video_colour.HDR_CURVES:
        return video_colour.encoding_of(info["primaries"], info["transfer"])
    return info["iccprofile"]


def _codestream(data: bytes) -> bytes:
    """A file is a bare codestream, or a container that holds one whole or in numbered parts."""
    if data.startswith(b"\xff\x0a"):
        return data
    return b"".join(box[4 * (name == b"jxlp") :] for name, box in _boxes(data) if name in (b"jxlc", b"jxlp"))


def _tag_box(data: bytes, wanted: bytes) -> bytes:
    for name, box in _boxes(data):
        if name == wanted:
            return bytes(box[:MAX_XMP_BYTES])
        if name == b"brob" and box[:4] == wanted:  # compressed with Brotli
            with suppress(imagecodecs.BrotliError):
                return bytes(imagecodecs.brotli_decode(bytes(box[4:]), out=np.empty(MAX_XMP_BYTES, np.uint8).data))
            break
    return b""


def _boxes(data: bytes) -> Iterator[tuple[bytes, memoryview]]:
    place, view = 0, memoryview(data)
    for _ in range(_MAX_BOXES):
        if place + 8 > len(data) or data.startswith(b"\xff\x0a"):
            return
        (size, name), start = struct.unpack_from(">I4s", data, place), place + 8
        if size == 1:  # the real size follows
            size, start = int.from_bytes(data[start : start + 8]), start + 8
        place = max(start, place + size) if size else len(data)
        yield name, view[start:place]
