"""The one place where image bytes become pixels."""

import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from PIL import Image

from regionseek_core.errors import UnreadableImage
from regionseek_core.imaging import budget, colour, formats
from regionseek_core.imaging.fields import Metadata
from regionseek_core.imaging.readers import bmp, gif, heif, jpeg, jpeg_xl, png, psd, raw, tiff, webp
from regionseek_core.imaging.readers.source import Source
from regionseek_core.imaging.shrinking import PREVIEW_SIDE, fitted
from regionseek_core.imaging.tags import read_tags

__all__ = ["PREVIEW_SIDE", "Picture", "decode", "fitted"]

_READERS: dict[str, Callable[[bytes], Source]] = {
    "JPEG": jpeg.open_jpeg,
    "PNG": png.open_png,
    "GIF": gif.open_gif,
    "WebP": webp.open_webp,
    "TIFF": tiff.open_tiff,
    "BMP": bmp.open_bmp,
    "AVIF": heif.open_avif,
    "HEIC": heif.open_heic,
    "JPEG XL": jpeg_xl.open_jpeg_xl,
    "PSD": psd.open_psd,
    "RAW": raw.open_raw,
}
_READABLE = ", ".join(formats.CONTENT_TYPES)
_REFUSALS = {
    formats.VIDEO: "The file is a video. Extract the frames that you want as pictures first.",
    formats.UNSUPPORTED: f"The file is in an unsupported image format. Convert it to one of {_READABLE}.",
    formats.NOT_AN_IMAGE: f"The file is not an image in any of the formats {_READABLE}.",
}
_UPRIGHTING = {  # by EXIF orientation
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_SIDEWAYS = (5, 6, 7, 8)


@dataclass(frozen=True)
class Picture:
    image: Image.Image  # upright, sRGB, mode "RGB", without tags; no side is over PREVIEW_SIDE
    width: int  # of the upright original
    height: int
    content_type: str
    metadata: Metadata


def decode(data: bytes) -> Picture:
    """The first frame or page of a picture. Raises UnreadableImage if there is none within the limits.

    Calls may run together, and each waits until the process's memory budget has room for it. A request raises
    Overloaded instead if its deadline would pass first.
    """
    if not data:
        raise UnreadableImage("The file is empty.")
    if len(data) > formats.MAX_IMAGE_BYTES:
        raise UnreadableImage(f"The file is over the limit of {formats.MAX_IMAGE_BYTES >> 20} MiB. Save it smaller.")
    kind = formats.identify(data)
    if kind in _REFUSALS:
        raise UnreadableImage(_REFUSALS[kind])
    if kind == "TIFF" and raw.holds_sensor_data(data):
        kind = "RAW"
    with _decoding(kind, data, len(data)):  # some readers copy the file to parse its header
        source = _READERS[kind](data)
        _check_size(source)
    with _decoding(kind, data, source.peak_bytes(len(data))):
        return _picture(source, kind)


@contextmanager
def _decoding(kind: str, data: bytes, memory: int) -> Iterator[None]:
    """Hold memory from the budget, and turn any failure into UnreadableImage."""
    with budget.DECODING.reserve(memory, budget.patience(), len(data)):
        try:
            yield
        except Exception as error:  # decoders answer damage with errors of every type
            _free_locals(error)
            if isinstance(error, UnreadableImage):
                raise
            if isinstance(error, Image.DecompressionBombError | Image.DecompressionBombWarning | MemoryError):
                raise UnreadableImage(
                    f"The {kind} picture is over the limit of its decoder. Save it smaller."
                ) from error
            cause = " ".join(str(error).split())[:200]
            raise UnreadableImage(f"The {kind} file is truncated or damaged ({cause}). Use an intact copy.") from error


def _free_locals(error: BaseException | None) -> None:
    """A traceback would keep the half-decoded pixels alive after their memory has gone back to the budget."""
    while error is not None:
        traceback.clear_frames(error.__traceback__)
        error = error.__context__


def _check_size(source: Source) -> None:
    width, height = source.size
    if min(width, height) < 1:
        raise ValueError("it has no pixels")
    if width * height > source.max_pixels() or max(width, height) > formats.MAX_SIDE:
        raise UnreadableImage(
            f"The picture's {width:,} × {height:,} pixels are over the limit for this kind of file, which is"
            f" {source.max_pixels():,} in all and {formats.MAX_SIDE:,} a side. Save it smaller."
        )


def _picture(source: Source, kind: str) -> Picture:
    loaded = source.load()
    image = colour.to_srgb(loaded.image, loaded.profile)
    orientation, metadata = read_tags(loaded.tags)
    if orientation in _UPRIGHTING:
        image = image.transpose(_UPRIGHTING[orientation])
    image.info = {}
    width, height = source.size[::-1] if orientation in _SIDEWAYS else source.size
    if loaded.pages > 1:
        metadata["pages"] = loaded.pages
    return Picture(image, width, height, formats.CONTENT_TYPES[kind], metadata)
