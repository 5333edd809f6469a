"""Taking images in: checks, originals, rows, and then the queue."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from regionseek_core import filters, limits, metadata, v1
from regionseek_core.catalog import garbage, images
from regionseek_core.catalog.collections import CollectionRow
from regionseek_core.catalog.database import Database
from regionseek_core.catalog.images import DELETED, ImageRow
from regionseek_core.catalog.writes import Edit, is_stale
from regionseek_core.errors import AlreadyExists, Error, InvalidArgument, Overloaded, PermissionDenied
from regionseek_core.imaging.formats import MAX_IMAGE_BYTES
from regionseek_core.index.attributes import passes
from regionseek_core.storage.blobs import ORIGINAL, Blobs, new_token
from regionseek_core.storage.bus import Bus
from regionseek_services.runtime import originals
from regionseek_services.runtime.queueing import announce

_LIVE_HEADROOM = 2  # times the backlog limit, so that a backfill at its limit does not shut out live adds


@dataclass
class _Arrival:
    image: v1.NewImage
    result: v1.WriteResult
    location: str
    metadata: bytes = b""
    revision: str = ""

    def refuse(self, error: Error) -> None:
        self.result.outcome = v1.OUTCOME_REFUSED
        self.result.error, self.result.error_kind = str(error), type(error).__name__


class Acceptor:
    def __init__(self, catalog: Database, blobs: Blobs, bus: Bus, max_backlog: int) -> None:
        self._catalog, self._blobs, self._bus, self._max_backlog = catalog, blobs, bus, max_backlog

    def accept(
        self,
        collection: CollectionRow,
        request: v1.AddImagesRequest,
        places: Sequence[str],
        scope: filters.Filter,
    ) -> v1.AddImagesResponse:
        """`places` gives each image's location."""
        if not request.validate_only:
            self._check_backlog(collection, request.bulk)
        response = v1.AddImagesResponse(results=[v1.WriteResult(id=image.id) for image in request.images])
        arrivals = [_Arrival(*parts) for parts in zip(request.images, response.results, places, strict=True)]
        for arrival in arrivals:
            try:
                _check(arrival, scope)
            except Error as error:
                arrival.refuse(error)
        arrivals = [arrival for arrival in arrivals if not arrival.result.outcome]
        if request.validate_only:
            with self._catalog.read() as db:
                _judge(db, collection.key, arrivals, request.origin, scope)
            return response
        for arrival in arrivals:
            arrival.revision = new_token()
            if arrival.location == originals.UPLOADED:
                self._blobs.put(arrival.revision, ORIGINAL, arrival.image.data)
        queued: list[int] = []
        with self._catalog.write() as tx:
            for run in _runs_of_distinct_ids(arrivals):
                edit = Edit(tx, collection.key)
                for arrival, old in _judge(tx, collection.key, run, request.origin, scope):
                    edit.accept(arrival.image.id, old, **_columns(arrival, old, request))
                queued += edit.apply()
            garbage.add(tx, [arrival.revision for arrival in arrivals if arrival.result.outcome != v1.OUTCOME_APPLIED])
        announce(self._bus, queued, request.bulk)
        return response

    def _check_backlog(self, collection: CollectionRow, bulk: bool) -> None:
        most = self._max_backlog * (1 if bulk else _LIVE_HEADROOM)
        if collection.pending >= most:
            raise Overloaded(
                f"{collection.pending:,} images are waiting in {collection.name!r}, and the limit is {most:,}. "
                "Slow down, and send these again."
            )


def check_in_scope(values: metadata.Metadata, scope: filters.Filter) -> None:
    if scope != filters.EVERYTHING and not passes(scope, [values])[0]:
        raise PermissionDenied("The image's metadata must satisfy this key's mandatory filter.")


def _check(arrival: _Arrival, scope: filters.Filter) -> None:
    image = arrival.image
    limits.check_id(image.id)
    if image.fingerprint:
        limits.check_id(image.fingerprint, "A fingerprint")
    if len(image.data) > MAX_IMAGE_BYTES:
        raise InvalidArgument(f"The image is larger than the limit of {MAX_IMAGE_BYTES // 2**20} MiB.")
    values = metadata.from_struct(image.metadata)
    arrival.metadata = metadata.to_bytes(values)
    check_in_scope(values, scope)


def _judge(
    db: Connection, collection: str, arrivals: Sequence[_Arrival], origin: str, scope: filters.Filter
) -> list[tuple[_Arrival, ImageRow | None]]:
    """Set each outcome, and return those to apply beside the rows that they replace."""
    ids = [arrival.image.id for arrival in arrivals]
    stored = images.by_ids(db, collection, ids)
    visible = stored if scope == filters.EVERYTHING else images.by_ids(db, collection, ids, scope)
    applied = []
    for arrival in arrivals:
        image = arrival.image
        old = stored.get(image.id)
        taken = old if old and old.state != DELETED else None
        if taken and image.id not in visible:
            arrival.refuse(PermissionDenied(f"The id {image.id!r} is in use outside this key's mandatory filter."))
        elif taken and origin and taken.origin != origin:
            owner = f"an image from {taken.origin}" if taken.origin else "an image that was added by itself"
            arrival.refuse(
                AlreadyExists(
                    f"The id {image.id!r} belongs to {owner}. Give this folder a prefix, or delete that image."
                )
            )
        elif is_stale(version_of(image), old):
            arrival.result.outcome = v1.OUTCOME_IGNORED
        else:
            arrival.result.outcome = v1.OUTCOME_APPLIED
            applied.append((arrival, old))
    return applied


def _columns(arrival: _Arrival, old: ImageRow | None, request: v1.AddImagesRequest) -> dict[str, object]:
    columns: dict[str, object] = {
        "revision": arrival.revision,
        "location": arrival.location,
        "bulk": request.bulk,
        "version": version_of(arrival.image),
        "origin": request.origin,
        "fingerprint": arrival.image.fingerprint,
    }
    keeps_metadata = request.origin and old and old.state != DELETED
    return columns if keeps_metadata else columns | {"metadata": arrival.metadata, "extracted": ""}


def version_of(write: v1.NewImage | v1.UpdateMetadataRequest | v1.DeleteImagesRequest) -> int | None:
    return write.version if write.HasField("version") else None


def _runs_of_distinct_ids(arrivals: Sequence[_Arrival]) -> Iterator[list[_Arrival]]:
    run: dict[str, _Arrival] = {}
    for arrival in arrivals:
        if arrival.image.id in run:
            yield list(run.values())
            run = {}
        run[arrival.image.id] = arrival
    yield list(run.values())
