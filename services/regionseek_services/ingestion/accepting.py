"""Taking images in: checks, originals, rows, and then the queue."""

import re
from collections.abc import Iterator, Sequence

from sqlalchemy import Connection

from regionseek_core import v1
from regionseek_core.catalog import garbage, leases
from regionseek_core.catalog.collections import CollectionRow
from regionseek_core.catalog.database import Database
from regionseek_core.catalog.images import DELETED, ImageRow
from regionseek_core.catalog.writes import Edit, is_stale
from regionseek_core.errors import AlreadyExists, Error, InvalidArgument, Overloaded
from regionseek_core.file_identity import digest_of
from regionseek_core.hosts import check_url
from regionseek_core.storage.blobs import ORIGINAL, Blobs, new_token
from regionseek_core.storage.bus import URLS_WAITING, Bus
from regionseek_core.text import normalised
from regionseek_services.ingestion.arrivals import Arrival
from regionseek_services.ingestion.writer import Writer
from regionseek_services.runtime import originals
from regionseek_services.runtime.queueing import announce

_URL = re.compile(rb"\s{0,8}([a-z][a-z0-9+.-]{1,15}://|data:[a-z]+/)", re.IGNORECASE)
_LIVE_HEADROOM = 2  # times the backlog limit, so that a backfill at its limit does not shut out live adds


class _Add(Arrival):
    revision = ""
    applied = False
    taken_by: ImageRow | None = None  # the image that kept it out


class Acceptor:
    def __init__(self, catalog: Database, blobs: Blobs, bus: Bus, max_backlog: int, fetch_hosts: Sequence[str]) -> None:
        self._fetch_hosts = fetch_hosts
        self._catalog, self._blobs, self._bus, self._max_backlog = catalog, blobs, bus, max_backlog

    def accept(
        self, collection: CollectionRow, request: v1.AddImagesRequest, places: Sequence[str], writer: Writer
    ) -> v1.AddImagesResponse:
        """`places` gives each image's location."""
        if not request.validate_only:
            self._check_backlog(collection, request.bulk, writer)
        adds = [
            _checked(image, place, writer, self._fetch_hosts)
            for image, place in zip(request.images, places, strict=True)
        ]
        valid = [add for add in adds if not add.error]
        if request.validate_only:
            with self._catalog.read() as db:
                _decide(db, collection.key, valid, request.origin, writer)
        else:
            self._store(collection.key, valid, request, writer)
        return v1.AddImagesResponse(results=map(self._result, adds), collection_id=collection.id)

    def _store(self, collection: str, adds: Sequence[_Add], request: v1.AddImagesRequest, writer: Writer) -> None:
        for add in adds:
            add.revision = new_token()
            if add.location == originals.UPLOADED:
                self._blobs.put(add.revision, ORIGINAL, add.image.data)
        queued: list[int] = []
        with self._catalog.write(collection) as tx:
            for run in _runs_of_distinct_ids(adds):
                edit = Edit(tx, collection)
                for add, old in _decide(tx, collection, run, request.origin, writer):
                    edit.accept(add.id, old, **_columns(add, old, request, writer))
                queued += edit.apply()
            garbage.add(tx, [add.revision for add in adds if not add.applied])
        announce(self._bus, queued, request.bulk)
        if any(add.image.url for add in adds):
            self._bus.publish(URLS_WAITING, collection)

    def _check_backlog(self, collection: CollectionRow, bulk: bool, writer: Writer) -> None:
        """Each filtered key has the limit to itself, so that its backlog shuts out nobody else."""
        most = self._max_backlog * (1 if bulk else _LIVE_HEADROOM)
        if collection.pending < most:
            return
        with self._catalog.read() as db:
            waiting = leases.waiting(db, collection.key, writer.id_prefix)
        if waiting >= most:
            raise Overloaded(
                f"{waiting:,} images are waiting in {collection.name!r}, and the limit is {most:,}. "
                "Slow down, and send these again."
            )

    def _result(self, add: _Add) -> v1.WriteResult:
        if not add.error:
            return v1.WriteResult(id=add.id, outcome=v1.OUTCOME_APPLIED if add.applied else v1.OUTCOME_IGNORED)
        result = v1.WriteResult(id=add.id, outcome=v1.OUTCOME_REFUSED, error=str(add.error))
        result.error_kind = type(add.error).__name__
        if add.taken_by and add.digest:
            result.identical = add.digest == originals.digest(self._blobs, add.taken_by)
        return result


def _checked(image: v1.NewImage, place: str, writer: Writer, fetch_hosts: Sequence[str]) -> _Add:
    data = image.data
    add = _Add(image, place, image.id, digest_of(data) if image.HasField("data") else image.digest)
    if image.id and image.id == add.digest:  # the default id, which two tenants' copies of one picture would share
        add.id = writer.id_prefix + image.id
    try:
        if image.HasField("url"):
            add.id, add.digest = add.id or writer.id_prefix + digest_of(image.url.encode()), ""
            check_url(image.url, fetch_hosts)
        elif _URL.match(data):
            raise InvalidArgument(
                "The image's bytes are the text of a URL. To add an image by its URL, give it as url."
            )
        add.check(writer)
    except Error as error:
        add.error = error
    return add


def _decide(
    db: Connection, collection: str, adds: Sequence[_Add], origin: str, writer: Writer
) -> list[tuple[_Add, ImageRow | None]]:
    """Set each outcome, and return those to apply beside the rows that they replace."""
    stored, hidden = writer.rows(db, collection, [add.id for add in adds])
    for add in adds:
        old = stored.get(add.id)
        try:
            add.check_id_is_free(old, add.id in hidden, origin, writer)
            add.applied = not is_stale(version_of(add.image), old)
        except Error as error:
            add.error, add.taken_by = error, old if isinstance(error, AlreadyExists) else None
    return [(add, stored.get(add.id)) for add in adds if add.applied]


def _columns(add: _Add, old: ImageRow | None, request: v1.AddImagesRequest, writer: Writer) -> dict[str, object]:
    columns = add.file_columns(request.origin, writer) | {
        "revision": add.revision,
        "location": add.location,
        "sidecars": add.sidecars,
        "reembedding": False,
        "bulk": request.bulk,
        "version": version_of(add.image),
    }
    is_edited_file = request.origin and old and old.state != DELETED and not (add.image.maybe_unrelated and old.shown)
    return columns if is_edited_file else columns | {"next_metadata": add.metadata}


def version_of(
    write: v1.NewImage | v1.UpdateMetadataRequest | v1.UpdateImagesRequest | v1.DeleteImagesRequest,
) -> int | None:
    return write.version if write.HasField("version") else None


def _runs_of_distinct_ids(adds: Sequence[_Add]) -> Iterator[list[_Add]]:
    run: dict[str, _Add] = {}
    for add in adds:
        if (form := normalised(add.id)) in run:
            yield list(run.values())
            run = {}
        run[form] = add
    yield list(run.values())
