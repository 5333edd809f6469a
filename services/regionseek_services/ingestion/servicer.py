"""The ingestion service, which accepts writes. Workers embed the accepted images later."""

from collections.abc import Callable
from pathlib import Path

from regionseek_core import limits, v1
from regionseek_core.catalog.collections import CollectionRow
from regionseek_core.catalog.database import Database
from regionseek_core.errors import InvalidArgument, PermissionDenied
from regionseek_core.rpc import call
from regionseek_services.ingestion.accepting import Acceptor
from regionseek_services.ingestion.amending import Amender
from regionseek_services.runtime import originals
from regionseek_services.runtime.collections import collection_named
from regionseek_services.runtime.scope import bound

CreateSource = Callable[[CollectionRow, v1.CreateSourceRequest], v1.Source]


class Ingestion:
    def __init__(self, catalog: Database, acceptor: Acceptor, amender: Amender, create_source: CreateSource) -> None:
        self._catalog, self._acceptor, self._amender, self._create_source = catalog, acceptor, amender, create_source

    def AddImages(self, request: v1.AddImagesRequest) -> v1.AddImagesResponse:
        limits.check_count(request.images, limits.MAX_BATCH, "images in one request")
        if request.origin:
            limits.check_id(request.origin, "An origin")
        places = [_location(image) for image in request.images]
        return self._acceptor.accept(collection_named(self._catalog, request.collection), request, places, bound())

    def UpdateMetadata(self, request: v1.UpdateMetadataRequest) -> v1.WriteResult:
        return self._amender.update_metadata(collection_named(self._catalog, request.collection), request, bound())

    def DeleteImages(self, request: v1.DeleteImagesRequest) -> v1.Count:
        collection = collection_named(self._catalog, request.collection)
        return v1.Count(count=self._amender.delete(collection, request, bound(request.where)))

    def RetryImages(self, request: v1.RetryImagesRequest) -> v1.Count:
        collection = collection_named(self._catalog, request.collection)
        return v1.Count(count=self._amender.retry(collection, request.ids, bound()))

    def CreateSource(self, request: v1.CreateSourceRequest) -> v1.Source:
        return self._create_source(collection_named(self._catalog, request.collection), request)


def _location(image: v1.NewImage) -> str:
    if not image.HasField("path"):
        return originals.UPLOADED
    if not call.current().in_process:
        raise PermissionDenied("A server does not read its own files for a client. Send the image's bytes.")
    if "\0" in image.path or not Path(image.path).is_absolute():
        raise InvalidArgument(f"{image.path!r} is no absolute path.")
    return originals.of_file(image.path)
