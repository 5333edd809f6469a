"""What every format's reader returns: first what the header says, and then the pixels."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from PIL import Image

from regionseek_core.imaging import formats
from regionseek_core.imaging.colour import Profile
from regionseek_core.imaging.shrinking import PREVIEW_SIDE, Size
from regionseek_core.imaging.tags import Tags

PILLOW_PIXEL_BYTES = 4  # Pillow pads RGB to this

_FILE_COPIES = 2
_FIXED_BYTES = 4 * 1024 * 1024
_PREVIEW_PIXEL_BYTES = 72  # for shrinking, colour conversion and the decoder's own rows


class Loaded(NamedTuple):
    image: Image.Image  # from `shrinking`, and not yet upright or in sRGB
    profile: Profile = None
    tags: Tags = Tags()
    pages: int = 1


@dataclass(frozen=True)
class Source:
    """A file whose header has been read. It holds no memory beyond the file's bytes."""

    size: Size  # as stored
    pixel_bytes: float  # the peak memory that loading takes for each pixel
    load: Callable[[], Loaded]
    pixel_limit: int = formats.MAX_PIXELS  # lower where the decoder is slow

    def max_pixels(self) -> int:
        return min(self.pixel_limit, int(formats.MAX_DECODED_BYTES / max(self.pixel_bytes, 1)))

    def peak_bytes(self, file_bytes: int) -> int:
        """An upper bound on the memory that decoding takes."""
        pixels = self.size[0] * self.size[1]
        preview = min(pixels, PREVIEW_SIDE**2) * _PREVIEW_PIXEL_BYTES
        return int(pixels * self.pixel_bytes) + _FILE_COPIES * file_bytes + preview + _FIXED_BYTES
