"""One collection's saved searches in memory, and which of them match a batch of new images."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from regionseek_core.catalog.collections import CollectionRow
from regionseek_core.catalog.saved_searches import SavedRow
from regionseek_core.codebook.projection import Projection
from regionseek_core.index.ranking import Ranking
from regionseek_services.matching.pipeline import Pipeline
from regionseek_services.matching.saved.resuming import Planner
from regionseek_services.matching.saved.watchers import Batch, KindScreen, KindWatcher, Saved, ThingScreen, ThingWatcher

_LEAST_REPLANNED, _CODEBOOKS_PER_CYCLE = 32, 8


class Watchlist:
    """Only the background task that checks new images uses it."""

    def __init__(self, planner: Planner, pipeline: Pipeline) -> None:
        self._planner, self._pipeline = planner, pipeline
        self._watchers: dict[str, KindWatcher | ThingWatcher | None] = {}
        self._screens: list[ThingScreen] = []
        self._kinds: list[KindScreen] = []
        self._projection, self._codebook, self._size = Projection(), -1, 0
        self.edits: int | None = None  # of the collection's watch, when this was brought up to date

    def adopt(self, codebook: int, projection: Projection) -> None:
        """A plan holds under the codebook that it was made with, so each new codebook renews only the oldest plans.

        Planning a thousand again at once would hold up new images' matches for seconds.
        """
        if codebook == self._codebook:
            return
        ages = sorted((each.codebook, key) for key, each in self._watchers.items() if isinstance(each, KindWatcher))
        renewed = max(_LEAST_REPLANNED, math.ceil(len(ages) / _CODEBOOKS_PER_CYCLE))
        for place, (planned_under, key) in enumerate(ages):
            if place < renewed or not planned_under:
                del self._watchers[key]
        self._codebook, self._projection, self.edits = codebook, projection, None

    def refresh(self, collection: CollectionRow, rows: Sequence[SavedRow]) -> None:
        """Prepare the searches that are new, and forget those that are gone."""
        for row in rows:
            if row.id not in self._watchers:
                self._watchers[row.id] = self._prepare(collection, Saved(row, row.message()))
        self._watchers = {row.id: self._watchers[row.id] for row in rows}
        by_scope = defaultdict(list)  # so that one tenant's searches cannot crowd out another's
        by_codebook = defaultdict(list)
        for watcher in self._watchers.values():
            if isinstance(watcher, ThingWatcher):
                by_scope[watcher.saved.row.scope].append(watcher)
            elif watcher:
                by_codebook[watcher.codebook].append(watcher)
        self._screens = [ThingScreen(watchers, self._projection) for watchers in by_scope.values()]
        self._kinds = [*map(KindScreen, by_codebook.values())]

    def grow(self, size: int) -> None:
        """Without a codebook, what a kind is learned against is the collection itself, so those plans are outgrown."""
        if size.bit_length() > self._size.bit_length():
            self._watchers = {key: each for key, each in self._watchers.items() if not isinstance(each, KindWatcher)}
            self._size, self.edits = size, None

    def matches(self, collection: CollectionRow, batch: Batch) -> Iterator[tuple[Saved, Ranking]]:
        """The images that each search is sure enough of. Its filters have yet to be applied."""
        given, batch = batch, batch.projected(self._projection)
        for kinds in self._kinds:
            is_current = kinds.projection is self._projection
            yield from kinds.matches(batch if is_current else given.projected(kinds.projection))
        suspected: dict[str, tuple[Saved, list[int]]] = {}
        for screen in self._screens:
            for row, key in enumerate(batch.keys.tolist()):
                for suspect in screen.suspects(batch, row):
                    suspected.setdefault(suspect.saved.row.id, (suspect.saved, []))[1].append(key)
        for saved, keys in suspected.values():
            with saved.as_its_owner():
                if not (resumed := self._planner.embedded(collection, saved)):
                    continue
                ranking = self._pipeline.assess(resumed[0], keys)
            yield saved, ranking.take(np.flatnonzero(ranking.confidences >= saved.threshold))

    def _prepare(self, collection: CollectionRow, saved: Saved) -> KindWatcher | ThingWatcher | None:
        with saved.as_its_owner():
            if saved.row.error or not (resumed := self._planner.embedded(collection, saved)):
                return None
            search, judged = resumed
            if not judged.cards and (given := self._pipeline.unexpanded(search)).things:
                region = search.parsed.profile.features(given.things[0].embedding).regions[0]
                return ThingWatcher(saved, given.things, region.copy())
            return KindWatcher.of(saved, self._planner.plan(search, judged))
