"""The second stage: embed each part of the query. A stored image's own embedding needs no model."""

from collections.abc import Sequence
from typing import NamedTuple

from regionseek_core import v1, wire
from regionseek_core.features import Embedding
from regionseek_core.methods.query import Source
from regionseek_services.matching.parsing import ParsedSearch, texts_of

_WORDS = v1.Region(box=v1.Box(right=1, bottom=1), area=1)


class EmbeddedPart(NamedTuple):
    """A whole picture, some boxes on it, or one text."""

    source: Source
    wanted: bool
    embedding: Embedding
    regions: Sequence[v1.Region]  # none for words


class EmbeddedSearch(NamedTuple):
    parsed: ParsedSearch
    stored: Sequence[v1.EmbeddedPart]  # as a session keeps them
    parts: Sequence[EmbeddedPart]
    preview: bytes = b""  # of an uploaded picture, if it was asked for

    @classmethod
    def of(cls, search: ParsedSearch, stored: Sequence[v1.EmbeddedPart], preview: bytes = b"") -> EmbeddedSearch:
        def decoded(part: v1.EmbeddedPart) -> EmbeddedPart:
            embedding = wire.embedding_of(search.profile, wire.unpack(part.embedding))
            return EmbeddedPart(Source(part.source), not part.unwanted, embedding, part.regions)

        return cls(search, stored, [*map(decoded, stored)], preview)

    def regions(self, weights: Sequence[float]) -> list[v1.Region]:
        """What matches refer to. Beside a picture, a text appears as a region that spans it."""
        wanted = [part for part in self.parts if part.wanted]
        regions = [each for part in wanted for each in (part.regions or [_WORDS])] if wanted[0].regions else []
        return [v1.Region(box=each.box, area=each.area, weight=w) for each, w in zip(regions, weights, strict=False)]


def embed(inference: v1.InferenceService, search: ParsedSearch, with_preview: bool) -> EmbeddedSearch:
    request, example, parts = search.request, search.example, []
    asking = v1.EmbedQueryRequest(
        collection_key=search.collection.key, profile=search.profile.name, with_preview=with_preview
    )
    if example and example.embedding:
        arrays, regions = v1.Arrays.FromString(example.embedding), wire.regions(example.layout)
        parts.append(v1.EmbeddedPart(source=Source.PICTURE.value, embedding=arrays, regions=regions))
    elif request.WhichOneof("query"):
        asking.parts.add(boxes=request.boxes)
    if request.unwanted:
        asking.parts.add(boxes=request.unwanted, unwanted=True)
    if asking.parts and example:
        asking.revision = example.revision
    elif asking.parts:
        asking.image = request.image
    asking.parts.extend(v1.QueryPart(text=text) for text in texts_of(request))
    asking.parts.extend(v1.QueryPart(text=text, unwanted=True) for text in request.unwanted_texts)
    answer = inference.EmbedQuery(asking) if asking.parts else v1.EmbedQueryResponse()
    return EmbeddedSearch.of(search, [*parts, *answer.parts], answer.preview)
