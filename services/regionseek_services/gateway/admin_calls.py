"""The public calls that manage keys and sources."""

from regionseek_core import filters, limits, v1
from regionseek_core.catalog import collections, id_prefixes, keys, sources
from regionseek_core.catalog.database import Database
from regionseek_core.errors import AlreadyExists, FailedPrecondition, InvalidArgument
from regionseek_core.filter_forms import refuse_properties, refuse_vacuous
from regionseek_core.rpc import call
from regionseek_services.gateway.access import Access
from regionseek_services.gateway.key_expiry import expiry_of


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
        if request.HasField("where"):
            refuse_vacuous(filters.parse(request.where), "For a key that sees every image, leave the filter out.")
            refuse_properties(filters.parse(request.where))
        if request.HasField("where") and request.role == v1.ROLE_ADMIN:
            raise InvalidArgument("An admin key cannot have a mandatory filter. Give it the role read or write.")
        needs_prefix = request.HasField("where") and request.role == v1.ROLE_WRITE
        if request.id_prefix and not needs_prefix:
            raise InvalidArgument("Only a write key with a filter has an id prefix.")
        if not (request.id_prefix.isascii() and request.id_prefix.isprintable()):
            raise InvalidArgument("An id prefix must be printable ASCII.")
        limits.check_count(request.id_prefix, limits.MAX_ID_PREFIX_BYTES, "characters in an id prefix")
        expires_at = expiry_of(request)
        keeps_a_way_in = request.role == v1.ROLE_ADMIN and not request.collections and not expires_at
        if not (keeps_a_way_in or call.current().in_process or self._access.needs_keys()):
            raise FailedPrecondition(
                "Once a key exists, every call needs one. First create an admin key for all collections that never "
                "expires, and use it to create this one."
            )
        key = v1.Key(name=request.name, role=request.role, collections=request.collections, where=request.where)
        key.unlogged, key.expires_at = request.unlogged, expires_at
        with self._catalog.write() as tx:
            if needs_prefix:
                key.id_prefix = request.id_prefix or id_prefixes.default_for(tx, key)
                if other := next(filter(keys.is_valid, id_prefixes.overlapping(tx, key, key.id_prefix)), None):
                    raise AlreadyExists(
                        f"The id prefix {key.id_prefix!r} overlaps {other.id_prefix!r}, which belongs to the key "
                        f"{other.id} with another filter. Choose another prefix, or revoke that key."
                    )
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
