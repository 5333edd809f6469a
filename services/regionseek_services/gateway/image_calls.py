"""The public calls that read one image, or one folder's files, from the catalog."""

from regionseek_core import limits, v1, wire
from regionseek_core.catalog import collections, images
from regionseek_core.catalog.database import Database
from regionseek_core.catalog.images import ImageRow
from regionseek_core.features import GLOBAL, REGIONS
from regionseek_core.imaging import previews
from regionseek_core.profiles.profile import Profile
from regionseek_core.rpc import call
from regionseek_core.storage import blobs
from regionseek_core.storage.blobs import Blobs
from regionseek_services.runtime.collections import profile_of
from regionseek_services.runtime.paging import last_id, page_token
from regionseek_services.runtime.scope import bound

_FINGERPRINT_PAGE = 10_000


class ImageCalls:
    def __init__(self, catalog: Database, blobs: Blobs) -> None:
        self._catalog, self._blobs = catalog, blobs

    def GetImage(self, request: v1.GetImageRequest) -> v1.Image:
        with self._catalog.read() as db:
            collection = collections.named(db, request.collection)
            find = images.searchable if request.vectors else images.existing
            [row] = find(db, collection, [request.id], bound(), with_features=request.vectors)
        image = image_message(row)
        if request.vectors:
            image.vectors.extend(_vectors(profile_of(collection), row.data))
        return image

    def ListFingerprints(self, request: v1.ListFingerprintsRequest) -> v1.ListFingerprintsResponse:
        limits.check_id(request.origin, "An origin")
        with self._catalog.read() as db:
            key = collections.named(db, request.collection).key
            reach = images.within_reach(key, bound(), call.current().key.id_prefix)
            rows = images.fingerprints(db, key, request.origin, reach, last_id(request.page_token), _FINGERPRINT_PAGE)
        response = v1.ListFingerprintsResponse(
            next_page_token=page_token(rows[-1].id) if len(rows) == _FINGERPRINT_PAGE else ""
        )
        for image_id, fingerprint, state, error, digest in rows:
            unread = error.startswith(images.UNREAD)
            response.fingerprints.add(
                id=image_id, fingerprint=fingerprint, state=images.STATES.get(state), unread=unread, digest=digest
            )
        return response

    def GetRendition(self, request: v1.GetRenditionRequest) -> v1.Rendition:
        with self._catalog.read() as db:
            collection = collections.named(db, request.collection)
            [row] = images.searchable(db, collection, [request.id], bound())
        if request.kind != v1.RENDITION_KIND_MASK:
            kind = blobs.THUMBNAIL if request.kind == v1.RENDITION_KIND_THUMBNAIL else blobs.PREVIEW
            return v1.Rendition(
                data=self._blobs.get(row.active_revision, kind), content_type="image/jpeg", revision=row.shown
            )
        count = len(wire.layout_rows(row.layout))
        limits.check_range("region", request.region, 0, count - 1)
        masks = self._blobs.get(row.active_revision, blobs.masks(collection.profile, collection.profile_version))
        mask = previews.unpack_masks(masks, count)[request.region]
        return v1.Rendition(data=previews.mask_png(mask), content_type="image/png", revision=row.shown)


def _vectors(profile: Profile, stored: bytes) -> list[v1.FieldVectors]:
    fields = wire.load_embedding(profile, stored).fields
    return [
        v1.FieldVectors(
            field=name,
            global_embedding=fields[name][GLOBAL].tolist(),
            regions=[v1.Vector(values=region) for region in fields[name][REGIONS].tolist()],
        )
        for name in profile.shapes
    ]


def image_message(row: ImageRow) -> v1.Image:
    image = v1.Image(
        id=row.id,
        state=images.STATES[row.state],
        error=row.error,
        metadata=v1.Struct.FromString(row.metadata),
        width=row.width,
        height=row.height,
        version=row.version,
        revision=row.shown,
    )
    return wire.with_regions(image, row.layout)
