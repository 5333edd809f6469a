"""The public calls that create, list, watch and delete collections."""

import time

from regionseek_core import v1
from regionseek_core.catalog import codebooks, collections, feedback_log, images, leases
from regionseek_core.catalog.collections import CollectionRow
from regionseek_core.catalog.database import Database
from regionseek_core.errors import AlreadyExists
from regionseek_core.filters import EVERYTHING
from regionseek_core.profiles.registry import DEFAULT_PROFILE, PROFILES, profile_named
from regionseek_core.rpc import call
from regionseek_services.gateway.access import require
from regionseek_services.gateway.image_calls import image_message
from regionseek_services.runtime.collections import collection_named
from regionseek_services.runtime.shards import Shards

_FAILURES_IN_STATUS = 20
_STATUS_SECONDS = 3.0


class CollectionCalls:
    def __init__(self, catalog: Database, shards: Shards, inference: v1.InferenceService) -> None:
        self._catalog, self._shards, self._inference = catalog, shards, inference

    def CreateCollection(self, request: v1.CreateCollectionRequest) -> v1.Collection:
        profile, name = profile_named(request.profile or DEFAULT_PROFILE), request.collection
        with self._catalog.read() as db:
            created, exists = False, collections.find(db, name)
        if not exists:
            require(call.current().key, v1.ROLE_ADMIN, "Creating a collection")
            self._inference.LoadProfile(v1.LoadProfileRequest(profile=profile.name))
            with self._catalog.write() as tx:
                created = collections.create(tx, profile.name, profile.version, name=name)
        collection = collection_named(self._catalog, name)
        if not created and not request.exist_ok:
            raise AlreadyExists(f"The collection {name!r} exists. Get it, or create it with exist_ok.")
        if request.profile not in ("", collection.profile):
            raise AlreadyExists(
                f"The collection {name!r} has the profile {collection.profile!r}, not {request.profile!r}. "
                "Choose another name, or reindex it."
            )
        return _message(collection)

    def GetCollection(self, request: v1.CollectionRequest) -> v1.Collection:
        return _message(collection_named(self._catalog, request.collection))

    def ListCollections(self, request: v1.Empty) -> v1.ListCollectionsResponse:
        allowed = call.current().key.collections
        with self._catalog.read() as db:
            rows = [row for row in collections.in_use(db) if row.name and (not allowed or row.name in allowed)]
        return v1.ListCollectionsResponse(collections=map(_message, rows))

    def DeleteCollection(self, request: v1.CollectionRequest) -> v1.Empty:
        with self._catalog.write() as tx:
            collections.drop(tx, collections.named(tx, request.collection).key)
        return v1.Empty()

    def GetStatus(self, request: v1.CollectionRequest) -> v1.CollectionStatus:
        with self._catalog.read() as db:
            row = collections.named(db, request.collection)
            oldest = leases.oldest(db, row.key)
            status = v1.CollectionStatus(
                collection=_message(row),
                ready=row.ready,
                pending=row.pending,
                failed=row.failed,
                oldest_pending_seconds=time.time() - oldest.accepted_at if oldest else 0,
                failures=map(
                    image_message, images.page(db, row.key, images.FAILED, EVERYTHING, "", _FAILURES_IN_STATUS)
                ),
                problem=row.problem if row.pending else "",
                codebook_version=row.codebook,
                codebook_clusters=codebooks.clusters(db, row),
                job=codebooks.job_message(job) if (job := codebooks.job(db, row.key)) else None,
                logged_sessions=feedback_log.size(db, row.key),
            )
            if successor := collections.successor(db, row.key):
                status.next_profile, status.reindexed = successor.profile, successor.ready + successor.failed
        with call.within(_STATUS_SECONDS):
            status.shards.extend(self._shards.statuses(row))
        return status


def _message(row: CollectionRow) -> v1.Collection:
    message = v1.Collection(name=row.name, profile=row.profile, profile_version=row.profile_version)
    if profile := PROFILES.get(row.profile):
        message.methods.extend(profile.methods)
        message.reads_text = profile.reads_text
    return message
