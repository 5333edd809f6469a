"""The checks that every new image passes, whether its bytes come with it or are stored already."""

from dataclasses import dataclass

from regionseek_core import limits, metadata, v1
from regionseek_core.catalog.images import DELETED, ImageRow
from regionseek_core.errors import AlreadyExists, Error, InvalidArgument
from regionseek_core.imaging.fields import FIELDS
from regionseek_core.imaging.formats import MAX_IMAGE_BYTES
from regionseek_services.ingestion.writer import Writer


@dataclass
class Arrival:
    image: v1.NewImage
    location: str
    id: str
    digest: str
    metadata: bytes = b""
    sidecars: bytes = b""
    error: Error | None = None

    def check(self, writer: Writer) -> None:
        """Check what needs no catalog, and serialise the metadata."""
        image = self.image
        limits.check_id(self.id)
        for text, what in ((image.fingerprint, "A fingerprint"), (image.digest, "A digest")):
            if text:
                limits.check_id(text, what)
        if len(image.data) > MAX_IMAGE_BYTES:
            raise InvalidArgument(f"The image is larger than the limit of {MAX_IMAGE_BYTES // 2**20} MiB.")
        values = metadata.from_struct(image.metadata)
        self.metadata = metadata.to_bytes(values)
        writer.check_metadata(values, {})
        for said in map(metadata.from_struct, (image.sidecars.overrides, image.sidecars.defaults)):
            if said.keys() - set(FIELDS):
                raise InvalidArgument(f"Sidecars give only the fields {', '.join(FIELDS)}. Send others as metadata.")
            metadata.to_bytes(said)
        self.sidecars = image.sidecars.SerializeToString(deterministic=True)

    def check_id_is_free(self, old: ImageRow | None, hidden: bool, origin: str, writer: Writer) -> None:
        """`old` is the row within the writer's reach, and `hidden` says that there is one beyond it."""
        if old is None or old.state == DELETED:
            writer.check_new_id(self.id, hidden)
        elif self.image.HasField("replace") and not self.image.replace:
            raise AlreadyExists(f"The id {self.id!r} is taken. Choose another, or ask to replace that image.")
        elif origin and old.origin != origin:
            owner = f"an image from {old.origin}" if old.origin else "an image that was added by itself"
            raise AlreadyExists(
                f"The id {self.id!r} belongs to {owner}. "
                "Rename the file, give its folder a prefix, or delete that image."
            )

    def file_columns(self, origin: str, writer: Writer) -> dict[str, object]:
        """The columns that say where the image comes from."""
        file = {"fingerprint": self.image.fingerprint, "next_digest": self.digest}
        return file | {"origin": origin, "lane": writer.id_prefix}
