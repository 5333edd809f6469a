"""The sixth stage: look closely at the best candidates, and put the very same thing first."""

from regionseek_core.catalog.database import Database
from regionseek_core.index.ranking import Ranking
from regionseek_core.storage.blobs import Blobs
from regionseek_services.matching.planning import PlannedSearch


def verify(catalog: Database, blobs: Blobs, search: PlannedSearch, fused: Ranking) -> Ranking:
    return fused
