"""The public call that starts or cancels reindexing."""

from regionseek_core import v1
from regionseek_core.catalog import collections
from regionseek_core.catalog.database import Database
from regionseek_core.profiles.registry import profile_named


class ReindexCalls:
    def __init__(self, catalog: Database, inference: v1.InferenceService) -> None:
        self._catalog, self._inference = catalog, inference

    def ReindexCollection(self, request: v1.ReindexCollectionRequest) -> v1.Empty:
        profile = profile_named(request.profile)
        self._inference.LoadProfile(v1.LoadProfileRequest(profile=profile.name))
        with self._catalog.write() as tx:
            row = collections.keyed(tx, collections.named(tx, request.collection).key, lock=True)
            successor = collections.successor(tx, row.key)
            if successor and successor.profile != profile.name:
                collections.drop(tx, successor.key)
            if (row.profile, row.profile_version) != (profile.name, profile.version):
                collections.create(tx, profile.name, profile.version, succeeds=row.key)
        return v1.Empty()
