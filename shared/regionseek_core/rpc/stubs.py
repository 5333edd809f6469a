"""Service stubs, which have one attribute for each method of its protobuf definition."""

from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any

from google.protobuf import descriptor_pool
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor

Handler = Callable[[Any], Any]
Middleware = Callable[[MethodDescriptor, Handler, Any], Any]
"""Runs one request through a handler. A stream of requests passes through once for each of its messages."""


def descriptor_of(protocol: type) -> ServiceDescriptor:
    return descriptor_pool.Default().FindServiceByName(f"regionseek.v1.{protocol.__name__}")


def stub(protocol: type, method_for: Callable[[MethodDescriptor], Handler]) -> Any:
    return SimpleNamespace(**{method.name: method_for(method) for method in descriptor_of(protocol).methods})


def local_stub(protocol: type, servicer: object, middleware: Middleware) -> Any:
    """A stub that calls a servicer in this process, through the middleware."""

    def method_for(method: MethodDescriptor) -> Handler:
        handler = getattr(servicer, method.name)

        def stream(requests: Iterator[Any]) -> Iterator[Any]:
            for request in requests:
                yield middleware(method, lambda one: next(handler(iter([one]))), request)

        return stream if method.client_streaming else lambda request: middleware(method, handler, request)

    return stub(protocol, method_for)
