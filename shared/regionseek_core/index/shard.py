"""One shard of one collection under one codebook. Searches may run together; a change must run alone."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from regionseek_core.codebook.codebook import Codebook
from regionseek_core.features import Arrays, Embedding, FeatureTable, Floats, Ints, grouped, within
from regionseek_core.filters import EVERYTHING, Filter
from regionseek_core.index.attributes import Attributes
from regionseek_core.index.column import Column, Columns
from regionseek_core.index.finders import finder_for, held_terms
from regionseek_core.index.lookalikes import BY_VOTES, LOOKALIKE_SCORINGS
from regionseek_core.index.ranking import NOTHING, Ranking, best
from regionseek_core.index.rows import Rows
from regionseek_core.index.selection import Selection, Selections
from regionseek_core.index.vector_finder import Effort
from regionseek_core.keypoints.index import KeypointIndex
from regionseek_core.keypoints.stored import KEYPOINTS, keypoints_of
from regionseek_core.metadata import Metadata
from regionseek_core.methods.method import Neighbours, QueryPlan, Retrieval
from regionseek_core.methods.registry import SCORINGS
from regionseek_core.profiles.profile import Profile

BULK = "rows/regions"
"""The array that takes most of the room, of which a search reads little."""

_SCORINGS = SCORINGS | LOOKALIKE_SCORINGS
_OFF_SHORTLIST = 1_000.0  # more than any method's scores span
_WIDENING = 4
_LEAST_VOTES = 5.0  # about what two close neighbours give
_PIECE = 1 << 20  # rows
_FIRST_BATCH, _FIRST_BATCH_PER_HIT = 40, 2
_SETTLED = 0.03  # the share of the page that a last batch may still change
_USUAL_EFFORT = Effort()


class Change(NamedTuple):
    key: int
    number: int
    metadata: Metadata
    embedding: Embedding | None  # None: the image is deleted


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
        """`saved` holds all of `arrays()`, or else may give an empty column for BULK. `new_column` holds other bulk."""
        saved = saved or {}
        restored = "term_holders" in saved
        self._profile, self._projection = profile, codebook.projection
        self.rows = Rows(codebook.projection.is_learned, within(saved, "rows"))
        self._attributes = Attributes.restored(within(saved, "attributes")) if restored else Attributes()
        self._selections = Selections(self._attributes)
        self._finder = finder_for(profile, codebook, within(saved, "finder"), effort)
        segments = {name: column.values for name, column in within(saved, KEYPOINTS).items()}
        self._keypoints = KeypointIndex(segments, lambda entries: _filled(new_column(), entries))
        self.term_holders: Ints = saved["term_holders"].values if restored else np.zeros(0, np.int64)

    def arrays(self) -> Arrays:
        parts = grouped(rows=self.rows.arrays(), attributes=self._attributes.arrays(), finder=self._finder.arrays())
        return parts | grouped(**{KEYPOINTS: self._keypoints.arrays()}) | {"term_holders": self.term_holders}

    def apply(self, changes: Sequence[Change]) -> None:
        """At most one change for each image."""
        present = [change for change in changes if change.embedding]
        embedded = [self._profile.features(change.embedding) for change in present if change.embedding]
        table = self._projection.project_table(FeatureTable.of(embedded)) if embedded else None
        self._count_terms(self.rows.kill([change.key for change in changes]), -1)
        if table:
            rows = self.rows.append([change.key for change in present], [change.number for change in present], table)
            self._attributes.extend([change.metadata for change in present])
            self._finder.add(table, rows)
            self._count_terms(rows, 1)
            if KEYPOINTS in self._profile.field_names:
                fields = (change.embedding.fields for change in present if change.embedding)
                self._keypoints.add([keypoints_of(each[KEYPOINTS]) for each in fields], rows)

    @property
    def attributes(self) -> Attributes:
        return self._attributes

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
        selection = None if where == EVERYTHING else self._selections.of(where)
        skipped = self.rows.of(excluded)
        if plan.scoring == BY_VOTES:
            return self._voted(plan, limit, selection, skipped)
        rows = None if exhaustive else self._candidates(plan, limit, selection, skipped)
        likeliest_first = rows is not None and plan.peers is None and plan.shortlist is None
        if rows is None:
            everything = np.arange(len(self.rows.keys)) if selection is None else selection.rows.values.astype(np.int64)
            rows = self._usable(everything, None, skipped)
        if not len(rows):
            return rows, np.empty(0)
        score = partial(_SCORINGS[plan.scoring].score, plan.arrays, self.rows.table)
        scores = (_until_settled(score, rows, limit) if likeliest_first else score(rows)).astype(np.float64)
        keys = self.rows.keys[rows[: len(scores)]]
        if plan.shortlist is not None and not exhaustive:
            scores[~np.isin(keys, plan.shortlist)] -= _OFF_SHORTLIST
        top = best(scores, keys, limit)
        return rows[top], scores[top]

    def _voted(
        self, plan: QueryPlan, limit: int, selection: Selection | None, skipped: Ints
    ) -> tuple[Ints, NDArray[np.float64]]:
        allowed = np.packbits(self.rows.alive, bitorder="little")
        if selection is not None:
            allowed &= selection.bits.values
        np.bitwise_and.at(allowed, skipped >> 3, ~(1 << (skipped & 7)).astype(np.uint8))
        rows, votes = self._keypoints.search(keypoints_of(within(plan.arrays, KEYPOINTS)), len(allowed) * 8, allowed)
        rows, votes = rows[votes >= _LEAST_VOTES], votes[votes >= _LEAST_VOTES]
        top = best(votes, self.rows.keys[rows], limit)
        return rows[top], votes[top].astype(np.float64)

    def _candidates(self, plan: QueryPlan, limit: int, selection: Selection | None, skipped: Ints) -> Ints | None:
        """Enough usable rows for the limit, or None if it takes a scan to find them."""
        if plan.shortlist is not None:
            enough = len(plan.shortlist) >= limit
            return self._usable(self.rows.of(plan.shortlist.tolist()), selection, skipped) if enough else None
        total = len(self.rows.keys)
        wanted = (limit + len(skipped)) * total // max(1, self.rows.living)
        for widening in (1, _WIDENING):
            found = self._finder.find(plan, wanted * widening, selection, total)
            if found is None:
                break
            if len(rows := self._usable(found, selection, skipped)) >= limit:
                return rows
        return None

    def _usable(self, rows: Ints, selection: Selection | None, skipped: Ints) -> Ints:
        keep = self.rows.alive[rows]
        if selection is not None:
            keep &= selection.mask.values[rows]
        if len(skipped):
            keep &= rows != skipped[0] if len(skipped) == 1 else ~np.isin(rows, skipped)
        return rows[keep]

    def _count_terms(self, rows: Ints, step: int) -> None:
        if self._profile.terms and len(rows):
            table = self.rows.table.take(rows)
            terms, _ = held_terms(self._profile.terms(table.regions), np.repeat(rows, np.diff(table.starts)))
            counts = np.bincount(terms, minlength=len(self.term_holders)) * step
            counts[: len(self.term_holders)] += self.term_holders
            self.term_holders = counts


def is_bulk(name: str) -> bool:
    """Whether one of a shard's arrays is large and little read, and so is better mapped from a file."""
    return name == BULK or name.startswith(f"{KEYPOINTS}/entries")


def _filled(column: Column, values: NDArray[Any]) -> NDArray[Any]:
    """In pieces, so that a column that moves to a file never holds them all in memory."""
    for start in range(0, len(values), _PIECE):
        column.extend(values[start : start + _PIECE])
    return column.values


def _until_settled(score: Callable[[Ints], Floats], rows: Ints, limit: int) -> Floats:
    """The scores of the first rows, in batches that double, until a batch hardly changes the page."""
    done = _FIRST_BATCH + _FIRST_BATCH_PER_HIT * limit
    scores = score(rows[: 2 * done])
    while len(scores) < len(rows) and (scores[done:] >= np.partition(scores, -limit)[-limit]).sum() > _SETTLED * limit:
        done = len(scores)
        scores = np.concatenate([scores, score(rows[done : 2 * done])])
    return scores
