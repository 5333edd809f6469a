"""AVIF through libavif, and HEIC through libheif. Both are video frames in a HEIF container."""

import re
from io import BytesIO
from typing import Any, NamedTuple

import numpy as np
from PIL.AvifImagePlugin import AvifImageFile

from regionseek_core.errors import UnreadableImage
from regionseek_core.imaging import directories, video_colour
from regionseek_core.imaging.readers.source import Loaded, Source
from regionseek_core.imaging.shrinking import Layout, shrink_image, shrink_samples
from regionseek_core.imaging.tags import Tags, exif_directory

_EXIF_ITEM = re.compile(rb"(infe.{8})Exif", re.DOTALL)
_EXIF_START = re.compile(rb"(?:\0\0\0\0|Exif\0\0)(II\*\0|MM\0\*)")
_HEADER_BYTES = 1024 * 1024
_MAX_EXIF_BYTES = 1024 * 1024

# The codecs' configuration boxes, where they say that samples have 8 bits and chroma is subsampled or absent.
_CONFIGURATIONS = re.compile(rb"av1C|hvcC")
_PLAIN_AV1 = re.compile(rb"av1C..[\x0c-\x0f\x1c-\x1f\x8c-\x8f\x9c-\x9f]", re.DOTALL)
_PLAIN_HEVC = re.compile(rb"hvcC.{16}[\xfc\xfd]\xf8\xf8", re.DOTALL)


class _PixelBytes(NamedTuple):
    plain: int  # 8 bits, subsampled and opaque, as phones write
    opaque: int
    transparent: int


_AVIF_BYTES, _HEIC_BYTES = _PixelBytes(10, 15, 20), _PixelBytes(6, 16, 24)


def open_avif(data: bytes) -> Source:
    file = _open_avif(data)
    return Source(file.size, _pixel_bytes(data, file.mode == "RGBA", _AVIF_BYTES), lambda: _load_avif(data))


def open_heic(data: bytes) -> Source:
    file = _open_heic(data)
    return Source(file.size, _pixel_bytes(data, file.has_alpha, _HEIC_BYTES), lambda: _load_heic(data))


def _pixel_bytes(data: bytes, has_alpha: bool, costs: _PixelBytes) -> int:
    if has_alpha:
        return costs.transparent
    places = [found.start() for found in _CONFIGURATIONS.finditer(data, 0, _HEADER_BYTES)]
    plain = bool(places) and all(_PLAIN_AV1.match(data, at) or _PLAIN_HEVC.match(data, at) for at in places)
    return costs.plain if plain else costs.opaque


def _open_avif(data: bytes) -> AvifImageFile:
    """Pillow fails on broken EXIF, so its item is renamed to a type that libavif passes over."""
    header = _EXIF_ITEM.sub(rb"\1skip", data[:_HEADER_BYTES])
    return AvifImageFile(BytesIO(b"".join([header, memoryview(data)[_HEADER_BYTES:]])))


def _load_avif(data: bytes) -> Loaded:
    file = _open_avif(data)
    # Pillow reports the container's rotation as EXIF.
    orientation = exif_directory(file.info.get("exif", b"")).integer(directories.ORIENTATION, 1)
    found = _EXIF_START.search(data) if _EXIF_ITEM.search(data, 0, _HEADER_BYTES) else None
    exif = data[found.start(1) : found.start(1) + _MAX_EXIF_BYTES] if found else b""
    profile = file.info.get("icc_profile") or video_colour.heif_encoding(data)
    return Loaded(shrink_image(file), profile, Tags(exif, file.info.get("xmp", b""), orientation=orientation))


def _open_heic(data: bytes) -> Any:
    try:
        from pillow_heif import open_heif
    except ImportError as error:
        raise UnreadableImage("HEIC pictures need the `heic` extra: pip install pillow-heif") from error
    return open_heif(data)


def _load_heic(data: bytes) -> Loaded:
    file = _open_heic(data)
    samples = np.atleast_3d(np.asarray(file))
    channels = samples.shape[2]
    layout = Layout(
        "L" if channels < 3 else "RGB",
        white=np.iinfo(samples.dtype).max,
        alpha=channels - 1 if file.has_alpha else None,
        matte=0 if file.premultiplied_alpha else None,
    )
    profile = file.info.get("icc_profile") or video_colour.heif_encoding(data)
    upright = 1  # libheif turns the pixels itself
    tags = Tags(file.info.get("exif") or b"", file.info.get("xmp") or b"", orientation=upright)
    return Loaded(shrink_samples(samples, layout), profile, tags)
