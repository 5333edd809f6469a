"""The public calls that read many images by their metadata: listings, counts, facets and fields."""

import math
from collections.abc import Sequence
from contextlib import suppress

from regionseek_core import filters, limits, v1
from regionseek_core.catalog import images
from regionseek_core.catalog.collections import CollectionRow
from regionseek_core.catalog.database import Database
from regionseek_core.catalog.listing import Listing, Order, Position, changed_since
from regionseek_core.errors import InvalidArgument, Timeout, Unavailable
from regionseek_core.rpc import call
from regionseek_services.gateway.image_calls import image_message
from regionseek_services.gateway.page_tokens import BAD_TOKEN, from_token, to_token
from regionseek_services.runtime.collections import collection_named
from regionseek_services.runtime.paging import last_id, page_token
from regionseek_services.runtime.scope import bound
from regionseek_services.runtime.shards import Shards
from regionseek_services.runtime.summaries import merged_facets, merged_fields

LEAST_FOR_SHARDS = 2_000  # images; the catalog alone filters fewer about as quickly
_DEFAULT_PAGE = 100
_DEFAULT_FACETS, _MAX_FACETS = 1_000, 10_000
_MOST_KEYS = 10_000  # with a filter's own values, they must fit within SQLite's limit on parameters
_SHORTCUT_SECONDS = 1.0
_STATE_NAMES = {number: name for name, number in images.STATES.items()} | {v1.IMAGE_STATE_UNSPECIFIED: images.READY}


class MetadataCalls:
    def __init__(self, catalog: Database, shards: Shards) -> None:
        self._catalog, self._shards = catalog, shards

    def ListImages(self, request: v1.ListImagesRequest) -> v1.ListImagesResponse:
        limit, order, after = request.limit or _DEFAULT_PAGE, Order.parse(request.order_by), _position(request)
        limits.check_range("limit", limit, 1, limits.MAX_BATCH)
        collection, state = collection_named(self._catalog, request.collection), _state(request.state)
        listing = Listing(collection.key, state, bound(request.where), order)
        query = v1.SummaryQuery(where=request.where, page=_page_query(order, after, limit + 1, collection.ready))
        keys = _paged_keys(self._shortcut(collection, state, query))
        with self._catalog.read() as db:
            found = listing._replace(among=keys).page(db, after, limit + 1)
            if keys and changed_since(db, keys, collection.change):  # it may have left room for one that is not here
                found = listing.page(db, after, limit + 1)
        token = _token(request, found[limit - 1][1]) if len(found) > limit else ""
        return v1.ListImagesResponse(images=(image_message(row) for row, _ in found[:limit]), next_page_token=token)

    def CountImages(self, request: v1.CountImagesRequest) -> v1.Count:
        collection, state = collection_named(self._catalog, request.collection), _state(request.state)
        if summaries := self._shortcut(collection, state, v1.SummaryQuery(where=request.where)):
            return v1.Count(count=sum(summary.count for summary in summaries))
        with self._catalog.read() as db:
            return v1.Count(count=images.count(db, collection, state, bound(request.where)))

    def ListFacets(self, request: v1.ListFacetsRequest) -> v1.ListFacetsResponse:
        limit, field = request.limit or _DEFAULT_FACETS, filters.field_named(request.field, "facets")
        limits.check_range("limit", limit, 1, _MAX_FACETS)
        query = v1.SummaryQuery(where=request.where, facet_field=field, facet_limit=limit)
        return merged_facets(self._shards.summaries(collection_named(self._catalog, request.collection), query), limit)

    def ListFields(self, request: v1.ListFieldsRequest) -> v1.ListFieldsResponse:
        query = v1.SummaryQuery(where=request.where, with_fields=True)
        return merged_fields(self._shards.summaries(collection_named(self._catalog, request.collection), query))

    def _shortcut(self, collection: CollectionRow, state: str, query: v1.SummaryQuery) -> list[v1.Summary] | None:
        """Shards filter a large collection far faster than the catalog, which answers whenever they cannot at once."""
        is_filtered = query.where.fields or call.current().caller.where.fields
        if is_filtered and state == images.READY and collection.ready >= LEAST_FOR_SHARDS:
            query.only_if_loaded = True
            with suppress(Unavailable, Timeout), call.within(_SHORTCUT_SECONDS):
                summaries = self._shards.summaries(collection, query)
                return None if any(summary.unloaded for summary in summaries) else summaries
        return None


def _page_query(order: Order, after: Position | None, limit: int, images: int) -> v1.PageQuery:
    # Below this number of matches, sorting them all is less work than walking an index until a page is full.
    page = v1.PageQuery(**order._asdict(), limit=limit, most_keys=math.isqrt(limit * images))
    if after:
        page.after_id, page.after_key = after.id, after.key_in(order)
    return page


def _paged_keys(summaries: Sequence[v1.Summary] | None) -> list[int] | None:
    keys = [key for summary in summaries or () for key in summary.keys]
    return keys if summaries and all(summary.paged for summary in summaries) and len(keys) <= _MOST_KEYS else None


def _token(request: v1.ListImagesRequest, last: Position) -> str:
    if not request.order_by:
        return page_token(last.id)
    return to_token(request.order_by, last.id, last.side, last.sort_key.hex())


def _position(request: v1.ListImagesRequest) -> Position | None:
    if not request.page_token:
        return None
    if not request.order_by:
        return Position(last_id(request.page_token))
    order_by, image_id, side, sort_key = from_token(request.page_token, str, str, int, str)
    if order_by != request.order_by:
        raise InvalidArgument("The page token belongs to another order_by. Start again without one.")
    try:
        return Position(image_id, side, bytes.fromhex(sort_key))
    except ValueError:
        raise InvalidArgument(BAD_TOKEN) from None


def _state(number: v1.ImageState) -> str:
    if number not in _STATE_NAMES:
        raise InvalidArgument(f"There is no state {number}. Choose one of: {', '.join(images.STATES)}.")
    return _STATE_NAMES[number]
