"""TIFF. tifffile reads samples of any depth and arrangement, and libtiff the fax, JPEG and YCbCr codings."""

import logging
import math
import operator
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from io import BytesIO

import numpy as np
import tifffile
from PIL import Image, TiffImagePlugin
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from regionseek_core.errors import UnreadableImage
from regionseek_core.imaging import directories
from regionseek_core.imaging.directories import Directory
from regionseek_core.imaging.readers import pillow_limit
from regionseek_core.imaging.readers.source import PILLOW_PIXEL_BYTES, Loaded, Source
from regionseek_core.imaging.shrinking import Layout, shrink_image, shrink_samples
from regionseek_core.imaging.tags import Tags

_MODES: dict[int, str] = {
    PHOTOMETRIC.MINISWHITE: "L",
    PHOTOMETRIC.MINISBLACK: "L",
    PHOTOMETRIC.RGB: "RGB",
    PHOTOMETRIC.PALETTE: "RGB",
    PHOTOMETRIC.SEPARATED: "CMYK",
    PHOTOMETRIC.CIELAB: "LAB",
}
# These never give more bytes than the directory says. An image codec's own header could ask for any number.
_BYTE_CODECS = {COMPRESSION[name] for name in ("NONE", "LZW", "ADOBE_DEFLATE", "DEFLATE", "PACKBITS", "LZMA", "ZSTD")}
_SEGMENT_COPIES = 3  # of a strip or tile, while it is decompressed and put in order
_SMALL_SEGMENT_BYTES = 8 * 1024 * 1024  # these fit in the allowance that every decode has
_READ_BYTES = 1024 * 1024
_MAX_SEGMENTS = 500_000
_reading = ContextVar("reading", default=False)  # the host program may use tifffile too


def _refuse_padding(record: logging.LogRecord) -> bool:
    """tifffile fills a short strip or tile with black, and says so only in its log."""
    if _reading.get() and record.getMessage().endswith("padded"):
        raise ValueError("one of its strips or tiles is cut short")
    return True


tifffile.logger().addFilter(_refuse_padding)


def open_tiff(data: bytes, directory: Directory | None = None) -> Source:
    """The picture in one of the file's directories, by default its first page."""
    first = Directory(data)
    chosen = directory or next(filter(Directory.is_page, first.chain()), first)
    if not chosen.is_sound():
        raise ValueError("its directory is invalid")
    with _page(data, chosen) as page:
        _check_segments(page, len(data))
        size, pixels = (page.imagewidth, page.imagelength), max(1, page.imagewidth * page.imagelength)
        plain = page.compression in _BYTE_CODECS and page.photometric in _MODES and page.bitspersample >= 8
        if plain:
            stored, segment = page.nbytes / pixels, math.prod(page.chunks) * np.dtype(page.dtype).itemsize
        elif page.compression in TiffImagePlugin.COMPRESSION_INFO:
            stored = 1 if page.samplesperpixel == 1 and page.bitspersample <= 8 else PILLOW_PIXEL_BYTES
            segment = math.prod(page.chunks) * page.bitspersample // 8
        else:
            raise UnreadableImage("The TIFF file's compression is not supported. Save it with LZW or Deflate.")
    pixel_bytes = stored + (_SEGMENT_COPIES * segment / pixels if segment > _SMALL_SEGMENT_BYTES else 0)

    def load() -> Loaded:
        image = _read_samples(data, chosen) if plain else _read_with_libtiff(data, chosen)
        orientation = chosen.integer(directories.ORIENTATION)
        tags = Tags(data, chosen.value(directories.XMP), chosen.value(directories.IPTC), orientation)
        return Loaded(image, chosen.value(directories.ICC_PROFILE) or None, tags, directories.count_pages(data))

    return Source(size, pixel_bytes, load)


def _starting_at(data: bytes, directory: Directory) -> BytesIO:
    """The file, with its header pointing at this directory."""
    if directory.offset == Directory(data).offset:
        return BytesIO(data)
    order, big = "<" if data.startswith(b"II") else ">", b"+" in data[2:4]
    header = (
        data[:8] + struct.pack(f"{order}Q", directory.offset)
        if big
        else data[:4] + struct.pack(f"{order}I", directory.offset)
    )
    return BytesIO(b"".join([header, memoryview(data)[len(header) :]]))


@contextmanager
def _page(data: bytes, directory: Directory) -> Iterator[tifffile.TiffPage]:
    # The flags stop tifffile from reading every directory of the microscope formats that it knows.
    with (
        _starting_at(data, directory) as file,
        tifffile.TiffFile(file, is_lsm=False, is_ndpi=False, is_scanimage=False) as tiff,
    ):
        yield tiff.pages.first


def _check_segments(page: tifffile.TiffPage, file_bytes: int) -> None:
    """tifffile would show a missing or cut strip or tile as black."""
    offsets, counts = page.dataoffsets, page.databytecounts
    if not math.prod(page.chunked) <= min(len(offsets), len(counts)) <= _MAX_SEGMENTS:
        raise ValueError("its strips or tiles do not match its size")
    # Some writers overstate the last strip's bytes. That does no harm where the pixels are read as one block.
    end = max(offsets) if page.is_contiguous else max(map(operator.add, offsets, counts, strict=False))
    if end > file_bytes or sum(counts) > file_bytes + 2 * page.nbytes:
        raise ValueError("it ends before its last pixels")


def _read_samples(data: bytes, directory: Directory) -> Image.Image:
    with _page(data, directory) as page, _reading.set(True):
        layout = _layout(page)
        planes = page.asarray(squeeze=False, maxworkers=1, buffersize=_READ_BYTES)[
            :, 0
        ]  # (planes, rows, columns, channels)
    samples = planes[0] if len(planes) == 1 else np.moveaxis(planes[..., 0], 0, 2)
    if layout.mode == "LAB":  # a and b are signed, and Pillow wants them offset
        samples[..., 1:3] ^= int(layout.white + 1) // 2
    return shrink_samples(samples, layout)


def _layout(page: tifffile.TiffPage) -> Layout:
    mode, kind, palette = _MODES[page.photometric], np.dtype(page.dtype).kind, None
    colours = Image.getmodebands(mode)
    if page.photometric == PHOTOMETRIC.PALETTE:
        entries, colours = np.asarray(page.colormap).T, 1
        palette = (entries >> 8 if entries.max() > 255 else entries).astype(np.uint8)
    extras = list(page.extrasamples)
    if not extras and (mode, page.samplesperpixel) == ("RGB", 4):  # some writers leave the tag out
        extras = [EXTRASAMPLE.UNASSALPHA]
    alpha = next((place for place, extra in enumerate(extras) if extra != EXTRASAMPLE.UNSPECIFIED), None)
    return Layout(
        mode,
        white=1 if kind == "f" else 2 ** (page.bitspersample - (kind == "i")) - 1,
        alpha=None if alpha is None else colours + alpha,
        matte=0 if alpha is not None and extras[alpha] == EXTRASAMPLE.ASSOCALPHA else None,
        inverted=page.photometric == PHOTOMETRIC.MINISWHITE,
        stretched=mode in ("L", "RGB") and page.dtype != np.uint8,
        palette=palette,
    )


class _AsStored(TiffImagePlugin.TiffImageFile):
    """Pillow's reader, without the second copy that it makes to turn the picture upright."""

    def load_end(self) -> None:
        pass


def _read_with_libtiff(data: bytes, directory: Directory) -> Image.Image:
    with pillow_limit.lifted():
        file = _AsStored(_starting_at(data, directory))
        file.load()
    return shrink_image(file._new(file.im))  # the file reports its upright size
