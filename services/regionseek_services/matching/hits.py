"""From a ranking to hits, with what the catalog knows of each image."""

from collections.abc import MutableSequence
from itertools import accumulate
from typing import Any

import numpy as np

from regionseek_core import v1, wire
from regionseek_core.catalog import collections
from regionseek_core.catalog import features as stored
from regionseek_core.catalog.images import ImageRow
from regionseek_core.errors import Unavailable
from regionseek_core.features import Arrays
from regionseek_services.matching.corpus import ShardedCorpus
from regionseek_services.runtime.backing import Backing

_TRIES = 8

# A page can hold 16,000 matches. Every field of one has a fixed width, so a blank one serves as a template for
# encoding them all at once; its seven values stand at these offsets.
_BLANK_MATCH = v1.Match(box=v1.Box(left=1, top=1, right=1, bottom=1), score=1, part=1, region=1)
_TEMPLATE = np.frombuffer(v1.Hit(matches=[_BLANK_MATCH]).SerializeToString(), np.uint8)
_FIELDS = np.dtype(
    {
        "names": ["left", "top", "right", "bottom", "strength", "part", "region"],
        "formats": ["<f4"] * 5 + ["<u4"] * 2,
        "offsets": [5, 10, 15, 20, 25, 30, 35],
        "itemsize": len(_TEMPLATE),
    }
)


def find_hits(backing: Backing, corpus: ShardedCorpus, target: v1.Target, offset: int, limit: int, hits: Any) -> None:
    """Append a page to `hits`. If one of its images changes meanwhile, the page is found again."""
    for _ in range(_TRIES):
        ranking = corpus.rank(target, offset, limit)
        if not ranking:
            return
        keys = ranking["keys"].tolist()
        with backing.catalog.read() as db:
            found = stored.cards(db, keys)
            cards = [found[key] for key in keys if key in found]
            if [card[1] for card in cards] == ranking["changes"].tolist():
                _append(hits, ranking, cards)
                return
            corpus.catch_up(collections.keyed(db, corpus.collection.key))
    raise Unavailable("The best images kept changing during the search. Try again.")


def _append(hits: Any, ranking: Arrays, cards: MutableSequence[ImageRow]) -> None:
    layouts = [card[7] for card in cards]
    places = wire.layout_rows(b"".join(layouts))
    firsts = np.array([0, *accumulate(map(len, layouts[:-1]))]) // places.strides[0]
    boxes = places[np.repeat(firsts, ranking["counts"]) + ranking["region"]]
    matches = np.tile(_TEMPLATE, len(boxes)).view(_FIELDS)
    for side, name in enumerate(("left", "top", "right", "bottom")):
        matches[name] = boxes[:, side]
    for name in ("strength", "part", "region"):
        matches[name] = ranking[name]
    encoded, start = matches.view(np.uint8).tobytes(), 0
    ends = (np.cumsum(ranking["counts"]) * len(_TEMPLATE)).tolist()
    for (_, _, image_id, values, width, height, shown, _), score, end in zip(
        cards, ranking["scores"].tolist(), ends, strict=True
    ):
        hit = hits.add(id=image_id, score=score, width=width, height=height, revision=shown)
        hit.MergeFromString(encoded[start:end])
        if values:
            hit.metadata.MergeFromString(values)
        start = end
