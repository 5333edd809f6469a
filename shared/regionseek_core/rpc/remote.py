"""Call a service over gRPC, and raise the errors that it raised."""

import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message_factory import GetMessageClass

from regionseek_core import errors
from regionseek_core.limits import MAX_MESSAGE_BYTES
from regionseek_core.rpc import call
from regionseek_core.rpc.addresses import is_local
from regionseek_core.rpc.cancellation import Cancellation
from regionseek_core.rpc.channel import Channel
from regionseek_core.rpc.stubs import Handler, stub

Headers = list[tuple[str, str | bytes]]
SIZE_HEADER = "regionseek-bytes"  # of a unary request, so that a server can wait for memory before it reads one
# gRPC tells only in words that a call found no connection, and so was never sent.
_NEVER_SENT = re.compile("errors resolving|DNS resolution failed|failed to connect to all|connections to all backends")
_BY_STATUS = {kind.status: kind for kind in reversed(errors.BY_NAME.values())}


@dataclass(frozen=True)
class Tls:
    ca: Path | None = None  # None trusts the public authorities
    certificate: Path | None = None
    key: Path | None = None

    def read(self) -> list[bytes | None]:
        """The authority, the key and the certificate."""
        try:
            return [path.read_bytes() if path else None for path in (self.ca, self.key, self.certificate)]
        except OSError as error:
            raise errors.InvalidArgument(f"The TLS file {error.filename} cannot be read: {error.strerror}.") from None


def open_channel(address: str, tls: Tls | None, inner: bool = False) -> Channel:
    """`https_proxy` applies neither to this machine's addresses nor to `inner` calls, between a cluster's services."""
    credentials = grpc.ssl_channel_credentials(*tls.read()) if tls else None
    return Channel(address, credentials, use_proxy=not (inner or is_local(address)))


def remote_stub(protocol: type, channel: Channel, peer: str, headers: Callable[[], Headers], timeout: float) -> Any:
    """`peer` names the other side in errors. A call has `timeout` seconds, or what is left of the running one."""

    def method_for(method: MethodDescriptor) -> Handler:
        path = f"/{method.containing_service.full_name}/{method.name}"

        def make(opened: grpc.Channel, path: str) -> Any:
            parse = GetMessageClass(method.output_type).FromString
            kind: Any = opened.stream_stream if method.client_streaming else opened.unary_unary
            if method.server_streaming and not method.client_streaming:
                kind = opened.unary_stream
            return kind(path, None, parse)

        def unary(request: Any) -> Any:
            data, left = request.SerializeToString(), call.current().seconds_left()
            sent = (*headers(), (SIZE_HEADER, str(len(data))))
            deadline = time.monotonic() + (timeout if left is None else left)
            for is_last in (False, True):
                send = channel.method(path, make)
                try:
                    return call.invoke(send, data, timeout=deadline - time.monotonic(), metadata=sent)
                except grpc.RpcError as error:
                    if is_last or not (_was_never_sent(error) and channel.renew()):
                        raise _translated(error, peer) from None

        def stream(requests: Iterator[Any]) -> Iterator[Any]:
            send = channel.method(path, make)
            try:
                yield from send((request.SerializeToString() for request in requests), metadata=tuple(headers()))
            except grpc.RpcError as error:
                if _was_never_sent(error):
                    channel.renew()  # for the next call, since gRPC has consumed some of this one's requests
                raise _translated(error, peer) from None

        def follow(request: Any) -> Iterator[Any]:
            data, cancellation = request.SerializeToString(), call.current().cancellation or Cancellation()
            responses = channel.method(path, make)(data, metadata=(*headers(), (SIZE_HEADER, str(len(data)))))
            try:
                while (response := cancellation.wait_for(lambda: _NextResponse(responses))) is not None:
                    yield response
            except grpc.RpcError as error:
                if _was_never_sent(error):
                    channel.renew()
                raise _translated(error, peer) from None
            finally:
                responses.cancel()

        return stream if method.client_streaming else follow if method.server_streaming else unary

    return stub(protocol, method_for)


class _NextResponse:
    """A stream's next response as a future, whose result is None at the end."""

    def __init__(self, responses: Any) -> None:
        self._responses, self.cancel = responses, responses.cancel

    def result(self) -> Any:
        return next(self._responses, None)


def _was_never_sent(error: Any) -> bool:
    """An error that a server passes on from its own peers has trailers."""
    unavailable = error.code() == grpc.StatusCode.UNAVAILABLE and not error.trailing_metadata()
    return unavailable and bool(_NEVER_SENT.search(error.details()))


def _translated(error: Any, peer: str) -> errors.Error:
    if kind := dict(error.trailing_metadata() or ()).get(call.ERROR_HEADER):
        return errors.BY_NAME.get(kind, errors.Error)(error.details())
    status = error.code().name
    if status == "CANCELLED":
        status = "UNAVAILABLE"
    if status == "RESOURCE_EXHAUSTED" and "larger than max" in error.details():
        return errors.InvalidArgument(f"The request is too large: the limit is {MAX_MESSAGE_BYTES // 2**20} MiB.")
    return _BY_STATUS.get(status, errors.Error)(f"{peer} did not answer: {error.details()}")
