"""The public calls that create, list, watch and delete collections."""

import time
from collections.abc import Mapping

from regionseek_core import limits, v1
from regionseek_core.catalog import codebooks, collections, feedback_log, folders, grants, images, leases, webhooks
from regionseek_core.catalog.collections import CollectionRow
from regionseek_core.catalog.database import Database
from regionseek_core.errors import AlreadyExists, InvalidArgument
from regionseek_core.filters import EVERYTHING
from regionseek_core.profiles.registry import DEFAULT_PROFILE, PROFILES, profile_named
from regionseek_core.rpc import call
from regionseek_services.gateway.access import require, usable
from regionseek_services.gateway.image_calls import image_message
from regionseek_services.runtime.collections import collection_named
from regionseek_services.runtime.shards import Shards

_FAILURES_IN_STATUS = 20
_STATUS_SECONDS = 3.0
_FOLDER_PROBLEM = "The server could not read its folder. An admin can see why."  # the real reason names paths


class CollectionCalls:
    def __init__(
        self, catalog: Database, shards: Shards, inference: v1.InferenceService, followed: Mapping[str, str]
    ) -> None:
        self._catalog, self._shards, self._inference, self._followed = catalog, shards, inference, followed

    def CreateCollection(self, request: v1.CreateCollectionRequest) -> v1.Collection:
        profile, name = profile_named(request.profile or DEFAULT_PROFILE), request.collection
        key = call.current().key
        with self._catalog.read() as db:
            created, exists = False, collections.find(db, name)
        if not exists:
            require(key, v1.ROLE_ADMIN, "Creating a collection")
            self._inference.LoadProfile(v1.LoadProfileRequest(profile=profile.name))
            with self._catalog.write() as tx:
                created = collections.create(tx, profile.name, profile.version, name=name, gps=request.gps)
                if created:
                    grants.renew(tx, key.id, name)
        with self._catalog.read() as db:
            collection = collections.named(db, name)
            grants.check(db, key.id, name)
        if not created and not request.exist_ok:
            raise AlreadyExists(f"The collection {name!r} exists. Get it, or create it with exist_ok.")
        if request.profile not in ("", collection.profile):
            raise AlreadyExists(
                f"The collection {name!r} has the profile {collection.profile!r}, not {request.profile!r}. "
                "Choose another name, or reindex it."
            )
        if request.HasField("gps") and request.gps != collection.gps:
            reads = "reads" if collection.gps else "does not read"
            raise AlreadyExists(f"The collection {name!r} {reads} GPS, which cannot be changed. Choose another name.")
        return self._message(collection)

    def GetCollection(self, request: v1.CollectionRequest) -> v1.Collection:
        return self._message(collection_named(self._catalog, request.collection))

    def ListCollections(self, request: v1.Empty) -> v1.ListCollectionsResponse:
        with self._catalog.read() as db:
            allowed = usable(db, call.current().key)
            rows = collections.in_use(db) if allowed is None else collections.by_names(db, list(allowed))
        return v1.ListCollectionsResponse(collections=(self._message(row) for row in rows if row.name))

    def ListFolders(self, request: v1.ListFoldersRequest) -> v1.ListFoldersResponse:
        if not (request.collection or request.origin):
            raise InvalidArgument("Give a collection, an origin, or both.")
        key = call.current().key
        with self._catalog.read() as db:
            if request.collection:
                collections.named(db, request.collection)
            if request.origin:
                limits.check_id(request.origin, "An origin")
            allowed, found = usable(db, key), folders.listed(db, request.collection, request.origin, key.id_prefix)
        return v1.ListFoldersResponse(folders=(each for each in found if allowed is None or each.collection in allowed))

    def DeleteCollection(self, request: v1.CollectionRequest) -> v1.Empty:
        with self._catalog.write() as tx:
            collections.drop(tx, collections.named(tx, request.collection).key)
            grants.lapse(tx, request.collection)
        return v1.Empty()

    def GetStatus(self, request: v1.CollectionRequest) -> v1.CollectionStatus:
        with self._catalog.read() as db:
            row = collections.named(db, request.collection)
            oldest = leases.oldest(db, row.key)
            status = v1.CollectionStatus(
                collection=self._message(row),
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
                webhooks=webhooks.listed(db, row.id),
            )
            if successor := collections.successor(db, row.key):
                status.next_profile, status.reindexed = successor.profile, successor.ready + successor.failed
        with call.within(_STATUS_SECONDS):
            status.shards.extend(self._shards.statuses(row))
        return status

    def _message(self, row: CollectionRow) -> v1.Collection:
        key = call.current().key
        message = v1.Collection(id=row.id, name=row.name, profile=row.profile, profile_version=row.profile_version)
        message.role, message.id_prefix, message.followed = key.role, key.id_prefix, row.id in self._followed
        message.gps = row.gps
        if problem := self._followed.get(row.id):
            message.folder_problem = problem if key.role == v1.ROLE_ADMIN else _FOLDER_PROBLEM
        if profile := PROFILES.get(row.profile):
            message.methods.extend(profile.methods)
            message.reads_text = profile.reads_text
        return message
