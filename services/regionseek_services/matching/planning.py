"""The third stage: project the query, run the method's preliminary searches, and let it expand and learn."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from regionseek_core import v1
from regionseek_core.catalog.collections import CollectionRow
from regionseek_core.codebook.projection import Projection
from regionseek_core.features import Features
from regionseek_core.index.lookalikes import plan_as_given
from regionseek_core.methods.method import Context, QueryPlan
from regionseek_core.methods.query import Judgement, Part, Query, Source, projected_parts
from regionseek_core.profiles.profile import Profile
from regionseek_core.verification.evidence import Thing
from regionseek_services.matching.embedding import EmbeddedPart, EmbeddedSearch
from regionseek_services.matching.parsing import ParsedSearch
from regionseek_services.runtime.codebooks import Codebooks
from regionseek_services.runtime.shard_client import Restriction
from regionseek_services.runtime.shards import Shards


class JudgedImage(NamedTuple):
    """A judgement in force, with the stored embedding of its image."""

    key: int
    embedding: bytes
    round: int
    relevant: bool
    region: int | None


class PlannedSearch(NamedTuple):
    embedded: EmbeddedSearch
    collection: CollectionRow  # the codebook that the search began under, and the newest change that it must see
    restriction: Restriction
    query: Query
    context: Context
    plan: QueryPlan
    things: Sequence[Thing]  # those that candidates are verified against; none if the search asks for a kind

    @property
    def parsed(self) -> ParsedSearch:
        return self.embedded.parsed

    def as_of(self, change: int) -> PlannedSearch:
        return self._replace(collection=self.collection._replace(change=change))

    def narrowed(self, where: v1.Struct, excluded: Sequence[int]) -> PlannedSearch:
        wider = self.restriction
        narrower = replace(wider, wheres=[*wider.wheres, where], excluded=[*wider.excluded, *excluded])
        return self._replace(restriction=narrower)


def plan(codebooks: Codebooks, shards: Shards, search: EmbeddedSearch, judged: Sequence[JudgedImage]) -> PlannedSearch:
    _, collection, profile, method, _, _ = search.parsed
    query, restriction, projection = _projected_query(codebooks, search, judged)
    negatives = codebooks.negatives(collection.key, profile, collection.codebook)
    context = Context(projection, negatives, shards.term_frequencies(collection) if profile.terms else None)
    if preliminaries := method.preliminaries(query, context):
        results = shards.neighbours(collection, list(preliminaries.values()), restriction)
        neighbours = {name: found for name, found in zip(preliminaries, results, strict=True) if found}
        context = replace(context, neighbours=neighbours)
    planned = method.plan(query, context)
    return PlannedSearch(search, collection, restriction, query, context, planned, _things(search, query))


def unexpanded(codebooks: Codebooks, search: EmbeddedSearch) -> PlannedSearch:
    """With the query as given for its plan. That is all that verification needs, and it takes no search."""
    query, restriction, projection = _projected_query(codebooks, search, ())
    collection, planned = search.parsed.collection, plan_as_given(query.wanted)
    return PlannedSearch(search, collection, restriction, query, Context(projection), planned, _things(search, query))


def _projected_query(
    codebooks: Codebooks, search: EmbeddedSearch, judged: Sequence[JudgedImage]
) -> tuple[Query, Restriction, Projection]:
    request, collection, profile, _, _, example = search.parsed
    projection = codebooks.get(collection.key, profile, collection.codebook).projection
    parts = [each for part in search.parts for each in _projected(part, profile, projection)]
    excluded = [*{each.key for each in judged}, *([example.key] if example else [])]
    restriction = Restriction([request.where], excluded, request.exhaustive)
    projected = codebooks.projected(collection.key, profile, collection.codebook, [each.embedding for each in judged])
    return Query(parts, _rounds(judged, projected)), restriction, projection


def _things(search: EmbeddedSearch, query: Query) -> list[Thing]:
    """What a picture or its boxes ask for. With words or feedback, a search asks for a kind."""
    if not search.parsed.profile.is_deep:
        return []
    if not search.parsed.request.copies and (query.judgements or query.has(Source.WORDS)):
        return []
    [part] = (part for part in search.parts if part.wanted)
    boxes = [None] if part.source is Source.PICTURE else range(len(part.embedding.areas))
    return [Thing.of(part.embedding, box) for box in boxes]


def _projected(part: EmbeddedPart, profile: Profile, projection: Projection) -> list[Part]:
    return projected_parts(part.source, profile.features(part.embedding), projection, part.wanted)


def _rounds(judged: Sequence[JudgedImage], projected: Sequence[Features]) -> list[list[Judgement]]:
    rounds: dict[int, list[Judgement]] = {}
    for each, features in zip(judged, projected, strict=True):
        rounds.setdefault(each.round, []).append(Judgement(features, each.relevant, each.region))
    return [rounds[number] for number in sorted(rounds)]
