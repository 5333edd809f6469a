"""The last stage: read what the catalog knows of each hit, and write the answer."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from google.protobuf.internal.containers import RepeatedCompositeFieldContainer
from sqlalchemy import Connection

from regionseek_core import v1, wire
from regionseek_core.catalog import features
from regionseek_core.catalog.features import Card
from regionseek_core.features import Floats, starts_of
from regionseek_core.index.ranking import NOTHING, Ranking


class Outdated(Exception):
    """An image changed after its shard had ranked it."""


class Found(NamedTuple):
    ranking: Ranking
    cards: Sequence[Card]  # one for each ranked image

    @classmethod
    def joined(cls, several: Sequence[Found]) -> Found:
        return cls(Ranking.joined([each.ranking for each in several]), [c for each in several for c in each.cards])

    def take(self, positions: Sequence[int]) -> Found:
        return Found(self.ranking.take(positions), [self.cards[position] for position in positions])


NONE_FOUND = Found(NOTHING, [])


def fetch(db: Connection, ranking: Ranking) -> Found:
    keys = ranking.keys.tolist()
    known = features.cards(db, keys)
    cards = [known[key] for key in keys if key in known]
    if [card.change for card in cards] != ranking.changes.tolist():
        raise Outdated
    return Found(ranking, cards)


def add_hits(hits: RepeatedCompositeFieldContainer[v1.Hit], found: Found) -> None:
    ranking = found.ranking
    columns = (
        *match_boxes(ranking, [card.layout for card in found.cards]).T,
        ranking.strengths,
        ranking.parts,
        ranking.regions,
    )
    matches = zip(*(column.tolist() for column in columns), strict=True)
    per_image = (ranking.scores, ranking.confidences, ranking.verified, ranking.counts)
    for card, score, confidence, verified, count in zip(found.cards, *(c.tolist() for c in per_image), strict=True):
        hit = hits.add(id=card.id, score=score, width=card.width, height=card.height, revision=card.shown)
        if card.metadata:
            hit.metadata.MergeFromString(card.metadata)
        if not math.isnan(confidence):
            hit.confidence, hit.verified = confidence, verified
        add = hit.matches.add
        for _ in range(count):
            match = add()
            box = match.box
            box.left, box.top, box.right, box.bottom, match.score, match.part, match.region = next(matches)


def match_boxes(ranking: Ranking, layouts: Sequence[bytes]) -> Floats:
    """Each match's box: where verification placed it, or else its region's bounds."""
    places = wire.layout_rows(b"".join(layouts))
    firsts = starts_of(np.array([*map(len, layouts)], np.int64))[:-1] // (places.shape[1] * places.itemsize)
    bounds = places[np.repeat(firsts, ranking.counts) + ranking.regions, :4]
    return np.where(np.isnan(ranking.boxes), bounds, ranking.boxes)
