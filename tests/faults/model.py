"""Random operations on a collection, each checked against a simple model of what it must hold."""

import random
import time
from collections import Counter

import regionseek
from tests.pictures import ids, picture

RECOVERY_SECONDS = 120
PASSING = (regionseek.Unavailable, regionseek.Timeout, regionseek.Overloaded)
GROUPS = 4


class Driver:
    """Every write has a rising version and is repeated until acknowledged, so the model is exact."""

    def __init__(self, photos, seed, id_count):
        self.photos, self.chance, self.id_count = photos, random.Random(seed), id_count
        self.images = {}  # each id's metadata, and the width that tells its newest picture
        self.searchable = set()  # seen ready, and not deleted since
        self.session, self.version = None, 0
        self.counts, self.longest_outage = Counter(), 0.0

    def step(self):
        weights = {self.add: 30, self.update: 10, self.delete: 8, self.get: 12, self.search: 28, self.converse: 12}
        operation = self.chance.choices(list(weights), list(weights.values()))[0] if self.images else self.add
        operation()
        self.counts[operation.__name__] += 1

    def insist(self, call, *arguments, passing=PASSING, **options):
        began = time.monotonic()
        while True:
            try:
                return call(*arguments, **options)
            except passing as error:
                self.counts["refusals"] += 1
                self.longest_outage = max(self.longest_outage, time.monotonic() - began)
                assert time.monotonic() - began < RECOVERY_SECONDS, f"no recovery from {error!r}"
                time.sleep(0.1)

    def add(self):
        image_id, metadata, width = (
            str(self.chance.randrange(self.id_count)),
            self._metadata(),
            self.chance.randrange(40, 120),
        )
        result = self.insist(self.photos.add, picture(self.version, size=(width, 48)), image_id, metadata, self.version)
        assert result.outcome == "applied"
        self.images[image_id] = (metadata, width)

    def update(self):
        image_id, metadata = self._some_id(), self._metadata()
        assert self.insist(self.photos.update_metadata, image_id, metadata, version=self.version)
        self.images[image_id] = (metadata, self.images[image_id][1])

    def delete(self):
        image_id = self._some_id()
        self.version += 1
        self.insist(self.photos.delete, image_id, version=self.version)
        del self.images[image_id]
        self.searchable.discard(image_id)

    def get(self):
        image = self.insist(self.photos.get, self._some_id())
        assert image.error is None
        if image.state == "ready":
            assert (image.metadata, image.width) == self.images[image.id]
            self.searchable.add(image.id)

    def search(self):
        group, limit = self.chance.choice([None, *range(GROUPS)]), self.chance.choice([5, 1000])
        query = {"image": picture(self.version)}
        if self.searchable and self.chance.random() < 0.7:
            query = {"image_id": self.chance.choice(sorted(self.searchable))}
        hits = self.insist(self.photos.search, where=None if group is None else {"group": group}, limit=limit, **query)
        self._check(hits, limit, {query.get("image_id")}, group)

    def converse(self):
        if self.session is None:
            self.session, self.judged = self.insist(self.photos.start_session, picture(self.version), limit=8), set()
        page = ids(self.insist(lambda: self.session.hits))
        self._check(self.insist(self.session.feedback, page[:2], page[2:]), 8, self.judged.union(page), None)
        self.judged.update(page)
        self._check(self.insist(lambda: self.session.suggestions), 0, set(), None)
        if self.chance.random() < 0.3:
            self.insist(self.session.finish)
            self.session = None

    def verify(self):
        """Nothing is stuck, and the collection holds just what was acknowledged."""
        waiting = (*PASSING, regionseek.FailedPrecondition)
        report = self.insist(self.photos.wait, timeout=RECOVERY_SECONDS, passing=waiting)
        assert report == regionseek.WaitReport(len(self.images), 0, 0, [])
        for found in (self.insist(self.photos.list), self.insist(self.photos.search, picture(), limit=1000)):
            assert {each.id: (each.metadata, each.width) for each in found} == self.images
        assert all(self.insist(self.photos.preview, image_id) for image_id in self.images)

    def _check(self, hits, limit, excluded, group):
        assert len(set(ids(hits))) == len(hits)
        for hit in hits:
            assert hit.id in self.images, f"{hit.id} was deleted"
            assert hit.metadata == self.images[hit.id][0]
            assert group in (None, hit.metadata["group"])
        certain = [name for name in self.searchable - excluded if group in (None, self.images[name][0]["group"])]
        assert len(hits) >= min(limit, len(certain))

    def _metadata(self):
        self.version += 1
        return {"group": self.chance.randrange(GROUPS), "version": self.version}

    def _some_id(self):
        return self.chance.choice(sorted(self.images))
