"""Random operations on a collection, each checked against a simple model of what it must hold."""

import random
import time
from collections import Counter, defaultdict

import pytest

import regionseek
from regionseek_core import v1
from tests.pictures import ids, picture

RECOVERY_SECONDS = 120
PASSING = (regionseek.Unavailable, regionseek.Timeout, regionseek.Overloaded)
GROUPS = 4


class Insisting:
    """Repeats each call until it is acknowledged, and measures the outages."""

    def __init__(self):
        self.counts, self.longest_outage = Counter(), 0.0

    def __call__(self, call, *arguments, passing=PASSING, **options):
        began = time.monotonic()
        while True:
            try:
                return call(*arguments, **options)
            except passing as error:
                self.counts["refusals"] += 1
                self.longest_outage = max(self.longest_outage, time.monotonic() - began)
                assert time.monotonic() - began < RECOVERY_SECONDS, f"no recovery from {error!r}"
                time.sleep(0.1)

    def wait(self, photos):
        return self(photos.wait, timeout=RECOVERY_SECONDS, passing=(*PASSING, regionseek.FailedPrecondition))


class Driver:
    """Every write has a rising version and is repeated until acknowledged, so the model is exact."""

    def __init__(self, store, photos, tenant, insist, seed, id_count):
        """`tenant` is the collection under a write key for group 0."""
        self.stub, self.photos, self.tenant, self.insist = store.stub, photos, tenant, insist
        self.chance, self.id_count = random.Random(seed), id_count
        self.images = {}  # each id's metadata, and the width that tells its newest picture
        self.earlier = {}  # the same of the pictures that may still be searched in its place
        self.searchable = set()  # seen ready, and not deleted since
        self.deletions, self.seen_ready = [], defaultdict(set)  # the widths seen ready since an id was deleted
        self.session, self.version = None, 0
        self.judged, self.standing, self.outdated = set(), {}, set()
        self.weights = {self.add: 28, self.update: 10, self.delete: 8, self.get: 12, self.search: 24, self.converse: 10}
        self.weights |= {self.turn_pages: 2, self.add_without_replacing: 2, self.trespass: 2, self.search_as_tenant: 4}

    def add(self):
        image_id, metadata, width = (
            str(self.chance.randrange(self.id_count)),
            self._metadata(),
            self.chance.randrange(40, 120),
        )
        result = self.insist(self.photos.add, picture(self.version, size=(width, 48)), image_id, metadata, self.version)
        assert result.outcome == "applied"
        self.earlier[image_id] = self._possible(image_id) if image_id in self.images else []
        self.images[image_id] = (metadata, width)
        self._outdate(image_id)

    def add_without_replacing(self):
        with pytest.raises(regionseek.AlreadyExists):
            self.insist(self.photos.add, picture(), self._some_id(), replace=False)

    def update(self):
        image_id, metadata = self._some_id(), self._metadata()
        assert self.insist(self.photos.update_metadata, image_id, metadata, version=self.version)
        self.images[image_id] = (metadata, self.images[image_id][1])
        self.earlier[image_id] = [(metadata, width) for _, width in self.earlier[image_id]]

    def delete(self):
        image_id = self._some_id()
        self.version += 1
        self.insist(self.photos.delete, image_id, version=self.version)
        del self.images[image_id]
        self.deletions.append(image_id)
        self.seen_ready.pop(image_id, None)
        self.searchable.discard(image_id)
        self._outdate(image_id)

    def trespass(self):
        """A filtered key's delete of an id outside its filter does nothing, whatever its version."""
        image_id = str(self.chance.randrange(self.id_count))
        if image_id not in self.images or self.images[image_id][0]["group"] != 0:
            assert self.insist(self.tenant.delete, image_id, version=10**15) == 0

    def get(self):
        image = self.insist(self.photos.get, self._some_id())
        assert image.error is None
        assert image.metadata in [metadata for metadata, _ in self._possible(image.id)]
        if image.state == "ready":
            assert (image.metadata, image.width) == self.images[image.id]
            self.searchable.add(image.id)
            self.seen_ready[image.id].add(image.width)
            self.earlier[image.id] = []

    def search(self):
        group, limit = self.chance.choice([None, *range(GROUPS)]), self.chance.choice([5, 1000])
        query = {"image": picture(self.version)}
        if self.searchable and self.chance.random() < 0.7:
            query = {"image_id": self.chance.choice(sorted(self.searchable))}
        hits = self.insist(self.photos.search, where=None if group is None else {"group": group}, limit=limit, **query)
        self._check(hits, limit, {query.get("image_id")}, group)

    def search_as_tenant(self):
        hits = self.insist(self.tenant.search, picture(self.version), limit=1000)
        self._check(hits, 1000, set(), 0)
        assert all(self.images[hit.id][0]["group"] == 0 for hit in hits), "the key must pass the new metadata too"

    def converse(self):
        if self.session is None:
            self.session = self.insist(self.photos.start_session, picture(self.version), limit=8)
            self.judged, self.standing, self.outdated = set(), {}, set()
        page = ids(self.insist(lambda: self.session.hits))
        verdicts = {image_id: place < 2 for place, image_id in enumerate(page)}
        request = v1.GiveFeedbackRequest(collection=self.photos.name, session_id=self.session.id)
        request.request_id = f"{self.chance.getrandbits(64):x}"
        request.judgements.extend(v1.Judgement(id=image_id, relevant=verdict) for image_id, verdict in verdicts.items())
        if page:
            first, repeated = (self.insist(self.stub.GiveFeedback, request) for _ in range(2))
            assert len(first.rounds) == len(repeated.rounds), "feedback whose reply was lost was applied twice"
        self.judged.update(page)
        self.outdated -= set(page)
        self.standing |= {each: verdicts[each] for each in page if not self.earlier[each]}
        self._check(self.insist(lambda: self.session.hits), 0, self.judged, None)
        self._check(self.insist(lambda: self.session.suggestions), 0, set(), None)
        self._check_judgements()
        if self.chance.random() < 0.3:
            self.insist(self.session.finish)
            self.session = None

    def turn_pages(self):
        """Images that arrive between two pages make no hit repeat or go missing."""
        session = self.insist(self.photos.start_session, picture(self.version), limit=10)
        settled = {each for each in self.searchable if not self.earlier[each]}
        seen = ids(self.insist(session.page, 0, 10))
        if unused := sorted(set(map(str, range(self.id_count))) - self.images.keys()):
            self.images[unused[0]], self.earlier[unused[0]] = (self._metadata(), 64), []
            self.insist(self.photos.add, picture(self.version - 1), unused[0], self.images[unused[0]][0], self.version)
        seen += ids(self.insist(session.page, 10, 1000))
        assert sorted(each for each in seen if each in settled) == sorted(settled)

    def verify(self):
        """Nothing is stuck, and the collection holds just what was acknowledged."""
        assert self.insist.wait(self.photos) == regionseek.WaitReport(len(self.images), 0, 0, [])
        for found in (self.insist(self.photos.list), self.insist(self.photos.search, picture(), limit=1000)):
            assert {each.id: (each.metadata, each.width) for each in found} == self.images
        assert all(self.insist(self.photos.preview, image_id) for image_id in self.images)
        self.searchable, self.earlier = set(self.images), {image_id: [] for image_id in self.images}

    def _check(self, hits, limit, excluded, group):
        assert len(set(ids(hits))) == len(hits)
        for hit in hits:
            assert hit.id in self.images, f"{hit.id} was deleted"
            assert (hit.metadata, hit.width) in self._possible(hit.id), "a picture is under another's metadata"
            assert group in (None, hit.metadata["group"])
        certain = [
            name
            for name in self.searchable - excluded
            if all(group in (None, each["group"]) for each, _ in self._possible(name))
        ]
        assert len(hits) >= min(limit, len(certain))

    def _check_judgements(self):
        """A judgement stays with the picture that was judged, and never passes to its id's next one."""
        replaced = {each for each in self.outdated if not self.earlier[each] or each not in self.images}
        judgements = self.insist(lambda: self.session.judgements)
        assert self.standing.items() <= judgements.items()
        assert not replaced & judgements.keys()

    def _outdate(self, image_id):
        if self.standing.pop(image_id, None) is not None:
            self.outdated.add(image_id)

    def _possible(self, image_id):
        return [*self.earlier[image_id], self.images[image_id]]

    def _metadata(self):
        self.version += 1
        return {"group": self.chance.randrange(GROUPS), "version": self.version}

    def _some_id(self):
        return self.chance.choice(sorted(self.images))
