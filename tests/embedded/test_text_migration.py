"""A store of format 1 gets the attributes that today's filters compare."""

import sqlite3
import tarfile
import zlib
from contextlib import closing
from pathlib import Path

import regionseek
from regionseek_core import metadata
from regionseek_core.catalog.database import Database
from tests.pictures import ids, picture

STORED = {"cafe\u0301": "cre\u0300me", "taken": "2023-03-05T14:30:00"}


def test_stored_text_and_dates_are_found_after_the_migration(home):
    with tarfile.open(Path(__file__).parent / "stores/format-1.tar.xz") as archive:
        archive.extractall(home, filter="data")
    with closing(sqlite3.connect(home / "catalog.sqlite3")) as db, db:
        chosen = "SELECT images.key, collection FROM images JOIN collections ON collections.key = collection"
        [(image, collection)] = db.execute(f"{chosen} WHERE name = 'classic-drm' AND id = '2'")
        db.execute("UPDATE images SET metadata = ? WHERE key = ?", (metadata.to_bytes(STORED), image))
        db.executemany(
            "INSERT INTO attributes (image, collection, field, kind, number, text) VALUES (?, ?, ?, 1, ?, ?)",
            [(image, collection, field, zlib.crc32(text.encode()), text) for field, text in STORED.items()],
        )
        tokens = set(db.execute("SELECT token FROM snapshots"))
    with closing(Database(f"sqlite:///{home}/catalog.sqlite3")) as catalog:
        catalog.migrate()
    with closing(sqlite3.connect(home / "catalog.sqlite3")) as db:
        assert tokens and tokens <= set(db.execute("SELECT token FROM garbage"))
        assert not db.execute("SELECT * FROM snapshots").fetchall()
    with regionseek.open(home, workers=0) as store:
        photos, where = store.get_collection("classic-drm"), {"café": "crème", "taken": "2023-03-05"}
        assert ids(photos.list(where=where)) == ids(photos.search(picture(), where=where)) == ["2"]
        assert photos.get("2").metadata == STORED and photos.count(where={"n": 3}) == 1
