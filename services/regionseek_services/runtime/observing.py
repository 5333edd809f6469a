"""Running each request that comes in over a network under a log line, metrics and a span."""

import logging
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import Any

from prometheus_client import Counter, Histogram

from regionseek_core.errors import Error
from regionseek_core.rpc import call
from regionseek_services.runtime.tracing import Traces
from regionseek_services.settings import Settings

_REQUESTS = Counter("regionseek_requests", "Requests answered", ["method", "status"])
_SECONDS = Histogram(
    "regionseek_request_seconds",
    "Time to answer a request",
    ["method"],
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30),
)
_REQUEST_ID = re.compile(r"[\w.-]{1,64}", re.ASCII)
_log = logging.getLogger("regionseek.requests")


class Observer:
    def __init__(self, service: str, settings: Settings) -> None:
        self._settings = settings
        self._traces = Traces(service, settings.otlp_endpoint) if settings.otlp_endpoint else None

    @contextmanager
    def request(self, method: str, headers: Mapping[str, Any], seconds: float | None = None) -> Iterator[None]:
        """Run one request as its sender. Only errors of `regionseek_core.errors` come out."""
        given, began, status = headers.get(call.REQUEST_ID_HEADER, ""), time.monotonic(), "OK"
        request_id = given if _REQUEST_ID.fullmatch(given) else call.new_request_id()
        scheme, _, secret = headers.get("authorization", "").partition(" ")
        deadline = began + min(self._settings.request_seconds, float("inf") if seconds is None else seconds)
        secret = secret.strip() if scheme.lower() == "bearer" else scheme
        span = self._traces.span(method, headers) if self._traces else nullcontext()
        with (
            call.calling(request_id=request_id, deadline=deadline, secret=secret, headers=headers, in_process=False),
            span,
        ):
            try:
                yield
            except Error as error:
                status = error.status
                raise
            except Exception as error:
                status = Error.status
                _log.exception("%s failed", method)
                raise Error(f"The server failed; its log has the cause under the request id {request_id}.") from error
            finally:
                taken = time.monotonic() - began
                _REQUESTS.labels(method, status).inc()
                _SECONDS.labels(method).observe(taken)
                _log.info("%s", method, extra={"fields": {"status": status, "ms": round(taken * 1000, 2)}})

    def outgoing_headers(self) -> dict[str, str]:
        request_id = call.current().request_id
        return ({call.REQUEST_ID_HEADER: request_id} if request_id else {}) | (
            self._traces.headers() if self._traces else {}
        )

    def close(self) -> None:
        if self._traces:
            self._traces.provider.shutdown()
