"""Collections' codebooks and random negatives, loaded once for many requests."""

from collections.abc import Sequence

from regionseek_core import wire
from regionseek_core.catalog import codebooks
from regionseek_core.catalog.database import Database
from regionseek_core.codebook.codebook import Codebook
from regionseek_core.features import Features, FeatureTable
from regionseek_core.profiles.profile import Profile
from regionseek_services.runtime.caches import Caches, CollectionCache

_CACHED = 64
_CACHED_IMAGES = 1_024  # at 33 KB each, or 78 KB before a codebook is learned


class Codebooks:
    def __init__(self, catalog: Database, caches: Caches) -> None:
        self._catalog = catalog
        self._codebooks: CollectionCache[Codebook] = caches.create(_CACHED)
        self._negatives: CollectionCache[FeatureTable | None] = caches.create(_CACHED)
        self._projected: CollectionCache[Features] = caches.create(_CACHED_IMAGES)

    def get(self, collection: str, profile: Profile, version: int) -> Codebook:
        """Version 0 is the codebook of a collection that has yet to learn one."""

        def load() -> Codebook:
            with self._catalog.read() as db:
                return Codebook.from_arrays(profile.shapes, wire.loads(codebooks.load(db, collection, version)))

        return self._codebooks.get(collection, load, version=version) if version else Codebook(profile.shapes)

    def projected(self, collection: str, profile: Profile, version: int, stored: Sequence[bytes]) -> list[Features]:
        """These stored embeddings, projected. They are kept, since each round reads all the judged images."""
        names = [str(hash(data)) for data in stored]
        found = {name: features for name in names if (features := self._projected.find(collection, name, version))}
        if missing := {name: data for name, data in zip(names, stored, strict=True) if name not in found}:
            table = FeatureTable.of([wire.load_features(profile, data) for data in missing.values()])
            table = self.get(collection, profile, version).projection.project_table(table)
            for row, name in enumerate(missing):
                found[name] = table.row(row)
                self._projected.put(collection, name, version, found[name])
        return [found[name] for name in names]

    def negatives(self, collection: str, profile: Profile, version: int) -> FeatureTable | None:
        """The codebook's random sample of images, projected."""

        def load() -> FeatureTable | None:
            with self._catalog.read() as db:
                stored = codebooks.random_negatives(db, collection, version)
            sample, projection = [wire.load_features(profile, data) for data in stored], codebook.projection
            table = projection.project_table(FeatureTable.of(sample)) if sample else None
            return table.as_int16() if table and profile.is_deep else table

        codebook = self.get(collection, profile, version)
        return self._negatives.get(collection, load, version=version) if version else None
