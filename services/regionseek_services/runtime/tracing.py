"""OpenTelemetry spans, carried from service to service."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Any

from regionseek_core.errors import InvalidArgument


class Traces:
    def __init__(self, service: str, endpoint: str) -> None:
        try:
            from opentelemetry.exporter.otlp.proto.grpc.trace_exporter import OTLPSpanExporter
            from opentelemetry.sdk.resources import Resource
            from opentelemetry.sdk.trace import TracerProvider
            from opentelemetry.sdk.trace.export import BatchSpanProcessor
            from opentelemetry.trace import SpanKind
            from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator
        except ImportError:
            raise InvalidArgument(
                "REGIONSEEK_OTLP_ENDPOINT needs RegionSeek installed with its `traces` extra."
            ) from None
        self.provider = TracerProvider(resource=Resource.create({"service.name": f"regionseek-{service}"}))
        self.provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(endpoint)))
        self._tracer, self._kind = self.provider.get_tracer("regionseek"), SpanKind.SERVER
        self._propagator = TraceContextTextMapPropagator()

    def span(self, method: str, headers: Mapping[str, Any]) -> AbstractContextManager[Any]:
        return self._tracer.start_as_current_span(method, self._propagator.extract(headers), self._kind)

    def headers(self) -> dict[str, str]:
        headers: dict[str, str] = {}
        self._propagator.inject(headers)
        return headers
