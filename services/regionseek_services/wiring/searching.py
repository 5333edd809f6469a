"""Building the side that searches, from one process's storage and settings."""

from collections.abc import Callable

from regionseek_core import v1
from regionseek_core.index.vector_finder import Effort
from regionseek_core.index.warm_up import textured_picture, warm_up
from regionseek_core.models.options import ModelOptions
from regionseek_core.profiles.registry import profile_named
from regionseek_services.clustering.job import JobRunner
from regionseek_services.clustering.servicer import Clustering
from regionseek_services.indexing.replica import ShardOptions
from regionseek_services.indexing.replicas import Replicas
from regionseek_services.inference.embedder import LocalEmbedder
from regionseek_services.inference.servicer import Inference
from regionseek_services.matching.servicer import Matching
from regionseek_services.matching.spreading import Spreader
from regionseek_services.prediction.servicer import Prediction
from regionseek_services.runtime import eviction
from regionseek_services.runtime.background import Background
from regionseek_services.runtime.caches import Caches
from regionseek_services.runtime.codebooks import Codebooks
from regionseek_services.runtime.shards import Shards
from regionseek_services.settings import Settings
from regionseek_services.wiring.storage import Storage


class SearchSide:
    """The services that it builds share one set of caches and one copy of each model."""

    def __init__(self, storage: Storage, settings: Settings) -> None:
        self._storage, self._settings, self._catalog = storage, settings, storage.catalog
        self.caches = Caches()
        self._codebooks = Codebooks(storage.catalog, self.caches)
        self._models = ModelOptions(settings.cache, settings.model_folder, settings.device)
        self.embedder = LocalEmbedder(self._models)

    def warm_up_models(self) -> None:
        """Load the models of the profiles in the settings, and compile their encoders' kernels."""
        for profile in map(profile_named, self._settings.profiles):
            self.embedder.embed_images(profile, [textured_picture()])

    def warm_up_searches(self) -> None:
        for profile in map(profile_named, self._settings.profiles):
            warm_up(profile, self._models)

    def start_eviction(self, background: Background) -> None:
        eviction.start(self._catalog, self.caches, self._settings.purge_seconds, background)

    def inference(self) -> Inference:
        return Inference(self._catalog, self._storage.blobs, self.caches, self.embedder)

    def replicas(self, shard: int, shards: int, preload: bool) -> Replicas:
        settings = self._settings
        options = ShardOptions(
            shard, shards, Effort(settings.exact_below), self._storage.scratch, settings.purge_seconds
        )
        return Replicas(self._catalog, self._storage.blobs, self._codebooks, options, preload)

    def prediction(self) -> Prediction:
        return Prediction(self._catalog, self._codebooks, self.caches)

    def matching(
        self,
        shards: Shards,
        inference: v1.InferenceService,
        prediction: v1.PredictionService,
        spreader: Spreader | None = None,
    ) -> Matching:
        return Matching(
            self._catalog,
            self._storage.blobs,
            self._storage.bus,
            self._codebooks,
            self.caches,
            shards,
            inference,
            prediction,
            spreader,
        )

    def clustering(self, shards: Shards, dispatch: Callable[[str], None]) -> Clustering:
        return Clustering(self._catalog, shards, dispatch, self._settings.lease_seconds)

    def job_runner(self) -> JobRunner:
        return JobRunner(self._catalog, self._storage.bus, self._codebooks, self._settings.lease_seconds)
