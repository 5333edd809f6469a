"""The gateway: each public call is answered here or passed to the service that has a call of its name."""

import time
from collections.abc import Iterator
from typing import Any

from regionseek_core import v1
from regionseek_core.catalog.database import Database
from regionseek_core.errors import Overloaded
from regionseek_core.rpc import call
from regionseek_core.rpc.stubs import local_stub, stub
from regionseek_core.storage.blobs import Blobs
from regionseek_services.gateway.access import Access
from regionseek_services.gateway.admin_calls import AdminCalls
from regionseek_services.gateway.collection_calls import CollectionCalls
from regionseek_services.gateway.image_calls import ImageCalls
from regionseek_services.gateway.reindex_calls import ReindexCalls
from regionseek_services.gateway.waiting import Waiting
from regionseek_services.runtime.background import Failures
from regionseek_services.runtime.shards import Shards
from regionseek_services.settings import Settings

_BACKLOG_PAUSE = 0.25


class Gateway:
    def __init__(
        self,
        catalog: Database,
        blobs: Blobs,
        settings: Settings,
        failures: Failures,
        shards: Shards,
        ingestion: v1.IngestionService,
        inference: v1.InferenceService,
        clustering: v1.ClusteringService,
        matching: v1.MatchingService,
        prediction: v1.PredictionService,
    ) -> None:
        self._ingestion = ingestion
        self.access = Access(catalog, settings)
        own = (
            self,
            CollectionCalls(catalog, shards, inference),
            ReindexCalls(catalog, inference),
            Waiting(catalog, failures, clustering),
            ImageCalls(catalog, blobs),
            AdminCalls(catalog, self.access),
        )
        answerers: tuple[Any, ...] = (*own, ingestion, inference, clustering, matching, prediction)
        routes = stub(
            v1.GatewayService, lambda rpc: next(getattr(a, rpc.name) for a in answerers if hasattr(a, rpc.name))
        )
        self.guarded: v1.GatewayService = local_stub(v1.GatewayService, routes, self.access.guard)

    def StreamImages(self, requests: Iterator[v1.AddImagesRequest]) -> Iterator[v1.AddImagesResponse]:
        return map(self._add_when_there_is_room, requests)

    def _add_when_there_is_room(self, request: v1.AddImagesRequest) -> v1.AddImagesResponse:
        while True:
            try:
                return self._ingestion.AddImages(request)
            except Overloaded:
                left = call.current().seconds_left()
                if left is not None and left < 2 * _BACKLOG_PAUSE:
                    raise
                time.sleep(_BACKLOG_PAUSE)
