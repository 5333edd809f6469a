"""GIF. Pillow gets only the first frame, since it prepares a whole canvas for the second as it opens a file."""

import struct
from io import BytesIO

from PIL.GifImagePlugin import GifImageFile

from regionseek_core.imaging.readers.source import Loaded, Source
from regionseek_core.imaging.shrinking import shrink_image

_EXTENSION, _FRAME, _GRAPHIC_CONTROL = b"!", b",", b"!\xf9\4"
_SCREEN_END = 13  # the signature and the logical screen descriptor
_HAS_PALETTE, _HAS_TRANSPARENCY = 0x80, 0x01
_MAX_BLOCKS = 1_000_000


def open_gif(data: bytes) -> Source:
    screen_width, screen_height, flags = struct.unpack_from("<HHB", data, 6)
    palette_end = _SCREEN_END + (6 << (flags & 7) if flags & _HAS_PALETTE else 0)
    frame, control = _first_frame(data, palette_end)
    left, top, width, height = struct.unpack_from("<4H", data, frame + 1)
    size = max(screen_width, left + width), max(screen_height, top + height)

    def load() -> Loaded:
        parts = (data[:6], struct.pack("<HH", *size), data[10:palette_end], control, memoryview(data)[frame:])
        return Loaded(shrink_image(GifImageFile(BytesIO(b"".join(parts)))))

    return Source(size, 1, load)


def _first_frame(data: bytes, place: int) -> tuple[int, bytes]:
    """Where its descriptor starts, and a graphic control extension that keeps only its transparency."""
    control, in_extension = b"", False
    for _ in range(_MAX_BLOCKS):
        if place >= len(data):
            break
        if in_extension:  # a run of blocks, each led by its length, up to an empty one
            in_extension, place = data[place] > 0, place + 1 + data[place]
        elif data.startswith(_FRAME, place):
            return place, control
        elif data.startswith(_EXTENSION, place):
            if data.startswith(_GRAPHIC_CONTROL, place):
                flags, transparent = struct.unpack_from("BxxB", data, place + 3)
                control = _GRAPHIC_CONTROL + bytes([flags & _HAS_TRANSPARENCY, 0, 0, transparent, 0])
            in_extension, place = True, place + 2
        else:
            place += 1
    raise ValueError("it has no frame")
