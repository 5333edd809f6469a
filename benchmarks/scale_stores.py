"""The stores of made images that scale.py measures. Each is built once, and kept with the times that it took."""

import json
import pickle
import shutil
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import real_images
from labelled_sets import CACHE
from large_store import Unwritten, grow
from made_images import Maker

import regionseek
from regionseek_core import v1
from regionseek_core.catalog import collections, features
from regionseek_core.catalog.database import Database
from regionseek_core.profiles.profile import Profile
from regionseek_core.profiles.registry import profile_named
from regionseek_core.storage.store_files import CATALOG_FILE

NAME, SMALL = "large", "small"
MOST_WRITTEN = 100_000  # images. A larger store's embeddings are `Unwritten`.
_SAMPLE = 1_000  # images, more than the random negatives, which are copied within the catalog
_NEVER = 1e9  # seconds; a purge would rebuild the shard


class Stores:
    def __init__(self, archives: Sequence[Path], profile: str) -> None:
        """The first run's templates and queries serve all later ones, since a store must be made from one set."""
        self._profile = profile
        self._home = CACHE / "scale" / "-".join([profile, *(archive.stem for archive in archives)])
        if not (self._home / "queries.pickle").exists():
            self._home.mkdir(parents=True, exist_ok=True)
            real = real_images.load(archives, self.profile)
            for name, value in (
                ("maker", Maker(self.profile, real.templates)),
                ("queries", real._replace(templates=[])),
            ):
                with (self._home / f"{name}.pickle").open("wb") as file:
                    pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)

    @property
    def profile(self) -> Profile:
        return profile_named(self._profile)

    def folder(self, size: int) -> Path:
        return self._home / str(size)

    def queries(self) -> real_images.RealImages:
        return pickle.loads((self._home / "queries.pickle").read_bytes())

    def maker(self) -> Maker:
        with (self._home / "maker.pickle").open("rb") as file:
            return pickle.load(file)

    def open(self, size: int) -> regionseek.Store:
        return regionseek.open(self.folder(size), purge_seconds=_NEVER)

    def built(self, size: int) -> dict[str, float] | None:
        """How long it took, if it has been built."""
        record = self._home / f"{size}.json"
        return json.loads(record.read_text()) if record.exists() else None

    def fill(self, size: int) -> None:
        """The held-out photos, and then the made images. Only the catalog is written."""
        if (done := self._home / f"{size}.filled").exists():
            return
        shutil.rmtree(self.folder(size), ignore_errors=True)
        with self.open(size) as store:
            for name, some in ((NAME, self.queries().singles), (SMALL, self.queries().pairs[:20])):
                photos = store.create_collection(name, self._profile)
                photos.add_many({"image": query.path, "id": query.path.name} for query in some)
                photos.wait()
        grow(self.folder(size), NAME, maker := self.maker(), 0, size, unwritten=size > MOST_WRITTEN)
        unwritten = Unwritten(self.folder(size), maker)
        with unwritten.made_on_reading(), closing(self._catalog(size)) as catalog, catalog.read() as db:
            features.sample(db, collections.named(db, NAME).key, _SAMPLE)
        unwritten.write_those_read()
        done.touch()

    def build(self, size: int) -> None:
        """Let the store learn a codebook and index every image. Times are seconds of CPU."""
        self.fill(size)
        unwritten, staged = Unwritten(self.folder(size), self.maker()), []

        def clock() -> float:
            return time.process_time() - unwritten.seconds

        with unwritten.made_on_reading(), self.open(size) as store:
            photos, began = store.get_collection(NAME), clock()

            def note(_: object) -> None:
                if not staged and photos.status().job.state == v1.JOB_STATE_STAGED:
                    staged.append(clock())

            photos.wait(progress=note)
            [learned] = staged or [began]
            times = {"codebook_s": round(learned - began, 1), "rebuild_s": round(clock() - learned, 1)}
        (self._home / f"{size}.json").write_text(json.dumps(times))

    def forget_turnover(self, size: int) -> None:
        """So that one run's writes do not start a codebook job in the next."""
        with closing(self._catalog(size)) as catalog, catalog.write() as tx:
            collections.change(tx, collections.named(tx, NAME).key, turnover=0)

    def _catalog(self, size: int) -> Database:
        return Database.in_file(self.folder(size) / CATALOG_FILE)
