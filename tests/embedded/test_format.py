import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import regionseek
from regionseek_core.catalog.database import FORMAT_VERSION, Database
from regionseek_core.catalog.schema import tables
from tests.embedded.stores import write
from tests.pictures import ids, picture

STORES = Path(write.__file__).parent


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_the_migrations_build_the_schema(request, tmp_path, database):
    url = f"sqlite:///{tmp_path}/catalog"
    if database == "postgresql":
        url = request.getfixturevalue("servers").installation("migrations")["REGIONSEEK_DATABASE_URL"]
    with closing(Database(url)) as catalog:
        catalog.migrate()
        assert catalog.format_version() == FORMAT_VERSION
        with catalog.read() as db:
            assert compare_metadata(MigrationContext.configure(db), tables) == []


def test_a_newer_format_is_refused_by_name(home):
    regionseek.open(home).close()
    with closing(sqlite3.connect(home / "catalog.sqlite3")) as db, db:
        db.execute("UPDATE alembic_version SET version_num = '99'")
    with pytest.raises(regionseek.FailedPrecondition, match=r"format version 99.*Upgrade"):
        regionseek.open(home)


def opened(home, version):
    with tarfile.open(STORES / f"format-{version}.tar.xz") as archive:
        archive.extractall(home, filter="data")
    return regionseek.open(home, session_idle_seconds=10**10, event_seconds=10**10)


def test_reindexing_asks_before_it_drops_a_log_without_judgements(home):
    opened(home, 1).close()
    with closing(sqlite3.connect(home / "catalog.sqlite3")) as db, db:
        db.execute("UPDATE log SET data = NULL")  # as when the logged session had expired before the upgrade
    with regionseek.open(home) as store:
        photos = store.get_collection("classic-drm")
        with pytest.raises(regionseek.FailedPrecondition, match="drop_log"):
            photos.reindex("classic-firm")
        assert photos.status().logged_sessions == 1
        photos.reindex("classic-firm", drop_log=True)
        photos.wait(timeout=120)
        assert (photos.profile, photos.status().logged_sessions) == ("classic-firm", 0)


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_store_of_every_format_opens_whole(home, version):
    counts = {profile: count for profile, count in write.COUNTS.items() if version > 1 or profile != "hybrid"}
    with opened(home, version) as store:
        assert [(key.name, key.collections[:]) for key in store.list_keys()] == [("reader", ["dinov2"])]
        for profile, count in counts.items():
            photos = store.get_collection(profile)
            report = photos.wait(timeout=120)
            assert (report.ready, ids(report.failures)) == (count, ["broken"])
            assert {image.id: image.metadata for image in photos.list()} == {
                str(n): {"n": n} for n in range(1, count + 1)
            }
            assert photos.add(picture(0), "0", version=6).outcome == "ignored"
            # What this release computes for a picture still matches what was stored for it.
            assert photos.search(picture(2))[0].id == "2"
            assert all(photos.preview("2", thumbnail) for thumbnail in (False, True)) and photos.mask("2", 0)
            session = photos.get_session((home / f"session-{profile}").read_text())
            assert (session.judgements, len(session.hits)) == ({"2": True, "3": False}, min(20, count - 3))
        assert store.get_collection("classic-drm").status().logged_sessions == 1
        if version > 1:
            photos = store.get_collection("hybrid")
            assert [saved.name for saved in photos.list_saved_searches()] == ["disc"]
            assert "image.ready" in {event.type for event in photos.events()}
