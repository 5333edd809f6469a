"""A simulated user, who judges the first page of every round by the labels."""

import random
from collections.abc import Iterator
from typing import NamedTuple

from regionseek import Session
from regionseek.evaluation.labels import LabelledQuery
from regionseek.evaluation.protocol import Protocol, System
from regionseek.evaluation.testbed import Testbed
from regionseek_core import limits


class Turn(NamedTuple):
    session: Session
    hits: list[str]  # pictures, best first
    judged: list[str]  # before this round, in the order first shown


def simulate_session(
    testbed: Testbed, system: System, protocol: Protocol, query: LabelledQuery, wanted: set[str]
) -> Iterator[Turn]:
    """Yield the first search and each round of feedback.

    The session is left unfinished, so that it stays out of the feedback log.
    """
    session = testbed.start(query.image, system.method, min(protocol.depth, limits.MAX_HITS), system.exhaustive)
    hits, judged = session.hits, dict[str, bool]()
    for done in range(protocol.rounds + 1):
        ranking = [testbed.picture_of(hit.id) for hit in hits]
        for offset in range(limits.MAX_HITS, protocol.depth, limits.MAX_HITS):
            further = session.page(offset, min(limits.MAX_HITS, protocol.depth - offset))
            ranking += [testbed.picture_of(hit.id) for hit in further]
        yield Turn(session, ranking, [*judged])
        if done == protocol.rounds:
            return
        verdicts: dict[bool, list[str]] = {True: [], False: []}
        for picture in ranking[: protocol.page]:
            if picture not in judged:
                # Seeded by the picture, so that every system gets the same wrong judgements.
                mistaken = random.Random(f"{protocol.seed} {query} {picture}").random() < protocol.mistakes
                judged[picture] = (picture in wanted) != mistaken
                verdicts[judged[picture]].append(testbed.id_to_judge(picture, protocol.rank_judged))
        hits = session.feedback(verdicts[True], verdicts[False])
