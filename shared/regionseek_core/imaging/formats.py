"""Which files are pictures, told from names and first bytes without loading any image library."""

import mmap
import re
from pathlib import Path, PurePosixPath

from regionseek_core.imaging.directories import count_pages

MAX_IMAGE_BYTES = 128 * 1024 * 1024
MAX_PIXELS = 256_000_000  # a "200-megapixel" phone photo is 16,320 × 12,240
MAX_DECODED_BYTES = 1_200_000_000  # a format whose pixels cost more to decode has room for fewer
MAX_SIDE = 500_000  # each row has a cost of its own, however narrow it is

VIDEO = "video"
SIDECAR = "sidecar"
UNSUPPORTED = "unsupported image format"
NOT_AN_IMAGE = "not an image"
UNREADABLE = "unreadable"
LATER_PAGES = "only the first page of a TIFF is indexed"

CONTENT_TYPES = {
    "JPEG": "image/jpeg",
    "PNG": "image/png",
    "GIF": "image/gif",
    "WebP": "image/webp",
    "TIFF": "image/tiff",
    "BMP": "image/bmp",
    "AVIF": "image/avif",
    "HEIC": "image/heic",
    "JPEG XL": "image/jxl",
    "PSD": "image/vnd.adobe.photoshop",
    "RAW": "image/x-dcraw",
}

_HEAD_BYTES = 64

# The first match wins: some RAW files are TIFF containers, and HEIC, AVIF, CR3 and MP4 share theirs.
_SIGNATURES = {
    kind: re.compile(pattern, re.DOTALL)
    for kind, pattern in {
        "JPEG": rb"\xff\xd8\xff",
        "PNG": rb"\x89PNG\r\n\x1a\n",
        "GIF": rb"GIF8[79]a",
        "WebP": rb"RIFF....WEBP",
        "RAW": rb"II\*\0....CR\x02|IIR[OS]|MMOR|IIU\0|FUJIFILMCCD-RAW|FOVb|\0MRM|II....HEAPCCDR|....ftypcrx ",
        "TIFF": rb"II[*+]\0|MM\0[*+]",
        "BMP": rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0",
        "AVIF": rb"....ftyp(?:....)*?avi[fs]",
        "HEIC": rb"....ftyp(?:he[iv][cxms]|mif1|msf1)",
        "JPEG XL": rb"\xff\x0a|\0\0\0\x0cJXL ",
        "PSD": rb"8BPS",
        VIDEO: rb"....(?:ftyp(?!M4[ABP])|moov|mdat)|\x1aE\xdf\xa3|RIFF....AVI |\0\0\x01[\xba\xb3]|FLV\x01",
        UNSUPPORTED: rb"\0\0\0\x0cjP  |v/1\x01|gimp xcf",
    }.items()
}

_PICTURE = "picture"
_EXTENSIONS = {
    f".{extension}": kind
    for kind, extensions in {
        _PICTURE: "jpg jpeg jpe jfif mpo png apng gif webp tif tiff bmp avif heic heif hif jxl psb psd "
        "3fr arw cr2 cr3 crw dng erf fff gpr iiq kdc mef mos mrw nef nrw orf pef raf rw2 rwl sr2 srf srw x3f",
        VIDEO: "3g2 3gp avi flv insv lrv m2ts m4v mkv mov mp4 mpeg mpg mts mxf ogv vob webm wmv",
        SIDECAR: "aae dop json on1 pp3 thm xmp",
        UNSUPPORTED: "eps exr ico j2k jp2 pbm pgm ppm raw svg tga xcf",
    }.items()
    for extension in extensions.split()
}


def identify(data: bytes) -> str:
    """The key of CONTENT_TYPES that these first bytes belong to, or else what they are instead."""
    head = data[:_HEAD_BYTES]
    return next((kind for kind, signature in _SIGNATURES.items() if signature.match(head)), NOT_AN_IMAGE)


def skip_reason(path: Path) -> str | None:
    """Why a file in a folder is not offered for indexing, or None if it is.

    A file named as a picture is offered unread, so that a broken one fails with its cause.
    """
    named = _EXTENSIONS.get(path.suffix.lower())
    if named == SIDECAR or path.name.startswith("._"):  # macOS keeps a.jpg's attributes in ._a.jpg
        return SIDECAR
    if named == _PICTURE:
        return None
    try:
        found = identify(_head(path))
    except OSError:
        return named or UNREADABLE
    return None if found in CONTENT_TYPES else named or found


def left_out(path: Path) -> str | None:
    """What to tell the user if indexing this picture leaves out part of the file, as with a TIFF of several pages."""
    if path.suffix.lower() not in (".tif", ".tiff"):
        return None
    try:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as tiff:
            pages = count_pages(tiff)
    except OSError, ValueError:  # unreadable or empty, which indexing will report
        return None
    return LATER_PAGES if pages > 1 else None


def is_picture_name(key: str) -> bool:
    """For objects in a bucket, whose first bytes cost a request. Media stores often leave the extension off."""
    name = PurePosixPath(key)
    return not name.name.startswith(".") and (not name.suffix or _EXTENSIONS.get(name.suffix.lower()) == _PICTURE)


def _head(path: Path) -> bytes:
    if not path.is_file():  # opening a pipe would wait for ever
        return b""
    with path.open("rb") as file:
        return file.read(_HEAD_BYTES)
