"""Stable pages. A round remembers the hits that it has served, in order, and a later page only appends to them.

So no hit is repeated or skipped while images arrive, a codebook is swapped, or a deeper search ranks differently.
"""

from collections.abc import Callable

import numpy as np

from regionseek_core import v1, wire
from regionseek_core.catalog import features
from regionseek_core.catalog.database import Database
from regionseek_core.index.ranking import Ranking
from regionseek_services.matching.fetching import NONE_FOUND, Found
from regionseek_services.matching.grouping import Groups
from regionseek_services.matching.parsing import Page, ParsedSearch
from regionseek_services.runtime.scope import bound


def serve(catalog: Database, search: ParsedSearch, served: v1.ServedHits, find: Callable[[Page], Found]) -> Found:
    """The search's page. `find` runs only if that reaches past the served hits, which then grow."""
    page, earlier = search.page, _still_there(catalog, search, served)
    found, complete = _page_of(earlier, search)
    if complete:
        return found
    known = {card.picture for card in earlier.cards}
    fresh = find(Page(0, page.end))
    new = [position for position, card in enumerate(fresh.cards) if card.picture not in known]
    if not search.request.group_by:
        new = new[: page.end - len(known)]
    if not new:
        return found
    longer = Found.joined([earlier, fresh.take(new)])
    if not search.request.group_by:  # a newcomer that would have ranked higher is listed where the user has got to
        longer = longer._replace(ranking=longer.ranking._replace(scores=np.minimum.accumulate(longer.ranking.scores)))
    served.pictures[:] = [card.picture for card in longer.cards]
    served.ranking.CopyFrom(wire.pack(longer.ranking._asdict()))
    return _page_of(longer, search)[0]


def _still_there(catalog: Database, search: ParsedSearch, served: v1.ServedHits) -> Found:
    """The served hits, less those that have since been deleted or replaced, or have left the filter."""
    if not served.pictures:
        return NONE_FOUND
    pictures = served.pictures[:]
    with catalog.read() as db:
        cards = features.cards_of_pictures(db, search.collection.key, pictures, bound(search.request.where))
    kept = [position for position, picture in enumerate(pictures) if picture in cards]
    return Found(Ranking(**wire.unpack(served.ranking)).take(kept), [cards[pictures[position]] for position in kept])


def _page_of(hits: Found, search: ParsedSearch) -> tuple[Found, bool]:
    """The page, and whether it is full."""
    page = search.page
    if not search.request.group_by:
        found = Found(hits.ranking.between(page.offset, page.end), hits.cards[page.offset : page.end])
        return found, len(hits.cards) >= page.end
    groups = Groups(search.request, page.end)
    groups.add(hits)
    return groups.page(page), len(groups) >= page.end
