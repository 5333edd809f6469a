"""What every service stands on."""

import uuid
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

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
from regionseek_services.runtime.memo import Memo
from regionseek_services.settings import Settings

if TYPE_CHECKING:
    from regionseek_core.storage.s3 import S3

_KEPT_CODEBOOKS = 64


@dataclass
class Backing:
    settings: Settings
    catalog: Database
    blobs: Blobs
    bus: Bus
    scratch: Path  # a folder for files that need not outlive the process
    s3: "S3 | None" = None
    process: str = field(default_factory=lambda: uuid.uuid4().hex)  # names this process in leases and duties
    # Since when, and why, each background task keeps failing. In memory, since a full disk has no room to record it.
    troubles: dict[str, tuple[float, str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.memos: list[Memo[Any]] = []
        self._codebooks: Memo[Codebook] = self.memo(_KEPT_CODEBOOKS)
        self._backgrounds: Memo[FeatureTable | None] = self.memo(_KEPT_CODEBOOKS)

    def memo(self, most: int) -> Memo[Any]:
        """A new one, which deleted collections and purged images leave by themselves."""
        self.memos.append(memo := Memo[Any](most))
        return memo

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


def object_storage(settings: Settings) -> "S3":
    from regionseek_core.storage.s3 import S3  # needs the `cluster` extra

    secret = settings.s3_secret_key.get_secret_value()
    return S3(settings.s3_endpoint, settings.s3_access_key, secret, settings.s3_region)
