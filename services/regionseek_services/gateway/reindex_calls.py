"""The public call that starts or cancels reindexing."""

from regionseek_core import v1
from regionseek_core.catalog import collections, feedback_log
from regionseek_core.catalog.database import Database
from regionseek_core.errors import FailedPrecondition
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
                if not request.drop_log and (bare := feedback_log.count_without_judgements(tx, row.key)):
                    raise FailedPrecondition(
                        f"{bare:,} sessions in the feedback log were stored by version 0.1 without their judgements, "
                        "so reindexing would drop what they taught. To go ahead, give drop_log (--drop-log)."
                    )
                collections.create(tx, profile.name, profile.version, succeeds=row.key)
        return v1.Empty()
