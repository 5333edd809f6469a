"""What every service stands on."""

from dataclasses import dataclass
from pathlib import Path

from regionseek_core import v1, wire
from regionseek_core.catalog import codebooks, collections
from regionseek_core.catalog.collections import CollectionRow
from regionseek_core.catalog.database import Database
from regionseek_core.codebook.codebook import Codebook
from regionseek_core.features import FeatureTable
from regionseek_core.profiles.profile import Profile
from regionseek_core.profiles.registry import profile_named
from regionseek_core.storage.blobs import Blobs
from regionseek_core.storage.bus import Bus
from regionseek_services.runtime.caches import Caches, CollectionCache
from regionseek_services.settings import Settings

_KEPT_CODEBOOKS = 64


@dataclass
class Backing:
    settings: Settings
    catalog: Database
    blobs: Blobs
    bus: Bus
    scratch: Path
    caches: Caches

    def __post_init__(self) -> None:
        self._codebooks: CollectionCache[Codebook] = self.caches.create(_KEPT_CODEBOOKS)
        self._backgrounds: CollectionCache[FeatureTable | None] = self.caches.create(_KEPT_CODEBOOKS)

    def codebook(self, collection: str, version: int) -> Codebook:
        if not version:
            return Codebook()
        return self._codebooks.get(collection, lambda: self._load_codebook(collection, version), version=version)

    def background(self, collection: str, version: int) -> FeatureTable | None:
        if not version:
            return None
        return self._backgrounds.get(collection, lambda: self._load_background(collection, version), version=version)

    def collection(self, name: str) -> CollectionRow:
        with self.catalog.read() as db:
            return collections.named(db, name)

    def _load_background(self, collection: str, version: int) -> FeatureTable | None:
        with self.catalog.read() as db:
            sample = [wire.load_features(data) for data in codebooks.background(db, collection, version)]
        return self.codebook(collection, version).space.project_table(FeatureTable.of(sample)) if sample else None

    def _load_codebook(self, collection: str, version: int) -> Codebook:
        with self.catalog.read() as db:
            return Codebook.from_arrays(wire.loads(codebooks.load(db, collection, version)))


def profile_of(collection: CollectionRow) -> Profile:
    return profile_named(collection.profile, collection.profile_version)


def view_of(collection: CollectionRow, shard: int = 0, shards: int = 1) -> v1.View:
    return v1.View(
        collection_key=collection.key,
        profile=collection.profile,
        codebook_version=collection.codebook,
        change=collection.change,
        shard=shard,
        shards=shards,
    )
