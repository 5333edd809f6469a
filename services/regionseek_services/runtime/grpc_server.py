"""Services behind gRPC, with health and reflection."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import DecodeError
from google.protobuf.message_factory import GetMessageClass
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from regionseek_core.errors import Error, FailedPrecondition, InvalidArgument
from regionseek_core.limits import MAX_FOLLOWERS
from regionseek_core.rpc import call
from regionseek_core.rpc.channel import MESSAGE_SIZES, keepalive
from regionseek_core.rpc.remote import SIZE_HEADER, Tls
from regionseek_core.rpc.stubs import descriptor_of
from regionseek_services.runtime import bodies
from regionseek_services.runtime.observing import Observer
from regionseek_services.settings import Settings

Admit = Callable[[Mapping[str, Any]], AbstractContextManager[None]]
"""Checks a call's headers before its message is read, and runs it as whoever sent it."""

_MOST_CALLS = 512  # each has a thread, so that one collection's waiting calls hold up no others
_SPARE_THREADS = 16
_LONGEST_ERROR = 2_000  # characters; a client refuses long trailers
_LONGEST_NUMBER = 20  # digits; int() refuses thousands
_OPTIONS = [
    *MESSAGE_SIZES,
    # gRPC would otherwise widen each call's window until whole messages arrive before they are admitted.
    ("grpc.http2.bdp_probe", 0),
    ("grpc.http2.lookahead_bytes", 2**20),
    ("grpc.so_reuseport", 0),  # or a second server would silently share the port
    ("grpc.max_metadata_size", 2**18),  # a key's mandatory filter travels there
    ("grpc.absolute_max_metadata_size", 2**18),
    ("grpc.max_connection_age_ms", 60_000),  # clients then look for new replicas
    *keepalive(60),  # or a vanished client's stream would hold a thread for ever
    ("grpc.http2.min_ping_interval_without_data_ms", 1_000),  # by default, a client's keepalive counts as abuse
]


class GrpcServer:
    def __init__(self, settings: Settings, observer: Observer, admit: Admit, mutual_tls: bool) -> None:
        self._settings, self._names = settings, list[str]()
        self._observer, self._admit, self._mutual_tls = observer, admit, mutual_tls
        self._health = health.HealthServicer()
        self._server = grpc.server(
            ThreadPoolExecutor(_MOST_CALLS), options=_OPTIONS, maximum_concurrent_rpcs=_MOST_CALLS + MAX_FOLLOWERS
        )

    def start(self, servicers: Mapping[type, object]) -> int:
        """Serve each protocol with its servicer, without being ready yet. Returns the port."""
        for protocol, servicer in servicers.items():
            service = descriptor_of(protocol)
            handlers = {each.name: self._handler(each, getattr(servicer, each.name)) for each in service.methods}
            self._server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(service.full_name, handlers)])
            self._names.append(service.full_name)
        self._add_health()
        names = (*self._names, health.SERVICE_NAME, reflection.SERVICE_NAME)
        reflection.enable_server_reflection(names, self._server)
        port = self._bind()
        self.set_ready(False)
        self._server.start()
        return port

    def set_ready(self, ready: bool) -> None:
        status = health_pb2.HealthCheckResponse.SERVING if ready else health_pb2.HealthCheckResponse.NOT_SERVING
        for name in ("", *self._names):
            self._health.set(name, status)

    def stop(self) -> None:
        """Let running calls finish."""
        self._health.enter_graceful_shutdown()
        self._server.stop(self._settings.shutdown_seconds).wait()

    def _add_health(self) -> None:
        answer = self._health.Check

        def check(request: Any, context: Any) -> Any:
            return answer(request, context)

        # Health checks get their own thread, so that a busy server does not look dead.
        check.experimental_thread_pool = ThreadPoolExecutor(1)  # type: ignore[attr-defined]
        self._health.Check = check
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)

    def _bind(self) -> int:
        settings = self._settings
        address = settings.address(settings.port)
        try:
            if not settings.tls_certificate:
                return self._server.add_insecure_port(address)
            ca, key, certificate = Tls(settings.tls_ca, settings.tls_certificate, settings.tls_key).read()
            mutual = self._mutual_tls and ca is not None
            credentials = grpc.ssl_server_credentials(
                [(key or b"", certificate or b"")], ca if mutual else None, mutual
            )
            return self._server.add_secure_port(address, credentials)
        except RuntimeError:
            raise FailedPrecondition(
                f"Cannot listen on {address}. Stop what uses it, or set REGIONSEEK_PORT."
            ) from None

    def _handler(self, method: MethodDescriptor, answer: Callable[[Any], Any]) -> Any:
        request_type = GetMessageClass(method.input_type)
        incomplete = f"No {request_type.__name__} arrived whole."

        def receive(requests: Iterator[bytes], declared_size: str) -> bytes:
            try:
                data = next(requests, b"")
            except grpc.RpcError:
                raise InvalidArgument(incomplete) from None
            if declared_size.isdecimal() and len(data) > int(declared_size):
                raise InvalidArgument(f"The request is larger than its {SIZE_HEADER} header says.")
            return data

        def parse(data: bytes) -> Any:
            try:
                return request_type.FromString(data)
            except DecodeError:
                raise InvalidArgument(incomplete) from None

        def respond(requests: Iterator[bytes], context: grpc.ServicerContext) -> Any:
            size = str(dict(context.invocation_metadata()).get(SIZE_HEADER, ""))[:_LONGEST_NUMBER]
            with self._serving(method.name, context), bodies.grpc_body(size, lambda: receive(requests, size)) as data:
                return answer(parse(data))

        def unary(requests: Iterator[bytes], context: grpc.ServicerContext) -> bytes:
            return respond(requests, context).SerializeToString()

        def follow(requests: Iterator[bytes], context: grpc.ServicerContext) -> Iterator[bytes]:
            """The servicer's iterator waits for its responses, and its `cancel` ends the wait."""
            with closing(respond(requests, context)) as responses, _as_status(context):
                if context.add_callback(responses.cancel):
                    yield from (response.SerializeToString() for response in responses)

        def stream(requests: Iterator[bytes], context: grpc.ServicerContext) -> Iterator[bytes]:
            inbox: deque[Any] = deque()
            with self._serving(method.name, context):  # refuses a bad key before any message arrives
                responses = answer(iter(inbox.popleft, None))  # one call, which may keep state between messages
            for data in requests:
                with self._serving(method.name, context):  # a key may be revoked during the stream
                    inbox.append(parse(data))
                    response = next(responses)
                yield response.SerializeToString()

        # On the wire a unary request is a stream of one. Read as such, it stays unread until its sender is admitted.
        if method.client_streaming:
            return grpc.stream_stream_rpc_method_handler(stream)
        if method.server_streaming:
            # Followers sleep on threads of their own. The spare ones refuse those that are past the limit.
            threads = ThreadPoolExecutor(MAX_FOLLOWERS + _SPARE_THREADS, "regionseek-follower")
            follow.experimental_thread_pool = threads  # type: ignore[attr-defined]
            return grpc.stream_stream_rpc_method_handler(follow)
        return grpc.stream_unary_rpc_method_handler(unary)

    @contextmanager
    def _serving(self, method: str, context: grpc.ServicerContext) -> Iterator[None]:
        headers = dict(context.invocation_metadata())
        with (
            _as_status(context),
            self._observer.request(method, headers, context.time_remaining()),
            self._admit(headers),
        ):
            yield


@contextmanager
def _as_status(context: grpc.ServicerContext) -> Iterator[None]:
    try:
        yield
    except Error as error:
        context.set_trailing_metadata(((call.ERROR_HEADER, type(error).__name__),))
        context.abort(grpc.StatusCode[error.status], str(error)[:_LONGEST_ERROR])
