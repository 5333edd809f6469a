"""The background task that tags the images which were there before a search was saved."""

from contextlib import suppress

from regionseek_core import v1
from regionseek_core.catalog import collections, images, saved_searches
from regionseek_core.catalog.database import Database
from regionseek_core.catalog.features import Card
from regionseek_core.catalog.writes import Edit
from regionseek_core.errors import Superseded
from regionseek_core.judgements import in_force
from regionseek_core.storage.bus import COLLECTION_CHANGED, Bus
from regionseek_services.matching.parsing import Page
from regionseek_services.matching.pipeline import Pipeline
from regionseek_services.matching.saved.resuming import Planner
from regionseek_services.matching.saved.tagging import add_tags
from regionseek_services.matching.saved.watchers import Saved
from regionseek_services.runtime.background import Background
from regionseek_services.runtime.scope import bound

_PAGE = Page(0, 500)


class Backfiller:
    def __init__(self, catalog: Database, bus: Bus, pipeline: Pipeline, planner: Planner) -> None:
        self._catalog, self._bus, self._pipeline, self._planner = catalog, bus, pipeline, planner

    def start(self, background: Background) -> None:
        def step() -> None:
            with self._catalog.read() as db:
                rows = saved_searches.tagging(db)
            for saved in (Saved(row, row.message()) for row in rows):
                with suppress(Superseded), saved.as_its_owner():
                    self._tag_all(saved, background)

        background.every(0.25, "tagging", step)

    def _tag_all(self, saved: Saved, background: Background) -> None:
        """Tagging twice changes nothing, so work that was interrupted just starts again."""
        with self._catalog.read() as db:
            collection = collections.keyed(db, saved.row.collection)
        if not (resumed := self._planner.embedded(collection, saved)):
            return
        planned, judged = self._planner.plan(*resumed), resumed[1]
        liked = {each.id: judged.cards[each.id] for _, each in in_force(judged.rounds) if each.relevant}
        done, going_on = list[int](), self._tag(saved, list(liked.values()))
        while going_on:
            if background.stopping.is_set():
                return
            cards = self._pipeline.find(planned.narrowed(v1.Struct(), done), _PAGE).cards
            going_on = self._tag(saved, list(cards)) and len(cards) == _PAGE.limit
            done += [card.key for card in cards]
        with self._catalog.write() as tx:
            saved_searches.change(tx, saved.row.id, tagging=False)

    def _tag(self, saved: Saved, cards: list[Card]) -> bool:
        """False if the search has been deleted."""
        key, pictures = saved.row.collection, {card.id: card.picture for card in cards}
        with self._catalog.write(key) as tx:
            edit = Edit(tx, key)
            if saved.row.id not in [row.id for row in saved_searches.tagging(tx, key)]:
                return False
            rows = images.by_ids(tx, key, list(pictures), bound(saved.summary.search.where))
            add_tags(edit, [(saved, row) for name, row in rows.items() if row.picture == pictures[name]])
            edit.apply()
        self._bus.publish(COLLECTION_CHANGED, key)
        return True
