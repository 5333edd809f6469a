"""How a shard finds candidates: by vector search for deep features, and by postings for the others."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from regionseek_core.codebook.codebook import Codebook
from regionseek_core.codebook.partition import nearest
from regionseek_core.features import Arrays, FeatureTable, Floats, Ints
from regionseek_core.index.bitmaps import Bitmap
from regionseek_core.index.column import Column, Columns
from regionseek_core.index.merging import distinct
from regionseek_core.index.vector_finder import Effort, VectorFinder
from regionseek_core.methods.method import QueryPlan
from regionseek_core.profiles.profile import Profile

_NONE = np.empty(0, np.int64)


class Finder(Protocol):
    def add(self, table: FeatureTable, rows: Ints) -> None:
        """Index new rows, given as float32."""

    def find(self, plan: QueryPlan, wanted: int, allowed: Bitmap | None, rows: int) -> Ints | None:
        """Distinct rows, possibly dead, among which the `wanted` best should be. None: scan them all.

        For a plan without peers, the likeliest come first.
        """

    def arrays(self) -> Arrays: ...


class NoFinder:
    def add(self, table: FeatureTable, rows: Ints) -> None:
        """Without a codebook, every search is a scan."""

    def find(self, plan: QueryPlan, wanted: int, allowed: Bitmap | None, rows: int) -> None:
        return None

    def arrays(self) -> Arrays:
        return {}


class PostingsFinder:
    """For each term, the rows that hold it: IRuRF's sparse index, and FIRM's clusters."""

    def __init__(self, terms: Callable[[Floats], Ints], saved: Columns) -> None:
        self._terms = terms
        self._postings = {int(term): rows for term, rows in saved.items()}

    def add(self, table: FeatureTable, rows: Ints) -> None:
        terms, holders = held_terms(self._terms(table.regions), np.repeat(rows, np.diff(table.starts)))
        distinct, starts = np.unique(terms, return_index=True)
        for term, some in zip(distinct.tolist(), np.split(holders, starts[1:]), strict=True):
            self._postings.setdefault(term, Column(_NONE)).extend(some)

    def find(self, plan: QueryPlan, wanted: int, allowed: Bitmap | None, rows: int) -> Ints | None:
        if plan.peers is None:
            return None
        terms = set(self._terms(plan.peers).tolist()) & self._postings.keys()
        return distinct(np.concatenate([_NONE, *(self._postings[term].values for term in terms)]))

    def arrays(self) -> Arrays:
        return {str(term): rows.values for term, rows in self._postings.items()}


def held_terms(terms: Ints, rows: Ints) -> tuple[Ints, Ints]:
    """The distinct (term, row) pairs, by term."""
    pairs = np.unique(terms.astype(np.int64) << 32 | rows)
    return pairs >> 32, pairs & 0xFFFF_FFFF


def finder_for(profile: Profile, codebook: Codebook, saved: Columns, effort: Effort) -> Finder:
    if profile.terms:
        return PostingsFinder(profile.terms, saved)
    if not codebook.fields:
        return NoFinder()
    if profile.is_deep:
        return VectorFinder(codebook, saved, effort)
    centres = codebook.fields[profile.fields[0].name].centres
    return PostingsFinder(lambda regions: nearest(regions, centres), saved)
