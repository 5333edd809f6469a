"""The public calls that manage keys and sources."""

from regionseek_core import filters, limits, v1
from regionseek_core.catalog import collections, keys, sources
from regionseek_core.catalog.database import Database
from regionseek_core.errors import FailedPrecondition, InvalidArgument
from regionseek_core.rpc import call
from regionseek_services.gateway.access import Access


class AdminCalls:
    def __init__(self, catalog: Database, access: Access) -> None:
        self._catalog, self._access = catalog, access

    def CreateKey(self, request: v1.CreateKeyRequest) -> v1.Key:
        if request.name:
            limits.check_id(request.name, "A key's name")
        if request.role not in (v1.ROLE_READ, v1.ROLE_WRITE, v1.ROLE_ADMIN):
            raise InvalidArgument("Give the key a role: read, write or admin.")
        limits.check_count(request.collections, limits.MAX_BATCH, "collections")
        for name in request.collections:
            limits.check_name(name)
        limits.check_count(request.where.SerializeToString(), limits.MAX_METADATA_BYTES, "bytes of a mandatory filter")
        if filters.parse(request.where) != filters.EVERYTHING and request.role == v1.ROLE_ADMIN:
            raise InvalidArgument("An admin key cannot have a mandatory filter. Give it the role read or write.")
        keeps_a_way_in = request.role == v1.ROLE_ADMIN and not request.collections
        if not (keeps_a_way_in or call.current().in_process or self._access.needs_keys()):
            raise FailedPrecondition(
                "Once a key exists, every call needs one. Create an admin key for all collections first, and use it "
                "to create this one."
            )
        key = v1.Key(name=request.name, role=request.role, collections=request.collections, where=request.where)
        with self._catalog.write() as tx:
            keys.create(tx, key)
        return key

    def ListKeys(self, request: v1.Empty) -> v1.ListKeysResponse:
        with self._catalog.read() as db:
            return v1.ListKeysResponse(keys=keys.every(db))

    def RevokeKey(self, request: v1.RevokeKeyRequest) -> v1.Empty:
        with self._catalog.write() as tx:
            keys.revoke(tx, request.key_id)
        return v1.Empty()

    def ListSources(self, request: v1.CollectionRequest) -> v1.ListSourcesResponse:
        with self._catalog.read() as db:
            return v1.ListSourcesResponse(sources=sources.of(db, collections.named(db, request.collection).key))

    def DeleteSource(self, request: v1.DeleteSourceRequest) -> v1.Empty:
        with self._catalog.write() as tx:
            sources.remove(tx, collections.named(tx, request.collection).key, request.source_id)
        return v1.Empty()
