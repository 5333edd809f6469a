"""What the feeds must hold after the faults, and what a stream and a webhook must have been told meanwhile."""

import random
import threading
from collections import Counter, defaultdict
from contextlib import suppress

import regionseek
from tests.faults.model import RECOVERY_SECONDS
from tests.pictures import picture
from tests.waiting import eventually

_LOGO = picture(1, size=(160, 120))


class FeedAudit:
    """Follows one collection by a stream and by a webhook, from before its first write."""

    def __init__(self, photos, site, insist):
        self.photos, self.site, self.insist, self.path = photos, site, insist, f"/hooks/{photos.name}"
        self.secret = photos.create_webhook(site.page(self.path, 204)).secret
        self.streamed = []
        threading.Thread(target=self._follow, args=[photos.events(follow=True)], daemon=True).start()

    def _follow(self, events):
        with suppress(regionseek.Error, ValueError):  # its store is closed at the end; verify() sees an earlier stop
            for event in events:
                self.streamed.append(event)

    def verify(self, living, deletions, least_ready):
        """`deletions` are the acknowledged ones, in order. `least_ready` counts the pictures that were seen ready."""
        kept = self.insist(lambda: list(self.photos.events()))
        eventually(lambda: kept[-1] in self.streamed and kept[-1].cursor in self._delivered(), RECOVERY_SECONDS)
        streamed, delivered = [event.cursor for event in self.streamed], self._delivered()
        assert len(set(streamed)) == len(streamed), "the stream repeated an event"
        # The purge takes deleted images' events away, so only the others are sure to have reached both.
        surviving = [event.cursor for event in kept]
        assert _among(streamed, surviving) == _among(delivered, surviving) == surviving
        assert _among(streamed, delivered) == _among(delivered, streamed)
        assert [event.image_id for event in kept if event.type == "image.deleted"] == deletions
        lives = defaultdict(Counter)  # each image's events since it was last deleted
        for event in kept:
            lives[event.image_id][event.type] += 1
            if event.type == "image.deleted":
                del lives[event.image_id]
        assert lives.keys() == set(living)
        assert all(life["image.ready"] >= least_ready.get(image_id, 1) for image_id, life in lives.items())
        return lives

    def _delivered(self):
        """In the order of first arrival, since a webhook may repeat."""
        return list(dict.fromkeys(each["data"]["cursor"] for each in self.site.deliveries(self.path, self.secret)))


def _among(cursors, others):
    return list(filter(set(others).__contains__, cursors))


class WatchDriver:
    """Adds pictures by URL to a collection with a saved search. Each is added once, so its events are exact."""

    def __init__(self, photos, site, insist, seed):
        self.photos, self.site, self.insist, self.chance = photos, site, insist, random.Random(seed)
        self.audit, self.is_logo = FeedAudit(photos, site, insist), {}
        self.weights = {self.add_by_url: 4}
        photos.save_search("logo", _LOGO, min_confidence=0.01)

    def add_by_url(self):
        image_id, is_logo = str(len(self.is_logo)), self.chance.random() < 0.7
        url = self.site.page(f"/{image_id}.png", _LOGO if is_logo else picture(len(self.is_logo) + 2))
        with suppress(regionseek.AlreadyExists):  # the reply to an earlier attempt was lost
            self.insist(self.photos.add, url=url, id=image_id, replace=False)
        self.is_logo[image_id] = is_logo

    def verify(self):
        """Returns the number of matches that had to be reported."""
        assert self.insist.wait(self.photos) == regionseek.WaitReport(len(self.is_logo), 0, 0, [])
        for image_id, life in self.audit.verify(self.is_logo, [], {}).items():
            assert life["image.ready"] == 1
            assert self.is_logo[image_id] <= life["search.matched"] <= 1, f"{image_id} has {life}"
        return sum(self.is_logo.values())
