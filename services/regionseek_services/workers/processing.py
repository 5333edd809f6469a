"""From one pending image to its features and its stored pictures."""

import hashlib
import logging
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from regionseek_core import metadata
from regionseek_core.catalog.images import ImageRow
from regionseek_core.errors import Error, NotFound, UnreadableImage
from regionseek_core.imaging import previews
from regionseek_core.imaging.decode import Picture, decode
from regionseek_core.profiles.embedder import Embedder
from regionseek_core.profiles.profile import Profile
from regionseek_core.storage import blobs
from regionseek_core.storage.blobs import Blobs
from regionseek_services.runtime import originals

if TYPE_CHECKING:
    from regionseek_core.storage.s3 import S3

MAX_ATTEMPTS = 5
_log = logging.getLogger(__name__)


class Processed(NamedTuple):
    width: int
    height: int
    layout: bytes
    vectors: bytes
    digest: str
    extracted: metadata.Metadata


Outcome = Processed | str | None
"""Text is why the image failed, and None says that its file has not really changed."""


class Processor:
    def __init__(self, blobs: Blobs, s3: "S3 | None", embedder: Embedder) -> None:
        self._blobs, self._s3, self.embedder = blobs, s3, embedder

    def process(self, row: ImageRow, profile: Profile) -> Outcome:
        """Trouble with storage is raised, since it is not the image's fault."""
        if row.attempts >= MAX_ATTEMPTS:
            return f"Its worker died or ran out of time {MAX_ATTEMPTS} times while embedding it. It can be retried."
        try:
            picture, digest = self._picture(row)
            if picture is None:
                return None
            [embedded] = self.embedder.embed_images(profile, [picture.image])
            self._blobs.put(row.revision, blobs.PREVIEW, previews.preview(picture.image))
            self._blobs.put(row.revision, blobs.THUMBNAIL, previews.thumbnail(picture.image))
            self._blobs.put(row.revision, blobs.masks(profile.name, profile.version), embedded.masks)
        except UnreadableImage as error:
            return str(error)
        except Error:
            raise
        except Exception as error:
            _log.exception("Embedding %r failed", row.id)
            return f"Embedding it failed: {type(error).__name__}: {error}"
        return Processed(picture.width, picture.height, embedded.layout, embedded.features, digest, picture.metadata)

    def _picture(self, row: ImageRow) -> tuple[Picture | None, str]:
        """A revision that is being reindexed has a preview, which serves when its file has gone."""
        try:
            data = originals.read(self._blobs, self._s3, row.location, row.revision)
            digest = "" if row.location == originals.UPLOADED else hashlib.sha256(data).hexdigest()[:32]
            return None if digest and digest == row.digest else decode(data), digest
        except UnreadableImage:
            with suppress(NotFound):
                preview, known = decode(self._blobs.get(row.revision, blobs.PREVIEW)), metadata.from_bytes(row.metadata)
                extracted = {name: known[name] for name in row.extracted.split()}
                width, height = row.width or preview.width, row.height or preview.height
                return replace(preview, width=width, height=height, metadata=extracted), ""
            raise
