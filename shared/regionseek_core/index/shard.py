"""One shard of one collection under one codebook. Searches may run together; a change must run alone."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from regionseek_core.codebook.codebook import Codebook
from regionseek_core.features import Arrays, Embedding, FeatureTable, Floats, Ints, grouped, within
from regionseek_core.filters import EVERYTHING, Filter
from regionseek_core.index import bitmaps
from regionseek_core.index.bitmaps import Bitmap
from regionseek_core.index.column import Column, Columns
from regionseek_core.index.finders import finder_for, held_terms
from regionseek_core.index.labels import Labels
from regionseek_core.index.lookalikes import BY_VOTES, LOOKALIKE_SCORINGS
from regionseek_core.index.ranking import NOTHING, Ranking, best
from regionseek_core.index.rows import VECTORS, Rows
from regionseek_core.index.vector_finder import Effort
from regionseek_core.keypoints.index import KeypointIndex
from regionseek_core.keypoints.stored import KEYPOINTS, keypoints_of
from regionseek_core.metadata import Metadata
from regionseek_core.methods.method import Neighbours, QueryPlan, Retrieval
from regionseek_core.methods.registry import SCORINGS
from regionseek_core.profiles.profile import Profile

_SCORINGS = SCORINGS | LOOKALIKE_SCORINGS
_OFF_SHORTLIST = 1_000.0  # more than any method's scores span
_WIDENING = 4
_LEAST_VOTES = 5.0  # about what two close neighbours give
_FIRST_BATCH, _FIRST_BATCH_PER_HIT = 40, 2
_SETTLED = 0.03  # the share of the page that a last batch may still change
_USUAL_EFFORT = Effort()
_AT_ONCE = nullcontext()


class Change(NamedTuple):
    key: int
    number: int
    metadata: Metadata
    embedding: Embedding | None  # None: the image is deleted
    stamp: int = 0  # differs whenever the image's embedding does


class Eligible(NamedTuple):
    """Which images a search may return."""

    where: Filter = EVERYTHING
    excluded: Sequence[int] = ()  # keys
    exhaustive: bool = False  # all of them are scored, and not only the index's candidates


class Shard:
    def __init__(
        self,
        profile: Profile,
        codebook: Codebook,
        saved: Columns | None = None,
        effort: Effort = _USUAL_EFFORT,
        new_column: Callable[[], Column] = Column,
    ) -> None:
        """`saved` holds all of `arrays()`. `new_column` gives the columns for bulk that is not among those."""
        saved = saved or {}
        self._profile, self._projection = profile, codebook.projection
        self.rows = Rows(codebook.projection.is_learned, within(saved, "rows"), new_column)
        self.labels = Labels(within(saved, "labels"))
        self._finder = finder_for(profile, codebook, within(saved, "finder"), effort)
        segments = {name: column.values for name, column in within(saved, KEYPOINTS).items()}
        self.keypoints = KeypointIndex(segments, lambda pieces: _filled(new_column(), pieces))
        self.term_holders: Ints = saved["term_holders"].values if saved else np.zeros(0, np.int64)

    def arrays(self) -> Arrays:
        parts = grouped(rows=self.rows.arrays(), labels=self.labels.arrays(), finder=self._finder.arrays())
        return parts | grouped(**{KEYPOINTS: self.keypoints.arrays()}) | {"term_holders": self.term_holders}

    def apply(self, changes: Sequence[Change], alone: AbstractContextManager[None] = _AT_ONCE) -> None:
        """At most one change for each image. Searches may go on, except while it is within `alone`."""
        present = [change for change in changes if change.embedding]
        embeddings = [change.embedding for change in present if change.embedding]
        embedded = [*map(self._profile.features, embeddings)]
        table = self._projection.project_table(FeatureTable.of(embedded)) if embedded else None
        with alone:
            self._count_terms(self.rows.kill([change.key for change in changes]), -1)
            if not table:
                return
            keys, numbers, metadata, _, stamps = zip(*present, strict=True)
            rows = self.rows.append(keys, numbers, stamps, table)
            self.labels.set(rows, metadata)
            self._finder.add(table, rows)
            self._count_terms(rows, 1)
        if KEYPOINTS in self._profile.field_names:
            self.keypoints.add([keypoints_of(each.fields[KEYPOINTS]) for each in embeddings], rows)

    def relabel(self, changes: Sequence[Change]) -> None:
        """Take only the numbers and metadata of these changes, to images that are here. It must run alone."""
        rows = self.rows.of([change.key for change in changes])
        self.rows.changes[rows] = [change.number for change in changes]
        self.labels.set(rows, [change.metadata for change in changes])

    def passing(self, where: Filter) -> Bitmap:
        """The living rows that pass the filter."""
        alive = bitmaps.packed(self.rows.alive)
        return alive if where == EVERYTHING else alive & self.labels.passing(where)

    def rank(self, retrieval: Retrieval, eligible: Eligible) -> Ranking:
        """The best images, with their matches."""
        rows, scores = self._best(*retrieval, eligible)
        if not len(rows):
            return NOTHING
        matches = _SCORINGS[retrieval.plan.scoring].explain(retrieval.plan.arrays, self.rows.table, rows)
        return Ranking.of(self.rows.keys[rows], self.rows.changes[rows], scores, matches)

    def neighbours(self, retrieval: Retrieval, eligible: Eligible) -> Neighbours | None:
        """The best images, with their vectors."""
        rows, scores = self._best(*retrieval, eligible)
        if not len(rows):
            return None
        return Neighbours(self.rows.keys[rows], scores.astype(np.float32), self.rows.table.take(rows))

    def _best(self, plan: QueryPlan, limit: int, eligible: Eligible) -> tuple[Ints, NDArray[np.float64]]:
        where, excluded, exhaustive = eligible
        allowed, skipped = self.passing(where), self.rows.of(excluded)
        bitmaps.assign(allowed, skipped, np.zeros(len(skipped), np.bool_))
        if plan.scoring == BY_VOTES:
            return self._voted(plan, limit, allowed)
        rows = None if exhaustive else self._candidates(plan, limit, allowed, where != EVERYTHING, len(skipped))
        likeliest_first = rows is not None and plan.peers is None and plan.shortlist is None
        if rows is None:
            rows = bitmaps.members(allowed)
        if not len(rows):
            return rows, np.empty(0)
        score = partial(_SCORINGS[plan.scoring].score, plan.arrays, self.rows.table)
        scores = (_until_settled(score, rows, limit) if likeliest_first else score(rows)).astype(np.float64)
        keys = self.rows.keys[rows[: len(scores)]]
        if plan.shortlist is not None and not exhaustive:
            scores[~np.isin(keys, plan.shortlist)] -= _OFF_SHORTLIST
        top = best(scores, keys, limit)
        return rows[top], scores[top]

    def _voted(self, plan: QueryPlan, limit: int, allowed: Bitmap) -> tuple[Ints, NDArray[np.float64]]:
        rows, votes = self.keypoints.search(keypoints_of(within(plan.arrays, KEYPOINTS)), len(allowed) * 8, allowed)
        rows, votes = rows[votes >= _LEAST_VOTES], votes[votes >= _LEAST_VOTES]
        top = best(votes, self.rows.keys[rows], limit)
        return rows[top], votes[top].astype(np.float64)

    def _candidates(self, plan: QueryPlan, limit: int, allowed: Bitmap, filtered: bool, skipped: int) -> Ints | None:
        """Enough allowed rows for the limit, or None if it takes a scan to find them."""
        if plan.shortlist is not None:
            rows = self.rows.of(plan.shortlist.tolist())
            return rows[bitmaps.contains(allowed, rows)] if len(plan.shortlist) >= limit else None
        total = len(self.rows.keys)
        wanted = limit if filtered else (limit + skipped) * total // max(1, self.rows.living)
        for widening in (1, _WIDENING):
            found = self._finder.find(plan, wanted * widening, allowed if filtered else None, total)
            if found is None:
                break
            if len(rows := found[bitmaps.contains(allowed, found)]) >= limit:
                return rows
        return None

    def _count_terms(self, rows: Ints, step: int) -> None:
        if self._profile.terms and len(rows):
            table = self.rows.table.take(rows)
            terms, _ = held_terms(self._profile.terms(table.regions), np.repeat(rows, np.diff(table.starts)))
            counts = np.bincount(terms, minlength=len(self.term_holders)) * step
            counts[: len(self.term_holders)] += self.term_holders
            self.term_holders = counts


def is_bulk(name: str) -> bool:
    """Whether one of a shard's arrays is large and little read, and so is better mapped from a file."""
    return name.removeprefix("rows/") in VECTORS or name.startswith(f"{KEYPOINTS}/entries")


def is_current(saved: Columns) -> bool:
    """Whether these are a shard's arrays as this release lays them out."""
    return "labels/owners" in saved


def _filled(column: Column, pieces: Iterable[NDArray[Any]]) -> NDArray[Any]:
    for piece in pieces:
        column.extend(piece)
    return column.values


def _until_settled(score: Callable[[Ints], Floats], rows: Ints, limit: int) -> Floats:
    """The scores of the first rows, in batches that double, until a batch hardly changes the page."""
    done = _FIRST_BATCH + _FIRST_BATCH_PER_HIT * limit
    scores = score(rows[: 2 * done])
    while len(scores) < len(rows) and (scores[done:] >= np.partition(scores, -limit)[-limit]).sum() > _SETTLED * limit:
        done = len(scores)
        scores = np.concatenate([scores, score(rows[done : 2 * done])])
    return scores
