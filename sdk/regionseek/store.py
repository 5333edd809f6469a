"""Opening a store in this process, or connecting to a server."""

import atexit
import os
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, Self

from regionseek import arguments
from regionseek.arguments import Where
from regionseek.collection import Collection
from regionseek.installation import explaining_missing_modules
from regionseek_core import v1
from regionseek_core.errors import FailedPrecondition, InvalidArgument, Unauthenticated
from regionseek_core.rpc.addresses import hosts_of
from regionseek_core.rpc.call import HOST_HEADER
from regionseek_core.rpc.stubs import Handler, local_stub
from regionseek_core.upload_streams import bound_to_its_collections

_ROLES = {"read": v1.ROLE_READ, "write": v1.ROLE_WRITE, "admin": v1.ROLE_ADMIN}
FilePath = str | os.PathLike[str]


class Store:
    """Safe to share between threads. Close it, or use it in a `with` block."""

    def __init__(self, stub: v1.GatewayService, close: Callable[[], None], embedded: bool) -> None:
        self._close, self._embedded, self._closed = close, embedded, False
        checked = local_stub(v1.GatewayService, stub, self._while_open)
        checked.StreamImages = bound_to_its_collections(checked.StreamImages)
        self.stub: v1.GatewayService = checked
        """The calls of the gRPC API, on its messages."""

    def create_collection(
        self, name: str, profile: str | None = None, exist_ok: bool = False, *, gps: bool | None = None
    ) -> Collection:
        """The profile is "hybrid" by default; its models are downloaded now, the first time.

        With `gps`, where each picture was taken is read from its file into the metadata field "gps".
        """
        request = arguments.message(
            v1.CreateCollectionRequest, collection=name, profile=profile, exist_ok=exist_ok, gps=gps
        )
        return self._collection(self.stub.CreateCollection(request))

    def get_collection(self, name: str) -> Collection:
        return self._collection(self.stub.GetCollection(arguments.message(v1.CollectionRequest, collection=name)))

    def list_collections(self) -> list[Collection]:
        return [*map(self._collection, self.stub.ListCollections(v1.Empty()).collections)]

    def delete_collection(self, name: str) -> None:
        """With its images, sessions and feedback log; its keys lapse. Files that were referenced in place stay."""
        self.stub.DeleteCollection(arguments.message(v1.CollectionRequest, collection=name))

    def create_key(
        self,
        role: str,
        name: str = "",
        collections: Iterable[str] | None = None,
        where: Where = None,
        *,
        id_prefix: str = "",
        unlogged: bool = False,
        expires_in: float | timedelta | None = None,
        expires_at: datetime | None = None,
    ) -> v1.Key:
        """The key's `secret` is returned this once. `where` binds all that it reads and writes.

        A write key with a filter can only create ids that start with its `id_prefix`, which for {"tenant": "acme"} is
        "acme/" by default. The finished sessions of an `unlogged` key stay out of the feedback log.

        The key stops working after `expires_in` seconds, or at `expires_at`, which is local time if it has no zone.
        """
        if role not in _ROLES:
            raise InvalidArgument(f"Unknown role {role!r}. Choose one of: {', '.join(_ROLES)}.")
        if collections is not None and not (collections := arguments.several(collections)):
            raise InvalidArgument("Name at least one collection, or leave collections out to allow all.")
        fields = {"name": name, "role": _ROLES[role], "collections": collections, "where": where}
        seconds = expires_in.total_seconds() if isinstance(expires_in, timedelta) else expires_in
        moment = expires_at.astimezone().isoformat() if isinstance(expires_at, datetime) else expires_at
        expiry = {"expires_in": seconds, "expires_at": moment}
        return self.stub.CreateKey(
            arguments.message(v1.CreateKeyRequest, id_prefix=id_prefix, unlogged=unlogged, **fields, **expiry)
        )

    def list_keys(self) -> list[v1.Key]:
        return [*self.stub.ListKeys(v1.Empty()).keys]

    def revoke_key(self, id: str) -> None:
        self.stub.RevokeKey(arguments.message(v1.RevokeKeyRequest, key_id=id))

    def close(self) -> None:
        """Images that are still pending in an embedded store are taken up when it is next opened."""
        if not self._closed:
            self._closed = True
            atexit.unregister(self.close)
            self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _collection(self, description: v1.Collection) -> Collection:
        return Collection(self.stub, description, self._embedded)

    def _while_open(self, _: object, handler: Handler, request: Any) -> Any:
        if self._closed:
            raise FailedPrecondition("The store is closed. Open it again.")
        return handler(request)


def open(folder: FilePath, **settings: Any) -> Store:
    """Run every service in this process, on a folder that is created if need be. Several processes may share it.

    A setting given here, such as `workers=1`, takes the place of its REGIONSEEK_* variable.
    """
    with explaining_missing_modules():
        from regionseek_services.settings import Settings
        from regionseek_services.wiring.embedded import Embedded

    services = Embedded(Path(folder).expanduser().absolute(), Settings.load(**settings))
    store = Store(services.gateway.guarded, services.close, embedded=True)
    atexit.register(store.close)  # threads that are inside native code must end before the interpreter does
    return store


def connect(
    address: str, api_key: str | None = None, *, tls: bool = False, tls_ca: FilePath | None = None, timeout: float = 120
) -> Store:
    """Use a server, at "host:port". The key defaults to REGIONSEEK_API_KEY.

    `tls` trusts the public authorities, and `tls_ca` the one in that file. A call may take `timeout` seconds.
    """
    from regionseek_core.rpc.remote import Headers, Tls, open_channel, remote_stub

    if address.startswith(("http://", "https://")):
        raise InvalidArgument(f"Give the gRPC address as host:port, such as localhost:7400, not {address!r}.")
    key = (os.environ.get("REGIONSEEK_API_KEY", "") if api_key is None else api_key).strip()
    if not (key.isascii() and key.isprintable()):
        raise Unauthenticated("The API key holds characters that no key has. Copy it again.")
    headers: Headers = [("authorization", f"Bearer {key}")] if key else []
    if (host := hosts_of(address)[0]).isascii() and host.isprintable():
        headers.append((HOST_HEADER, host))
    channel = open_channel(address, Tls(Path(tls_ca) if tls_ca else None) if tls or tls_ca else None)
    stub = remote_stub(v1.GatewayService, channel, f"The server at {address}", lambda: headers, timeout)
    return Store(stub, channel.close, embedded=False)
