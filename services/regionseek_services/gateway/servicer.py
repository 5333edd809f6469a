"""The gateway: it admits each public call, and answers it or passes it to an inner service."""

from regionseek_core import v1
from regionseek_core.catalog.database import Database
from regionseek_core.rpc.stubs import local_stub
from regionseek_core.storage.blobs import Blobs
from regionseek_core.upload_streams import bound_to_its_collections
from regionseek_services.gateway.access import Access
from regionseek_services.gateway.admin_calls import AdminCalls
from regionseek_services.gateway.collection_calls import CollectionCalls
from regionseek_services.gateway.events.calls import EventCalls
from regionseek_services.gateway.events.following import Followers
from regionseek_services.gateway.field_hints import FieldHints
from regionseek_services.gateway.image_calls import ImageCalls
from regionseek_services.gateway.metadata_calls import MetadataCalls
from regionseek_services.gateway.picture_urls import PictureUrls
from regionseek_services.gateway.reindex_calls import ReindexCalls
from regionseek_services.gateway.routing import Routes
from regionseek_services.gateway.session_calls import SessionListCalls
from regionseek_services.gateway.streaming import Streaming
from regionseek_services.gateway.waiting import Waiting
from regionseek_services.runtime.background import Failures
from regionseek_services.runtime.shards import Shards
from regionseek_services.settings import Settings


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
        self.access = Access(catalog, settings)
        self.followers = Followers(catalog)
        self.followed: dict[str, str] = {}
        """By id, the collections that this process follows a folder into, each with its folder's problem if any."""
        self.urls = PictureUrls(catalog, settings)
        routes: v1.GatewayService = Routes(
            CollectionCalls(catalog, shards, inference, self.followed),
            ReindexCalls(catalog, inference),
            Waiting(catalog, failures, clustering),
            ImageCalls(catalog, blobs),
            MetadataCalls(catalog, shards),
            SessionListCalls(catalog),
            AdminCalls(catalog, self.access),
            Streaming(ingestion),
            EventCalls(catalog, settings, self.access, self.followers),
            ingestion,
            inference,
            clustering,
            matching,
            prediction,
        )
        checked = local_stub(v1.GatewayService, routes, FieldHints(catalog).guard)
        with_urls = local_stub(v1.GatewayService, checked, self.urls.adding)
        guarded = local_stub(v1.GatewayService, with_urls, self.access.guard)
        guarded.StreamImages = bound_to_its_collections(guarded.StreamImages)
        self.guarded: v1.GatewayService = guarded
