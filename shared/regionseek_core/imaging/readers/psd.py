"""Photoshop's PSD and PSB, by the flattened picture that follows the layers. Pillow reads neither 16 bits nor PSB."""

import re
import struct
from typing import NamedTuple

import imagecodecs
import numpy as np

from regionseek_core.errors import UnreadableImage
from regionseek_core.imaging import tags, video_colour
from regionseek_core.imaging.levels import Samples
from regionseek_core.imaging.readers.source import Loaded, Source
from regionseek_core.imaging.shrinking import Layout, shrink_samples

_HEADER = struct.Struct(">4xH6xHIIHH")
_BITMAP, _INDEXED, _CMYK = 0, 2, 4
# By colour mode: Pillow's mode, and the channels that are stored. Multichannel and duotone files are shown as grey.
_MODES = {
    0: ("L", 1),
    1: ("L", 1),
    2: ("RGB", 1),
    3: ("RGB", 3),
    4: ("CMYK", 4),
    7: ("L", 1),
    8: ("L", 1),
    9: ("LAB", 3),
}
_TYPES = {1: "u1", 8: "u1", 16: ">u2", 32: ">f4"}
_RAW, _RUN_LENGTH, _DEFLATE = 0, 1, 2
_ICC_PROFILE, _VERSION_INFO, _EXIF, _XMP = 1039, 1057, 1058, 1060  # the ids of image resources
_CHANNEL_NAMES = {1006, 1045}
_MERGED_TRANSPARENCY = re.compile(rb"8B(?:IM|64)(?:Mtrn|Mt16|Mt32)")


class _Document(NamedTuple):
    large: bool  # a PSB, whose lengths are twice as wide
    channels: int
    height: int
    width: int
    bits: int
    colour_mode: int
    palette: memoryview
    resources: memoryview
    layers: memoryview
    flattened: memoryview


def open_psd(data: bytes) -> Source:
    document = _parse(data)
    mode, colours = _MODES[document.colour_mode]
    has_alpha = document.channels > colours and mode in ("L", "RGB") and _has_transparency(document)
    planes = document.channels if int.from_bytes(document.flattened[:2]) == _DEFLATE else colours + has_alpha
    pixel_bytes = planes * (document.bits / 8 + (document.bits == 1))  # single bits are unpacked into bytes
    return Source((document.width, document.height), pixel_bytes, lambda: _load(document, has_alpha))


def _parse(data: bytes) -> _Document:
    version, channels, height, width, bits, colour_mode = _HEADER.unpack_from(data)
    if version not in (1, 2) or bits not in _TYPES or colour_mode not in _MODES or channels < _MODES[colour_mode][1]:
        raise ValueError("its header is invalid")
    sections, rest = [], memoryview(data)[_HEADER.size :]
    for length_bytes in (4, 4, 4 * version):
        end = length_bytes + int.from_bytes(rest[:length_bytes])
        sections.append(rest[length_bytes:end])
        rest = rest[end:]
    palette, resources, layers = sections
    return _Document(version == 2, channels, height, width, bits, colour_mode, palette, resources, layers, rest)


def _has_transparency(document: _Document) -> bool:
    """Whether the first extra channel is transparency, and not a saved selection."""
    if not tags.photoshop_resources(document.resources).keys() & _CHANNEL_NAMES:  # a selection always has a name
        return True
    length_bytes = 8 if document.large else 4
    if not any(document.layers[:length_bytes]):  # there are no layers, or they have over 8 bits and come later
        return bool(_MERGED_TRANSPARENCY.search(document.layers))
    return int.from_bytes(document.layers[length_bytes : length_bytes + 2], signed=True) < 0  # the count of layers


def _load(document: _Document, has_alpha: bool) -> Loaded:
    resources = tags.photoshop_resources(document.resources)
    if resources.get(_VERSION_INFO, b"")[4:5] == b"\0":
        raise UnreadableImage(
            "The PSD file holds only layers and no flattened picture. Save it with 'Maximize Compatibility' on."
        )
    mode, colours = _MODES[document.colour_mode]
    layout = Layout(
        mode,
        white=1 if document.bits == 32 else 2**document.bits - 1,
        alpha=colours if has_alpha else None,
        matte=255,
        inverted=document.colour_mode in (_BITMAP, _CMYK),
        palette=np.frombuffer(document.palette, np.uint8).reshape(3, -1).T
        if document.colour_mode == _INDEXED
        else None,
    )
    image = shrink_samples(_samples(document, colours + has_alpha), layout)
    profile = resources.get(_ICC_PROFILE) or (video_colour.LINEAR if document.bits == 32 else None)
    exif, xmp, iptc = (resources.get(key, b"") for key in (_EXIF, _XMP, tags.IPTC_RESOURCE))
    return Loaded(image, profile, tags.Tags(exif, xmp, iptc))


def _samples(document: _Document, count: int) -> Samples:
    """The first `count` channels, which are stored one after the other."""
    plane_bytes = document.height * -(-document.width * document.bits // 8)
    compression, stored = int.from_bytes(document.flattened[:2]), document.flattened[2:]
    planes = np.empty((count, plane_bytes), np.uint8)
    if compression == _RAW:
        planes = np.frombuffer(stored, np.uint8, planes.size).reshape(planes.shape)
    elif compression == _RUN_LENGTH:
        row_bytes = np.frombuffer(stored, ">u4" if document.large else ">u2", document.channels * document.height)
        start = row_bytes.nbytes
        for plane, size in zip(planes, row_bytes.reshape(document.channels, -1).sum(axis=1).tolist(), strict=False):
            if len(imagecodecs.packbits_decode(bytes(stored[start : start + size]), out=plane.data)) != plane_bytes:
                raise ValueError("it ends before its last pixels")
            start += size
    elif compression == _DEFLATE:
        planes = np.empty((document.channels, plane_bytes), np.uint8)
        if len(imagecodecs.zlib_decode(bytes(stored), out=planes.reshape(-1).data)) != planes.size:
            raise ValueError("it ends before its last pixels")
    else:
        raise UnreadableImage("The PSD file's compression is not supported. Save it again, or export it as a TIFF.")
    rows = planes[:count].view(_TYPES[document.bits]).reshape(count, document.height, -1)
    return np.moveaxis(np.unpackbits(rows, axis=2, count=document.width) if document.bits == 1 else rows, 0, 2)
