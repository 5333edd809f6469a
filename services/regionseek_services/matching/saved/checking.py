"""The background task that runs saved searches against new images.

It follows each collection's `image.ready` events. A batch's matches, its tags and the new position are committed
together, so a crash loses no match and reports none twice.
"""

import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from regionseek_core import v1, wire
from regionseek_core.catalog import collections, events, images, saved_searches
from regionseek_core.catalog.collections import CollectionRow
from regionseek_core.catalog.database import Database
from regionseek_core.catalog.images import ImageRow
from regionseek_core.catalog.saved_searches import Watch
from regionseek_core.catalog.writes import Edit
from regionseek_core.errors import Superseded
from regionseek_core.features import FeatureTable
from regionseek_core.profiles.profile import Profile
from regionseek_core.storage.bus import COLLECTION_CHANGED, Bus
from regionseek_services.matching.fetching import Outdated, match_boxes
from regionseek_services.matching.pipeline import Pipeline
from regionseek_services.matching.saved.resuming import Planner
from regionseek_services.matching.saved.tagging import add_tags
from regionseek_services.matching.saved.watchers import Batch, Saved
from regionseek_services.matching.saved.watchlist import Watchlist
from regionseek_services.runtime.background import Background
from regionseek_services.runtime.caches import Caches, CollectionCache
from regionseek_services.runtime.codebooks import Codebooks
from regionseek_services.runtime.collections import profile_of
from regionseek_services.runtime.scope import bound

_BATCH = 128  # images of one collection, before the others get their turn
_CACHED_WATCHLISTS = 256
_LONGEST_REST, _REST_PER_SECOND = 0.5, 10  # a round costs less for each image when images have gathered
_GLANCE_SECONDS = 0.05  # during a rest, which ends once no more images are coming
_SMALL = 256  # images. Up to here, plans are made again as the collection grows; later only with each codebook.


class _Hit(NamedTuple):
    saved: Saved
    image: ImageRow
    confidence: float
    box: v1.Box | None


class Checker:
    def __init__(
        self, catalog: Database, bus: Bus, codebooks: Codebooks, caches: Caches, pipeline: Pipeline, planner: Planner
    ) -> None:
        self._catalog, self._bus, self._codebooks = catalog, bus, codebooks
        self._pipeline, self._planner = pipeline, planner
        self._watchlists: CollectionCache[Watchlist] = caches.create(_CACHED_WATCHLISTS)

    def start(self, background: Background) -> None:
        def step() -> None:
            began, checked = time.monotonic(), set[str]()
            while self._round(checked) and not background.stopping.is_set():
                pass
            until = (now := time.monotonic()) + min(_LONGEST_REST, _REST_PER_SECOND * (now - began))
            while checked and time.monotonic() < until and self._expects_more(checked):
                if background.stopping.wait(_GLANCE_SECONDS):
                    return

        background.every(0.5, "saved-searches", step, [COLLECTION_CHANGED], "saved-searches")

    def _expects_more(self, keys: set[str]) -> bool:
        with self._catalog.read() as db:
            return any(row.pending for row in collections.by_keys(db, list(keys)).values())

    def _round(self, checked: set[str]) -> bool:
        """Check a batch of each collection. Returns whether one has more. A failure waits until all have had a turn."""
        with self._catalog.read() as db:
            watches = saved_searches.behind(db)
        checked.update(watch.collection for watch in watches)
        more, failure = False, None
        for watch in watches:
            try:
                more |= self._check(watch)
            except Superseded, Outdated:
                continue
            except Exception as error:
                failure = error
        if failure:
            raise failure
        return more

    def _check(self, watch: Watch) -> bool:
        with self._catalog.read() as db:
            collection = collections.keyed(db, watch.collection)
            head = events.head(db, collection)
            ready = events.ready_after(db, collection, watch.position, _BATCH)
            stored = images.by_ids(db, collection.key, [each.image_id for each in ready], with_features=True)
        more = len(ready) == _BATCH
        positions = {row.key: each.position for each in ready if (row := stored.get(each.image_id)) and row.data}
        rows = {row.key: row for row in stored.values() if row.key in positions}
        hits = [hit for hit in self._hits(collection, watch, rows) if hit.saved.row.since < positions[hit.image.key]]
        position = max([0 if more else head, *(each.position for each in ready[-1:])])
        with self._catalog.write(collection.key) as tx:
            edit = Edit(tx, collection.key)
            if saved_searches.advance(tx, watch, position, None if more else collection.change) and hits:
                _report(edit, hits)
        if hits:
            self._bus.publish(COLLECTION_CHANGED, collection.key)
        return more

    def _hits(self, collection: CollectionRow, watch: Watch, rows: dict[int, ImageRow]) -> list[_Hit]:
        if not rows:
            return []
        collection = collection._replace(change=max(collection.change, *(row.change for row in rows.values())))
        profile, hits = profile_of(collection), []
        watchlist = self._watchlist(collection, profile, watch)
        for saved, ranking in watchlist.matches(collection, _batch(profile, list(rows.values()))):
            found = [rows[key] for key in ranking.keys.tolist()]
            boxes = np.split(match_boxes(ranking, [row.layout for row in found]), np.cumsum(ranking.counts))
            for row, confidence, own in zip(found, ranking.confidences.tolist(), boxes, strict=False):
                hits.append(_Hit(saved, row, confidence, wire.box(own[0]) if len(own) else None))
        return hits

    def _watchlist(self, collection: CollectionRow, profile: Profile, watch: Watch) -> Watchlist:
        watchlist = self._watchlists.get(collection.key, lambda: Watchlist(self._planner, self._pipeline))
        projection = self._codebooks.get(collection.key, profile, collection.codebook).projection
        watchlist.adopt(collection.codebook, projection)
        if not collection.codebook:
            watchlist.grow(min(collection.ready, _SMALL))
        if watchlist.edits != watch.edits:
            with self._catalog.read() as db:
                rows = saved_searches.of(db, collection.key)
            watchlist.refresh(collection, rows)
            watchlist.edits = watch.edits
        return watchlist


def _batch(profile: Profile, rows: Sequence[ImageRow]) -> Batch:
    embeddings = [wire.load_embedding(profile, row.data) for row in rows]
    table = FeatureTable.of([*map(profile.features, embeddings)])
    return Batch(np.array([row.key for row in rows]), np.array([row.change for row in rows]), embeddings, table)


def _report(edit: Edit, hits: Sequence[_Hit]) -> None:
    """Under the collection's lock, keep the hits that still show their picture and pass their search's filters."""
    by_filters: dict[tuple[str, bytes], list[_Hit]] = {}
    for hit in hits:
        own_filter = hit.saved.summary.search.where.SerializeToString(deterministic=True)
        by_filters.setdefault((hit.saved.row.scope, own_filter), []).append(hit)
    standing: list[_Hit] = []
    for own in by_filters.values():
        saved = own[0].saved
        with saved.as_its_owner():
            where = bound(saved.summary.search.where)
        now = images.by_ids(edit.tx, edit.collection.key, list({hit.image.id for hit in own}), where)
        for hit in own:
            if (row := now.get(hit.image.id)) and row.picture == hit.image.picture:
                standing.append(hit._replace(image=row))
    add_tags(edit, [(hit.saved, hit.image) for hit in standing])
    edit.apply()
    matches = [events.Match(row, saved.row.name, sure, box, saved.row.scope) for saved, row, sure, box in standing]
    events.record_matches(edit.tx, edit.collection, matches)
