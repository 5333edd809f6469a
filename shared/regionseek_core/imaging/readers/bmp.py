"""BMP, through Pillow."""

from io import BytesIO

from PIL.BmpImagePlugin import BmpImageFile

from regionseek_core.imaging.readers.source import PILLOW_PIXEL_BYTES, Loaded, Source
from regionseek_core.imaging.shrinking import shrink_image

_RUN_LENGTH_CODED = (1, 2)  # values of the header's compression field
_MAX_RUN_LENGTH_PIXELS = 25_000_000  # Pillow decodes these in Python, at a few million a second


def open_bmp(data: bytes) -> Source:
    file = BmpImageFile(BytesIO(data))

    def load() -> Loaded:
        return Loaded(shrink_image(BmpImageFile(BytesIO(data))))

    if file.info["compression"] in _RUN_LENGTH_CODED:
        return Source(file.size, PILLOW_PIXEL_BYTES, load, _MAX_RUN_LENGTH_PIXELS)
    return Source(file.size, PILLOW_PIXEL_BYTES if file.mode.startswith("RGB") else 1, load)
