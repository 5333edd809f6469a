"""Between the judgements that users give, by id, and those that a session stores, by picture."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from regionseek_core import limits, v1, wire
from regionseek_core.catalog import features, images
from regionseek_core.catalog.collections import CollectionRow
from regionseek_core.catalog.features import Card
from regionseek_core.errors import InvalidArgument
from regionseek_core.judgements import contradict, in_force, region_of
from regionseek_services.matching.planning import JudgedImage
from regionseek_services.runtime.scope import bound


class Judged(NamedTuple):
    """A session's judgements as they stand. One whose picture the caller cannot see lapses until that returns."""

    rounds: list[v1.Round]
    cards: dict[str, Card]  # by id

    @classmethod
    def of(cls, db: Connection, collection: CollectionRow, stored: Sequence[v1.StoredRound]) -> Judged:
        pictures = list({judgement.picture for each in stored for judgement in each.judgements})
        cards = features.cards_of_pictures(db, collection.key, pictures, bound()) if pictures else {}
        rounds = [
            v1.Round(judgements=[_by_id(one, cards[one.picture]) for one in each.judgements if one.picture in cards])
            for each in stored
        ]
        return cls(rounds, {card.id: card for card in cards.values()})

    def digest(self) -> str:
        """Equal for two sets of judgements that give the same ranking."""
        said = [(self.cards[each.id].picture, each.relevant, region_of(each), n) for n, each in in_force(self.rounds)]
        return hashlib.sha256(repr(said).encode()).hexdigest()[:16]

    def with_embeddings(self, db: Connection) -> list[JudgedImage]:
        stored = features.embeddings(db, [card.key for card in self.cards.values()])
        keyed = ((self.cards[each.id].key, number, each) for number, each in in_force(self.rounds))
        return [JudgedImage(key, stored[key], n, e.relevant, region_of(e)) for key, n, e in keyed if key in stored]


def stored_round(db: Connection, collection: CollectionRow, judgements: Sequence[v1.Judgement]) -> v1.StoredRound:
    """Check a round whole, and bind each judgement to the picture that its id shows now."""
    limits.check_count(judgements, limits.MAX_JUDGEMENTS, "judgements")
    limits.check_boxes(judgement.box for judgement in judgements if judgement.HasField("box"))
    if unsaid := [judgement.id for judgement in judgements if not judgement.HasField("relevant")]:
        raise InvalidArgument(f"The judgement of {unsaid[0][:80]!r} needs `relevant`: true or false.")
    rows = images.searchable(db, collection, [judgement.id for judgement in judgements], bound())
    stored, by_image = v1.StoredRound(), dict[str, dict[tuple[int | None, bool], v1.Judgement]]()
    for given, row in zip(judgements, rows, strict=True):
        one = stored.judgements.add(picture=row.picture, relevant=given.relevant)
        if given.HasField("region"):
            regions = wire.regions(row.layout)
            limits.check_range(f"The region of {row.id!r}", given.region, 0, len(regions) - 1)
            one.MergeFrom(v1.StoredJudgement(region=given.region, box=regions[given.region].box))
        elif given.HasField("box"):
            one.MergeFrom(v1.StoredJudgement(region=_region_in(given.box, row.layout), box=given.box))
        resolved = v1.Judgement(relevant=one.relevant, region=one.region if one.HasField("region") else None)
        others = by_image.setdefault(row.id, {})
        if any(contradict(resolved, other) for other in others.values()):
            raise InvalidArgument(f"{row.id!r} is marked both relevant and irrelevant: choose one.")
        others[region_of(resolved), resolved.relevant] = resolved
    return stored


def _by_id(stored: v1.StoredJudgement, card: Card) -> v1.Judgement:
    judgement = v1.Judgement(id=card.id, relevant=stored.relevant)
    if stored.HasField("box"):
        judgement.box.CopyFrom(stored.box)
        known = stored.HasField("region") and stored.region < len(wire.layout_rows(card.layout))
        judgement.region = stored.region if known else _region_in(stored.box, card.layout)
    return judgement


def _region_in(box: v1.Box, layout: bytes) -> int:
    """The region whose bounds have the greatest intersection over union with the box."""
    bounds, given = wire.layout_rows(layout)[:, :4], wire.box_array([box])
    shared = (np.minimum(bounds[:, 2:], given[:, 2:]) - np.maximum(bounds[:, :2], given[:, :2])).clip(0).prod(axis=1)
    areas = [(boxes[:, 2:] - boxes[:, :2]).prod(axis=1) for boxes in (bounds, given)]
    return int(np.argmax(shared / (areas[0] + areas[1] - shared)))
