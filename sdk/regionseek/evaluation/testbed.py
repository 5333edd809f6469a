"""A labelled folder, indexed for the duration of an evaluation."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from regionseek import Collection, Session, Store
from regionseek.evaluation.labels import Labels
from regionseek_core.limits import MAX_BATCH

_RANKED, _TWIN = "ranked/", "twin/"

Progress = Callable[[str], AbstractContextManager[Callable[[int, int], None]]]
"""Takes the name of a stage of the work. Its context manager yields a function to call with (done, total)."""


def no_progress(stage: str) -> AbstractContextManager[Callable[[int, int], None]]:
    return nullcontext(lambda done, total: None)


class Testbed:
    """A collection of the labelled pictures under one profile.

    A session never returns a judged image, but the papers rank judged images again. To allow that, `twins` adds a
    second copy of every picture. The judgement goes to that copy, which a filter keeps out of the hits.
    """

    def __init__(self, store: Store, profile: str, twins: bool) -> None:
        self.collection: Collection = store.create_collection(profile, profile)
        self._prefixes = (_RANKED, _TWIN) if twins else (_RANKED,)

    def index(self, folder: Path, labels: Labels, progress: Progress) -> None:
        """Index the labelled pictures. Those that cannot be read are removed from `labels`, with a note."""
        labelled = labels.images
        for prefix in self._prefixes:
            added = self.collection.add_folder(folder, prefix=prefix, metadata={"copy": prefix}).added
            unlabelled = [image for image in added if image.removeprefix(prefix) not in labelled]
            for start in range(0, len(unlabelled), MAX_BATCH):
                self.collection.delete(unlabelled[start : start + MAX_BATCH])
        with progress(f"Indexing with {self.collection.profile}") as update:
            self.collection.wait(progress=lambda counts: update(counts.ready, counts.ready + counts.pending))
        unread = sorted(labelled - {image.id.removeprefix(_RANKED) for image in self.collection.list()})
        labels.note("Pictures that cannot be read are left out", unread)
        labels.leave_out(unread)

    def start(self, image: str, method: str, limit: int, exhaustive: bool) -> Session:
        where = {"copy": _RANKED} if _TWIN in self._prefixes else None
        return self.collection.start_session(
            image_id=_RANKED + image, method=method, limit=limit, where=where, exhaustive=exhaustive
        )

    @staticmethod
    def picture_of(hit_id: str) -> str:
        return hit_id.removeprefix(_RANKED)

    @staticmethod
    def id_to_judge(picture: str, stays_ranked: bool) -> str:
        return (_TWIN if stays_ranked else _RANKED) + picture
