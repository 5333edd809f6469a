"""The sixth stage: look closely at the proposed candidates, and pick out those that hold the very same thing."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from regionseek_core import wire
from regionseek_core.catalog import features
from regionseek_core.catalog.database import Database
from regionseek_core.features import Gathered, Ints
from regionseek_core.index.ranking import NOTHING, Ranking
from regionseek_core.keypoints.extraction import extract
from regionseek_core.keypoints.matching import boxes_of
from regionseek_core.storage.blobs import Blobs
from regionseek_core.verification.evidence import Candidates, Evidence, Thing
from regionseek_core.verification.identity import Verdict, confirmed, judge
from regionseek_core.verification.promotion import SURE, of_all, promoted
from regionseek_services.matching.pictures import Pictures
from regionseek_services.matching.planning import PlannedSearch
from regionseek_services.matching.retrieving import Fused

_CROWDED = 0.5  # of a list of proposals; if so many hold the very thing, more may lie beyond it


class Verified(NamedTuple):
    by_plan: Ranking
    ahead: Ranking = NOTHING  # those that go first, in order, with their confidences
    examined: Ranking = NOTHING  # every candidate, with its confidence
    crowded: bool = False


def verify(catalog: Database, blobs: Blobs, search: PlannedSearch, fused: Fused, earlier: Ranking) -> Verified:
    """`earlier` went ahead in a narrower round, and keeps its place."""
    by_plan, (proposed, embeddings) = fused.by_plan, _with_embeddings(catalog, search, fused.proposed)
    if not proposed.size:
        return Verified(by_plan, earlier)
    pictures = Pictures(catalog, blobs, search.embedded, proposed.keys)
    things, evidence = _evidence(search, pictures, proposed.keys, embeddings)
    if len(kept := confirmed(evidence, np.isin(proposed.keys, fused.lookalikes))) < proposed.size:
        proposed, evidence = proposed.take(kept), [each.take(kept) for each in evidence]
    if not proposed.size:
        return Verified(by_plan, earlier)
    verdicts = [
        pictures.checked(*each, proposed.keys) for each in zip(things, evidence, map(judge, evidence), strict=True)
    ]
    verdict = of_all(verdicts)
    examined = _annotated(proposed, evidence, verdicts, verdict, search.parsed.request.copies)
    found = proposed.keys[(verdict.confidences >= SURE) | verdict.located]
    crowded = len(found) > 0 and any(np.isin(keys, found).mean() >= _CROWDED for keys in fused.full)
    if not _may_reorder(search):
        return Verified(by_plan, NOTHING, examined)
    order, confidences = promoted(evidence, verdict, proposed.keys)
    ahead = examined.take(order)._replace(confidences=np.minimum(confidences, earlier.confidences.min(initial=1)))
    if earlier.size:
        ahead = Ranking.joined([earlier, ahead.take(np.flatnonzero(~np.isin(ahead.keys, earlier.keys)))])
    return Verified(by_plan, ahead, examined, crowded)


def _evidence(
    search: PlannedSearch, pictures: Pictures, keys: Ints, embeddings: Gathered
) -> tuple[Sequence[Thing], list[Evidence]]:
    """Where a profile stores no keypoints, a search for copies extracts them from the pictures."""
    things, extracted = search.things, []
    if search.parsed.request.copies and things[0].keypoints is None and (picture := pictures.of_query):
        things = [thing._replace(keypoints=extract(picture, pictures.box(thing))) for thing in things]
        extracted = [extract(pictures.of_candidate(key)) for key in keys.tolist()]
    return things, [*map(Candidates(embeddings, extracted).evidence, things)]


def _may_reorder(search: PlannedSearch) -> bool:
    """A method that was asked for by name keeps its own order, and so does a query that also shuns something."""
    request, profile, method = search.parsed.request, search.parsed.profile, search.parsed.method
    plain = method.name == profile.methods[0] or bool(request.min_confidence)
    return request.copies or (plain and all(part.wanted for part in search.query.parts))


def _with_embeddings(catalog: Database, search: PlannedSearch, proposed: Ranking) -> tuple[Ranking, Gathered]:
    """Less those that have just been deleted."""
    if not (keys := proposed.keys.tolist()):
        return proposed, {}
    with catalog.read() as db:
        stored = features.embeddings(db, keys)
    if len(stored) < len(keys):
        proposed = proposed.take([position for position, key in enumerate(keys) if key in stored])
    return proposed, wire.load_gathered(search.parsed.profile, [stored[key] for key in keys if key in stored])


def _annotated(
    proposed: Ranking, evidence: Sequence[Evidence], verdicts: Sequence[Verdict], verdict: Verdict, copies: bool
) -> Ranking:
    """With confidences, and the boxes that geometry gives. Each image has one match for each thing."""
    boxes = proposed.boxes.reshape(proposed.size, len(verdicts), 4).copy()
    for part, (each, own) in enumerate(zip(evidence, verdicts, strict=True)):
        if each.matches and (placed := own.located & (own.confidences >= SURE)).any():
            boxes[placed, part] = boxes_of(each.matches.transforms[placed])
    verified = verdict.same_picture if copies else verdict.located & (verdict.confidences >= SURE)
    return proposed._replace(confidences=verdict.confidences, verified=verified, boxes=boxes.reshape(-1, 4))
