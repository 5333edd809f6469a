"""Saved searches, each prepared to recognise its thing among a batch of new images."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from regionseek_core import v1
from regionseek_core.catalog.saved_searches import SavedRow
from regionseek_core.codebook.projection import Projection
from regionseek_core.features import Embedding, FeatureTable, Floats
from regionseek_core.index.ranking import Ranking
from regionseek_core.keypoints.index import KeypointIndex
from regionseek_core.keypoints.stored import KEYPOINTS, keypoints_of
from regionseek_core.methods.adaptive.scorer import Ceilings
from regionseek_core.methods.method import Context, Method, QueryPlan
from regionseek_core.methods.query import Query
from regionseek_core.methods.registry import SCORINGS
from regionseek_core.rpc import call
from regionseek_core.verification.evidence import Candidates, Thing
from regionseek_core.verification.identity import judge
from regionseek_core.verification.promotion import of_all
from regionseek_services.matching.planning import PlannedSearch

_MISSES = 6  # in a row, after which the less similar searches are not tried on an image
_VOTED = 16
_ROUNDING = 1e-3  # of a confidence
_LENIENCE = 0.8  # of a threshold: alone, an image can get a little less confidence than it does beside its rivals


class Batch(NamedTuple):
    """New images."""

    keys: np.ndarray
    changes: np.ndarray
    embeddings: Sequence[Embedding]
    table: FeatureTable

    def projected(self, projection: Projection) -> Batch:
        return self._replace(table=projection.project_table(self.table))


class Saved(NamedTuple):
    row: SavedRow
    summary: v1.SavedSearch

    @property
    def threshold(self) -> float:
        return self.summary.search.min_confidence

    def as_its_owner(self) -> AbstractContextManager[None]:
        """Within this, only what the key that saved it could see is seen."""
        return call.calling(caller=v1.Caller(where=self.summary.scope))


class KindWatcher(NamedTuple):
    """For words or feedback. An image's confidence then follows from its own score, so the plan is all that is kept."""

    saved: Saved
    method: Method
    query: Query
    context: Context
    plan: QueryPlan
    codebook: int  # the version that it was planned under

    @classmethod
    def of(cls, saved: Saved, search: PlannedSearch) -> KindWatcher:
        query, context = replace(search.query, rounds=()), replace(search.context, neighbours={})
        return cls(saved, search.parsed.method, query, context, search.plan, search.collection.codebook)

    def matches(self, batch: Batch) -> Ranking | None:
        scoring, rows = SCORINGS[self.plan.scoring], np.arange(batch.table.rows)
        scores = scoring.score(self.plan.arrays, batch.table, rows)
        confidences = self.method.confidence and self.method.confidence(self.query, self.context, self.plan, scores)
        if confidences is None or not len(rows := np.flatnonzero(confidences >= self.saved.threshold)):
            return None
        found = scoring.explain(self.plan.arrays, batch.table, rows)
        ranking = Ranking.of(batch.keys[rows], batch.changes[rows], scores[rows].astype(np.float64), found)
        return ranking._replace(confidences=confidences[rows])


class KindScreen:
    """Searches for kinds that were planned under one codebook. One matrix product tells which are worth scoring."""

    def __init__(self, watchers: Sequence[KindWatcher]) -> None:
        self._watchers, self._ceilings = watchers, Ceilings([watcher.plan for watcher in watchers])
        self._thresholds = np.array([watcher.saved.threshold for watcher in watchers]) - _ROUNDING
        self.projection = watchers[0].context.projection

    def matches(self, batch: Batch) -> Iterator[tuple[Saved, Ranking]]:
        """The batch is under this screen's projection."""
        for watcher in compress(self._watchers, self._ceilings.of(batch.table) >= self._thresholds):
            if ranking := watcher.matches(batch):
                yield watcher.saved, ranking


class ThingWatcher(NamedTuple):
    """For a picture or boxes without feedback, which ask for the very same thing."""

    saved: Saved
    things: Sequence[Thing]
    region: Floats  # unprojected, of its first thing


class ThingScreen:
    """Tells which of many searches for particular things are worth verifying on an image.

    It turns the search round: the image is the query, and the saved things are the collection.
    """

    def __init__(self, watchers: Sequence[ThingWatcher], projection: Projection) -> None:
        self._watchers = watchers
        self._regions = projection.project_regions(np.stack([watcher.region for watcher in watchers]))
        keypoints = [points for watcher in watchers if (points := watcher.things[0].keypoints) is not None]
        self._index = KeypointIndex()
        self._index.add(keypoints, np.arange(len(keypoints)))

    def suspects(self, batch: Batch, row: int) -> Iterator[ThingWatcher]:
        """Those whose thing the image may show, judged without looking at the rest of the collection."""
        embedding, tried = batch.embeddings[row], dict[int, bool]()
        alone = Candidates.of([embedding])

        def is_likely(place: int) -> bool:
            if place not in tried:
                watcher = self._watchers[place]
                verdict = of_all([judge(alone.evidence(thing)) for thing in watcher.things])
                tried[place] = bool(verdict.confidences[0] >= _LENIENCE * watcher.saved.threshold)
            return tried[place]

        regions = batch.table.regions[batch.table.starts[row] : batch.table.starts[row + 1]]
        _until_missing(np.argsort(-(self._regions @ regions.T).max(axis=1)), is_likely, _MISSES)
        if KEYPOINTS in embedding.fields and len(tried) < len(self._watchers):
            _until_missing(self._index.search(keypoints_of(embedding.fields[KEYPOINTS]), _VOTED)[0], is_likely, 2)
        return (self._watchers[place] for place, likely in tried.items() if likely)


def _until_missing(places: np.ndarray, hits: Callable[[int], bool], patience: int) -> None:
    misses = 0
    for place in places:
        misses = 0 if hits(int(place)) else misses + 1
        if misses == patience:
            return
