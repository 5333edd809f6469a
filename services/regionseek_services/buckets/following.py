"""Sharing out the followed buckets among the replicas."""

import threading
import time
from functools import partial
from typing import TYPE_CHECKING

from regionseek_core.catalog import leader_leases, sources
from regionseek_core.catalog.database import Database
from regionseek_services.buckets.follower import Follower
from regionseek_services.ingestion.accepting import Acceptor
from regionseek_services.ingestion.reconciling import Reconciler
from regionseek_services.runtime.background import Background

if TYPE_CHECKING:
    from regionseek_core.storage.s3 import S3

_LEASE_SECONDS = 15.0
_RENEWAL_SECONDS = 3.0


class Buckets:
    """Keeps one follower for each source, on whichever replica holds the source's leader lease."""

    def __init__(
        self,
        catalog: Database,
        s3: S3,
        acceptor: Acceptor,
        reconciler: Reconciler,
        process: str,
        compare_seconds: float,
    ) -> None:
        self._catalog, self._process = catalog, process
        self._follower = partial(Follower, catalog, s3, acceptor, reconciler, compare_seconds)
        self._followers: dict[tuple[str, str], Follower] = {}  # by the source's id and the collection's key
        self._listed: dict[str, str] = {}
        self._renew_at = 0.0

    def start(self, background: Background) -> None:
        background.every(0.5, "sources", lambda: self._assign(background.stopping))

    def _assign(self, stopping: threading.Event) -> None:
        with self._catalog.read() as db:
            listed = sources.every(db)
        if listed == self._listed and (not listed or time.monotonic() < self._renew_at):
            return
        with self._catalog.write() as tx:
            # In a fixed order, so that two replicas cannot deadlock.
            mine = {
                each
                for each in sorted(listed.items())
                if leader_leases.hold(tx, f"source {each[0]}", self._process, _LEASE_SECONDS)
            }
            for source_id, collection in mine - self._followers.keys():
                for source in sources.of(tx, collection):
                    if source.id == source_id:
                        self._followers[source_id, collection] = self._follower(collection, source, stopping)
        for lost in self._followers.keys() - mine:
            self._followers.pop(lost).dismissed.set()
        self._listed, self._renew_at = listed, time.monotonic() + _RENEWAL_SECONDS
