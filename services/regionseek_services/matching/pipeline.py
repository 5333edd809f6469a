"""A search from its request to its hits. Plain searches, sessions, suggestions and checks for copies all run here.

    parse → embed → plan → retrieve → fuse → verify → calibrate → group and page → fetch

Each stage has a module, takes the record that the one before returned, and never calls back into an earlier one.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from regionseek_core import v1
from regionseek_core.catalog import collections
from regionseek_core.catalog.database import Database
from regionseek_core.errors import Unavailable
from regionseek_core.index.ranking import NOTHING, Ranking
from regionseek_core.storage.blobs import Blobs
from regionseek_services.matching import calibrating, embedding, fetching, parsing, planning, retrieving, verifying
from regionseek_services.matching.embedding import EmbeddedSearch
from regionseek_services.matching.fetching import Found, Outdated
from regionseek_services.matching.grouping import Groups
from regionseek_services.matching.parsing import Page, ParsedSearch
from regionseek_services.matching.planning import JudgedImage, PlannedSearch
from regionseek_services.runtime.codebooks import Codebooks
from regionseek_services.runtime.shards import Shards

_TRIES = 8


class Pipeline:
    def __init__(
        self, catalog: Database, blobs: Blobs, codebooks: Codebooks, shards: Shards, inference: v1.InferenceService
    ) -> None:
        self._catalog, self._blobs, self._codebooks = catalog, blobs, codebooks
        self._shards, self._inference = shards, inference

    def search(self, request: v1.SearchRequest) -> v1.SearchResponse:
        parsed = self.parse(request)
        embedded = self.embed(parsed)
        planned = self.plan(embedded)
        found = self.find(planned, parsed.page)
        response = v1.SearchResponse(regions=embedded.regions(planned.plan.weights.tolist()))
        fetching.add_hits(response.hits, found)
        return response

    def parse(self, request: v1.SearchRequest) -> ParsedSearch:
        with self._catalog.read() as db:
            return parsing.parse(db, request)

    def embed(self, search: ParsedSearch, with_preview: bool = False) -> EmbeddedSearch:
        return embedding.embed(self._inference, search, with_preview)

    def plan(self, search: EmbeddedSearch, judged: Sequence[JudgedImage] = ()) -> PlannedSearch:
        return planning.plan(self._codebooks, self._shards, search, judged)

    def unexpanded(self, search: EmbeddedSearch) -> PlannedSearch:
        return planning.unexpanded(self._codebooks, search)

    def find(self, search: PlannedSearch, page: Page) -> Found:
        """The stages after planning. They run again if one of the hits changes before it is fetched."""
        for _ in range(_TRIES):
            try:
                if search.parsed.request.group_by:
                    return self._grouped(search, page)
                return self._fetch(self._rank(search, page.end).between(page.offset, page.end))
            except Outdated:
                with self._catalog.read() as db:
                    search = search.as_of(collections.keyed(db, search.collection.key).change)
        raise Unavailable("The best images kept changing during the search. Try again.")

    def assess(self, embedded: EmbeddedSearch, keys: Sequence[int]) -> Ranking:
        """Verify these images for a picture or boxes, among the rivals that a search would set them against."""
        search = self.unexpanded(embedded)
        search = search._replace(plan=replace(search.plan, shortlist=np.array(keys)))
        candidates = retrieving.retrieve(self._shards, search, len(keys), retrieving.WIDTHS[0])
        fused = retrieving.fuse(candidates._replace(proposals=[*candidates.proposals, candidates.by_plan]))
        fused = fused._replace(lookalikes=np.union1d(fused.lookalikes, keys))
        examined = verifying.verify(self._catalog, self._blobs, search, fused, NOTHING).examined
        return examined.take(np.flatnonzero(np.isin(examined.keys, keys)))

    def _rank(self, search: PlannedSearch, depth: int) -> Ranking:
        ahead = NOTHING
        for width in retrieving.WIDTHS:
            candidates = retrieving.retrieve(self._shards, search, depth, width)
            fused = retrieving.fuse(candidates)
            verified = verifying.verify(self._catalog, self._blobs, search, fused, ahead)
            if not verified.crowded or verified.ahead.size >= depth or verified.ahead.size == ahead.size:
                break
            ahead = verified.ahead
        return calibrating.calibrate(self._shards, search, verified).between(0, depth)

    def _grouped(self, search: PlannedSearch, page: Page) -> Found:
        """Each pass ranks only images that could still join the page, so one huge group costs no more than another."""
        groups = Groups(search.parsed.request, page.end)
        while (narrowing := groups.still_wanted()) is not None:
            if not groups.add(self._fetch(self._rank(search.narrowed(narrowing, groups.keys), groups.depth))):
                break
        return groups.page(page)

    def _fetch(self, ranking: Ranking) -> Found:
        with self._catalog.read() as db:
            return fetching.fetch(db, ranking)
