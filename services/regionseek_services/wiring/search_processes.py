"""The further processes in which a server runs searches."""

from functools import partial
from pathlib import Path

from regionseek_core.catalog.collections import CollectionRow
from regionseek_core.catalog.database import Database
from regionseek_core.resources import memory_limit
from regionseek_services.indexing.servicer import Indexing
from regionseek_services.matching.search_process import Hold, Search
from regionseek_services.matching.spreading import Allowance, Spreader
from regionseek_services.runtime import blas
from regionseek_services.runtime.shards import Shards
from regionseek_services.settings import Settings
from regionseek_services.wiring.searching import SearchSide
from regionseek_services.wiring.storage import open_storage

_MEMORY_SHARE = 4  # they get one part in so many
_LIFE_SECONDS = 600.0


def spreader(catalog: Database, folder: Path, settings: Settings) -> Spreader:
    life = min(_LIFE_SECONDS, settings.purge_seconds / 4)
    allowance = Allowance(settings.search_processes, memory_limit() // _MEMORY_SHARE, life)
    return Spreader(catalog, partial(_wire, folder, settings), allowance)


def _wire(folder: Path, settings: Settings) -> tuple[Search, Hold]:
    searching = SearchSide(open_storage(folder, settings), settings)
    blas.confine()
    replicas = searching.replicas(0, 1, preload=False)

    def hold(collection: CollectionRow) -> None:
        replica = replicas.get(collection.key, collection.codebook)
        replica.catch_up(collection.change)
        replica.merge_keypoints()

    return searching.matching(Shards([Indexing(replicas)]), searching.inference(), searching.prediction()).Search, hold
