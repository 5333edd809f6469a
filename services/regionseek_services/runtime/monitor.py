"""The port for Prometheus and probes: /metrics, /healthz and /readyz. It names no collection or image."""

import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from prometheus_client import CONTENT_TYPE_LATEST, REGISTRY, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from regionseek_core.catalog import codebooks, collections, leases, webhooks
from regionseek_core.catalog.database import Database
from regionseek_core.errors import Error, FailedPrecondition
from regionseek_services.settings import Settings

Readings = dict[str, tuple[str, float]]
"""For each gauge's name, its description and value."""


def serve(settings: Settings, ready: threading.Event) -> None:
    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            statuses = {"/metrics": 200, "/healthz": 200, "/readyz": 200 if ready.is_set() else 503}
            body = generate_latest() if self.path == "/metrics" else b""
            self.send_response(statuses.get(self.path, 404))
            self.send_header("Content-Type", CONTENT_TYPE_LATEST)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            """Probes are too frequent to log."""

    class Server(ThreadingHTTPServer):
        address_family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET

    if settings.metrics_port is None:
        return
    try:
        server = Server((settings.host, settings.metrics_port), Handler)
    except OSError as error:
        raise FailedPrecondition(
            f"Cannot listen on REGIONSEEK_METRICS_PORT {settings.metrics_port}: {error.strerror}."
        ) from None
    threading.Thread(target=server.serve_forever, name="regionseek-monitor", daemon=True).start()


def report(read: Callable[[], Readings]) -> None:
    """Read these gauges at every scrape; they are absent while the catalog is."""

    class Gauges(Collector):
        def collect(self) -> Iterator[GaugeMetricFamily]:
            with suppress(Error):
                for name, (description, value) in read().items():
                    yield GaugeMetricFamily(f"regionseek_{name}", description, value)

    REGISTRY.register(Gauges())


def catalog_readings(catalog: Database) -> Readings:
    with catalog.read() as db:
        totals, oldest = collections.totals(db), leases.oldest_of_all(db)
        failed_jobs, behind = len(codebooks.failed_jobs(db)), webhooks.behind(db)
    return {
        "backlog_images": ("Images waiting to be embedded", totals["pending"]),
        "backlog_oldest_seconds": ("How long the oldest has waited", time.time() - oldest if oldest else 0),
        "ready_images": ("Searchable images", totals["ready"]),
        "failed_images": ("Images parked with a reason", totals["failed"]),
        "failed_codebook_jobs": ("Collections whose last codebook job failed", failed_jobs),
        "failing_webhooks": ("Webhooks whose last attempt failed", behind.failing),
        "webhook_lag_seconds": (
            "The oldest undelivered event's age",
            time.time() - behind.since if behind.since else 0,
        ),
    }
