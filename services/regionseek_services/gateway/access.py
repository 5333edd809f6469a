"""Who may make which public call. Every call passes through here, whichever listener received it."""

import hmac
import threading
import time
from contextlib import AbstractContextManager
from typing import Any

from google.protobuf.descriptor import MethodDescriptor
from sqlalchemy import Connection

from regionseek_core import v1
from regionseek_core.catalog import grants, keys
from regionseek_core.catalog.database import Database
from regionseek_core.errors import FailedPrecondition, Overloaded, PermissionDenied, Superseded, Unauthenticated
from regionseek_core.lru import LruCache
from regionseek_core.rpc import call
from regionseek_core.rpc.stubs import Handler
from regionseek_services.gateway.fair_share import FairShare
from regionseek_services.settings import Settings

_READ = (
    "GetCollection ListCollections GetImage ListImages CountImages GetRendition Search DescribeImage StartSession "
    "ListDownloads ListFacets ListFields ListSessions "
    "ListSavedSearches ListEvents StreamEvents "
    "GetSession GetSessionPicture GiveFeedback UndoFeedback FinishSession FindDuplicates SearchMany"
)
_WRITE = (
    "SaveSearch DeleteSavedSearch "
    "AddImages StreamImages ListFingerprints MatchFiles ListFolders MoveFolder UpdateMetadata DeleteImages "
    "UpdateImages RetryImages Wait"
)
_ROLES = dict.fromkeys(_READ.split(), v1.ROLE_READ) | dict.fromkeys(_WRITE.split(), v1.ROLE_WRITE)
"""Every other call needs an admin."""

# A source reads with the server's own credentials, and a new key could have any rights.
_UNRESTRICTED_ONLY = {"CreateSource", "ListSources", "DeleteSource", "CreateKey", "ListKeys", "RevokeKey"}
# These mostly sleep, so they would hold their collection's turns for nothing. Calls on no collection take none.
_LONG_POLLS = {"Wait", "StreamImages"}
_OWNER = v1.Key(role=v1.ROLE_ADMIN)
_BURST_SECONDS = 2.0
_COUNTED_KEYS = 100_000
# A credential's name is a stored key's id, which is hexadecimal, or one of these. No name is a secret.
ADMIN_KEY, IN_PROCESS, KEYLESS = "admin", "local", "open"


class Access:
    def __init__(self, catalog: Database, settings: Settings) -> None:
        self._catalog, self._settings = catalog, settings
        self._allowances: LruCache[tuple[str, bool], tuple[float, float]] = LruCache(_COUNTED_KEYS)  # left, and when
        self._counting = threading.Lock()
        self._share = FairShare.for_settings(settings)

    def admit(self, headers: object = None) -> AbstractContextManager[None]:
        """Identify the running call's sender, before any large body is read."""
        return call.calling(key=self.identify())

    def guard(self, method: MethodDescriptor, handler: Handler, request: Any) -> Any:
        key = call.current().key if call.current().key.role else self.identify()
        if key.id:
            self._count(key.id, for_pictures=method.name == "GetRendition")
        name = request.collection if "collection" in request.DESCRIPTOR.fields_by_name else None
        self._authorise(key, method.name, request, name)
        caller = v1.Caller(key_id=key.id, where=key.where, unlogged=key.unlogged)
        party = name, key.where.SerializeToString(deterministic=True)
        with (
            call.calling(key=key, caller=caller),
            self._share.turn(party, sleeps=not name or method.name in _LONG_POLLS),
        ):
            if method.name != "CreateCollection":  # which may renew the grant
                self._check_grant(key, name)
            try:
                response = handler(request)
            except Superseded:
                self._check_grant(key, name)
                response = handler(request)
        if _ROLES.get(method.name) == v1.ROLE_READ or method.name == "Wait":
            self._check_grant(key, name)  # the name may have been reused during the call
        return response

    def _check_grant(self, key: v1.Key, name: str | None) -> None:
        if key.collections and name:
            with self._catalog.read() as db:
                grants.check(db, key.id, name)

    def identify(self) -> v1.Key:
        running, admin_key = call.current(), self._settings.admin_key.get_secret_value().strip()
        if running.in_process:
            return _OWNER
        if not running.secret:
            if self.needs_keys():
                raise Unauthenticated("This server needs an API key. Give api_key=, or set REGIONSEEK_API_KEY.")
            return _OWNER
        if admin_key and hmac.compare_digest(running.secret.encode(), admin_key.encode()):
            return _OWNER
        with self._catalog.read() as db:
            key = keys.with_secret(db, running.secret)
        if key is None or key.revoked:
            raise Unauthenticated("The API key is unknown or revoked. Ask an admin for a new one.")
        if not keys.is_valid(key):
            raise Unauthenticated(f"The API key expired at {key.expires_at}. Ask an admin for a new one.")
        return key

    def key_of(self, credential: str) -> v1.Key:
        """The present rights of the credential that a signed URL names."""
        if credential in (ADMIN_KEY, IN_PROCESS) or (credential == KEYLESS and not self.needs_keys()):
            return _OWNER
        with self._catalog.read() as db:
            key = keys.with_id(db, credential)
        if key is None or not keys.is_valid(key):
            raise PermissionDenied("Whoever this URL was made for has lost access. Get a new URL with a valid key.")
        return key

    def needs_keys(self) -> bool:
        if self._settings.admin_key or not self._settings.on_loopback:
            return True
        with self._catalog.read() as db:
            return keys.any_exist(db)

    def check_reachable(self) -> None:
        """Refuse to listen where nobody could be let in."""
        with self._catalog.read() as db:
            if not (self._settings.on_loopback or self._settings.admin_key or keys.any_exist(db)):
                raise FailedPrecondition(
                    f"Listening on {self._settings.host} needs keys. Set REGIONSEEK_ADMIN_KEY to a long random secret."
                )

    def _authorise(self, key: v1.Key, method: str, request: Any, name: str | None) -> None:
        needed = _ROLES.get(method, v1.ROLE_ADMIN)
        if method == "CreateCollection" and request.exist_ok:
            needed = v1.ROLE_READ  # the call itself asks for an admin if there is something to create
        require(key, needed, method)
        if not key.collections:
            return
        if method in _UNRESTRICTED_ONLY:
            raise PermissionDenied(f"{method} needs an admin key that is not limited to some collections.")
        spans_collections = name is None or (method == "ListFolders" and not name)
        if not spans_collections and name not in key.collections:
            raise PermissionDenied(f"This key may not use the collection {request.collection[:80]!r}.")

    def _count(self, key_id: str, for_pictures: bool) -> None:
        """Pictures are counted apart, so that the viewers of a key's URLs cannot use up its other requests."""
        rate, now = self._settings.requests_per_second, time.monotonic()
        most = max(1.0, rate * _BURST_SECONDS)
        with self._counting:
            left, then = self._allowances.get((key_id, for_pictures)) or (most, now)
            left = min(most, left + (now - then) * rate)
            self._allowances.put((key_id, for_pictures), (left - (left >= 1), now))
        if left < 1:
            raise Overloaded(f"This key is past its limit of {rate:g} requests a second. Slow down, and try again.")


def running_credential() -> str:
    """The name of the credential with which the running call was admitted."""
    running = call.current()
    return running.key.id or (IN_PROCESS if running.in_process else ADMIN_KEY if running.secret else KEYLESS)


def usable(db: Connection, key: v1.Key) -> set[str] | None:
    """The names of the collections that a key may use, or None for all."""
    return set(key.collections) - grants.lapsed(db, key.id) if key.collections else None


def require(key: v1.Key, role: v1.Role, action: str) -> None:
    if key.role < role:
        needed, held = (v1.Role.Name(each).removeprefix("ROLE_").lower() for each in (role, key.role))
        raise PermissionDenied(f"{action} needs the role {needed}, and this key has {held}.")
