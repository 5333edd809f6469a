"""Calls between the cluster's services, which prove themselves to each other with a shared secret."""

import hmac
from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Any

from regionseek_core import v1
from regionseek_core.errors import Unauthenticated
from regionseek_core.rpc import call
from regionseek_core.rpc.remote import Headers, Tls, open_channel, remote_stub
from regionseek_services.runtime.observing import Observer
from regionseek_services.settings import Settings


class Peers:
    def __init__(self, settings: Settings, observer: Observer) -> None:
        self._settings, self._observer = settings, observer
        self._secret = settings.cluster_secret.get_secret_value().strip()

    def admit(self, headers: Mapping[str, Any]) -> AbstractContextManager[None]:
        if not hmac.compare_digest(call.current().secret.encode(), self._secret.encode()):
            raise Unauthenticated(
                "This is an inner service, for callers with its REGIONSEEK_CLUSTER_SECRET. Use the gateway."
            )
        return call.calling(caller=v1.Caller.FromString(headers.get(call.CALLER_HEADER, b"")))

    def ingestion(self) -> v1.IngestionService:
        return self._stub(v1.IngestionService, "The ingestion service", self._settings.ingestion_address)

    def inference(self) -> v1.InferenceService:
        return self._stub(v1.InferenceService, "The ingestion service", self._settings.ingestion_address)

    def clustering(self) -> v1.ClusteringService:
        return self._stub(v1.ClusteringService, "The clustering service", self._settings.clustering_address)

    def matching(self) -> v1.MatchingService:
        return self._stub(v1.MatchingService, "The matching service", self._settings.matching_address)

    def prediction(self) -> v1.PredictionService:
        return self._stub(v1.PredictionService, "The prediction service", self._settings.prediction_address)

    def shard_stubs(self) -> list[v1.IndexingService]:
        addresses = enumerate(self._settings.shard_addresses)
        return [self._stub(v1.IndexingService, f"Shard {shard}", address) for shard, address in addresses]

    def _stub(self, protocol: type, name: str, address: str) -> Any:
        settings = self._settings
        tls = Tls(settings.tls_ca, settings.tls_certificate, settings.tls_key) if settings.tls_certificate else None
        channel = open_channel(address, tls, inner=True)
        return remote_stub(protocol, channel, name, self._headers, settings.request_seconds)

    def _headers(self) -> Headers:
        headers: Headers = [("authorization", f"Bearer {self._secret}"), *self._observer.outgoing_headers().items()]
        if caller := call.current().caller.SerializeToString():
            headers.append((call.CALLER_HEADER, caller))
        return headers
