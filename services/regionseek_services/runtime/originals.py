"""Where a revision's bytes are: in the blobs, in a file, in a user's bucket, or at a URL until they are fetched."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from regionseek_core.catalog.images import UNREAD, ImageRow
from regionseek_core.errors import FailedPrecondition, NotFound, PermissionDenied, UnreadableImage
from regionseek_core.file_identity import digest_of
from regionseek_core.imaging.formats import MAX_IMAGE_BYTES
from regionseek_core.storage.blobs import ORIGINAL, Blobs

if TYPE_CHECKING:
    from regionseek_core.storage.s3 import S3

UPLOADED = ""
_FILE, _OBJECT, _URL = "file:", "s3:", "url:"


def of_file(path: str) -> str:
    return _FILE + path


def of_object(bucket: str, key: str) -> str:
    return f"{_OBJECT}{bucket}/{key}"


def of_url(url: str) -> str:
    return _URL + url


def url_of(location: str) -> str:
    return location.removeprefix(_URL)


def is_file(location: str) -> bool:
    return location.startswith(_FILE)


def digest(blobs: Blobs, row: ImageRow) -> str:
    """That of an image's newest revision, or empty if it is unknown. Format 1 recorded none for uploads."""
    with suppress(NotFound):
        if not row.next_digest and row.revision and row.location == UPLOADED:
            return digest_of(blobs.get(row.revision, ORIGINAL))
    return row.next_digest


def read(blobs: Blobs, s3: S3 | None, location: str, revision: str) -> bytes:
    """Raises UnreadableImage where the fault is this image's, and Unavailable where it is the storage's."""
    most = MAX_IMAGE_BYTES + 1  # enough for decoding to see that it is too large
    try:
        if is_file(location):
            path = Path(location.removeprefix(_FILE))
            size = path.stat().st_size
            if not path.is_file():
                raise UnreadableImage("It is not a regular file.")
            with path.open("rb") as file:
                return file.read(min(size, most))
        if location.startswith(_OBJECT):
            if s3 is None:
                raise FailedPrecondition("It is in a bucket, and REGIONSEEK_S3_ENDPOINT is not set.")
            bucket, _, key = location.removeprefix(_OBJECT).partition("/")
            return s3.get(bucket, key, most)
        return blobs.get(revision, ORIGINAL)
    except OSError as error:
        raise UnreadableImage(f"{UNREAD}: {error.strerror}.") from error
    except (NotFound, PermissionDenied, FailedPrecondition) as error:
        raise UnreadableImage(str(error)) from error
