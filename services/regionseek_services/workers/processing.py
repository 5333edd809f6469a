"""From one pending image to its features and its stored pictures."""

import logging
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from regionseek_core import metadata
from regionseek_core.catalog import image_metadata
from regionseek_core.catalog.images import UNREAD, ImageRow
from regionseek_core.errors import Error, NotFound, UnreadableImage
from regionseek_core.file_identity import digest_of
from regionseek_core.imaging import previews
from regionseek_core.imaging.decode import Picture, decode
from regionseek_core.profiles.embedder import EmbeddedImage, Embedder
from regionseek_core.profiles.profile import Profile
from regionseek_core.storage import blobs
from regionseek_core.storage.blobs import Blobs
from regionseek_services.runtime import originals
from regionseek_services.workers.likeness import has_same_pixels, looks_alike
from regionseek_services.workers.write_behind import WriteBehind

if TYPE_CHECKING:
    from regionseek_core.storage.s3 import S3

MAX_ATTEMPTS = 5
_log = logging.getLogger(__name__)


class Processed(NamedTuple):
    revision: str  # whose blobs have been put
    embedded: EmbeddedImage | None  # None if the image's features serve for the new revision too
    width: int
    height: int
    digest: str
    pixels: str
    tags: metadata.Metadata
    is_same: bool  # it shows what the image showed before
    is_edit: bool  # it looks like that, or was taken at the same moment


Outcome = Processed | str
"""Text is why the image failed."""


class Processor:
    def __init__(self, blobs: Blobs, s3: S3 | None, embedder: Embedder) -> None:
        self._blobs, self._s3, self.embedder = blobs, s3, embedder

    def writer(self) -> WriteBehind:
        return WriteBehind(self._blobs)

    def process(self, row: ImageRow, profile: Profile, writer: WriteBehind) -> Outcome:
        """Flush the writer before using the outcome. Trouble with storage is raised: it is not the image's fault."""
        if row.attempts >= MAX_ATTEMPTS:
            return f"Its worker died or ran out of time {MAX_ATTEMPTS} times while embedding it. It can be retried."
        try:
            return (self._embed_again if row.reembedding else self._embed_new)(row, row.revision or "", profile, writer)
        except UnreadableImage as error:
            return str(error)
        except Error:
            raise
        except Exception as error:
            _log.exception("Embedding %r failed", row.id)
            return f"Embedding it failed: {type(error).__name__}: {error}"

    def _embed_new(self, row: ImageRow, revision: str, profile: Profile, writer: WriteBehind) -> Processed:
        picture, digest = self._read(row, revision, must_match=bool(row.metadata or row.picture))
        preview, size = previews.preview(picture.image), (picture.width, picture.height)
        pixels, before = digest_of(preview + repr(size).encode()), self._blob(row.shown, blobs.PREVIEW)
        same_pixels = pixels == row.pixels or (
            before is not None and size == (row.width, row.height) and has_same_pixels(preview, before)
        )
        same_bytes = bool(digest) and digest == row.digest
        is_same = row.picture is not None and (same_pixels or same_bytes)
        is_edit = is_same or (before is not None and (_same_moment(row, picture) or looks_alike(preview, before)))
        embedded = None
        if row.shown and same_pixels and same_bytes and row.location != originals.UPLOADED:
            revision = row.shown
        else:
            _put_pictures(writer, revision, picture, preview)
            masks, tokens = (self._blob(row.shown, kind) if same_pixels else None for kind in _kinds(profile))
            if masks is None:
                [embedded] = self.embedder.embed_images(profile, [picture.image])
                masks, tokens = embedded.masks, embedded.tokens
            _put_regions(writer, revision, profile, masks, tokens)
        return Processed(revision, embedded, *size, digest, pixels, picture.metadata, is_same, is_edit)

    def _embed_again(self, row: ImageRow, revision: str, profile: Profile, writer: WriteBehind) -> Processed:
        """A revision that was active before has a preview, which serves when its file has gone or changed."""
        try:
            picture, _ = self._read(row, revision, must_match=True)
            _put_pictures(writer, revision, picture, previews.preview(picture.image))
        except UnreadableImage:
            if (preview := self._blob(revision, blobs.PREVIEW)) is None:
                raise
            picture = decode(preview)
        [embedded] = self.embedder.embed_images(profile, [picture.image])
        _put_regions(writer, revision, profile, embedded.masks, embedded.tokens)
        return Processed(revision, embedded, row.width, row.height, row.digest, row.pixels, {}, True, True)

    def _read(self, row: ImageRow, revision: str, must_match: bool) -> tuple[Picture, str]:
        """With `must_match`, a file that has changed since it was queued is refused: it may be another picture."""
        data = originals.read(self._blobs, self._s3, row.location, revision)
        if not originals.is_file(row.location):
            return decode(data), row.next_digest or digest_of(data)
        digest = digest_of(data)
        if must_match and row.next_digest not in ("", digest):
            raise UnreadableImage(f"{UNREAD}: it changed while it was queued. Add its folder again.")
        return decode(data), digest

    def _blob(self, revision: str | None, kind: str) -> bytes | None:
        with suppress(NotFound):
            return self._blobs.get(revision, kind) if revision else None
        return None


def _kinds(profile: Profile) -> tuple[str, str]:
    return blobs.masks(profile.name, profile.version), blobs.tokens(profile.name, profile.version)


def _put_pictures(writer: WriteBehind, revision: str, picture: Picture, preview: bytes) -> None:
    writer.put(revision, blobs.PREVIEW, preview)
    writer.put(revision, blobs.THUMBNAIL, previews.thumbnail(picture.image))


def _put_regions(writer: WriteBehind, revision: str, profile: Profile, masks: bytes, tokens: bytes | None) -> None:
    for kind, data in zip(_kinds(profile), (masks, tokens), strict=True):
        if data:
            writer.put(revision, kind, data)


def _same_moment(row: ImageRow, picture: Picture) -> bool:
    taken = picture.metadata.get("taken")
    return taken is not None and taken == image_metadata.tags_of(row._asdict()).get("taken")
