"""The further processes in which a server runs searches."""

from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path

from regionseek_core.catalog.collections import CollectionRow
from regionseek_core.catalog.database import Database
from regionseek_core.resources import memory_limit
from regionseek_services.indexing import lending
from regionseek_services.indexing.replicas import Replicas
from regionseek_services.indexing.servicer import Indexing
from regionseek_services.matching.search_process import Hold, Lend, Search
from regionseek_services.matching.spreading import Allowance, Spreader
from regionseek_services.runtime import blas
from regionseek_services.runtime.shards import Shards
from regionseek_services.settings import Settings
from regionseek_services.wiring.searching import SearchSide
from regionseek_services.wiring.storage import open_storage

_MEMORY_SHARE = 4  # they get one part in so many
_LIFE_SECONDS = 600.0


def spreader(catalog: Database, replicas: Replicas, folder: Path, settings: Settings) -> Spreader:
    def lender(collection: CollectionRow) -> Lend:
        return partial(lending.send, *replicas.get(collection.key, collection.codebook).state())

    life = min(_LIFE_SECONDS, settings.purge_seconds / 4)
    allowance = Allowance(settings.search_processes, memory_limit() // _MEMORY_SHARE, life)
    return Spreader(catalog, partial(_wire, folder, settings), lender, allowance)


def _wire(folder: Path, settings: Settings) -> tuple[Search, Hold]:
    searching = SearchSide(open_storage(folder, settings), settings)
    blas.confine()
    replicas = searching.replicas(0, 1, preload=False)

    def hold(collection: CollectionRow, pipe: Connection | None) -> None:
        loan = lending.receive(pipe, replicas.options.scratch) if pipe else None
        replica = replicas.get(collection.key, collection.codebook, loan=loan)
        replica.catch_up(collection.change)
        replica.merge_keypoints()

    return searching.matching(Shards([Indexing(replicas)]), searching.inference(), searching.prediction()).Search, hold
