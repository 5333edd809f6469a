"""Finding copies: the shards' index proposes an image's neighbours, and their pixels decide."""

import math
import time
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from regionseek_core import limits, v1, wire
from regionseek_core.catalog import collections, features, images
from regionseek_core.catalog.collections import CollectionRow
from regionseek_core.catalog.database import Database
from regionseek_core.catalog.images import ImageRow
from regionseek_core.codebook.projection import Projection
from regionseek_core.duplicate_groups import DuplicateGroups
from regionseek_core.errors import NotFound
from regionseek_core.features import Features
from regionseek_core.index.lookalikes import plan_as_given, plan_by_votes
from regionseek_core.index.ranking import Ranking
from regionseek_core.keypoints.extraction import Keypoints, extract
from regionseek_core.keypoints.matching import match
from regionseek_core.keypoints.sketches import Sketch, sketch
from regionseek_core.keypoints.stored import KEYPOINTS, keypoints_of
from regionseek_core.methods.method import Context, Retrieval
from regionseek_core.methods.query import Part, Query, Source
from regionseek_core.methods.registry import METHODS
from regionseek_core.rpc import call
from regionseek_core.storage.blobs import THUMBNAIL, Blobs
from regionseek_core.verification.copies import are_duplicates, may_be_duplicates, resembles
from regionseek_services.matching.parsing import unsuitable
from regionseek_services.matching.pictures import stored_picture
from regionseek_services.runtime.codebooks import Codebooks
from regionseek_services.runtime.collections import profile_of
from regionseek_services.runtime.paging import last_id, page_token
from regionseek_services.runtime.scope import bound
from regionseek_services.runtime.shard_client import Restriction
from regionseek_services.runtime.shards import Shards

_DEFAULT_PAGE = 200
_PAGE_SECONDS = 5.0
_NEIGHBOURS = (8, 32, 128)  # the next number is tried while many of the neighbours are copies
_CLOSE_COSINE = 0.8  # of stored global embeddings; a pair this alike is worth extracting keypoints for
_KEPT = 512  # images' sketches and keypoints, where the profile stores none


class _Image(NamedTuple):
    row: ImageRow
    features: Features
    keypoints: Keypoints | None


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
        self._unequal: set[frozenset[str]] = set()
        self._read_sketch = lru_cache(_KEPT)(self._thumbnail_sketch)
        self._read_keypoints = lru_cache(_KEPT)(self._preview_keypoints)
        self.groups = DuplicateGroups()

    def examine(self, image_id: str) -> None:
        """An image that has just been deleted, or has left the filter, is passed over."""
        for own in self._images([image_id]):
            query = Query([Part(Source.PICTURE, self._projection.project(own.features))])
            plans = [METHODS["global"].plan(query, Context())]
            if own.keypoints is not None:  # which also find a copy that is turned, and so looks like something else
                plans.append(plan_by_votes(plan_as_given(query.parts), own.keypoints))
            seen = {own.row.key}
            for count in _NEIGHBOURS:
                retrievals = [Retrieval(plan, count + 1) for plan in plans]
                found = Ranking.joined(self._shards.rank(self._collection, retrievals, self._restriction))
                keys = sorted(set(found.keys.tolist()) - seen)
                seen.update(keys)
                with self._catalog.read() as db:
                    ids = [card.id for card in features.cards(db, keys).values()]
                if 2 * len(plans) * sum(self._link(own, other) for other in self._images(ids)) <= len(keys):
                    break

    def _images(self, ids: list[str]) -> Iterator[_Image]:
        with self._catalog.read() as db:
            rows = images.by_ids(db, self._collection.key, ids, self._filter, with_features=True).values()
        for row in (row for row in rows if row.data):
            embedding = wire.load_embedding(self._profile, row.data)
            arrays = embedding.fields.get(KEYPOINTS)
            yield _Image(row, self._profile.features(embedding), keypoints_of(arrays) if arrays else None)

    def _link(self, own: _Image, other: _Image) -> bool:
        rows = own.row, other.row
        if self.groups.together(own.row.id, other.row.id):
            return True
        if (pair := frozenset(row.active_revision for row in rows)) in self._unequal:
            return False
        try:
            copies = self._are_duplicates(own, other)
        except NotFound:  # replaced or deleted since its row was read
            copies = False
        if not copies:
            self._unequal.add(pair)
            return False
        self.groups.join(
            v1.Duplicate(id=row.id, width=row.width, height=row.height, revision=row.active_revision) for row in rows
        )
        return True

    def _are_duplicates(self, own: _Image, other: _Image) -> bool:
        revisions, first, second = (own.row.active_revision, other.row.active_revision), own.keypoints, other.keypoints
        if first is None or second is None:
            cosine = own.features.global_embedding @ other.features.global_embedding / len(self._profile.shapes)
            if cosine < _CLOSE_COSINE and not resembles(*map(self._read_sketch, revisions)):
                return False
            first, second = map(self._read_keypoints, revisions)
        found = match(first, second)
        if not may_be_duplicates(first.sketch, second.sketch, found):
            return False
        one, another = (stored_picture(self._blobs, revision) for revision in revisions)
        return are_duplicates(one, another, found)

    def _thumbnail_sketch(self, revision: str) -> Sketch:
        return sketch(stored_picture(self._blobs, revision, THUMBNAIL))

    def _preview_keypoints(self, revision: str) -> Keypoints:
        return extract(stored_picture(self._blobs, revision))
