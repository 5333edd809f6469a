"""Finding copies: the shards' index proposes an image's neighbours, and their pixels decide."""

import math
import time
from functools import lru_cache
from io import BytesIO

from PIL import Image

from regionseek_core import limits, v1, wire
from regionseek_core.catalog import collections, images
from regionseek_core.catalog import features as stored
from regionseek_core.catalog.collections import CollectionRow
from regionseek_core.catalog.images import ImageRow
from regionseek_core.duplicate_groups import DuplicateGroups
from regionseek_core.errors import InvalidArgument, NotFound
from regionseek_core.features import Features
from regionseek_core.imaging.copies import MOST_DIFFERENCE, Sketch, difference
from regionseek_core.methods.method import Inquiry
from regionseek_core.methods.registry import METHODS
from regionseek_core.profiles.profile import Profile
from regionseek_core.profiles.registry import PROFILES
from regionseek_core.rpc import call
from regionseek_core.storage import blobs
from regionseek_services.matching.corpus import ShardedCorpus
from regionseek_services.runtime.backing import Backing, profile_of
from regionseek_services.runtime.paging import last_id, page_token
from regionseek_services.runtime.scope import bound
from regionseek_services.runtime.shards import Shards

_DEFAULT_PAGE = 200
_PAGE_SECONDS = 5.0
_NEIGHBOURS = (8, 32, 128)  # the next number is tried while most of the neighbours are copies
_LEAST_SCENE_COSINE = 0.6  # of stored vectors, which no codebook changes; less alike, pixels are not worth reading
_KEPT_SKETCHES = 128


def find_duplicates(backing: Backing, shards: Shards, request: v1.FindDuplicatesRequest) -> v1.FindDuplicatesResponse:
    stop = time.monotonic() + min(_PAGE_SECONDS, (call.current().seconds_left() or math.inf) / 2)
    limit, after = request.limit or _DEFAULT_PAGE, last_id(request.page_token)
    limits.check_range("limit", limit, 1, limits.MAX_BATCH)
    with backing.catalog.read() as db:
        collection = collections.named(db, request.collection)
        _check_profile(profile_of(collection))
        rows = images.page(db, collection.key, images.READY, bound(request.where), after, limit + 1)
    sweep, examined = _Sweep(backing, shards, collection, request.where), 0
    for row in rows[:limit]:
        sweep.examine(row.id)
        examined += 1
        if time.monotonic() > stop:
            break
    token = page_token(rows[examined - 1].id) if examined < len(rows) else ""
    return v1.FindDuplicatesResponse(groups=sweep.groups.all(), examined=examined, next_page_token=token)


def _check_profile(profile: Profile) -> None:
    if not profile.projected_dimensions:
        able = " or ".join(repr(other.name) for other in PROFILES.values() if other.projected_dimensions)
        raise InvalidArgument(
            f"The profile {profile.name!r} cannot find duplicates, because it keeps no index of whole images. "
            f"Create a collection with the profile {able}, or reindex this one into it."
        )


class _Sweep:
    def __init__(self, backing: Backing, shards: Shards, collection: CollectionRow, where: v1.Struct) -> None:
        self._backing, self._collection, self._filter = backing, collection, bound(where)
        self._corpus = ShardedCorpus(backing, shards, collection, v1.SearchRequest(where=where), ())
        self._sketch = lru_cache(_KEPT_SKETCHES)(self._read_sketch)
        self.groups = DuplicateGroups()

    def examine(self, image_id: str) -> None:
        """An image that has just been deleted, or has left the filter, is passed over."""
        with self._backing.catalog.read() as db:
            row = images.by_ids(db, self._collection.key, [image_id], self._filter, with_features=True).get(image_id)
        if not row or not row.data:
            return
        features = wire.load_features(row.data)
        inquiry = Inquiry(self._corpus.space.project(features), "whole")
        target = wire.pack_target(METHODS["global"].target(inquiry, self._corpus))
        seen = {row.key}
        for count in _NEIGHBOURS:
            ranking = self._corpus.rank(target, 0, count + 1)
            keys = [key for key in ranking["keys"].tolist() if key not in seen] if ranking else []
            seen.update(keys)
            copies = sum(self._link(row, features, other) for other in self._rows(keys))
            if 2 * copies <= len(keys):
                return

    def _rows(self, keys: list[int]) -> list[ImageRow]:
        with self._backing.catalog.read() as db:
            ids = [card.id for card in stored.cards(db, keys).values()]
            found = images.by_ids(db, self._collection.key, ids, self._filter, with_features=True)
        return [row for row in found.values() if row.data]

    def _link(self, row: ImageRow, features: Features, other: ImageRow) -> bool:
        if self.groups.together(row.id, other.id):
            return True
        if features.scene @ wire.load_features(other.data).scene < _LEAST_SCENE_COSINE:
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
            return Sketch(Image.open(BytesIO(self._backing.blobs.get(revision, blobs.THUMBNAIL)), formats=["JPEG"]))
        except NotFound:  # replaced or deleted since its row was read
            return None
