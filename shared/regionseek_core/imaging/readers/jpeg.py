"""JPEG, through libjpeg-turbo."""

import random
from io import BytesIO

import imagecodecs
import numpy as np
from PIL.JpegImagePlugin import JpegImageFile

from regionseek_core.errors import UnreadableImage
from regionseek_core.imaging import tags
from regionseek_core.imaging.readers import jpeg_header, pillow_limit
from regionseek_core.imaging.readers.jpeg_header import APP1, APP13, END_OF_IMAGE, START_OF_SCAN, Header
from regionseek_core.imaging.readers.source import Loaded, Source
from regionseek_core.imaging.shrinking import PREVIEW_SIDE, Layout, shrink_image, shrink_samples

_SCALES = (1, 2, 4, 8)
_MAX_SCANS = 100  # each is a pass over the whole picture, and encoders write about ten
_EXIF, _XMP, _PHOTOSHOP = b"Exif\0\0", b"http://ns.adobe.com/xap/1.0/\0", b"Photoshop 3.0\0"
# Noise, with each restart marker in turn, so that a decoder which still wants data finds some.
_NOISE = b"".join(random.Random(n).randbytes(256).replace(b"\xff", b"") + bytes([0xFF, 0xD0 + n]) for n in range(8))


def open_jpeg(data: bytes, start: int = 0) -> Source:
    """The JPEG that begins at `start`."""
    header = jpeg_header.read_header(data, start)
    if header.is_ordinary():  # it is scaled down as it is decoded
        return Source(header.size, header.coefficient_bytes(), lambda: _load(data, header))
    return Source(header.size, 2 * len(header.sampling) + 2 * header.coefficient_bytes(), lambda: _load(data, header))


def _load(data: bytes, header: Header) -> Loaded:
    first_scan = header.segments[-1].end
    end = data.find(END_OF_IMAGE, first_scan)
    if header.several_scans and data.count(START_OF_SCAN, first_scan, end) >= _MAX_SCANS:
        raise UnreadableImage(f"The JPEG file is over the limit of {_MAX_SCANS} scans. Save it again.")
    # Pillow would parse the tags as it opens the file, and fail on some broken ones.
    parts = [data[start:stop] for marker, start, stop in header.segments if marker not in (APP1, APP13)]
    view = memoryview(data)
    if end >= 0:
        return _decode([*parts, view[first_scan:]], header)._replace(tags=_tags(data, header))
    # Only the end marker is missing if the pixels do not depend on what follows the file's last byte.
    last = len(data.rstrip(b"\0")) + 2  # an interrupted download may be padded with zeros
    scans = view[first_scan : min(last, len(data) - data.endswith(b"\xff"))]
    loaded = _decode([*parts, scans, END_OF_IMAGE], header)
    if loaded.image != _decode([*parts, scans, _NOISE, END_OF_IMAGE], header).image:
        raise ValueError("it ends before its last pixels")
    return loaded._replace(tags=_tags(data, header))


def _decode(parts: list[bytes | memoryview], header: Header) -> Loaded:
    data = b"".join([b"\xff\xd8", *parts])
    if not header.is_ordinary():
        samples = np.atleast_3d(imagecodecs.jpeg8_decode(data))
        layout = Layout("L" if samples.shape[2] < 3 else "RGB", 2**header.bits - 1, stretched=header.bits > 8)
        return Loaded(shrink_samples(samples, layout))
    with pillow_limit.lifted():
        file = JpegImageFile(BytesIO(data))
    # The decoder halves the picture until it fits, which costs far less than resampling it.
    scale = next((scale for scale in _SCALES if max(file.size) <= scale * PREVIEW_SIDE), _SCALES[-1])
    file.draft(None, (max(1, file.width // scale), max(1, file.height // scale)))
    file.decodermaxblock = len(data)  # one call, so the GIL is given up once
    file.load()
    return Loaded(shrink_image(file), file.info.get("icc_profile"))


def _tags(data: bytes, header: Header) -> tags.Tags:
    def joined(marker: int, prefix: bytes) -> bytes:
        """A block that is too long for one segment goes on in the next."""
        payloads = (jpeg_header.payload(data, segment) for segment in header.segments if segment.marker == marker)
        return b"".join(payload.removeprefix(prefix) for payload in payloads if payload.startswith(prefix))

    iptc = tags.photoshop_resources(joined(APP13, _PHOTOSHOP)).get(tags.IPTC_RESOURCE, b"")
    return tags.Tags(joined(APP1, _EXIF), joined(APP1, _XMP), iptc)
