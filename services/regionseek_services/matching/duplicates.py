"""Finding copies: the shards' index proposes an image's neighbours, and their pixels decide."""

import math
import time
from functools import lru_cache
from io import BytesIO

from PIL import Image

from regionseek_core import limits, v1, wire
from regionseek_core.catalog import collections, features, images
from regionseek_core.catalog.collections import CollectionRow
from regionseek_core.catalog.database import Database
from regionseek_core.catalog.images import ImageRow
from regionseek_core.codebook.projection import Projection
from regionseek_core.duplicate_groups import DuplicateGroups
from regionseek_core.errors import NotFound
from regionseek_core.features import Features
from regionseek_core.imaging.copies import MOST_DIFFERENCE, Sketch, difference
from regionseek_core.methods.method import Context, Retrieval
from regionseek_core.methods.query import Part, Query, Source
from regionseek_core.methods.registry import METHODS
from regionseek_core.rpc import call
from regionseek_core.storage.blobs import THUMBNAIL, Blobs
from regionseek_services.matching.parsing import unsuitable
from regionseek_services.runtime.codebooks import Codebooks
from regionseek_services.runtime.collections import profile_of
from regionseek_services.runtime.paging import last_id, page_token
from regionseek_services.runtime.scope import bound
from regionseek_services.runtime.shard_client import Restriction
from regionseek_services.runtime.shards import Shards

_DEFAULT_PAGE = 200
_PAGE_SECONDS = 5.0
_NEIGHBOURS = (8, 32, 128)  # the next number is tried while most of the neighbours are copies
_LEAST_GLOBAL_COSINE = 0.6  # of stored vectors, which no codebook changes; less alike, pixels are not worth reading
_KEPT_SKETCHES = 128


class DuplicateFinder:
    def __init__(self, catalog: Database, blobs: Blobs, codebooks: Codebooks, shards: Shards) -> None:
        self._catalog, self._blobs, self._codebooks, self._shards = catalog, blobs, codebooks, shards

    def find(self, request: v1.FindDuplicatesRequest) -> v1.FindDuplicatesResponse:
        stop = time.monotonic() + min(_PAGE_SECONDS, (call.current().seconds_left() or math.inf) / 2)
        limit, after = request.limit or _DEFAULT_PAGE, last_id(request.page_token)
        limits.check_range("limit", limit, 1, limits.MAX_BATCH)
        with self._catalog.read() as db:
            collection = collections.named(db, request.collection)
            if not (profile := profile_of(collection)).is_deep:
                raise unsuitable(
                    profile, "cannot find duplicates, because it keeps no index of whole images", "is_deep"
                )
            rows = images.page(db, collection.key, images.READY, bound(request.where), after, limit + 1)
        projection = self._codebooks.get(collection.key, profile, collection.codebook).projection
        sweep, examined = _Sweep(self._catalog, self._blobs, self._shards, collection, projection, request.where), 0
        for row in rows[:limit]:
            sweep.examine(row.id)
            examined += 1
            if time.monotonic() > stop:
                break
        token = page_token(rows[examined - 1].id) if examined < len(rows) else ""
        return v1.FindDuplicatesResponse(groups=sweep.groups.all(), examined=examined, next_page_token=token)


class _Sweep:
    def __init__(
        self,
        catalog: Database,
        blobs: Blobs,
        shards: Shards,
        collection: CollectionRow,
        projection: Projection,
        where: v1.Struct,
    ) -> None:
        self._catalog, self._blobs, self._shards = catalog, blobs, shards
        self._collection, self._profile, self._projection = collection, profile_of(collection), projection
        self._restriction, self._filter = Restriction([where]), bound(where)
        self._sketch = lru_cache(_KEPT_SKETCHES)(self._read_sketch)
        self.groups = DuplicateGroups()

    def examine(self, image_id: str) -> None:
        """An image that has just been deleted, or has left the filter, is passed over."""
        with self._catalog.read() as db:
            row = images.by_ids(db, self._collection.key, [image_id], self._filter, with_features=True).get(image_id)
        if not row or not row.data:
            return
        own = wire.load_features(self._profile, row.data)
        plan = METHODS["global"].plan(Query([Part(Source.PICTURE, self._projection.project(own))]), Context())
        seen = {row.key}
        for count in _NEIGHBOURS:
            [ranking] = self._shards.rank(self._collection, [Retrieval(plan, count + 1)], self._restriction)
            keys = [key for key in ranking.keys.tolist() if key not in seen]
            seen.update(keys)
            copies = sum(self._link(row, own, other) for other in self._rows(keys))
            if 2 * copies <= len(keys):
                return

    def _rows(self, keys: list[int]) -> list[ImageRow]:
        with self._catalog.read() as db:
            ids = [card.id for card in features.cards(db, keys).values()]
            found = images.by_ids(db, self._collection.key, ids, self._filter, with_features=True)
        return [row for row in found.values() if row.data]

    def _link(self, row: ImageRow, own: Features, other: ImageRow) -> bool:
        if self.groups.together(row.id, other.id):
            return True
        if (
            own.global_embedding
            @ wire.load_features(self._profile, other.data).global_embedding
            / len(self._profile.shapes)
            < _LEAST_GLOBAL_COSINE
        ):
            return False
        first, second = self._sketch(row.shown), self._sketch(other.shown)
        if not first or not second or difference(first, second) > MOST_DIFFERENCE:
            return False
        self.groups.join(
            v1.Duplicate(id=each.id, width=each.width, height=each.height, revision=each.shown) for each in (row, other)
        )
        return True

    def _read_sketch(self, revision: str) -> Sketch | None:
        try:
            return Sketch(Image.open(BytesIO(self._blobs.get(revision, THUMBNAIL)), formats=["JPEG"]))
        except NotFound:  # replaced or deleted since its row was read
            return None
