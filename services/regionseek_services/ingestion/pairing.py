"""Deciding which absent image each arriving file is."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from regionseek_core.catalog.absences import TAKEN_DOWN, Absence
from regionseek_core.file_identity import Stamp, base_name
from regionseek_core.text import normalised
from regionseek_services.ingestion.arrivals import Arrival


class _File(NamedTuple):
    digest: str
    id: str
    name: str
    stamp: Stamp

    @classmethod
    def of(cls, digest: str, image_id: str, fingerprint: str) -> _File:
        return cls(digest, normalised(image_id), base_name(normalised(image_id)), Stamp.of(fingerprint))


_Clue = Callable[[_File], Hashable]
# Files with the same content are told apart by what else they have in common, the strongest evidence first.
_HASHED: tuple[_Clue, ...] = (
    lambda file: (file.digest, file.id),
    lambda file: (file.digest, file.name, file.stamp),
    lambda file: (file.digest, file.stamp),
    lambda file: (file.digest, file.name),
    lambda file: file.digest,
)
_FROM_ANOTHER_FOLDER: tuple[_Clue, ...] = (lambda file: (file.digest, file.stamp),)
# An image has no digest if it left before it was first read, or if it was deleted under format 1.
_UNHASHED: tuple[_Clue, ...] = (lambda file: (file.stamp, file.name), lambda file: file.stamp)
_UNHASHED_AND_DELETED: tuple[_Clue, ...] = (lambda file: (file.stamp.size, file.name),)


def pair(files: Sequence[Arrival], origin: str, absent: Sequence[Absence]) -> dict[str, Absence]:
    """By the file's id. Each absent image goes to at most one file, and the time is linear in their numbers."""
    described = {file.id: _File.of(file.digest, file.id, file.image.fingerprint) for file in files}
    pairs: dict[str, Absence] = {}
    own = [each for each in absent if each.content["origin"] == origin]
    unhashed = [each for each in own if not each.digest]
    foreign = [
        each for each in absent if each.content["origin"] != origin and each.may_be(origin, each.content["fingerprint"])
    ]
    for clues, candidates in (
        (_HASHED, [each for each in own if each.digest]),
        (_FROM_ANOTHER_FOLDER, foreign),
        (_UNHASHED, unhashed),
        (_UNHASHED_AND_DELETED, [each for each in unhashed if each.reason == TAKEN_DOWN]),
    ):
        for clue in clues:
            taken, waiting = {each.key for each in pairs.values()}, defaultdict[Hashable, deque[Absence]](deque)
            for each in candidates:
                if each.key not in taken:
                    waiting[clue(_File.of(each.digest, each.id, each.content["fingerprint"]))].append(each)
            for image_id, file in described.items():
                if image_id not in pairs and (queue := waiting.get(clue(file))) and queue[0].applies_to(image_id):
                    pairs[image_id] = queue.popleft()
    return pairs
