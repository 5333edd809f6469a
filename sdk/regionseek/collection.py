"""A set of images that are searched together."""

import math
import os
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from regionseek import arguments
from regionseek.adding import AddResult, Item, NewImage, as_message, send_all
from regionseek.arguments import ImageData, Where
from regionseek.cataloguing import Catalogued
from regionseek.events import EventFeed
from regionseek.folder_comparison import FolderReport
from regionseek.folder_sync import FolderSync, origin_of
from regionseek.results import Image, Listing, WaitReport
from regionseek_core import v1
from regionseek_core.errors import InvalidArgument, Timeout
from regionseek_core.limits import MAX_BATCH

# Within the class, `list` is its method.
AddResults = list[AddResult]
Sources = list[v1.Source]
_WAIT_SECONDS, _PROGRESS_SECONDS = 5.0, 0.25


class Collection(Catalogued, EventFeed):
    def __init__(self, stub: v1.GatewayService, description: v1.Collection, embedded: bool) -> None:
        super().__init__(stub, description.name)
        self._embedded = embedded

    @property
    def id(self) -> str:
        """It stays the same through reindexing, and differs for a new collection of the same name."""
        return self._description().id

    @property
    def profile(self) -> str:
        return self._description().profile

    @property
    def methods(self) -> tuple[str, ...]:
        """Those that suit the profile, the default first."""
        return tuple(self._description().methods)

    def add(
        self,
        image: ImageData | None = None,
        id: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        version: int | None = None,
        *,
        url: str | None = None,
        replace: bool = True,
    ) -> AddResult:
        """Store a copy of a picture; it becomes searchable in the background.

        With `url`, a worker fetches it, from a host that the operator has listed in REGIONSEEK_FETCH_HOSTS.
        An existing id is replaced, picture and metadata together, once the new picture is ready. With `replace=False`
        it raises AlreadyExists instead.
        """
        request = self._request(v1.AddImagesRequest)
        request.images.append(NewImage(image, id, metadata, version, replace, url).message())
        result = AddResult.of(self._stub.AddImages(request).results[0])
        if result.error:
            raise result.error
        return result

    def add_many(self, items: Iterable[Item], bulk: bool = True, *, replace: bool = True) -> AddResults:
        """Stream paths, bytes, `NewImage`s or dicts of their fields, slowing down when the backlog is full.

        A bad item is refused alone. Unless `bulk` is false, single adds overtake these. With `replace=False`, an
        item whose id is taken is refused.
        """
        if isinstance(items, str | bytes | Mapping):
            raise InvalidArgument("add_many takes an iterable of images. For one, use add; for a folder, add_folder.")
        template = self._request(v1.AddImagesRequest, bulk=bulk, collection_id=self.id)
        return send_all(self._stub, template, (as_message(item, replace) for item in items))

    def add_folder(
        self,
        folder: str | os.PathLike[str],
        *,
        prefix: str = "",
        prune: bool = False,
        metadata: Mapping[str, Any] | None = None,
        exclude: str | Iterable[str] = (),
        again: bool | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> FolderReport:
        """Add the new and changed pictures, each under `prefix` plus its path within the folder.

        A renamed or moved file keeps its image's metadata and judgements, and so does a folder that has moved.
        `prune` removes the images whose files are gone; they come back whole if the files do within 30 days.
        `metadata` goes to new images. `exclude` leaves out files and subfolders such as "drafts" or "*.tif".
        Failed images are tried again unless `again` is false, and deleted ones are added again only if it is true.
        An embedded store references the files; a server is sent copies.
        """
        origin, patterns = origin_of(Path(folder), prefix), arguments.several(exclude)
        sync = FolderSync(self._stub, self._description(), origin, self._embedded, metadata, patterns, again)
        return sync.run(prune, progress)

    def wait(self, timeout: float | None = None, progress: Callable[[WaitReport], None] | None = None) -> WaitReport:
        """Until all earlier writes are searchable or have failed, and a codebook that is due has been learned."""
        deadline = math.inf if timeout is None else time.monotonic() + timeout
        request = self._request(v1.WaitRequest)
        while True:
            request.seconds = max(0, min(_PROGRESS_SECONDS if progress else _WAIT_SECONDS, deadline - time.monotonic()))
            answer = self._stub.Wait(request)
            report = WaitReport(answer.ready, answer.pending, answer.failed, [*map(Image.of, answer.failures)])
            if progress:
                progress(report)
            if answer.done:
                return report
            if time.monotonic() >= deadline:
                left = f"{answer.pending:,} images are pending" if answer.pending else "the codebook is being learned"
                raise Timeout(f"After {timeout:g} seconds, {left}. The work goes on: wait again.")
            request.mark = answer.mark

    def get(self, id: str, vectors: bool = False) -> Image:
        """With `vectors`, the image comes with its embeddings."""
        return Image.of(self._stub.GetImage(self._request(v1.GetImageRequest, id=id, vectors=vectors)))

    def count(self, state: str = "ready", where: Where = None) -> int:
        return self._stub.CountImages(
            self._request(v1.CountImagesRequest, state=arguments.state(state), where=where)
        ).count

    def delete(
        self,
        id: str | Iterable[str] | None = None,
        *,
        where: Where = None,
        version: int | None = None,
        missing_ok: bool = False,
    ) -> int:
        """Delete one id, up to 1,000, or all that pass a filter, and return how many went."""
        ids = None if id is None else arguments.several(id)
        if ids == [] and where is None:
            return 0
        request = self._request(v1.DeleteImagesRequest, ids=ids, where=where, version=version, missing_ok=missing_ok)
        return self._stub.DeleteImages(request).count

    def retry(self, ids: str | Iterable[str] | None = None) -> int:
        """Queue these failed images again, or all of them, and return how many."""
        if ids is not None and not (ids := arguments.several(ids)):
            return 0
        return self._stub.RetryImages(self._request(v1.RetryImagesRequest, ids=ids)).count

    def preview(self, id: str, thumbnail: bool = False) -> bytes:
        """An upright JPEG without EXIF."""
        kind = v1.RENDITION_KIND_THUMBNAIL if thumbnail else v1.RENDITION_KIND_PREVIEW
        return self._stub.GetRendition(self._request(v1.GetRenditionRequest, id=id, kind=kind)).data

    def mask(self, id: str, region: int) -> bytes:
        """A PNG that spans the image, whose alpha marks one of its regions."""
        request = self._request(v1.GetRenditionRequest, id=id, kind=v1.RENDITION_KIND_MASK, region=region)
        return self._stub.GetRendition(request).data

    def status(self) -> v1.CollectionStatus:
        return self._stub.GetStatus(self._request(v1.CollectionRequest))

    def add_source(self, bucket: str, prefix: str = "", metadata: Mapping[str, Any] | None = None) -> v1.Source:
        """Index a bucket's pictures in place, and follow its adds, overwrites and removals."""
        return self._stub.CreateSource(
            self._request(v1.CreateSourceRequest, bucket=bucket, prefix=prefix, metadata=metadata)
        )

    def list_sources(self) -> Sources:
        return [*self._stub.ListSources(self._request(v1.CollectionRequest)).sources]

    def remove_source(self, id: str) -> None:
        """Stop following a bucket. Its images stay."""
        self._stub.DeleteSource(self._request(v1.DeleteSourceRequest, source_id=id))

    def list(
        self,
        state: str = "ready",
        where: Where = None,
        limit: int | None = None,
        page_token: str | None = None,
        *,
        order_by: str | None = None,
    ) -> Listing:
        """Every such image, or with `limit` one page, whose `next_page_token` leads to the next.

        They are in the order of their ids, or of the field `order_by`; "-taken" is the newest first.
        """
        if limit is not None and not limit:
            raise InvalidArgument(f"limit must be from 1 to {MAX_BATCH:,}, not 0.")
        fields = {"state": arguments.state(state), "where": where, "limit": limit or MAX_BATCH, "order_by": order_by}

        def fetch(token: str) -> v1.ListImagesResponse:
            return self._stub.ListImages(self._request(v1.ListImagesRequest, page_token=token, **fields))

        return Listing(fetch, page_token or "", one_page=limit is not None)

    def _description(self) -> v1.Collection:
        return self._stub.GetCollection(self._request(v1.CollectionRequest))

    def __repr__(self) -> str:
        return f"Collection(name={self.name!r})"
