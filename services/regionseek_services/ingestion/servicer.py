"""The ingestion service, which accepts writes. Workers embed the accepted images later."""

from collections.abc import Callable
from pathlib import Path

from regionseek_core import filters, limits, v1
from regionseek_core.catalog import collections, folders, grants, images, keys
from regionseek_core.catalog.collections import CollectionRow
from regionseek_core.catalog.database import Database
from regionseek_core.errors import InvalidArgument, NotFound, PermissionDenied
from regionseek_core.file_identity import FolderOrigin
from regionseek_core.rpc import call
from regionseek_services.ingestion.accepting import Acceptor
from regionseek_services.ingestion.amending import Amender
from regionseek_services.ingestion.deleting import Deleter
from regionseek_services.ingestion.reconciling import Reconciler
from regionseek_services.ingestion.writer import Writer
from regionseek_services.runtime import originals

CreateSource = Callable[[CollectionRow, v1.CreateSourceRequest], v1.Source]


class Ingestion:
    def __init__(
        self,
        catalog: Database,
        acceptor: Acceptor,
        reconciler: Reconciler,
        amender: Amender,
        deleter: Deleter,
        create_source: CreateSource,
    ) -> None:
        self._catalog, self._acceptor, self._reconciler = catalog, acceptor, reconciler
        self._amender, self._deleter, self._create_source = amender, deleter, create_source

    def AddImages(self, request: v1.AddImagesRequest) -> v1.AddImagesResponse:
        limits.check_count(request.images, limits.MAX_BATCH, "images in one request")
        if request.origin:
            limits.check_id(request.origin, "An origin")
        places = [_location(image, request.origin) for image in request.images]
        collection, writer = self._open(request.collection, request.collection_id)
        return self._acceptor.accept(collection, request, places, writer)

    def MatchFiles(self, request: v1.MatchFilesRequest) -> v1.MatchFilesResponse:
        for files in (request.files, request.left):
            limits.check_count(files, limits.MAX_BATCH, "files in one request")
        limits.check_id(request.origin, "An origin")
        places = [_location(image, request.origin) for image in request.files]
        collection, writer = self._open(request.collection, request.collection_id)
        return self._reconciler.match(collection, request, places, writer)

    def MoveFolder(self, request: v1.MoveFolderRequest) -> v1.Empty:
        origins = (request.origin, request.new_origin)
        for origin in origins:
            limits.check_id(origin, "An origin")
        collection, writer = self._open(request.collection, request.collection_id)
        old, new = (originals.of_file(FolderOrigin.parse(origin).root + "/") for origin in origins)
        locations = (old, new if call.current().in_process else old)  # a client may not name the server's files
        with self._catalog.write(collection.key) as tx:
            collections.keyed(tx, collection.key, lock=True)
            for row in filter(None, (collection, collections.successor(tx, collection.key))):
                collections.keyed(tx, row.key, lock=True)
                reach = images.within_reach(row.key, writer.scope, writer.id_prefix)
                folders.rename(tx, row.key, origins, locations, reach, writer.id_prefix)
            folders.remember(tx, collection.key, request.new_origin, writer.id_prefix)
        return v1.Empty()

    def UpdateMetadata(self, request: v1.UpdateMetadataRequest) -> v1.WriteResult:
        collection, writer = self._open(request.collection)
        return self._amender.update_metadata(collection, request, writer)

    def UpdateImages(self, request: v1.UpdateImagesRequest) -> v1.Count:
        collection, writer = self._open(request.collection)
        return v1.Count(count=self._amender.update_images(collection, request, writer))

    def DeleteImages(self, request: v1.DeleteImagesRequest) -> v1.Count:
        collection, writer = self._open(request.collection)
        return v1.Count(count=self._deleter.delete(collection, request, writer))

    def RetryImages(self, request: v1.RetryImagesRequest) -> v1.Count:
        collection, writer = self._open(request.collection)
        return v1.Count(count=self._amender.retry(collection, request.ids, writer))

    def CreateSource(self, request: v1.CreateSourceRequest) -> v1.Source:
        return self._create_source(self._open(request.collection)[0], request)

    def _open(self, name: str, collection_id: str = "") -> tuple[CollectionRow, Writer]:
        caller, id_prefix = call.current().caller, ""
        with self._catalog.read() as db:
            collection = collections.named(db, name)
            if caller.key_id:
                grants.check(db, caller.key_id, name)  # the name may have been reused since the gateway looked
                id_prefix = keys.id_prefix(db, caller.key_id)
        if collection_id not in ("", collection.id):
            raise NotFound(f"The collection {name!r} was deleted during this upload, and another now has its name.")
        return collection, Writer(filters.parse(caller.where), id_prefix)


def _location(image: v1.NewImage, origin: str) -> str:
    if image.HasField("url"):
        if origin:
            raise InvalidArgument("An image that is added by its URL belongs to no folder. Leave the origin out.")
        return originals.of_url(image.url)
    if not image.HasField("path"):
        return originals.UPLOADED
    if not call.current().in_process:
        raise PermissionDenied("A server does not read its own files for a client. Send the image's bytes.")
    if "\0" in image.path or not Path(image.path).is_absolute():
        raise InvalidArgument(f"{image.path!r} is no absolute path.")
    return originals.of_file(image.path)
