"""The stores that throughput.py serves. Each holds the same made images, and is built once and kept."""

import json
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from os import environ, pathsep
from pathlib import Path

import real_images
from labelled_sets import CACHE
from large_store import grow
from made_images import Maker
from threadpoolctl import threadpool_limits

import regionseek
from regionseek_core import metadata, wire
from regionseek_core.catalog import codebooks, collections, features
from regionseek_core.catalog.database import Database
from regionseek_core.codebook.codebook import Codebook
from regionseek_core.profiles.registry import profile_named
from regionseek_core.storage.store_files import CATALOG_FILE

NAME = "large"
HERE = Path(__file__).parent
_PAGE = 500


def kept(name: str, build: Callable[[Path], object]) -> Path:
    folder, mark = CACHE / "throughput" / name, CACHE / "throughput" / f"{name}.built"
    if not mark.exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        build(folder)
        mark.touch()
    return folder


def our_store(archives: Sequence[Path], profile_name: str, size: int) -> Path:
    def build(folder: Path) -> None:
        profile = profile_named(profile_name)
        templates = real_images.load(archives, profile).templates
        with regionseek.open(folder) as store:
            store.create_collection(NAME, profile_name)
        grow(folder, NAME, Maker(profile, templates), 0, size)
        with regionseek.open(folder) as store:
            store.get_collection(NAME).wait()

    return kept(f"{profile_name}-{size}", build)


def released_environment(checkout: Path) -> dict[str, str]:
    paths = (checkout / part for part in ("sdk", "services", "shared", "benchmarks"))
    return dict(environ) | {"PYTHONPATH": pathsep.join(map(str, paths))}


def released_store(checkout: Path, ours: Path) -> Path:
    def build(folder: Path) -> None:
        command = [sys.executable, "-P", HERE / "released_store.py", ours / CATALOG_FILE, folder, NAME]
        subprocess.run(command, env=released_environment(checkout), check=True)

    return kept(f"released-{ours.name}", build)


def qdrant_store(ours: Path, queries: Sequence[int], limit: int, recall: float) -> Path:
    """It holds our projected region vectors. `setting.json` has its quickest setting that reaches the recall."""
    from qdrant_peer import QdrantIndex

    def build(folder: Path) -> None:
        (folder / "shard").mkdir()
        with threadpool_limits(1, "blas"):
            index = QdrantIndex.built(folder / "shard", _points(ours), half=True)
        (folder / "setting.json").write_text(json.dumps(index.quickest(queries, limit, recall)))
        index.close()

    return kept(f"qdrant-{ours.name}", build)


def _points(store: Path) -> Iterator[tuple[object, dict[str, object]]]:
    """Each image's regions and its metadata, which holds its id and size too, in the order of their numbers."""
    with Database.in_file(store / CATALOG_FILE).read() as db:
        collection, after = collections.named(db, NAME), 0
        profile = profile_named(collection.profile)
        learned = wire.loads(codebooks.load(db, collection.key, collection.codebook))
        projection = Codebook.from_arrays(profile.shapes, learned).projection
        while rows := features.changes(db, collection.key, after, 0, 1, _PAGE):
            stored = features.embeddings(db, [row.key for row in rows])
            for row in rows:
                regions = projection.project_regions(wire.load_features(profile, stored[row.key]).regions)
                yield regions, metadata.from_bytes(row.metadata)
            after = rows[-1].change
